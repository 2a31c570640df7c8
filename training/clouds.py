"""Families of convex clusters. Each returns its clusters, with about `n` rows in all."""

import numpy as np

from layout import pick_columns, pick_count, pick_sizes, spread_out
from shapes import (
    PLANE_SHAPES,
    Array,
    Random,
    cloud,
    directions,
    log_uniform,
    pick_tails,
    rotation,
    smooth_field,
)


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


def counts(random: Random, n: int) -> list[Array]:
    """Held out: Poisson counts, such as purchases by category."""
    d, k = int(log_uniform(random, 3, 30)), pick_count(random, n, 8, 40)
    rates = np.exp(random.normal(2.5, 0.7, (k, d)))
    return [
        random.poisson(rate, (size, d)).astype(float)
        for rate, size in zip(rates, pick_sizes(random, n, k), strict=True)
    ]
