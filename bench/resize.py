"""The experiment of Zhu, Wang and Li (2010), and the time that `resize` takes.

python bench/resize.py [accuracy] [time] --data FOLDER
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from common import mixture, print_table, read_labelled, timed
from partita import KMeansConstrained, ParetoClustering, resize, resize_details

Floats = NDArray[np.float64]
Labels = NDArray[np.integer]
FILES = ("real/iris", "real/wine", "real/wdbc", "other/balance_scale")


def scores(labels: Labels, truth: Labels) -> list[float]:
    """Accuracy under the best matching, ARI and NMI."""
    table = contingency_matrix(truth, labels)
    accuracy = table[linear_sum_assignment(-table)].sum() / len(truth)
    return [
        accuracy,
        adjusted_rand_score(truth, labels),
        normalized_mutual_info_score(truth, labels),
    ]


def cannot_link_sets(truth: Labels, random: np.random.Generator) -> Labels:
    """The pairs within sets of one row from each class; the sets cover a tenth of the rows."""
    classes = np.unique(truth)
    count = min(len(truth) // (10 * len(classes)), *np.bincount(truth)[classes])
    sets = [random.choice(np.flatnonzero(truth == one), count, replace=False) for one in classes]
    return np.concatenate(
        [np.column_stack([sets[a], sets[b]]) for a in range(len(sets)) for b in range(a)]
    )


def methods(X: Floats, truth: Labels, seed: int) -> Iterator[tuple[str, Labels]]:
    sizes = np.unique(truth, return_counts=True)[1]
    apart = cannot_link_sets(truth, np.random.default_rng(seed))
    plain = KMeansConstrained(len(sizes), random_state=seed).fit_predict(X)
    yield "k-means", plain
    yield "resized, no features", resize(plain, sizes, random_state=seed)
    yield "resized", resize(plain, sizes, X)
    yield "resized, cannot-links", resize(plain, sizes, X, cannot_link=apart)
    yield "`kmeans --sizes`", KMeansConstrained(sizes=sizes, random_state=seed).fit_predict(X)
    yield "`cluster --sizes`", ParetoClustering(sizes=sizes, random_state=seed).fit_predict(X)


def accuracy(folder: Path, seeds: int) -> tuple[list[str], list[list[str]]]:
    """Mean accuracy / ARI / NMI of each method on each set, with the rows shuffled each time."""
    labelled = (read_labelled(folder / f"{name}.csv") for name in FILES)
    sets = {one.name: (one.features, one.references[0]) for one in labelled}
    sets["generated"] = mixture(1000, 5, 4)
    found: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for name, (X, truth) in sets.items():
        for seed in range(seeds):
            order = np.random.default_rng(seed).permutation(len(X))
            for method, labels in methods(X[order], truth[order], seed):
                found[method][name].append(scores(labels, truth[order]))
    return ["Method", *sets], [
        [method, *(" / ".join(f"{mean:.3f}" for mean in np.mean(runs, 0)) for runs in row.values())]
        for method, row in found.items()
    ]


def times(largest: int) -> Iterator[list[object]]:
    """Balancing a k-means partition; the links keep apart pairs from one given cluster."""
    for rows, k in [(200, 4), (2_000, 10), (100_000, 20), (100_000, 1_000), (largest, 50)]:
        X, random = mixture(rows, 8, min(k, 50))[0], np.random.default_rng(0)
        old = KMeans(k, init="random", n_init=1, max_iter=3, random_state=0).fit_predict(X)
        chosen = random.permutation(rows)[: rows // 10]
        apart = chosen[np.argsort(old[chosen], kind="stable")].reshape(-1, 2)
        balance = partial(resize_details, old, np.full(k, rows // k))
        linked, seconds = timed(partial(balance, X, cannot_link=apart))
        proved = "yes" if linked.proved_best else "no"
        yield [rows, k, timed(balance)[1], timed(partial(balance, X))[1], seconds, proved]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["accuracy", "time"])
    parser.add_argument("--data", type=Path, help="the folder that holds real/ and other/")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows of the largest timing")
    options = parser.parse_args()
    if "accuracy" in options.parts:
        print_table(*accuracy(options.data, options.seeds))
    if "time" in options.parts:
        header = ["Rows", "k", "No features, s", "Features, s", "With links, s", "Proved best"]
        print_table(header, times(options.rows))


if __name__ == "__main__":
    main()
