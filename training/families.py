"""Families of labelled data sets. Each returns its clusters, with about `n` rows in all."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree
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

Family = Callable[[Random, int], list[Array]]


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


def blobs(random: Random, n: int) -> list[Array]:
    """Convex clusters, from overlapping to far apart."""
    d = pick_columns(random, 0.55)
    k = pick_count(random, n, 110 if d <= 3 and random.random() < 0.5 else 25)
    sizes, stretch = pick_sizes(random, n, k), random.choice([0, 0, 0.2, 0.5, 0.9])
    scales = np.exp(random.normal(0, random.choice([0, 0, 0.15, 0.4, 0.7]), k))
    roots = [
        scale * np.exp(random.normal(0, stretch, (d, 1))) * rotation(random, d) for scale in scales
    ]
    if random.random() < 0.15:
        roots = [roots[0] * scale / scales[0] for scale in scales]
    gap = log_uniform(random, 2.9, 6.5) if random.random() < 0.65 else log_uniform(random, 6, 25)
    centres = spread_out(
        random, roots, gap * np.exp(random.exponential(random.choice([0.05, 0.2, 0.5]), k))
    )
    tails = pick_tails(random)
    return [
        centre + cloud(random, size, d, tails) @ root
        for centre, size, root in zip(centres, sizes, roots, strict=True)
    ]


def lattice(random: Random, n: int) -> list[Array]:
    """Equal blobs on a grid, a line or a circle."""
    k, gap, kind = pick_count(random, n, 125, 25), log_uniform(random, 3.2, 9), random.random()
    if kind < 0.2:
        k = min(k, 16)
        angles = 2 * np.pi * np.arange(k) / k
        centres = np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.sin(np.pi / k))
    else:
        side = min(k, 12) if kind < 0.3 else max(2, round(np.sqrt(k)))
        k = side if kind < 0.3 else side * max(1, k // side)
        centres = np.column_stack(np.divmod(np.arange(k), side)).astype(float)
    centres += random.normal(0, random.choice([0, 0.03, 0.08]), centres.shape)
    tails = pick_tails(random)
    gap += 0.8 * (tails in ("box", "ball"))
    return [
        gap * centre + cloud(random, size, 2, tails)
        for centre, size in zip(centres, pick_sizes(random, n, k), strict=True)
    ]


def scattered(random: Random, n: int) -> list[Array]:
    """Blobs around random centres, which may themselves come in groups."""
    d, k = pick_columns(random, 0.3), pick_count(random, n, 40)
    centres = random.normal(
        0, log_uniform(random, 5, 25) * k ** (1 / d) / np.sqrt(2 * d) / 1.5, (k, d)
    )
    if random.random() < 0.4:
        groups = random.normal(0, centres.std() * random.uniform(1, 4), (random.integers(2, 5), d))
        centres += groups[random.integers(len(groups), size=k)]
    centres = centres[
        [all(np.linalg.norm(centres[:at] - centres[at], axis=1) > 2.8) for at in range(k)]
    ]
    sizes, tails = pick_sizes(random, n, len(centres)), pick_tails(random)
    return [
        centre + cloud(random, size, d, tails) for centre, size in zip(centres, sizes, strict=True)
    ]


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


def stripes(random: Random, n: int) -> list[Array]:
    """Long clouds that lie side by side, meet or cross."""
    k, length, tails = pick_count(random, n, 7, 60), log_uniform(random, 3, 25), pick_tails(random)
    parallel, gap = random.random() < 0.6, log_uniform(random, 4.5, 14)
    parts = []
    for at, size in enumerate(pick_sizes(random, n, k)):
        rows = cloud(random, size, 2, tails) * [length, 1]
        if parallel:
            parts.append(rows + np.array([random.normal(0, 0.2 * length), gap * at]))
        else:
            angle = np.pi * (at + random.uniform(0, 0.5)) / k
            turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            parts.append(rows * [2, 1] @ turn + random.normal(0, 2 * length, 2))
    return parts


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


def elongated(random: Random, n: int) -> list[Array]:
    """Long clusters pointing every way in many dimensions."""
    d, k = int(log_uniform(random, 4, 110)), pick_count(random, n, 70, 30)
    room, width = log_uniform(random, 0.15, 1.2), log_uniform(random, 0.03, 0.35)
    latent, tails = int(random.choice([1, 1, 1, 1, 2, 3, 5, 9])), pick_tails(random)
    centres = random.normal(0, (room + 2 * width) * k ** (1.5 / d) * 1.5 / np.sqrt(d), (k, d))
    parts = []
    for centre, size in zip(centres, pick_sizes(random, n, k), strict=True):
        spine = cloud(random, size, latent, tails) * np.exp(random.normal(0, 0.4, latent))
        girth = np.abs(random.standard_normal((size, 1))) if tails != "normal" else 1.0
        noise = random.standard_normal((size, d)) * width * girth / np.sqrt(d)
        parts.append(
            centre + spine @ directions(random, latent, d) + noise * np.exp(random.normal(0, 0.3))
        )
    return parts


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


def measurements(random: Random, n: int) -> list[Array]:
    """Overlapping classes seen through correlated, skewed columns in unequal units."""
    n = min(n, int(log_uniform(random, 120, 3000)))
    d, k = int(log_uniform(random, 3, 40)), pick_count(random, n, 9, 30)
    latent = int(random.integers(2, min(d, 8) + 1))
    centres = random.normal(
        0, log_uniform(random, 2.2, 5.5) / np.sqrt(2 * latent) * k ** (0.6 / latent), (k, latent)
    )
    centres *= max(1, 2.5 / np.linalg.norm(centres[0] - centres[1]))
    centres *= np.exp(random.normal(0, 0.35, latent))
    tails, sizes = pick_tails(random), pick_sizes(random, n, k)
    roots = [
        np.exp(random.normal(-0.2, 0.3, (latent, 1)) + random.normal(0, 0.25))
        * rotation(random, latent)
        for _ in range(k)
    ]
    rows = np.concatenate(
        [
            centre + cloud(random, size, latent, tails) @ root
            for centre, size, root in zip(centres, sizes, roots, strict=True)
        ]
    )
    rows = rows @ directions(random, d, latent).T + random.normal(
        0, random.uniform(0.1, 0.6), (len(rows), d)
    )
    rows = (rows - rows.mean(0)) / rows.std(0)
    skew = random.uniform(0.01, random.choice([0.02, 0.4, 0.9]), d)
    rows = np.expm1(rows * skew) / skew
    coarse = random.random(d) < random.choice([0, 0, 0.3])
    rows[:, coarse] = np.round(rows[:, coarse] * 2) / 2
    rows *= np.exp(random.normal(0, random.choice([0, 0.3, 0.8, 1.5]), d))
    return np.split(rows, np.cumsum(sizes)[:-1])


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


def repeated(random: Random, n: int) -> list[Array]:
    """A few values, each many times over."""
    k, d = int(random.integers(2, 9)), pick_columns(random, 0.4)
    centres = spread_out(random, [np.eye(d)] * k, np.exp(random.uniform(0, 1.2, k)))
    return [
        np.tile(centre, (max(size, 5), 1))
        for centre, size in zip(centres, pick_sizes(random, n, k), strict=True)
    ]


def structureless(random: Random, n: int) -> list[Array]:
    """One cloud, round or stretched."""
    d = pick_columns(random, 0.35)
    if d == 2 and random.random() < 0.1:
        return [PLANE_SHAPES[random.integers(len(PLANE_SHAPES))](random, n)]
    tails = str(random.choice(["normal", "box", "ball", "heavy"], p=[0.47, 0.43, 0.06, 0.04]))
    scales = np.exp(random.normal(0, random.choice([0, 0, 0.3, 0.7, 1.2]), d))
    if random.random() < 0.15:
        scales[0] *= random.uniform(3, 20)
    return [cloud(random, n, d, tails) * scales]


def warped(random: Random, n: int) -> list[Array]:
    """Held out: blobs dragged along a smooth flow."""
    parts = blobs(random, n)
    d, unit = parts[0].shape[1], np.concatenate(parts).std(0).max()
    field = smooth_field(random, d, d, 1.5 / np.sqrt(d))
    parts = [part / unit for part in parts]
    for _ in range(10):
        parts = [part + 0.08 * field(part) for part in parts]
    return parts


def trails(random: Random, n: int) -> list[Array]:
    """Held out: the tracks of random walkers with momentum."""
    d, parts = int(random.choice([2, 2, 3, 8])), []
    for size in pick_sizes(random, n, pick_count(random, n, 10, 80)):
        velocity = np.cumsum(random.normal(0, 0.25, (40, d)), axis=0) + random.standard_normal(d)
        parts.append(along(random, np.cumsum(velocity, axis=0), size, random.uniform(1, 4)))
    return arrange(random, parts, random.uniform(1.5, 4))


def counts(random: Random, n: int) -> list[Array]:
    """Held out: Poisson counts, such as purchases by category."""
    d, k = int(log_uniform(random, 3, 30)), pick_count(random, n, 8, 40)
    rates = np.exp(random.normal(2.5, 0.7, (k, d)))
    return [
        random.poisson(rate, (size, d)).astype(float)
        for rate, size in zip(rates, pick_sizes(random, n, k), strict=True)
    ]


TRAINING: dict[Family, float] = {
    blobs: 19,
    lattice: 5,
    scattered: 6,
    scene: 17,
    touching: 4,
    concentric: 6,
    interlocked: 7,
    stripes: 3.5,
    tiles: 4,
    embedded: 1.5,
    elongated: 7,
    settlements: 1.5,
    districts: 2.5,
    measurements: 9,
    folded: 2,
    repeated: 0.6,
    structureless: 11,
}
HELD_OUT: dict[Family, float] = {warped: 1, trails: 1, counts: 1}
