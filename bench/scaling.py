"""Seconds for every job, on shapes of data that nothing was tuned on.

python bench/scaling.py [--rows 100 10000 1000000] [--only jobs|shapes|command]
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common import mixture, print_table, timed
from partita import KMeansConstrained, ParetoClustering, criteria, resize

Array = NDArray[np.float64]
Work = Callable[[], object]
# Wider tables get fewer rows, so that each holds at most this many values.
MOST_VALUES = 50_000_000


def cluster(rows: Array, **options: object) -> Work:
    return partial(ParetoClustering(random_state=0, **options).fit, rows)


def kmeans(rows: Array, k: int = 20, **options: object) -> Work:
    options = {"sizes": "balanced", **options}
    return partial(KMeansConstrained(k, n_init=1, random_state=0, **options).fit, rows)


def jobs(n: int) -> dict[str, Work]:
    rows, truth = mixture(n, 3, 10)
    random = np.random.default_rng(0)
    pairs = random.integers(n, size=(n // 100, 2))
    same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    links = {"must_link": pairs[same], "cannot_link": pairs[~same]}
    load, k = random.lognormal(0, 0.5, n), len(np.unique(truth))
    loaded = kmeans(rows, 5, sizes=None, load_max=load.sum() / 5 * 1.05)
    return {
        **{
            f"cluster, {pair}": cluster(rows, criteria=pair)
            for pair in ("mock", "dh", "bmm1", "bmm2")
        },
        "cluster, cosine": cluster(rows, metric="cosine"),
        "cluster, geo": cluster(rows[:, :2], metric="geo"),
        "cluster, at least 5%": cluster(rows, size_min="5%"),
        "cluster, links": partial(cluster(rows), **links),
        "kmeans, balanced": kmeans(rows),
        "kmeans, cosine": kmeans(rows, metric="cosine"),
        "kmeans, geo": kmeans(rows[:, :2], metric="geo"),
        "kmeans, links": partial(
            kmeans(rows, k, sizes=np.unique(truth, return_counts=True)[1]), **links
        ),
        "kmeans, a load": partial(loaded, load=load),
        "resize": partial(resize, truth, np.bincount(np.arange(n) % k), rows),
        "score": partial(criteria, rows, truth),
    }


def shapes(n: int) -> dict[str, Work]:
    random, plain = np.random.default_rng(1), mixture(n, 8, seed=1)[0]
    tables = {
        "8 columns": plain,
        "heavy tails": random.standard_t(1.5, (n, 8)),
        "90% copies": plain[random.integers(n // 10, size=n)],
        "on a line": np.outer(random.random(n), np.arange(1, 9)),
        "sorted": plain[np.argsort(plain[:, 3])],
        "1 column": mixture(n, 1)[0],
        "1,000 columns": mixture(min(n, MOST_VALUES // 1000), 1000)[0],
    }
    works = {
        f"{job.__name__}, {name}": job(rows)
        for job in (cluster, kmeans)
        for name, rows in tables.items()
    }
    flat = mixture(n, 2)[0]
    works |= {"cluster, k = 2": cluster(flat, n_clusters=2), "kmeans, k = 2": kmeans(flat, 2)}
    return works | {
        "cluster, k = N/2": cluster(flat, n_clusters=n // 2),
        "kmeans, k = N/2": kmeans(flat, n // 2),
    }


def command(n: int) -> dict[str, Work]:
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name) / "in.csv"
    np.savetxt(
        path,
        np.column_stack(mixture(n, 3, 10)),
        ["%.6f"] * 3 + ["%d"],
        ",",
        header="x,y,z,label",
        comments="",
    )

    def run(name: str, *flags: str) -> None:
        output = [] if name == "score" else ["-o", f"{folder.name}/out.csv"]
        subprocess.run(
            [sys.executable, "-m", "partita", name, path, "-q", *flags, *output], check=True
        )

    return {
        "partita cluster": partial(run, "cluster"),
        "partita kmeans": partial(run, "kmeans", "-k", "20", "--balanced", "--n-init", "1"),
        "partita resize": partial(run, "resize", "--labels", "label", "--balanced"),
        "partita score": partial(run, "score", "--labels", "label"),
    }


def seconds(work: Work) -> str:
    try:
        return f"{timed(work)[1]:.3f}"
    except ValueError as refusal:
        print(refusal, file=sys.stderr)
        return "refused"


if __name__ == "__main__":
    sections = {section.__name__: section for section in (jobs, shapes, command)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 1_000_000])
    parser.add_argument("--only", choices=sections)
    arguments = parser.parse_args()
    for section in [sections[arguments.only]] if arguments.only else sections.values():
        columns = [section(n) for n in arguments.rows]
        rows = ([name, *(seconds(column[name]) for column in columns)] for name in columns[0])
        print_table([section.__name__, *(f"{n:,}" for n in arguments.rows)], rows)
