"""What every benchmark shares: data, scoring, timing and tables."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Result = TypeVar("Result")
GROUPS = ("paper", "handcrafted", "shapes", "ellipsoids", "real", "large")


def mixture(
    n: int, d: int, k: int = 20, seed: int = 0
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Unit Gaussians of uneven weight, and each row's component."""
    random = np.random.default_rng(seed)
    centres = random.normal(0, 4 if d <= 4 else 1.5, (k, d))
    components = random.choice(k, n, p=random.dirichlet(np.full(k, 2.0)))
    rows = random.standard_normal((n, d))
    rows += centres[components]
    return rows, components


def adjusted_rand(first: NDArray[np.integer], second: NDArray[np.integer]) -> float:
    """ARI from a dense table: scikit-learn's is too slow for every member of every front."""
    first, second = first - first.min(), second - second.min()
    cells = first.astype(np.int64) * (second.max() + 1) + second
    both, a, b = (float(c @ (c - 1)) for c in map(np.bincount, (cells, first, second)))
    expected = a * b / (len(first) * (len(first) - 1))
    return 1.0 if a == b == both else (both - expected) / ((a + b) / 2 - expected)


@dataclass(frozen=True)
class Labelled:
    """Features with one or more reference partitions, in which 0 marks noise."""

    group: str
    name: str
    features: NDArray[np.float64]
    references: list[NDArray[np.int64]]

    @property
    def k(self) -> int:
        """The number of clusters in the first reference."""
        return len(set(self.references[0].tolist()) - {0})

    def ari(self, labels: NDArray[np.integer]) -> float:
        """ARI over the rows that are not noise, against the reference that fits best."""
        return max(
            adjusted_rand(reference[reference != 0], labels[reference != 0])
            for reference in self.references
        )


def read_labelled(path: Path) -> Labelled:
    """A CSV whose `label*` columns are references and whose other columns are features."""
    with path.open() as lines:
        is_label = np.array([name.startswith("label") for name in next(lines).split(",")])
        table = np.loadtxt(lines, delimiter=",", ndmin=2)
    references = list(table[:, is_label].T.astype(np.int64))
    features = np.ascontiguousarray(table[:, ~is_label])
    return Labelled(path.parent.name, path.stem, features, references)


def labelled_sets(folder: Path, groups: Iterable[str] = GROUPS) -> Iterator[Labelled]:
    """Every set in the named subfolders."""
    for group in groups:
        yield from map(read_labelled, sorted((folder / group).glob("*.csv")))


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result of `work`, and its fastest time in seconds."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - start)
    return result, best


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed row by row as results arrive."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
