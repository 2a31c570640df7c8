"""The exact front of split against diameter, as `ParetoClustering` returns it."""

from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from partita import ParetoClustering


def front_of(X, most, **options):
    model = ParetoClustering(criteria="dh", max_clusters=most, **options).fit(X)
    values = (member.objectives for member in model.front_ if member.n_clusters > 1)
    return np.array(sorted({(pair["split"], pair["diameter"]) for pair in values}))


@pytest.mark.parametrize("seed", range(12))
def test_the_front_equals_enumeration(seed):
    rows, most = 10 - seed % 3, 2 + seed % 3
    X = np.random.default_rng(seed).integers([4, 1000][seed % 2], size=(rows, 2)).astype(float)
    labels = np.array(list(product([0], *[range(most)] * (rows - 1))))[1:]
    first, second = np.triu_indices(rows, 1)
    same, distances = labels[:, first] == labels[:, second], pdist(X)
    splits, diameters = np.where(same, np.inf, distances).min(1), (same * distances).max(1)
    pairs = set(zip(splits, diameters, strict=True))
    best = [p for p in pairs if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in pairs)]
    np.testing.assert_allclose(front_of(X, most, exact=True), sorted(best))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_no_searched_partition_beats_the_exact_front(preset):
    X = np.random.default_rng(0).normal(size=(80, 2))
    exact = front_of(X, 4, exact=True)
    for split, diameter in front_of(X, 4, preset=preset, random_state=0):
        assert ((exact[:, 0] >= split - 1e-12) & (exact[:, 1] <= diameter + 1e-12)).any()


def test_too_many_rows_are_refused_with_the_limit():
    with pytest.raises(ValueError, match="at most 4000 rows, not 4001"):
        front_of(np.arange(4001.0)[:, None], 3, exact=True)
