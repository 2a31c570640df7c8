import pickle

import k_means_constrained
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import linprog
from scipy.sparse import eye, kron, vstack
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from partita import InfeasibleError, KMeansConstrained

X, TRUTH = make_blobs([90, 50, 40], 3, cluster_std=0.5, random_state=0)

both = pytest.mark.parametrize(
    "Estimator", [KMeansConstrained, k_means_constrained.KMeansConstrained], ids=["ours", "peer"]
)


def least_cost(costs, lower, upper):
    rows, clusters = costs.shape
    sizes = kron(np.ones((1, rows)), eye(clusters))
    each_row = kron(eye(rows), np.ones((1, clusters)))
    bounds = np.concatenate([upper, -lower])
    return linprog(costs.ravel(), vstack([sizes, -sizes]), bounds, each_row, np.ones(rows)).fun


@pytest.mark.parametrize("seed", range(60))
def test_fixed_centres_reach_the_optimum_of_a_linear_program(seed):
    random = np.random.default_rng(seed)
    rows, clusters, columns = random.integers([12, 1, 1], [200, 13, 5])
    levels = [2, 4, 10**6][seed % 3]
    points = random.integers(levels, size=(rows, columns)) / levels
    centres = random.integers(levels, size=(clusters, columns)) / levels
    sizes = random.multinomial(rows, random.dirichlet(np.ones(clusters)))
    below, above = random.choice([0, 2, rows], 2)
    lower, upper = np.maximum(sizes - below, 0), sizes + above
    points = points.astype([np.float64, np.float32][seed % 2])

    model = KMeansConstrained(clusters, lower, upper, init=centres, max_iter=1).fit(points)
    fitted = model.labels_
    model.cluster_centers_ = centres
    costs = cdist(points, centres, "sqeuclidean")
    for labels in (fitted, model.predict(points)):
        counts = np.bincount(labels, minlength=clusters)
        assert np.all((lower <= counts) & (counts <= upper))
        assert costs[np.arange(rows), labels].sum() == pytest.approx(
            least_cost(costs, lower, upper), rel=1e-7, abs=1e-9
        )


@both
def test_fitted_attributes(Estimator):
    model = Estimator(3, 30, 100, "k-means++", 3, 50, 1e-4, False, 0, True, 1).fit(X)
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    assert (model.labels_.dtype, model.cluster_centers_.shape) == (np.int32, (3, 3))
    assert model.inertia_ == pytest.approx(((X - model.cluster_centers_[model.labels_]) ** 2).sum())
    assert 1 <= model.n_iter_ <= 50


@both
def test_predict_applies_bounds_to_its_batch(Estimator):
    model = Estimator(3, size_min=60, size_max=60, random_state=0)
    assert np.bincount(model.fit_predict(X)).tolist() == [60, 60, 60]
    assert np.array_equal(model.predict(X), model.labels_)
    assert np.bincount(model.predict(X[:30], size_min=10, size_max=10)).tolist() == [10, 10, 10]
    nearest = cdist(X[:30], model.cluster_centers_).argmin(axis=1)
    assert np.array_equal(model.predict(X[:30], size_min=None, size_max=None), nearest)
    with pytest.raises(ValueError):
        model.predict(X[:30])


@both
def test_transform_and_score_ignore_the_bounds(Estimator):
    model = Estimator(3, size_max=70, init="random", random_state=np.random.RandomState(0))
    distances = model.fit_transform(X)
    assert distances == pytest.approx(cdist(X, model.cluster_centers_))
    assert model.transform(X) == pytest.approx(distances)
    assert model.score(X) == pytest.approx(-(distances.min(axis=1) ** 2).sum())


@both
def test_a_callable_gives_the_first_centres(Estimator):
    def first_of_each(rows, clusters, random_state):
        return rows[[np.argmax(cluster == TRUTH) for cluster in range(clusters)]]

    assert np.array_equal(Estimator(3, init=first_of_each, n_init=1).fit(X).labels_, TRUTH)


@both
@pytest.mark.parametrize(
    "options",
    [
        {"size_min": 61},
        {"size_max": 59},
        {"size_min": 50, "size_max": 40},
        {"size_min": -1},
        {"n_init": 0},
        {"max_iter": 0},
        {"init": "best"},
        {"init": np.zeros((2, 3)), "n_init": 1},
        {"n_clusters": 181},
    ],
)
def test_bad_settings_are_value_errors(Estimator, options):
    with pytest.raises(ValueError):
        Estimator(**{"n_clusters": 3, **options}).fit(X)


