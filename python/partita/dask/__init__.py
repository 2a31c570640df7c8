"""The estimators on Dask arrays and data frames, for data larger than one machine."""

from importlib.util import find_spec

if find_spec("dask") is None or find_spec("distributed") is None:
    raise ImportError("partita.dask needs Dask: install Partita with the extra, partita[dask]")

from partita.dask._kmeans import KMeansConstrained
from partita.dask._pareto import ParetoClustering

__all__ = ["KMeansConstrained", "ParetoClustering"]
