"""How many clusters a set has, how large they are, and where they go."""

import numpy as np
from scipy.spatial import KDTree

from shapes import (
    Array,
    Random,
    directions,
    log_uniform,
    rotation,
)


def pick_columns(random: Random, flat: float) -> int:
    if random.random() < flat:
        return 2
    return (
        1
        if random.random() < 0.06
        else int(log_uniform(random, 3, 130 if random.random() < 0.5 else 8))
    )


def pick_count(random: Random, n: int, most: float, least_size: int = 15) -> int:
    return int(log_uniform(random, 2, max(2.5, min(most, n / least_size, 1.1 * np.sqrt(n))) + 0.9))


def pick_sizes(random: Random, n: int, k: int) -> list[int]:
    weights = np.exp(random.normal(0, random.choice([0, 0, 0.2, 0.5, 0.8, 1.2]), k))
    if random.random() < 0.1:
        weights[: random.integers(1, max(2, k // 2))] *= random.uniform(4, 15)
    least = min(max(2, n // (3 * k)), 12 + n // 400)
    return [max(least, int(size)) for size in n * weights / weights.sum()]


def spread_out(random: Random, roots: list[Array], gaps: Array) -> Array:
    """Centres such that cluster i lies `gaps[i]` deviations or more from all before it."""
    d = len(roots[0])
    centres, packed = [np.zeros(d)], random.random() < 0.5
    stack = np.array(roots)
    for index in range(1, len(roots)):
        placed, best = np.array(centres), None
        for heading in directions(random, 4 if packed else 1, d):
            centre = placed[random.integers(index)] + 1e-3 * heading * np.abs(roots[index]).max()
            while True:
                offsets = centre - placed
                lengths = np.linalg.norm(offsets, axis=1)
                units = offsets / lengths[:, None]
                reach = np.linalg.norm(np.einsum("kij,kj->ki", stack[:index], units), axis=1)
                reach += np.linalg.norm(units @ roots[index].T, axis=1)
                shortfall = np.max(gaps[index] * reach / 2 - lengths)
                if shortfall <= 0:
                    break
                centre = centre + heading * (shortfall + 0.02 * reach.min())
            if best is None or np.linalg.norm(centre - placed.mean(0)) < np.linalg.norm(
                best - placed.mean(0)
            ):
                best = centre
        centres.append(best)
    return np.array(centres)


def spacing(rows: Array) -> float:
    count = min(5, len(rows))
    return float(np.median(KDTree(rows).query(rows[:200], count)[0].reshape(-1, count)[:, -1]))


def arrange(random: Random, parts: list[Array], gap: float) -> list[Array]:
    """Moves each part outwards until its bulk is `gap` spacings clear of those placed before."""
    d, placed, cores = parts[0].shape[1], [], []
    upright, tolerated = random.random() < 0.3, random.choice([0, 0.01, 0.03])
    for part in parts:
        part = (part - part.mean(0)) @ (
            np.eye(d)[random.permutation(d)] if upright else rotation(random, d)
        )
        step, reach = spacing(part), np.abs(part).max()
        core = part[random.permutation(len(part))[:400]]
        offset = np.zeros(d)
        if placed:
            others = np.concatenate([rows for rows, _ in cores])
            steps = np.concatenate([np.full(len(rows), (step + own) / 2) for rows, own in cores])
            tree, heading = KDTree(core), directions(random, 1, d)[0]
            clearance = gap * np.exp(random.exponential(0.3)) * steps
            offset = placed[random.integers(len(placed))].mean(0)
            while np.sum(
                tree.query(others - offset, distance_upper_bound=clearance.max())[0] < clearance
            ) > tolerated * len(core):
                offset = offset + heading * max(0.06 * reach, 0.5 * step)
        placed.append(part + offset)
        cores.append((core + offset, step))
    return placed