def test_the_error_is_no_higher_than_the_peers():
    options = {"n_clusters": 7, "size_min": 24, "size_max": 27, "random_state": 0}
    peer = k_means_constrained.KMeansConstrained(**options).fit(X)
    assert KMeansConstrained(**options).fit(X).inertia_ <= peer.inertia_ * (1 + 1e-9)


def test_a_small_batch_is_told_how_to_drop_the_bounds():
    rows = np.random.default_rng(0).random((2000, 2))
    model = KMeansConstrained(30, 50, 200, n_init=1, random_state=0).fit(rows)
    with pytest.raises(InfeasibleError, match=r"30 . 50.*> 500.*size_min=None, size_max=None"):
        model.predict(rows[:500])


def test_inputs_are_left_unchanged():
    rows, init = X + 100, X[:3] + 100
    model = KMeansConstrained(3, sizes="balanced", init=init, copy_x=False).fit(rows)
    assert np.array_equal(rows, X + 100) and np.array_equal(init, X[:3] + 100)
    means = [rows[model.labels_ == cluster].mean(axis=0) for cluster in range(3)]
    assert model.cluster_centers_ == pytest.approx(np.array(means))


def test_a_list_of_sizes_implies_the_number_of_clusters():
    labels = KMeansConstrained(sizes=[40, 90, 50], random_state=0).fit_predict(X)
    assert np.array_equal(labels, (TRUTH + 1) % 3)
    with pytest.raises(ValueError, match="4 clusters"):
        KMeansConstrained(4, sizes=[40, 90, 50]).fit(X)


def test_links_pins_and_loads_reach_the_library():
    load = np.arange(len(X)) % 5 + 1.0
    pinned = np.full(len(X), -1)
    pinned[7] = 2
    near, far = np.flatnonzero(TRUTH == 0)[:2], [np.argmax(TRUTH == 1), np.argmax(TRUTH == 2)]
    model = KMeansConstrained(3, load_max=190, random_state=0)
    labels = model.fit_predict(X, must_link=[far], cannot_link=[near], pinned=pinned, load=load)
    assert labels[far[0]] == labels[far[1]] and labels[near[0]] != labels[near[1]]
    assert labels[7] == 2 and np.bincount(labels, load).max() <= 190


def test_geo_measures_in_km_and_cosine_by_direction():
    places = [[0, 179.5], [0, -179.5], [50, 0], [51, 0]]
    model = KMeansConstrained(2, sizes="balanced", metric="geo", random_state=0).fit(places)
    assert model.transform(places).min(axis=1) == pytest.approx(55.6, abs=0.1)
    assert np.array_equal(model.predict(places), model.labels_)
    arrows = [[1, 0.1], [100, 0], [0, 1], [1, 100]]
    labels = KMeansConstrained(2, metric="cosine", random_state=0).fit_predict(arrows)
    assert labels[0] == labels[1] != labels[2] == labels[3]


def test_frames_float32_and_pickles():
    frame = pd.DataFrame(X, columns=list("abc"))
    model = KMeansConstrained(3, sizes="balanced", random_state=0)
    expected = clone(model).fit_predict(X)
    for table in (pl.DataFrame(dict(frame.items())), frame):
        assert np.array_equal(model.fit_predict(table), expected)
        assert model.feature_names_in_.tolist() == list("abc")
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(frame), expected)
    assert model.fit(X.astype(np.float32)).cluster_centers_.dtype == np.float32
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


def test_pipelines_and_grid_searches():
    pipeline = make_pipeline(StandardScaler(), KMeansConstrained(size_min=5, random_state=0))
    search = GridSearchCV(pipeline, {"kmeansconstrained__n_clusters": [2, 3]}, cv=2).fit(X)
    assert search.best_params_ == {"kmeansconstrained__n_clusters": 3}


def test_scikit_learns_checks():
    results = check_estimator(KMeansConstrained(n_init=2), on_skip=None, on_fail=None)
    assert [result for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_distances_of_extreme_values_neither_overflow_nor_vanish(unit):
    X = np.array([[0.0], [1], [8], [9]])
    found = KMeansConstrained(2, random_state=0).fit_transform(X * unit) / unit
    assert np.sort(found[0]) == pytest.approx([0.5, 8.5])
