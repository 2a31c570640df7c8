"""Single clusters of many shapes, each about one unit across and near the origin."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

Array = NDArray[np.float64]
Random = np.random.Generator


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def rotation(random: Random, d: int) -> Array:
    return np.linalg.qr(random.standard_normal((d, d)))[0]


def directions(random: Random, n: int, d: int) -> Array:
    rows = random.standard_normal((n, d))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def cloud(random: Random, n: int, d: int, tails: str) -> Array:
    """A convex cloud with a variance near 1 along each axis."""
    normal = random.standard_normal((n, d))
    if tails == "heavy":
        freedom = random.uniform(3, 8)
        return 0.85 * normal / np.sqrt(random.chisquare(freedom, (n, 1)) / freedom)
    if tails == "skewed":
        shape = random.uniform(1.5, 6, d)
        return (random.gamma(shape, 1, (n, d)) - shape) / np.sqrt(shape)
    if tails == "ball":
        return directions(random, n, d) * random.random((n, 1)) ** (1 / d) * np.sqrt(d + 2)
    if tails == "box":
        return random.uniform(-1.73, 1.73, (n, d))
    if tails == "peaked":
        return directions(random, n, d) * random.random((n, 1)) * np.sqrt(3 * d)
    return normal


def pick_tails(random: Random) -> str:
    kinds = ["normal", "heavy", "skewed", "ball", "box", "peaked"]
    return str(random.choice(kinds, p=[0.62, 0.09, 0.07, 0.1, 0.08, 0.04]))


def positions(random: Random, n: int) -> Array:
    """Places along a curve, from 0 to 1: even, random, or thinning towards the ends."""
    kind = random.random()
    if kind < 0.25:
        return (np.arange(n) + random.uniform(0, 0.6) * random.random(n)) / n
    if kind < 0.8:
        return random.random(n)
    return random.beta(random.uniform(1, 3), random.uniform(1, 3), n)


def along(random: Random, path: Array, n: int, width: float) -> Array:
    """Rows around a finely drawn path."""
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
    places = positions(random, n) * lengths[-1]
    rows = np.column_stack([np.interp(places, lengths, column) for column in path.T])
    tails = "normal" if random.random() < 0.55 else "ball"
    return rows + width * cloud(random, n, path.shape[1], tails)


def circle(start: float, end: float) -> Array:
    angles = np.linspace(start, end, 200)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def blob(random: Random, n: int) -> Array:
    stretch = 1.0 if random.random() < 0.5 else log_uniform(random, 0.15, 1)
    return 0.3 * cloud(random, n, 2, pick_tails(random)) * [1, stretch]


def slab(random: Random, n: int) -> Array:
    rows = cloud(random, n, 2, "box" if random.random() < 0.6 else "ball")
    return 0.4 * rows * [1, log_uniform(random, 0.08, 1)]


def triangle(random: Random, n: int) -> Array:
    corners = circle(0, 4.19)[[0, 100, 199]] + random.normal(0, 0.25, (3, 2))
    return 0.8 * random.dirichlet([1, 1, 1], n) @ corners


def ring(random: Random, n: int) -> Array:
    path = circle(0, 2 * np.pi) * [1, random.uniform(0.6, 1)]
    return along(random, path, n, log_uniform(random, 0.01, 0.12))


def arc(random: Random, n: int) -> Array:
    return along(random, circle(0, random.uniform(1.2, 5)), n, log_uniform(random, 0.01, 0.15))


def curve(random: Random, n: int) -> Array:
    knots = int(random.integers(2, 7))
    headings = np.cumsum(random.normal(0, 0.9, knots))
    corners = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0) * 2.2 / knots
    if random.random() < 0.65:
        corners = CubicSpline(np.arange(knots), corners)(np.linspace(0, knots - 1, 200))
    return along(random, corners - corners.mean(axis=0), n, log_uniform(random, 0.008, 0.1))


def branched(random: Random, n: int) -> Array:
    """Bars that meet, like a T, an L or a cross."""
    arms = int(random.integers(2, 5))
    angles = (np.pi / 2 * random.permutation(4)[:arms])[random.integers(arms, size=n)]
    axis = np.column_stack([np.cos(angles), np.sin(angles)])
    across = random.uniform(-1, 1, (n, 1)) * random.uniform(0.05, 0.2)
    return axis * random.random((n, 1)) + axis[:, ::-1] * across


def smooth_field(
    random: Random, d: int, outputs: int, frequency: float
) -> Callable[[Array], Array]:
    waves, phases = random.normal(0, frequency, (d, 12)), random.uniform(0, 2 * np.pi, 12)
    mix = random.normal(0, 0.4, (12, outputs))
    return lambda rows: np.cos(rows @ waves + phases) @ mix


def amoeba(random: Random, n: int) -> Array:
    rows = 0.35 * cloud(random, n, 2, "ball" if random.random() < 0.7 else "normal")
    field = smooth_field(random, 2, 1, 2.5)
    for axis in (0, 1):
        rows[:, axis] += 0.25 * field(rows * np.eye(2)[1 - axis])[:, 0]
    return rows


def evened(random: Random, rows: Array, n: int) -> NDArray[np.intp]:
    """About `n` of the rows, spaced more evenly than chance, as in drawn or measured layouts."""
    kept = random.permutation(len(rows))
    while len(kept) > 1.1 * n + 2:
        nearest = KDTree(rows[kept]).query(rows[kept], 2)[1][:, 1]
        order = np.arange(len(kept))
        kept = kept[(nearest[nearest] != order) | (order < nearest)]
    return kept


PLANE_SHAPES = [
    blob,
    blob,
    blob,
    slab,
    slab,
    triangle,
    ring,
    arc,
    arc,
    curve,
    curve,
    branched,
    amoeba,
]
