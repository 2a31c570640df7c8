"""Size-constrained k-means beside k-means-constrained and scikit-learn."""

import argparse
import csv
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import k_means_constrained
import numpy as np
from sklearn.cluster import KMeans

from common import mixture, print_table, read_labelled, timed
from partita import KMeansConstrained


def over_seeds(make, rows, seeds):
    """The mean time and mean error of one start."""
    fits = [timed(partial(make(n_init=1, random_state=seed).fit, rows)) for seed in range(seeds)]
    return float(np.mean([time for _, time in fits])), np.mean([fit.inertia_ for fit, _ in fits])


def balanced(estimator, n, k):
    return partial(estimator, k, size_min=n // k, size_max=-(-n // k))


def quality(arguments):
    """The error with default settings against the best known, on DATA/balanced."""

    def result(known):
        rows = read_labelled(arguments.data / "balanced" / f"{known['set']}.csv").features
        best, k = float(known["best_sse"]), int(known["k"])
        make = partial(KMeansConstrained, k, sizes="balanced")
        fits = [
            timed(partial(make(random_state=seed).fit, rows)) for seed in range(arguments.seeds)
        ]
        errors = [max(fit.inertia_ for fit, _ in fits), float(known["kmc_sse"])]
        above = [f"{error / best - 1:+.4%}" for error in errors]
        return known["set"], k, above[0], float(np.mean([time for _, time in fits])), above[1]

    with (arguments.data / "balanced_peers.csv").open() as lines:
        header = ["set", "k", "worst seed above the best known", "seconds", "k-means-constrained"]
        print_table(header, map(result, csv.DictReader(lines)))


def peer(arguments):
    """Equal sizes, one start, beside k-means-constrained. The largest case has one seed."""

    def result(shape):
        n, _, k = shape
        rows, seeds = mixture(*shape)[0], arguments.seeds if n < 100_000 else 1
        ours, theirs = (
            over_seeds(balanced(estimator, n, k), rows, seeds)
            for estimator in (KMeansConstrained, k_means_constrained.KMeansConstrained)
        )
        return shape, ours[0], theirs[0], round(theirs[0] / ours[0]), f"{ours[1] / theirs[1]:.4f}"

    header = ["rows, columns, k", "Partita", "k-means-constrained", "times faster", "error ratio"]
    print_table(header, map(result, [(20_000, 50, 10), (20_000, 2, 40), (100_000, 16, 20)]))


def unconstrained(arguments):
    """Equal sizes, loose bounds and no bounds beside scikit-learn without any, one start."""

    def result(shape):
        n, _, k = shape
        rows = mixture(*shape)[0]
        makers = [
            balanced(KMeansConstrained, n, k),
            partial(KMeansConstrained, k, size_min=n // k // 2, size_max=2 * n // k),
            partial(KMeansConstrained, k),
            partial(KMeans, k),
        ]
        return shape, *(over_seeds(make, rows, arguments.seeds)[0] for make in makers)

    header = ["rows, columns, k", "balanced", "0.5 to 2 times", "no bounds", "scikit-learn"]
    print_table(header, map(result, [(100_000, 16, 20), (1_000_000, 16, 50)]))


def peak_memory():
    """The most bytes that this process has held, on Linux."""
    with Path("/proc/self/status").open() as status:
        return 1024 * next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def _shard(name, components, given):
    """One fit in a process of its own, so that its peak memory can be told apart."""
    n, d, k, before = 1_000_000, 128, 1024, peak_memory()
    random = np.random.default_rng(0)
    centres = random.normal(0, 1.5, (components, d)).astype(np.float32)
    weights = random.dirichlet(np.full(components, 2.0))
    rows = random.standard_normal((n, d), dtype=np.float32)
    for piece in np.array_split(rows, 100):
        piece += centres[random.choice(components, len(piece), p=weights)]
    options = {"n_init": 1, "random_state": 0} | (
        {"init": rows[:k], "max_iter": 8} if given else {}
    )
    make = partial(KMeansConstrained, size_max=int(1.1 * n / k)) if name == "Partita" else KMeans
    fit, seconds = timed(partial(make(k, **options).fit, rows))
    peak = (peak_memory() - before) / rows.nbytes
    start = "given" if given else "default"
    return name, components, start, seconds, fit.n_iter_, seconds / fit.n_iter_, peak


def shards(arguments):
    """1,000,000 x 128 in float32, k = 1,024, at most 1.1 times the mean size."""

    def result(case):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(_shard, *case).result()

    cases = [(name, count, True) for count in (20, 1024) for name in ("Partita", "scikit-learn")]
    header = ["", "components", "centres", "seconds", "iterations", "each", "peak memory / data"]
    print_table(header, map(result, [*cases, ("Partita", 1024, False)]))


def groups(arguments):
    """Groups of five, with default settings."""

    def result(n):
        model = KMeansConstrained(n // 5, sizes="balanced", random_state=0)
        return n, timed(partial(model.fit, mixture(n, 4)[0]))[1], model.inertia_

    print_table(["rows", "seconds", "error"], map(result, [10_000, 100_000]))


def main():
    parts = {part.__name__: part for part in (quality, peer, unconstrained, shards, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, help="the folder of labelled data, for quality")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    if "quality" in arguments.parts and arguments.data is None:
        parser.error("quality needs --data")
    for warm_up in (KMeansConstrained, KMeans):
        warm_up(2, n_init=1).fit(mixture(1000, 2)[0])
    for name in arguments.parts:
        print(parts[name].__doc__, end="\n\n")
        parts[name](arguments)


if __name__ == "__main__":
    main()
