"""`ParetoClustering` and `criteria`."""

import multiprocessing
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from partita import InfeasibleError, ParetoClustering, criteria

X, TRUTH = make_blobs(300, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)


def fit_labels(seed):
    return ParetoClustering(random_state=seed).fit_predict(X)


@pytest.fixture(scope="module")
def model():
    return ParetoClustering(random_state=0).fit(X)


@parametrize_with_checks([ParetoClustering()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_front_is_a_sequence_that_starts_with_the_labels(model):
    assert adjusted_rand_score(TRUTH, model.labels_) > 0.95
    assert np.array_equal(model.front_[0].labels, model.labels_)
    assert model.front_[-1] is list(model.front_)[-1]
    for solution in model.front_[:5]:
        assert solution.n_clusters == len(set(solution.labels))
        measured = criteria(X, solution.labels)
        assert solution.objectives == pytest.approx({n: measured[n] for n in solution.objectives})


def test_a_pickle_keeps_the_front_and_predicts(model):
    before_predict = pickle.loads(pickle.dumps(ParetoClustering(random_state=0).fit(X)))
    assert np.array_equal(model.predict(X + 0.01), model.labels_)
    for copy in [before_predict, pickle.loads(pickle.dumps(model))]:
        assert np.array_equal(copy.predict(X + 0.01), model.labels_)
        assert np.array_equal(copy.front_[-1].labels, model.front_[-1].labels)


def test_predict_does_not_see_later_changes_to_x():
    data = X.copy()
    model = ParetoClustering(random_state=0).fit(data)
    data[:] = 0
    assert np.array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("library", [pd, pl])
def test_data_frames_keep_their_column_names(library, model):
    frame = library.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    fitted = ParetoClustering(random_state=0).fit(frame)
    assert list(fitted.feature_names_in_) == ["a", "b"]
    assert np.array_equal(fitted.labels_, model.labels_)
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame[["b", "a"]])


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), ParetoClustering(random_state=0))
    grid = {"paretoclustering__n_clusters": [2, 3]}
    search = GridSearchCV(pipeline, grid, scoring="adjusted_rand_score", cv=2).fit(X, TRUTH)
    assert search.best_params_ == {"paretoclustering__n_clusters": 3}


def test_an_integer_random_state_matches_the_command_line(command):
    found = command("cluster", "shapes.csv", "--seed", 5, "--solution", 1, "-o", "labels.npy")
    points = pl.read_csv("shapes.csv").select("x", "y")
    model = ParetoClustering(random_state=5, n_jobs=1).fit(points)
    assert np.array_equal(model.front_[1].labels, np.load("labels.npy"))
    assert [each.score for each in model.front_] == [each["score"] for each in found["front"]]


def test_constraints_reach_the_search():
    labels = ParetoClustering(sizes=[200, 100]).fit(X, cannot_link=[[0, 1]]).labels_
    assert list(np.bincount(labels)) == [200, 100]
    assert labels[0] != labels[1]
    with pytest.raises(InfeasibleError):
        ParetoClustering(n_clusters=2, size_max=100).fit(X)


@pytest.mark.parametrize(
    "setting",
    [{"n_clusters": 0}, {"n_clusters": 2.5}, {"criteria": "x"}, {"metric": "l1"}, {"exact": "no"}],
)
def test_a_bad_setting_is_quoted(setting):
    with pytest.raises(ValueError, match=str(*setting.values())):
        ParetoClustering(**setting).fit(X)


def test_a_distance_matrix_is_pointed_out():
    with pytest.warns(UserWarning, match="distance matrix"):
        ParetoClustering().fit(cdist(X[:20], X[:20]))


def test_criteria_take_names_and_give_nan_where_undefined():
    found = criteria([[0], [1], [10], [12]], ["a", "a", "b", "b"], n_neighbors=1)
    assert (found["diameter"], found["split"], found["sum_centroid_distances"]) == (2, 9, 21)
    assert np.isnan(criteria([[0], [1]], [-1, -1])["split"])
    with pytest.raises(ValueError, match="missing"):
        criteria([[0], [1]], [0, np.nan])


def test_fits_in_several_threads_give_the_same_labels():
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(fit_labels, range(4))), list(map(fit_labels, range(4))))


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_fit(model):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(fit_labels, [0]).get(120), model.labels_)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_fit():
    code = """
import signal, numpy, partita
signal.signal(signal.SIGINT, signal.default_int_handler)
X = numpy.random.default_rng(0).normal(size=(150_000, 30))
try:
    partita.ParetoClustering(preset="paper", verbose=True).fit(X)
except KeyboardInterrupt:
    raise SystemExit(7)
"""
    with subprocess.Popen([sys.executable, "-u", "-c", code], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().startswith(b"[partita]")
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 7
        finally:
            process.kill()
