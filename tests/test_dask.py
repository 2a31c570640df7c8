import os
import pickle
import signal
import threading

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import partita
from partita.dask import KMeansConstrained, ParetoClustering

# More rows than the sample holds, so that the passes have work to do.
ROWS, CLUSTERS = 240_000, 8
CHUNKS = ((0, 70_000, 1, 0, 49_999, 60_000, 60_000, 0), (4,))
X, TRUTH = make_blobs([120_000, 70_000, 35_000, 15_000], 4, random_state=1)
MOSTLY_DUPLICATES = np.where(np.arange(ROWS)[:, None] % 10, X[np.arange(ROWS) % 3], X)
TABLES = {"shuffled": X, "sorted": X[np.argsort(TRUTH)], "duplicates": MOSTLY_DUPLICATES}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.filterwarnings("ignore:Sending large graph"),
]


def balanced(**options):
    return KMeansConstrained(CLUSTERS, sizes="balanced", n_init=2, random_state=0, **options)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("least", "most"), [(30_000, 30_000), (20_000, 34_000)])
def test_bounds_hold_over_all_blocks_at_the_error_of_one_machine(table, least, most):
    rows = TABLES[table]
    options = {"size_min": least, "size_max": most, "init": X[:CLUSTERS]}
    model = KMeansConstrained(CLUSTERS, **options).fit(da.from_array(rows, chunks=CHUNKS))
    assert model.labels_.chunks == CHUNKS[:1]
    labels = model.labels_.compute()
    sizes = np.bincount(labels, minlength=CLUSTERS)
    assert least <= sizes.min() and sizes.max() <= most
    means = np.array([rows[labels == cluster].mean(axis=0) for cluster in range(CLUSTERS)])
    assert model.cluster_centers_ == pytest.approx(means)
    assert model.inertia_ == pytest.approx(((rows - means[labels]) ** 2).sum())
    whole = partita.KMeansConstrained(CLUSTERS, **options).fit(rows)
    assert model.inertia_ == pytest.approx(whole.inertia_, rel=1e-3)


def test_identical_rows_are_split_into_exact_sizes():
    sizes = [1, 99_999, 150_000, 50_000]
    model = KMeansConstrained(sizes=sizes).fit(da.ones((300_000, 2), chunks=(70_000, 1)))
    assert np.bincount(model.labels_.compute()).tolist() == sizes


def test_one_worker_gives_the_result_of_two(client):
    rows = da.from_array(X, chunks=(30_000, 4))
    expected = balanced().fit(rows)
    one = min(client.nthreads())
    unfused = dask.config.set({"optimization.fuse.active": False})
    with unfused, dask.annotate(workers=[one]), get_task_stream() as stream:
        alone = balanced().fit(rows)
    assert {task["worker"] for task in stream.data if "summarise" in str(task["key"])} == {one}
    assert np.array_equal(alone.cluster_centers_, expected.cluster_centers_)
    assert np.array_equal(alone.labels_.compute(), expected.labels_.compute())


def test_a_killed_worker_changes_nothing(client):
    rows = da.from_array(X, chunks=(30_000, 4))
    expected = balanced(init=X[:CLUSTERS]).fit(rows)
    victim = min(client.run(os.getpid).values())
    killed = threading.Event()

    class KillsInTheThirdPass(KMeansConstrained):
        def _job(self, random_state=0):
            self.calls = getattr(self, "calls", 0) + 1
            if self.calls == 4:
                os.kill(victim, signal.SIGKILL)
                killed.set()
            return super()._job(random_state)

    model = KillsInTheThirdPass(**expected.get_params()).fit(rows)
    assert killed.is_set() and model.calls > 4
    assert np.array_equal(model.cluster_centers_, expected.cluster_centers_)
    assert np.array_equal(model.labels_.compute(), expected.labels_.compute())
    client.wait_for_workers(2)


