"""The ranker's two networks, and their gradients. `selection/network.rs` applies the weights."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import expit

from examples import Example
from lab import Floats, packed

CLIP = 6.0
CLUSTER_WIDTHS = (64, 32)
PARTITION_WIDTHS = (64, 32)
# Logits are this much sharper when they compete than when they predict agreement.
SHARPNESS = 3.0
# A candidate that agrees this much less than the best is e times less wanted.
TEMPERATURE = 0.025
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.15
FEATURE_NOISE = 0.15
# The weights of the four losses.
POINTWISE, LISTWISE, REGRET, OVERLAP = 4.0, 0.4, 5.0, 10.0


class Network:
    """Standardisation, two hidden layers and one output."""

    def __init__(
        self, random: np.random.Generator, features: Floats, learned: int, widths: tuple[int, int]
    ) -> None:
        self.random = random
        self.means, self.scales = features.mean(0), 1 / (features.std(0) + 0.02)
        sizes = [features.shape[1] + learned, *widths, 1]
        self.parameters: list[Floats] = []
        for inputs, outputs in pairwise(sizes):
            weights = random.normal(0, np.sqrt(1 / inputs), (inputs, outputs))
            self.parameters += [weights.astype(np.float32), np.zeros(outputs, np.float32)]

    def standardised(self, features: Floats, noise: float) -> Floats:
        features = features - self.means
        features *= self.scales
        if noise:
            # One shift for the whole batch: candidates still compare exactly with each other.
            features += self.random.normal(0, noise, features.shape[1]).astype(np.float32)
        return np.clip(features, -CLIP, CLIP, out=features)

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        """The last hidden layer and the output."""
        self.activations = [inputs]
        for weights, biases in (self.parameters[:2], self.parameters[2:4]):
            hidden = self.activations[-1] @ weights
            hidden += biases
            self.activations.append(np.maximum(hidden, 0, out=hidden))
        return hidden, hidden @ self.parameters[4][:, 0] + self.parameters[5]

    def backward(self, of_output: Floats, of_hidden: Floats | float) -> tuple[list[Floats], Floats]:
        """The parameters' gradients, and that of the first layer before its activation."""
        inputs, first, second = self.activations
        of_second = (of_output[:, None] * self.parameters[4].T + of_hidden) * (second > 0)
        of_first = of_second @ self.parameters[2].T
        of_first *= first > 0
        pairs = [(inputs, of_first), (first, of_second), (second, of_output[:, None])]
        return [
            part for below, above in pairs for part in (below.T @ above, above.sum(0))
        ], of_first


@dataclass
class Batch:
    """Several examples, joined."""

    examples: list[Example]

    def joined(self, field: str) -> Floats:
        return np.concatenate(
            [getattr(example, field) for example in self.examples], dtype=np.float32
        )

    def pooling(self) -> sparse.csr_array:
        """Ones that say which pairings make up each candidate."""
        starts = np.cumsum([0] + [len(example.shares) for example in self.examples])
        members = np.concatenate(
            [example.members + start for example, start in zip(self.examples, starts, strict=False)]
        )
        ends = np.r_[0, np.cumsum(self.joined("counts").astype(np.int64))]
        return sparse.csr_array(
            (np.ones(len(members), np.float32), members, ends), (len(ends) - 1, starts[-1])
        )

    def split(self, logits: Floats) -> list[Floats]:
        return np.split(logits, np.cumsum([len(example.counts) for example in self.examples])[:-1])


def softmax(values: Floats) -> Floats:
    powers = np.exp(values - values.max())
    return powers / powers.sum()


