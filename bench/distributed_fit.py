"""The Dask estimators beside the in-process ones, on a local cluster of one-thread workers."""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from sklearn.metrics import adjusted_rand_score

import partita
import partita.dask
from common import mixture, print_table, timed
from kmeans import peak_memory

WORKERS = 2
BLOCK_ROWS = 250_000
WORKER_MEMORY = 600_000_000


@contextmanager
def cluster(**options):
    options |= {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        yield client


def on_workers(client, rows):
    """The rows as a Dask array that the workers already hold."""
    pieces = np.array_split(rows, len(rows) // BLOCK_ROWS)
    futures = client.scatter(pieces)
    blocks = zip(futures, pieces, strict=True)
    return da.concatenate([da.from_delayed(at, piece.shape, piece.dtype) for at, piece in blocks])


def speed():
    """Equal sizes on 5,000,000 x 16 with k = 50, one start; the time includes the labels."""
    rows = mixture(5_000_000, 16, 50)[0]

    def result(blocks, name, init):
        options = {"sizes": "balanced", "n_init": 1, "random_state": 0, "init": init}
        local = partita.KMeansConstrained(50, n_jobs=WORKERS, **options)
        spread = partita.dask.KMeansConstrained(50, **options)
        alone = timed(partial(local.fit, rows))[1]
        labels, seconds = timed(lambda: spread.fit_predict(blocks).compute())
        assert set(np.bincount(labels)) == {100_000}
        error = f"{spread.inertia_ / local.inertia_ - 1:+.4%}"
        return name, alone, seconds, seconds / alone, spread.n_passes_, error

    with cluster() as client:
        blocks = on_workers(client, rows)
        partita.dask.KMeansConstrained(2, max_iter=1, n_init=1).fit(blocks[:1000])
        starts = [("default", "k-means++"), ("given", rows[:50])]
        header = ["centres", "in process", "Dask", "ratio", "passes", "error above in-process"]
        print_table(header, (result(blocks, *start) for start in starts))


def _cluster_files(files):
    """One fit by a client of its own, so that its peak memory can be told apart."""
    with cluster(memory_limit=WORKER_MEMORY):
        model = partita.dask.KMeansConstrained(50, sizes="balanced", n_init=1, random_state=0)
        seconds = timed(partial(model.fit, dd.read_parquet(files)))[1]
        sizes = model.labels_.value_counts(split_out=1).compute()
    assert sizes.max() - sizes.min() <= 1
    peak = peak_memory() // 10**6
    share = sum(file.stat().st_size for file in files) / (WORKERS * WORKER_MEMORY)
    return int(sizes.sum()), share, seconds, model.n_passes_, peak


def memory():
    """Parquet files of up to three times the workers' memory, 16 columns, equal sizes, k = 50."""
    count = -(-3 * WORKERS * WORKER_MEMORY // (BLOCK_ROWS * 16 * 8))
    noiseless = np.random.default_rng(0).normal(0, 1.5, (50, 16))
    weights = np.random.default_rng(1).dirichlet(np.full(50, 2.0))

    def result(files):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(_cluster_files, files).result()

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number:04}.parquet") for number in range(count)]
        for number, file in enumerate(files):
            random = np.random.default_rng([2, number])
            rows = random.normal(noiseless[random.choice(50, BLOCK_ROWS, p=weights)])
            table = pd.DataFrame(rows).add_prefix("x")
            table.to_parquet(file, index=False, compression=None, use_dictionary=False)
        header = ["rows", "data / workers' memory", "seconds", "passes", "client's peak, MB"]
        print_table(header, map(result, [files[: count // 4], files]))


def pareto():
    """ARI against the components of a mixture of 5,000,000 rows."""

    def result(client, columns):
        rows, truth = mixture(5_000_000, columns)
        blocks = on_workers(client, rows)
        local, spread = (m.ParetoClustering(random_state=0) for m in (partita, partita.dask))
        alone = timed(partial(local.fit_predict, rows))
        shared = timed(lambda: spread.fit_predict(blocks).compute())
        scores = (float(adjusted_rand_score(truth, labels)) for labels, _ in (alone, shared))
        return columns, *scores, alone[1], shared[1]

    with cluster() as client:
        header = ["columns", "ARI in process", "ARI on Dask", "seconds in process", "on Dask"]
        print_table(header, (result(client, columns) for columns in (2, 10)))


def main():
    parts = {part.__name__: part for part in (speed, memory, pareto)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        print(parts[name].__doc__, end="\n\n")
        parts[name]()


if __name__ == "__main__":
    main()
