"""Quality and time of `ParetoClustering` beside its peers.

    python bench/pareto.py FOLDER [SECTION ...]

FOLDER holds a subfolder of labelled CSV files for each group, and may hold `peers.csv` with
recorded results of tools that are too slow to rerun or are not on PyPI.
"""

import argparse
import csv
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

from common import GROUPS, Labelled, labelled_sets, mixture, print_table, read_labelled, timed
from partita import KMeansConstrained, ParetoClustering

Array = NDArray[np.float64]
MIXTURES = ((100_000, 2), (1_000_000, 2), (100_000, 10), (100_000, 128))
# Handl and Knowles (2007): the mean ARI of the best member of the front.
PUBLISHED_BEST = {
    "square1": 0.962,
    "square4": 0.773,
    "sizes5": 0.976,
    "long1": 1.0,
    "smile1": 1.0,
    "spiral2": 1.0,
    "longsquare": 0.984,
    "spiralsquare": 0.997,
}


def fit(rows: Array, **options: object) -> ParetoClustering:
    return ParetoClustering(**{"random_state": 0, **options}).fit(rows)


def recorded(folder: Path) -> dict[str, dict[str, str]]:
    path = folder / "peers.csv"
    return (
        {row["set"]: row for row in csv.DictReader(path.read_text().splitlines())}
        if path.exists()
        else {}
    )


def without_noise(rows: Array, labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Gives each noise row the cluster of the nearest clustered row."""
    noise = labels < 0
    if noise.any() and not noise.all():
        labels[noise] = (
            KNeighborsClassifier(1).fit(rows[~noise], labels[~noise]).predict(rows[noise])
        )
    return labels


def front_aris(data: Labelled, model: ParetoClustering) -> list[float]:
    return [data.ari(member.labels) for member in model.front_]


def results(data: Labelled, peers: dict[str, str]) -> Iterator[tuple[str, float]]:
    from fast_hdbscan import HDBSCAN, PLSCAN
    from genieclust import Genie

    rows = data.features
    for seed in range(3):
        model, seconds = timed(partial(fit, rows, random_state=seed))
        aris = front_aris(data, model)
        yield "Partita, recommended", aris[0]
        yield "Partita, k given", data.ari(fit(rows, random_state=seed, n_clusters=data.k).labels_)
        yield "Partita, best of the first five", max(aris[:5])
        yield "Partita, best on the front", max(aris)
        yield "Partita, seconds", seconds
    for name, peer in {
        "HDBSCAN": HDBSCAN(min_cluster_size=max(5, len(rows) // 200), min_samples=10),
        "PLSCAN": PLSCAN(),
        "Genie, k given": Genie(data.k),
    }.items():
        labels, seconds = timed(partial(peer.fit_predict, rows))
        yield name, data.ari(without_noise(rows, labels))
        yield f"{name}, seconds", seconds
    for name in ("kmeans_silhouette", "gmm_bic", "lumbermark_given_k", "delta_mock_best"):
        if peers.get(name):
            yield f"{name} (recorded)", float(peers[name])


def quality(folder: Path) -> None:
    """Mean ARI by group, over three seeds."""
    peers, cells, by_set = recorded(folder), defaultdict(lambda: defaultdict(list)), []
    for group in ("paper", "ellipsoids"):  # Compiles the peers, for few columns and for many.
        list(results(next(labelled_sets(folder, [group])), {}))
    for data in labelled_sets(folder):
        own = defaultdict(list)
        for name, value in results(data, peers.get(data.name, {})):
            cells[name][data.group].append(value)
            own[name].append(value)
        by_set.append([data.name, *(float(np.mean(values)) for values in list(own.values())[:8])])
    print_table(["set", *list(cells)[:8]], by_set)
    means = (
        [name, *(float(np.mean(row[group])) if row[group] else "" for group in GROUPS)]
        for name, row in cells.items()
    )
    print_table(["", *GROUPS], means)


def speed(_: Path) -> None:
    """Time and memory on mixtures."""
    from fast_hdbscan import HDBSCAN

    peer = HDBSCAN(min_cluster_size=50, min_samples=10)

    def row(n: int, d: int) -> list[object]:
        rows, truth = mixture(n, d)
        peer.fit(rows[:5000])
        model, own = timed(partial(fit, rows), 2)
        labels, theirs = timed(partial(peer.fit_predict, rows))
        aris = [
            adjusted_rand_score(truth, found)
            for found in (model.labels_, without_noise(rows, labels))
        ]
        return [f"{n:,} x {d}", own, theirs, own / theirs, *aris]

    print_table(
        ["mixture", "Partita, s", "fast_hdbscan, s", "share", "Partita, ARI", "fast_hdbscan, ARI"],
        (row(*shape) for shape in MIXTURES),
    )
    probe = (
        "import common, pareto, re, pathlib; pareto.fit(common.mixture(1_000_000, 2)[0]);"
        "print(re.search(r'VmHWM:\\s*(\\d+)', pathlib.Path('/proc/self/status').read_text())[1])"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", probe], cwd=Path(__file__).parent))
    print(f"Peak memory of the whole process at 1,000,000 x 2: {peak / 1024:.0f} MB\n")


def delta_mock(folder: Path) -> None:
    """Time against Delta-MOCK's recorded times, and on a set that it does not finish."""
    peers = recorded(folder)
    ratios = [
        float(peers[data.name]["delta_mock_seconds"]) / timed(partial(fit, data.features), 2)[1]
        for data in labelled_sets(folder)
        if len(data.features) >= 2900 and peers.get(data.name, {}).get("delta_mock_seconds")
    ]
    mean = np.exp(np.mean(np.log(ratios)))
    print(f"Times faster than Delta-MOCK on {len(ratios)} sets: {mean:.1f}\n")
    rows = read_labelled(folder / "large/ukc1.csv").features
    pairs = ("mock", "dh", "bmm1", "bmm2")
    print_table(
        ["ukc1", *pairs],
        [["seconds", *(timed(partial(fit, rows, criteria=pair))[1] for pair in pairs)]],
    )


def structureless(_: Path, draws: int = 20) -> None:
    """How often one cluster is recommended for a single cloud."""

    def share(kind: str, n: int, d: int) -> float:
        found = 0
        for seed in range(draws):
            random = np.random.default_rng([seed, n, d])
            rows = random.random((n, d)) if "box" in kind else random.standard_normal((n, d))
            stretch = np.geomspace(1, 10, d) if "stretched" in kind else 1
            found += fit(rows * stretch).n_clusters_ == 1
        return found / draws

    shapes = [(n, d) for n in (200, 5000) for d in (2, 10, 50)]
    kinds = ("box", "stretched box", "Gaussian", "stretched Gaussian")
    print_table(
        ["", *(f"{n} x {d}" for n, d in shapes)],
        ([kind, *(share(kind, *shape) for shape in shapes)] for kind in kinds),
    )


def published(folder: Path) -> None:
    """`preset="paper"` beside the figures of 2007."""
    rows = []
    for data in labelled_sets(folder, ["handcrafted"]):
        options = {"preset": "paper", "n_neighbors": 10, "max_clusters": 25}
        runs = [
            front_aris(data, fit(data.features, random_state=seed, **options)) for seed in range(3)
        ]
        rows.append(
            [
                data.name,
                float(np.mean([max(aris) for aris in runs])),
                PUBLISHED_BEST[data.name],
                float(np.mean([aris[0] for aris in runs])),
            ]
        )
    print_table(
        ["set", "best on the front", "in 2007", "chosen"],
        [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()]],
    )
    d31 = read_labelled(folder / "paper/d31.csv").features
    print(f"d31, controls included: {timed(partial(fit, d31, preset='paper'))[1]:.2f} s\n")