def test_parquet_labels_line_up_with_their_rows(tmp_path):
    frame = pd.DataFrame(MOSTLY_DUPLICATES, columns=list("abcd"))
    frame = frame.assign(**{f"other{at}": np.arange(ROWS) for at in range(12)})
    for number, (start, end) in enumerate([(0, 90_000), (0, 0), (90_000, 90_007), (90_007, ROWS)]):
        frame[start:end].to_parquet(tmp_path / f"{number}.parquet", index=False)
    table = dd.read_parquet(tmp_path)
    model = balanced().fit(table[list("abcd")])
    assert model.feature_names_in_.tolist() == list("abcd")
    labels = model.labels_.compute()
    assert np.bincount(labels).tolist() == [ROWS // CLUSTERS] * CLUSTERS
    errors = MOSTLY_DUPLICATES - model.cluster_centers_[labels]
    assert model.inertia_ == pytest.approx((errors**2).sum())
    joined = table.assign(cluster=model.labels_).compute()
    assert np.array_equal(joined["cluster"], labels)
    assert np.array_equal(joined["other0"], np.arange(ROWS))
    unknown_lengths = table[list("abcd")].to_dask_array()
    assert np.bincount(balanced().fit_predict(unknown_lengths).compute()).max() == ROWS // CLUSTERS


def test_predict_transform_and_score():
    model = balanced().fit(da.from_array(X.astype(np.float32), chunks=(60_000, 2)))
    assert model.cluster_centers_.dtype == np.float32
    batch = da.from_array(X[:8000], chunks=((5000, 0, 3000), 4))
    distances = cdist(X[:8000], model.cluster_centers_)
    assert np.bincount(model.predict(batch).compute()).tolist() == [1000] * CLUSTERS
    assert np.array_equal(model.predict(batch, None, None).compute(), distances.argmin(axis=1))
    assert np.allclose(model.transform(batch).compute(), distances, atol=1e-5)
    assert model.score(batch) == pytest.approx(-(distances.min(axis=1) ** 2).sum())
    with pytest.raises(partita.InfeasibleError, match="size_min=None"):
        model.predict(batch, size_min=2000)


@pytest.mark.parametrize(("metric", "factor"), [("cosine", 1), ("geo", 1), ("euclidean", 1e-100)])
def test_metrics_and_extreme_values_match_one_machine(metric, factor):
    rows = X[:6000, :2] * factor
    options = {"sizes": "balanced", "metric": metric, "init": rows[:4]}
    model = KMeansConstrained(4, **options).fit(da.from_array(rows, chunks=(2500, 2)))
    whole = partita.KMeansConstrained(4, **options).fit(rows)
    assert model.inertia_ / whole.inertia_ == pytest.approx(1, rel=1e-3)


def test_what_cannot_be_honoured_is_refused():
    rows = da.from_array(X[:100], chunks=(40, 4))
    for name in ("must_link", "cannot_link", "pinned", "load"):
        with pytest.raises(ValueError, match=name):
            balanced().fit(rows, **{name: [[0, 1]]})
    with pytest.raises(ValueError, match="load_max"):
        balanced(load_max=3).fit(rows)
    for name, value in [("size_min", 5), ("size_max", 50), ("sizes", [50, 50]), ("exact", True)]:
        with pytest.raises(ValueError, match=name):
            ParetoClustering(**{name: value}).fit(rows)


def test_pareto_clustering_labels_every_block_from_a_sample():
    order = np.argsort(TRUTH)
    model = ParetoClustering(random_state=0).fit(da.from_array(X[order], chunks=CHUNKS))
    assert len(model.sample_) <= 2**17 and model.labels_.chunks == CHUNKS[:1]
    assert adjusted_rand_score(TRUTH[order], model.labels_.compute()) > 0.99
    frame = dd.from_pandas(pd.DataFrame(X[:900], index=np.arange(900) * 2), npartitions=3)
    predicted = pickle.loads(pickle.dumps(model)).predict(frame)
    assert predicted.divisions == frame.divisions
    assert adjusted_rand_score(TRUTH[:900], predicted.compute()) > 0.99
    alternative = model.front_[1]
    assert len(np.unique(alternative.labels.compute())) == alternative.n_clusters


def test_bad_data_is_named():
    rows = X[:100].copy()
    rows[45, 2] = np.nan
    with pytest.raises(ValueError, match="block 1: row 5, column 2"):
        balanced().fit(da.from_array(rows, chunks=(40, 4)))
    with pytest.raises(ValueError, match="'name'"):
        balanced().fit(dd.from_pandas(pd.DataFrame({"x": [1.0], "name": ["a"]})))
    with pytest.raises(ValueError, match="no rows"):
        balanced().fit(da.zeros((0, 2)))
    with pytest.raises(partita.InfeasibleError, match="80 rows"):
        KMeansConstrained(8, size_max=10).fit(da.from_array(X[:100]))
