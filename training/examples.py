"""Training examples: some of one search's candidates, with their features and true agreement."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from draw import Drawn, draw
from families import TRAINING
from lab import Floats, Lab

# ARI hardly notices a swarm of tiny extra clusters, but people do.
PER_SPURIOUS = 0.08
PER_WRONG_COUNT = 0.06


@dataclass(frozen=True)
class Example:
    family: str
    # One entry for each candidate.
    counts: NDArray[np.int32]
    agreement: Floats
    at_true_k: NDArray[np.bool_]
    partition_features: Floats
    # The pairing of each cluster of each candidate, one candidate after another.
    members: NDArray[np.int32]
    # One entry for each pairing.
    shares: Floats
    overlaps: Floats
    cluster_features: NDArray[np.float16]


def examined(lab: Lab, drawn: Drawn, seed: int) -> Example:
    sizes, partitions, members, pairings = lab.ask(drawn.rows, [drawn.labels])
    partitions, pairings = (
        partitions.reshape(int(sizes[0]), -1),
        pairings.reshape(int(sizes[1]), -1),
    )
    counts, logits, agreement = (
        partitions[:, 0].astype(np.int32),
        partitions[:, 1],
        partitions[:, 2],
    )
    members = members.astype(np.int32)
    spurious = (pairings[members, 1] < 0.12) & (
        pairings[members, 0] * np.repeat(counts, counts) < 0.3
    )
    spurious_counts = np.add.reduceat(spurious.astype(int), np.cumsum(counts) - counts)
    agreement = agreement * (1 - PER_SPURIOUS * np.sqrt(spurious_counts)).clip(0.5)
    agreement = agreement * (1 - PER_WRONG_COUNT * np.abs(np.log(counts / drawn.labels.max())))
    at_true_k = counts == drawn.labels.max()
    kept = chosen(np.random.default_rng(seed), counts, logits, agreement, at_true_k)
    used, members = np.unique(members[np.repeat(kept, counts)], return_inverse=True)
    return Example(
        drawn.family,
        counts[kept],
        agreement[kept].astype(np.float32),
        at_true_k[kept],
        np.nan_to_num(partitions[kept, 3:]),
        members.astype(np.int32),
        pairings[used, 0],
        pairings[used, 1],
        np.nan_to_num(pairings[used, 2:]).clip(-99, 99).astype(np.float16),
    )


def chosen(
    random: np.random.Generator,
    counts: NDArray[np.int32],
    logits: Floats,
    agreement: Floats,
    at_true_k: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """The best candidates, those that the ranker likes, and a spread of the rest."""
    noise = random.gumbel(size=len(counts))
    kept = counts == 1
    for preference, wanted in [
        (agreement, 6),
        (logits + 1e-6 * noise - 1e-5 * counts, 18),
        (logits + noise, 10),
        (at_true_k + 0.01 * noise + 0.05 * logits, 9),
        (noise - 2.2 * np.log(counts), 18),
        (noise + 6 * agreement, 10),
    ]:
        kept[np.argsort(-preference)[:wanted]] = True
    return kept


def examples(seeds: range, weights: list[str]) -> list[Example]:
    """`weights` holds the path of the ranker that guides the search, or nothing."""
    with Lab("examine", *weights) as lab:
        return [examined(lab, draw(seed, TRAINING), seed) for seed in seeds]
