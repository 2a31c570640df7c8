"""Families whose clusters have outlines or lumps. Each returns its clusters, about `n` rows."""

import numpy as np
from scipy.spatial import KDTree

from layout import arrange, pick_count, pick_sizes, spacing, spread_out
from shapes import (
    PLANE_SHAPES,
    Array,
    Random,
    along,
    amoeba,
    blob,
    circle,
    cloud,
    directions,
    log_uniform,
    pick_tails,
    rotation,
    smooth_field,
)


def scene(random: Random, n: int) -> list[Array]:
    """Shapes of every kind, size and density, beside and inside each other."""
    k = pick_count(random, n, 14, 35)
    sizes, variety = pick_sizes(random, n, k), random.choice([0, 0, 0.3, 0.6])
    kinds = random.choice(len(PLANE_SHAPES), 1 if random.random() < 0.2 else k)
    parts = [PLANE_SHAPES[kinds[at % len(kinds)]](random, size) for at, size in enumerate(sizes)]
    if random.random() < 0.6:
        parts = [part / (spacing(part) + 1e-9) for part in parts]
    parts = [part * np.exp(random.normal(0, variety)) for part in parts]
    if random.random() < 0.12:
        parts = [
            np.column_stack([part, random.normal(0, spacing(part), len(part))]) for part in parts
        ]
    parts.sort(key=lambda part: -np.abs(part).max())
    return arrange(random, parts, log_uniform(random, 1.3, 10))


