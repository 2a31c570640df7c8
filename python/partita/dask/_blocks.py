"""A Dask array or data frame as a list of blocks of rows."""

from functools import cached_property
from itertools import accumulate
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import get_client
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from partita._partita.distributed import Census
from partita._validation import Matrix, check_points
from partita.dask import _tasks

# Blocks stay in the workers' memory between passes if they take at most this share of it.
_KEPT_SHARE = 0.3
# The summaries that one task merges.
_FAN_IN = 32


class Blocks:
    """The rows of X, and the passes over them."""

    def __init__(self, X: Any, estimator: BaseEstimator, *, reset: bool, keep: bool = True) -> None:
        """With `keep`, small data stays in the workers' memory for as long as this exists."""
        if not dask.is_dask_collection(X):
            X = da.from_array(check_points(X, estimator, reset=reset), chunks=("auto", -1))
        elif getattr(X, "ndim", None) != 2 or np.isnan(X.shape[1]):
            raise ValueError("X must be a Dask array or data frame with rows and known columns")
        else:
            header = np.empty((0, X.shape[1])) if isinstance(X, da.Array) else X._meta
            validate_data(estimator, header, reset=reset, skip_check_array=True)
        self.is_array = isinstance(X, da.Array)
        self.source = X.rechunk({1: -1}) if self.is_array else X
        self.columns = int(X.shape[1])
        self.dtype = _float_type({"X": X.dtype} if self.is_array else dict(X.dtypes))
        self._metric = str(estimator.get_params()["metric"])
        self._may_keep = keep

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "census"}

    @cached_property
    def matrices(self) -> list[Any]:
        """Each block as a delayed array."""
        if self.is_array:
            blocks = self.source.to_delayed().ravel()
        else:
            # Full optimisation would merge small partitions, and not alike in every later query.
            blocks = self.source.simplify().to_delayed(optimize_graph=False)
        return [dask.delayed(_tasks.as_matrix)(block, self.dtype) for block in blocks]

    @cached_property
    def census(self) -> Census:
        """The blocks' lengths, from a first pass that also checks every value."""
        if self.is_array:
            self._keep_if_small(self.source.shape[0])
        survey = dask.delayed(_tasks.survey)
        surveys = [survey(block, at, self._metric) for at, block in enumerate(self.matrices)]
        census = Census(dask.compute(*surveys))
        self._keep_if_small(sum(census.lengths()))
        return census

    @property
    def rows(self) -> int:
        return sum(self.census.lengths())

    def sample(self, stride: int) -> Matrix:
        """Bring one row in `stride` to the client."""
        rows: Matrix = np.concatenate(dask.compute(*self._each(_tasks.sample, stride)))
        return rows

    def summarise(self, plan: bytes) -> bytes:
        """Run one pass. The tree of merges is fixed, so the workers cannot change the result."""
        parts = self._each(_tasks.summarise, dask.delayed(plan, traverse=False))
        while len(parts) > 1:
            starts = range(0, len(parts), _FAN_IN)
            parts = [dask.delayed(_tasks.merge)(*parts[at : at + _FAN_IN]) for at in starts]
        summary: bytes = parts[0].compute()
        return summary

    def labels(self, labelling: _tasks.Labelling, *, counted: bool) -> Any:
        """Return lazy labels, aligned with X. `counted` tells each block the rows before it."""
        shared = dask.delayed(labelling, traverse=False)
        if self.is_array:
            lengths = tuple(self.census.lengths()) if counted else self.source.chunks[0]
            firsts = self._firsts() if counted else [0] * len(lengths)
            labels = da.blockwise(
                *(_tasks.label_block, "i", self.source, "ij"),
                *(da.from_array(np.array(firsts), chunks=1), "i", shared, None, self.dtype, None),
                concatenate=True,
                align_arrays=False,
                meta=np.empty(0, np.int32),
            )
            return da.Array(labels.dask, labels.name, (lengths,), meta=labels)
        # Counted within the query, because Dask may merge partitions when it optimises that.
        ends = self.source.map_partitions(_tasks.count_partition, meta=(None, "int64"))
        return self.source.map_partitions(
            _tasks.label_partition,
            ends.cumsum() if counted else ends,
            shared,
            self.dtype,
            meta=_tasks.label_partition(self.source._meta, 0, labelling, self.dtype),
            align_dataframes=False,
        )

    def _firsts(self) -> list[int]:
        return [0, *accumulate(self.census.lengths()[:-1])]

    def _each(self, task: Any, argument: Any) -> list[Any]:
        blocks = zip(self._firsts(), self.census.lengths(), self.matrices, strict=True)
        return [dask.delayed(task)(block, first, argument) for first, rows, block in blocks if rows]

    def _keep_if_small(self, rows: float) -> None:
        try:
            client = get_client()
        except ValueError:
            return
        cluster = client.scheduler_info()
        limits = (worker["memory_limit"] or 0 for worker in cluster["workers"].values())
        memory = cluster.get("total_memory") or sum(limits)
        if self._may_keep and rows * self.columns * self.dtype.itemsize <= _KEPT_SHARE * memory:
            self.matrices, self._may_keep = list(dask.persist(*self.matrices)), False


def refuse(**options: Any) -> None:
    """Raise an error for the first of these options that is set."""
    for name, value in options.items():
        if value is not None:
            raise ValueError(
                f"{name} is not supported on Dask, because it needs all rows on one machine; "
                "drop it, or use the estimator of the same name in the partita package"
            )


def _float_type(dtypes: dict[Any, Any]) -> np.dtype[Any]:
    for name, dtype in dtypes.items():
        if dtype.kind not in "biuf":
            raise ValueError(f"{name!r} has the type {dtype}; select the numeric columns first")
    narrow = all(dtype.kind == "f" and dtype.itemsize <= 4 for dtype in dtypes.values())
    return np.dtype(np.float32 if narrow else np.float64)