def constrained(folder: Path) -> None:
    """ARI given the true sizes, and the time that constraints add."""
    rows = []
    for data in labelled_sets(folder, ["paper"]):
        sizes = np.unique(data.references[0], return_counts=True)[1].tolist()
        compact = KMeansConstrained(len(sizes), sizes=sizes, random_state=0).fit(data.features)
        rows.append(
            [
                data.name,
                data.ari(fit(data.features, sizes=sizes).labels_),
                data.ari(compact.labels_),
            ]
        )
    print_table(
        ["set", "cluster", "kmeans"],
        [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0).tolist()]],
    )

    def times(n: int, d: int) -> list[object]:
        points, truth = mixture(n, d)
        pairs = np.random.default_rng(0).integers(n, size=(n // 10, 2))
        same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
        linked = partial(
            ParetoClustering(random_state=0).fit,
            points,
            must_link=pairs[same],
            cannot_link=pairs[~same],
        )
        sized = [
            partial(fit, points, **option)
            for option in (
                {"size_min": "2%"},
                {"sizes": np.bincount(truth).tolist()},
                {"sizes": "balanced"},
            )
        ]
        free = timed(partial(fit, points), 2)[1]
        return [
            f"{n:,} x {d}",
            free,
            *(f"{timed(work)[1] / free:.1f}x" for work in (*sized, linked)),
        ]

    header = ["mixture", "free, s", "at least 2%", "true sizes", "balanced", "a link per 10 rows"]
    print_table(header, (times(*shape) for shape in ((3000, 2), (100_000, 2), (100_000, 10))))


SECTIONS: dict[str, Callable[[Path], None]] = {
    section.__name__: section
    for section in (quality, speed, delta_mock, structureless, published, constrained)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sections", nargs="*", metavar="section", help=", ".join(SECTIONS))
    arguments = parser.parse_args()
    for chosen in arguments.sections or SECTIONS:
        print(f"## {SECTIONS[chosen].__doc__}\n")
        SECTIONS[chosen](arguments.folder)