def loss_gradient(example: Example, logits: Floats) -> Floats:
    """Predict each candidate's share of the best agreement, and put the best first."""
    agreement = example.agreement.clip(0)
    share = agreement / max(agreement.max(), 0.05)
    gradient = POINTWISE * (expit(logits) - 0.01 - 0.97 * share) / len(logits)
    for rivals, weight in ((np.full(len(logits), True), 1.0), (example.at_true_k, 0.3)):
        if rivals.sum() > 1:
            chances, gains = softmax(SHARPNESS * logits[rivals]), agreement[rivals]
            towards_best = chances - softmax(gains / TEMPERATURE)
            # The regret itself, which cares most for large mistakes and gives up on hopeless sets.
            regret = chances * (chances @ gains - gains)
            gradient[rivals] += weight * (
                LISTWISE * agreement.max() * towards_best + REGRET * regret
            )
    return gradient.astype(np.float32)


class Ranker:
    def __init__(self, random: np.random.Generator, examples: list[Example]) -> None:
        batch = Batch(examples[:600])
        self.cluster = Network(random, batch.joined("cluster_features"), 0, CLUSTER_WIDTHS)
        self.partition = Network(
            random, batch.joined("partition_features"), 3 * CLUSTER_WIDTHS[1], PARTITION_WIDTHS
        )
        self.parameters = self.cluster.parameters + self.partition.parameters

    def to_bytes(self) -> bytes:
        return b"".join(
            packed(net.means, net.scales, *net.parameters) for net in (self.cluster, self.partition)
        )

    def logits(self, batch: Batch, noise: float = 0.0) -> Floats:
        self.pooling, self.shares = batch.pooling(), batch.joined("shares")[:, None]
        self.counts = batch.joined("counts")[:, None]
        embeddings, self.qualities = self.cluster.forward(
            self.cluster.standardised(batch.joined("cluster_features"), noise)
        )
        self.totals = self.pooling @ embeddings
        features = self.partition.standardised(batch.joined("partition_features"), noise)
        pooled = [
            self.pooling @ (self.shares * embeddings),
            self.totals / self.counts,
            np.log1p(self.totals),
        ]
        return self.partition.forward(np.hstack([features, *pooled]))[1]

    def gradients(self, batch: Batch) -> list[Floats]:
        logits = batch.split(self.logits(batch, FEATURE_NOISE))
        of_logits = np.concatenate(
            [loss_gradient(*pair) for pair in zip(batch.examples, logits, strict=True)]
        )
        partition_gradients, of_first = self.partition.backward(of_logits, 0.0)
        of_pooled = of_first @ self.partition.parameters[0][-3 * CLUSTER_WIDTHS[1] :].T
        of_by_mass, of_mean, of_log = np.split(of_pooled, 3, axis=1)
        of_embeddings = self.shares * (self.pooling.T @ of_by_mass)
        of_embeddings += self.pooling.T @ (of_mean / self.counts + of_log / (1 + self.totals))
        per_set = np.concatenate(
            [
                np.full(len(example.shares), OVERLAP / len(example.shares), np.float32)
                for example in batch.examples
            ]
        )
        of_qualities = per_set * (expit(self.qualities) - batch.joined("overlaps") ** 2)
        return self.cluster.backward(of_qualities, of_embeddings)[0] + partition_gradients


def trained(examples: list[Example], epochs: int, seed: int) -> Ranker:
    """AdamW with a cosine schedule."""
    random, batch_size = np.random.default_rng(seed), 12
    ranker = Ranker(random, examples)
    moments = [[np.zeros_like(part), np.zeros_like(part)] for part in ranker.parameters]
    order = np.concatenate([random.permutation(len(examples)) for _ in range(epochs)])
    steps = len(order) // batch_size
    for step in range(steps):
        batch = Batch([examples[at] for at in order[step * batch_size :][:batch_size]])
        rate = LEARNING_RATE * min(1, (step + 1) / 200) * (1 + np.cos(np.pi * step / steps)) / 2
        for part, gradient, (mean, square) in zip(
            ranker.parameters, ranker.gradients(batch), moments, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            part -= np.float32(rate) * (
                mean / (np.sqrt(square) + 1e-6) + WEIGHT_DECAY * part * (part.ndim > 1)
            )
    return ranker