def touching(random: Random, n: int) -> list[Array]:
    """Round, solid clusters that touch or are joined by thin necks."""
    k = pick_count(random, n, 9, 40)
    sizes = pick_sizes(random, n, k)
    radii = np.sqrt(sizes) * np.exp(random.normal(0, random.choice([0, 0.2]), k))
    gaps = np.where(random.random(k) < 0.5, random.uniform(3.8, 4.3, k), random.uniform(4.3, 6, k))
    centres = spread_out(random, [radius * np.eye(2) for radius in radii], gaps)
    parts = [
        centre + radius * cloud(random, size, 2, "ball")
        for centre, radius, size in zip(centres, radii, sizes, strict=True)
    ]
    for at in np.flatnonzero(random.random(k) < 0.4):
        other = np.argsort(np.linalg.norm(centres - centres[at], axis=1) - 2 * radii)[:2]
        other = other[other != at][0]
        heading = centres[other] - centres[at]
        length = np.linalg.norm(heading)
        places = np.arange(2 * radii[at], length - 2 * radii[other], random.uniform(1.2, 3))[
            : sizes[at] // 8
        ]
        neck = (
            centres[at]
            + places[:, None] * heading / length
            + random.normal(0, 0.7, (len(places), 2))
        )
        parts[at] = np.r_[parts[at], neck[: len(neck) // 2]]
        parts[other] = np.r_[parts[other], neck[len(neck) // 2 :]]
    return parts


def concentric(random: Random, n: int) -> list[Array]:
    """Rings, arcs or shells around each other, often with blobs inside."""
    d, count = 2 if random.random() < 0.85 else 3, int(random.integers(1, 3 if n < 500 else 5))
    cores = int(random.choice([0, 1, 1, 2, 3])) or int(count == 1)
    radii = 1 + np.arange(count) * random.uniform(0.35, 1.2)
    width = min(1, np.diff(radii, prepend=0).min()) * log_uniform(random, 0.015, 0.16)
    shares = np.r_[radii ** random.choice([0, 1]), random.uniform(0.3, 1.2, cores)]
    sizes = np.maximum(10, n * shares / shares.sum()).astype(int)
    end = 2 * np.pi if random.random() < 0.65 else random.uniform(2.5, 5.5)
    parts = []
    for radius, size in zip(radii, sizes, strict=False):
        shell = directions(random, size, d) * (radius + width * random.standard_normal((size, 1)))
        parts.append(along(random, radius * circle(0, end), size, width) if d == 2 else shell)
    turn, spread, tails = (
        random.uniform(0, 7),
        random.uniform(0.04, 0.26 if cores == 1 else 0.17),
        pick_tails(random),
    )
    for at, size in enumerate(sizes[count:]):
        angle = turn + 2 * np.pi * at / cores
        centre = np.r_[np.cos(angle), np.sin(angle), 0][:d] * 0.42 * (cores > 1)
        parts.append(centre + spread * cloud(random, size, d, tails))
    return parts


def interlocked(random: Random, n: int) -> list[Array]:
    """Spiral arms, crescents, parallel curves and linked rings."""
    kind, steps = random.random(), np.linspace(0, 1, 400)
    k = int(random.integers(2, 4 if n < 500 else 6))
    if kind < 0.35:
        turns = min(random.uniform(0.6, 3), np.sqrt(n) / (4.5 * k) + 0.2)
        radii = random.uniform(0.15, 0.6) + turns * steps
        angles = [2 * np.pi * (turns * steps + arm / k) for arm in range(k)]
        paths, clearance = (
            [radii[:, None] * np.column_stack([np.cos(a), np.sin(a)]) for a in angles],
            1 / k,
        )
    elif kind < 0.6:
        lift = random.uniform(0.2, 0.6)
        paths, clearance = (
            [circle(0, np.pi), [random.uniform(0.8, 1.2), lift] - circle(0, np.pi)],
            1.1 - lift,
        )
    elif kind < 0.9:
        clearance = max(log_uniform(random, 0.06, 0.5), 6 * k / n)
        wave = random.choice([0, 0.05, 0.15]) * np.sin(random.uniform(2, 9) * steps)
        paths = [np.column_stack([steps, wave + 1.2 * clearance * at]) for at in range(k)]
    else:
        flat, clearance = np.column_stack([circle(0, 2 * np.pi), np.zeros(200)]), 0.9
        paths = [
            flat[:, [0, 2, 1] if at % 2 else [0, 1, 2]] + [1.3 * at, 0, 0]
            for at in range(min(k, 3))
        ]
    width, sizes = clearance * log_uniform(random, 0.015, 0.19), pick_sizes(random, n, len(paths))
    if kind < 0.35 and random.random() < 0.5:
        places = (
            np.linspace(0, 399, n // k).astype(int)
            if n // k <= 400
            else random.integers(400, size=n // k)
        )
        return [path[places] + width * cloud(random, len(places), 2, "normal") for path in paths]
    return [
        along(random, path, max(size, n // (2 * len(paths))), width)
        for path, size in zip(paths, sizes, strict=True)
    ]


def tiles(random: Random, n: int) -> list[Array]:
    """An even field of rows, cut by winding channels."""
    k, rows = pick_count(random, n, 12, 80), random.random((2 * n, 2)) * [random.uniform(1, 2), 1]
    channel = min(0.2, random.uniform(1.8, 5) / np.sqrt(n))
    if random.random() < 0.25:
        side = int(np.sqrt(n))
        rows = np.column_stack(np.divmod(np.arange(2 * side * side), side)) / side
        rows += random.normal(0, random.choice([0, 0.1, 0.3]) / side, rows.shape)
        channel = random.uniform(1.2, 4) / side
    warped = rows + random.choice([0, 0.06, 0.12]) * smooth_field(random, 2, 2, 4)(rows)
    labels = KDTree(warped[random.choice(len(rows), k, replace=False)]).query(warped)[1]
    parts = []
    for label in range(k):
        own, others = rows[labels == label], rows[labels != label]
        own = own[KDTree(others).query(own)[0] > channel / 2 + 0.4 / np.sqrt(n)]
        parts.append(own[random.random(len(own)) < random.choice([1, 1, 0.6])])
    return [part for part in parts if len(part) >= 12]


def embedded(random: Random, n: int) -> list[Array]:
    """A dense cluster inside or against a sparse one, among others."""
    inner = int(n * random.uniform(0.25, 0.4))
    radius = random.uniform(0.12, 0.3)
    dense = (
        radius
        * cloud(random, inner, 2, "ball" if random.random() < 0.6 else "normal")
        * [1, random.uniform(0.5, 1)]
    )
    sparse = cloud(random, max(25, int(inner * random.uniform(0.5, 1.2))), 2, "ball")
    pair = [dense, sparse[KDTree(dense).query(sparse)[0] > 0.1]]
    others = scene(random, n // 2) if random.random() < 0.5 else []
    if not others:
        return pair
    unit = spacing(dense) / spacing(others[0]) * random.uniform(1, 2)
    left = min(part[:, 0].min() for part in others)
    return pair + [(part[:, :2] - [left, 0]) * unit + [2.8, 0] for part in others]


def settlements(random: Random, n: int) -> list[Array]:
    """Places far apart, each a dense centre with lumpy surroundings."""
    k = pick_count(random, n, 16, 120)
    parts = []
    for size in pick_sizes(random, n, k):
        lumps = int(log_uniform(random, 5, 80))
        centres = cloud(random, lumps, 2, "normal")
        lump = random.choice(lumps, size, p=random.dirichlet(np.ones(lumps)))
        spreads = np.exp(random.normal(-1.5, 0.7, lumps))[lump] + 0.6 * (random.random(size) < 0.35)
        parts.append(
            (centres[lump] + spreads[:, None] * cloud(random, size, 2, "normal"))
            * log_uniform(random, 0.6, 1.6)
        )
    centres = spread_out(
        random, [np.eye(2) * part.std() for part in parts], np.exp(random.uniform(2, 3.3, k))
    )
    return [part + centre for part, centre in zip(parts, centres, strict=True)]


def districts(random: Random, n: int) -> list[Array]:
    """Areas with empty land between them, each with towns of every size and scattered rows."""
    n = max(n, int(log_uniform(random, 1000, 16_000)))
    parts, rural, compact = [], random.uniform(0.03, 0.3), random.uniform(0.002, 0.012)
    for size in pick_sizes(random, n, pick_count(random, n, 20, 250)):
        towns = max(8, int(size / random.uniform(8, 30)))
        places = (amoeba if random.random() < 0.6 else blob)(random, towns + size)
        weights = np.arange(1, towns + 1) ** -random.uniform(0.6, 1.2)
        town = random.choice(towns, size, p=weights / weights.sum())
        radii = compact * np.sqrt(weights[town] / weights[-1])[:, None]
        rows = places[town] + radii * cloud(random, size, 2, "heavy").clip(-3, 3)
        rows = np.where(random.random((size, 1)) < rural, places[towns:], rows)
        parts.append((rows - rows.mean(0)) * log_uniform(random, 0.5, 2))
    roots = [np.eye(2) * np.quantile(np.linalg.norm(part, axis=1), 0.97) for part in parts]
    centres = spread_out(random, roots, 2.1 + random.exponential(0.8, len(parts)))
    return [part + centre for part, centre in zip(parts, centres, strict=True)]


def folded(random: Random, n: int) -> list[Array]:
    """Plane shapes, bent gently through more dimensions."""
    parts = (scene if random.random() < 0.6 else interlocked)(random, n)
    d, flat, unit = (
        int(log_uniform(random, 3, 40)),
        parts[0].shape[1],
        np.concatenate(parts).std(0).max(),
    )
    basis, field = (
        rotation(random, max(d, flat))[:flat],
        smooth_field(random, flat, max(d, flat), 0.7),
    )
    noise = spacing(parts[0]) / unit * random.uniform(0, 0.7) / np.sqrt(d)
    bent = [part / unit @ basis + field(part / unit) / np.sqrt(d) for part in parts]
    return [part + random.normal(0, noise, part.shape) for part in bent]


def trails(random: Random, n: int) -> list[Array]:
    """Held out: the tracks of random walkers with momentum."""
    d, parts = int(random.choice([2, 2, 3, 8])), []
    for size in pick_sizes(random, n, pick_count(random, n, 10, 80)):
        velocity = np.cumsum(random.normal(0, 0.25, (40, d)), axis=0) + random.standard_normal(d)
        parts.append(along(random, np.cumsum(velocity, axis=0), size, random.uniform(1, 4)))
    return arrange(random, parts, random.uniform(1.5, 4))
