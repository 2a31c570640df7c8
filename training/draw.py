"""One seeded data set: a family's clusters, then the flaws of real data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

import clouds
import figures
from families import Family
from layout import spacing
from shapes import Array, Random, curve, directions, evened, log_uniform, rotation

# Coarse rounding leaves these families' clusters recognisable.
CONVEX = (clouds.blobs, clouds.lattice, clouds.scattered, clouds.structureless)


@dataclass(frozen=True)
class Drawn:
    """Rows and their labels, in which 0 marks noise."""

    family: str
    rows: Array
    labels: NDArray[np.int64]


def draw(seed: int, weights: dict[Family, float]) -> Drawn:
    random = np.random.default_rng(seed)
    chances = np.array(list(weights.values()))
    family = list(weights)[random.choice(len(weights), p=chances / chances.sum())]
    size = random.random()
    n = int(log_uniform(random, *((2500, 12_000) if size < 0.17 else (100, 2500))))
    if size > 0.8 and family in (clouds.blobs, clouds.scattered, clouds.structureless):
        n = int(log_uniform(random, 4, 100))
    even = family in (
        figures.scene,
        figures.touching,
        figures.concentric,
        figures.interlocked,
        figures.embedded,
        clouds.lattice,
    )
    even = even and n < 1500 and random.random() < 0.3
    parts: list[Array] = []
    while len(parts) < (1 if family is clouds.structureless else 2):
        parts = family(random, n * (3 if even else 1))
    if even:
        parts = [part[evened(random, part, max(10, len(part) // 3))] for part in parts]
    rows = np.concatenate(parts)
    labels = np.repeat(np.arange(1, len(parts) + 1), [len(part) for part in parts])
    if family is not clouds.repeated:
        rows, labels = with_flaws(random, rows, labels, family in CONVEX)
    order = random.permutation(len(rows))
    return Drawn(family.__name__, rows[order], labels[order])


def with_flaws(
    random: Random, rows: Array, labels: NDArray[np.int64], convex: bool
) -> tuple[Array, NDArray[np.int64]]:
    (n, d), several = rows.shape, labels.max() > 1
    step = spacing(rows[labels == 1]) if n > 5 else 0.0
    if random.random() < 0.12 and d <= 3:
        rows = rows @ rotation(random, d) * np.exp(random.normal(0, 0.25, d))
    low, high = rows.min(0), rows.max(0)
    extra = np.empty((0, d))
    if random.random() < (0.3 if n > 2500 else 0.17) and several and n >= 100:
        extra = low + (high - low) * random.uniform(
            -0.08, 1.08, (int(n * log_uniform(random, 0.02, 0.35)), d)
        )
        inside = KDTree(rows[:2000, :4]).query(extra[:, :4])[0] < step / 2
        extra = extra[~inside | (d > 4)]
    if random.random() < 0.04 and several and d == 2 and n >= 1000:
        streak = curve(random, int(n * random.uniform(0.01, 0.04)))
        extra = np.r_[extra, (low + high) / 2 + (high - low) / 2 * streak @ rotation(random, 2)]
    if random.random() < 0.14 and n >= 40:
        count = int(log_uniform(random, 1, 2 + min(12, n / 50)))
        reach = np.linalg.norm(high - low) * np.exp(
            random.uniform(-0.7, random.choice([0.3, 1.5, 5]), (count, 1))
        )
        extra = np.r_[extra, (low + high) / 2 + directions(random, count, d) * reach]
    spread = float(np.median([rows[labels == label].std(0).min() for label in np.unique(labels)]))
    rows, labels = np.r_[rows, extra], np.r_[labels, np.zeros(len(extra), np.int64)]
    if random.random() < 0.14 and n >= 40 and spread > 0:
        unit = min(spread * log_uniform(random, 0.1, 1.2), step * (8 if convex else 0.6))
        rows = np.round(rows / unit) * unit if unit > 0 else rows
    if random.random() < 0.08 and 20 <= n <= 2500:
        copies = random.choice(
            [
                np.full(len(rows), random.integers(2, 8)),
                random.poisson(log_uniform(random, 0.2, 6), len(rows)) + 1,
                np.minimum(random.zipf(2.2, len(rows)), n // 10),
            ]
        )
        rows, labels = np.repeat(rows, copies, axis=0), np.repeat(labels, copies)
    return rows, labels
