"""Links, pins and loads in KMeansConstrained and resize, against SciPy's integer programming."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, linear_sum_assignment, milp

from partita import (
    InfeasibleError,
    KMeansConstrained,
    SearchBudgetError,
    resize_details,
    tradeoff,
)


def least_cost(costs, sizes, must_link=(), cannot_link=(), pinned=None, loads=(), integral=True):
    """The optimum over all assignments of rows to clusters, or None if there is none."""
    rows, k = costs.shape
    unit = np.eye(rows)
    constraints = [LinearConstraint(np.kron(unit, np.ones(k)), 1, 1)]

    def each_cluster(weights, low, high):
        constraints.append(LinearConstraint(np.kron(weights, np.eye(k)), low, high))

    each_cluster(np.ones(rows), *sizes)
    for values, low, high in loads:
        each_cluster(values, low, high)
    for a, b in must_link:
        each_cluster(unit[a] - unit[b], 0, 0)
    for a, b in cannot_link:
        each_cluster(unit[a] + unit[b], 0, 1)
    for row in np.flatnonzero(pinned >= 0) if pinned is not None else ():
        each_cluster(unit[row], np.arange(k) == pinned[row], 1)
    found = milp(
        costs.ravel(), constraints=constraints, integrality=integral, options={"mip_rel_gap": 0}
    )
    return found.fun if found.success else None


def pairs(random, rows, count):
    return np.array([random.choice(rows, 2, replace=False) for _ in range(count)], int).reshape(
        -1, 2
    )


def assert_links_hold(labels, must_link, cannot_link):
    assert (labels[must_link[:, 0]] == labels[must_link[:, 1]]).all()
    assert (labels[cannot_link[:, 0]] != labels[cannot_link[:, 1]]).all()


def check_verdict(seed, most_rows=24):
    """Whether a random problem with every kind of rule is possible, as both solvers agree."""
    random = np.random.default_rng(seed)
    rows, k = random.integers(8, most_rows), random.integers(2, 6)
    low = np.maximum(rows // k - random.integers(0, 3, k), 0)
    high = -(-rows // k) + random.integers(0, 3, k)
    links = {
        "must_link": pairs(random, rows, random.integers(rows // 3)),
        "cannot_link": pairs(random, rows, random.integers(rows * k // 2)),
    }
    pinned = np.where(random.random(rows) < 0.1, random.integers(k, size=rows), -1)
    load = random.lognormal(0, 0.6, (rows, 2)).round(seed % 3)
    slack = random.choice([0.03, 0.1, 0.3, 1], 2)
    bounds = (1 - slack) * load.sum(0) / k, (1 + slack) * load.sum(0) / k
    loads = list(zip(load.T, *bounds, strict=True))
    possible = least_cost(np.zeros((rows, k)), (low, high), **links, pinned=pinned, loads=loads)

    model = KMeansConstrained(
        k, low, high, n_init=2, random_state=seed, load_min=bounds[0], load_max=bounds[1]
    )
    X = random.normal(size=(rows, 2))
    if possible is None:
        with pytest.raises(InfeasibleError):
            model.fit(X, **links, pinned=pinned, load=load)
        return False
    labels = model.fit(X, **links, pinned=pinned, load=load).labels_
    assert_links_hold(labels, **links)
    assert ((pinned < 0) | (labels == pinned)).all()
    for values, least, most in [(np.ones(rows), low, high), *loads]:
        held = np.bincount(labels, values, k)
        assert (held >= least - 1e-9).all()
        assert (held <= most + 1e-9).all()
    return True


def check_resize(seed, most_rows=40):
    """Whether a random resize with links is possible; its value must be the optimum."""
    random = np.random.default_rng(seed)
    rows, k = random.integers(10, most_rows), random.integers(2, 6)
    old, hidden = (np.r_[np.arange(k), random.integers(k, size=rows - k)] for _ in range(2))
    sizes = np.bincount(hidden)
    links = pairs(random, rows, random.integers(rows // 4)), pairs(random, rows, rows * k // 5)
    value = (old[:, None] == np.arange(k)) / np.sqrt(np.bincount(old) * sizes)
    best = least_cost(-1e3 * value, (sizes, sizes), *links)
    X = random.normal(size=(rows, 2)) if seed % 2 else None
    if best is None:
        with pytest.raises(InfeasibleError):
            resize_details(old, dict(enumerate(sizes)), X, *links)
        return False
    found = resize_details(old, dict(enumerate(sizes)), X, *links)
    assert_links_hold(found.labels, *links)
    assert (np.bincount(found.labels) == sizes).all()
    assert found.proved_best
    assert value[np.arange(rows), found.labels].sum() == pytest.approx(-best / 1e3, rel=1e-8)
    return True


@pytest.mark.parametrize("check", [check_verdict, check_resize])
def test_verdicts_and_optima_equal_those_of_milp(check):
    assert 10 < sum(check(seed) for seed in range(60)) < 58


def test_the_cost_under_a_load_is_near_that_of_the_relaxation():
    random = np.random.default_rng(0)
    X, hours, k = random.standard_t(3, (600, 2)), random.lognormal(0, 0.7, 600), 6
    low, high = 0.97 * hours.sum() / k, 1.03 * hours.sum() / k
    model = KMeansConstrained(k, load_min=low, load_max=high, random_state=0).fit(X, load=hours)
    bound = least_cost(
        model.transform(X) ** 2, (0, 600), loads=[(hours, low, high)], integral=False
    )
    assert bound * (1 - 1e-9) <= model.inertia_ <= 1.01 * bound


@pytest.mark.parametrize("seed", range(20))
def test_a_greedy_trap_is_solved_for_every_seed(seed):
    model = KMeansConstrained(2, n_init=1, random_state=seed)
    labels = model.fit([[0], [10], [5]], cannot_link=[(0, 2), (1, 2)]).labels_
    assert labels[0] == labels[1] != labels[2]


def test_a_contradiction_names_its_chain():
    with pytest.raises(InfeasibleError, match="row 0 - row 1 - row 2"):
        KMeansConstrained(2).fit(np.eye(4), must_link=[(0, 1), (1, 2)], cannot_link=[(0, 2)])


@pytest.mark.parametrize("seed", range(5))
def test_patients_stay_together_in_full_batches(seed):
    random = np.random.default_rng(seed)
    batches = [(2, 5, 9), (3, 6, 7), (4, 5, 7), (3, 3, 10), (5, 11), (2, 3, 5, 6), (7, 9)]
    samples = np.concatenate([batches[at] for at in random.integers(len(batches), size=20)])
    patient = np.repeat(np.arange(len(samples)), random.permutation(samples))
    links = [(row, row + 1) for row in range(319) if patient[row] == patient[row + 1]]
    X = random.normal(size=(320, 3)) + 3 * random.normal(size=(len(samples), 3))[patient]
    model = KMeansConstrained(20, 16, 16, random_state=seed)
    labels = model.fit(X, must_link=links).labels_
    assert (np.bincount(labels) == 16).all()
    assert len(set(zip(patient, labels, strict=True))) == len(samples)
    with pytest.raises(InfeasibleError, match=r"row 0, row 1.* has 17 rows"):
        model.fit(X, must_link=[(row, row + 1) for row in range(16)])


def test_a_load_past_all_room_is_refused_with_the_arithmetic():
    with pytest.raises(InfeasibleError, match=r"7000.*20 . 50 = 1000"):
        KMeansConstrained(20, load_max=50).fit(np.arange(1000.0)[:, None], load=np.full(1000, 7))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_load_may_equal_its_bound(dtype):
    model = KMeansConstrained(3, load_min=0.7, load_max=0.7)
    labels = model.fit(np.arange(21.0)[:, None] ** 2, load=np.full(21, 0.1, dtype)).labels_
    assert np.bincount(labels).tolist() == [7, 7, 7]


def test_a_spent_budget_is_not_called_impossible():
    load = np.random.default_rng(0).random(3000)
    share = load.sum() / 7
    with pytest.raises(SearchBudgetError, match="no proof"):
        KMeansConstrained(7, load_min=share, load_max=share).fit(load[:, None], load=load)


def test_pins_decide_which_cluster_is_which():
    X = np.repeat([0.0, 10, 20], 30)[:, None] + np.random.default_rng(0).random((90, 1))
    pinned = np.full(90, -1)
    pinned[[0, 30]] = 2, 0
    for seed in range(5):
        labels = KMeansConstrained(3, n_init=1, random_state=seed).fit(X, pinned=pinned).labels_
        assert (labels == np.repeat([2, 0, 1], 30)).all()


def test_rules_give_the_same_groups_on_any_threads_and_in_any_row_order():
    random = np.random.default_rng(1)
    X, hours = random.integers(12, size=(900, 2)).astype(float), random.lognormal(size=900)
    links = random.permutation(900)[:400].reshape(2, -1, 2)

    def fit(order, n_jobs):
        position = np.argsort(order)
        bounds = {"load_max": hours.sum() / 6.5, "sizes": "balanced"}
        model = KMeansConstrained(7, n_init=3, random_state=0, n_jobs=n_jobs, **bounds)
        must, cannot = position[links]
        return model.fit(X[order], must_link=must, cannot_link=cannot, load=hours[order]).labels_[
            position
        ]

    labels = fit(np.arange(900), 1)
    assert (labels == fit(np.arange(900), 7)).all()
    assert (labels == fit(random.permutation(900), 2)).all()


def test_several_loads_take_bounds_by_name():
    random = np.random.default_rng(2)
    load = pd.DataFrame({"hours": random.random(200), "revenue": random.random(200)})
    model = KMeansConstrained(2, load_max={"hours": [30, 90]}, load_min={"revenue": 40})
    held = load.groupby(model.fit(random.random((200, 2)), load=load).labels_).sum()
    assert held.hours[0] <= 30
    assert held.revenue.min() >= 40


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"must_link": [(0, 9)]}, "row 9"),
        ({"must_link": [(0, -1)]}, "-1"),
        ({"cannot_link": [0, 1, 2]}, "shape"),
        ({"cannot_link": [(0, 1.5)]}, "1.5"),
        ({"pinned": [0, 1]}, "one cluster per row"),
        ({"pinned": [0, 1, 2, -1]}, "cluster 2"),
        ({"load": [1, 2, np.nan, 4]}, "row 2"),
        ({"load": [1, -2, 3, 4]}, "row 1"),
        ({"load": [1, 2]}, "2 values for 4 rows"),
    ],
)
def test_bad_rules_name_the_value(rules, message):
    with pytest.raises(ValueError, match=message) as caught:
        KMeansConstrained(2).fit(np.eye(4), **rules)
    assert not isinstance(caught.value, InfeasibleError)


def test_the_tradeoff_runs_from_unconstrained_to_equal():
    random = np.random.default_rng(0)
    X = np.r_[random.normal(size=(240, 2)), random.normal(6, 1, (60, 2))]
    front = tradeoff(X, 2, random_state=0, cannot_link=[(0, 1)])
    assert (front[0].tolerance, front[0].extra, front[-1].imbalance) == (None, 0, 0)
    assert np.diff([point.inertia for point in front]).min() >= 0
    for point in front[1:]:
        assert np.bincount(point.labels).max() == point.max_size <= 150 * (1 + point.tolerance)
        assert point.labels[0] != point.labels[1]


@pytest.mark.parametrize("crossed", [False, True])
def test_sets_as_large_as_the_number_of_clusters_are_spread_over_all(crossed):
    k, random = 8, np.random.default_rng(3)
    X, sets = random.normal(size=(20 * k, 2)), np.arange(20 * k).reshape(-1, k)
    if crossed:
        sets = np.r_[sets, random.permuted(sets, axis=0)]
    links = [pair for members in sets for pair in combinations(members, 2)]
    model = KMeansConstrained(k, n_init=2, tol=0, random_state=0).fit(X, cannot_link=links)
    assert (np.sort(model.labels_[sets]) == np.arange(k)).all()
    if not crossed:
        costs = model.transform(X)[sets] ** 2
        least = sum(cost[linear_sum_assignment(cost)].sum() for cost in costs)
        assert model.inertia_ == pytest.approx(least)


def test_hundreds_of_small_groups_meet_a_load_and_stay_compact():
    random = np.random.default_rng(4)
    X, hours = random.random((2400, 2)), random.uniform(1, 2, 2400)
    plain = KMeansConstrained(300, sizes="balanced", n_init=1, random_state=0)
    least = plain.fit(X).inertia_
    loaded = plain.set_params(load_max=1.05 * hours.sum() / 300).fit(X, load=hours)
    assert np.bincount(loaded.labels_, hours).max() <= loaded.load_max
    assert loaded.inertia_ < 1.3 * least


def test_pandas_bounds_go_by_their_labels():
    X, load = np.array([[0.0], [1], [2], [9]]), pd.DataFrame({"p": [1] * 4, "q": [0.1] * 4})
    for bound in [pd.Series({"q": 9, "p": 2}), pd.DataFrame({"q": [9, 9], "p": [2, 2]})]:
        labels = KMeansConstrained(2, load_max=bound).fit(X, load=load).labels_
        assert np.bincount(labels).tolist() == [2, 2]
