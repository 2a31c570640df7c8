"""What workers run on one block. It imports little, so that a new worker starts quickly."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from partita._partita import Job, distributed, kmeans

if TYPE_CHECKING:
    from partita._validation import Labels, Matrix

# Takes a block and the number of rows before it, if that was asked for.
Labelling: TypeAlias = Callable[["Matrix", int], "Labels"]

# Dask runs one task on each of a worker's threads.
ONE_THREAD = Job(threads=1)


def as_matrix(block: Any, dtype: Any = None) -> "Matrix":
    """Every task needs this: even a converted array may arrive unaligned from another worker."""
    if hasattr(block, "to_numpy"):
        block = block.to_numpy(dtype=dtype, na_value=np.nan)
    matrix: Matrix = np.require(block, dtype, ["C", "A"])
    return matrix


def _table(centres: Any) -> Any:
    return as_matrix(centres, np.float64)


def survey(block: "Matrix", number: int, metric: str) -> bytes:
    try:
        return distributed.survey(as_matrix(block) if len(block) else None, metric)
    except ValueError as error:
        raise ValueError(f"block {number}: {error}") from None


def sample(block: "Matrix", first: int, stride: int) -> "Matrix":
    return block[distributed.sampled_rows(first, len(block), stride)]


def summarise(block: "Matrix", first: int, plan: bytes) -> bytes:
    return distributed.summarise(as_matrix(block), first, plan, ONE_THREAD)


def merge(first: bytes, *following: bytes) -> bytes:
    return distributed.merge(first, following)


def inertia(block: "Matrix", centres: Any, metric: str) -> float:
    if not len(block):
        return 0.0
    return kmeans.inertia(as_matrix(block), _table(centres), metric, ONE_THREAD)


def distances(block: Any, centres: Any, metric: str, float_type: Any) -> "Matrix":
    if not len(block):
        return np.empty((0, len(centres)), float_type)
    table = kmeans.distances(as_matrix(block, float_type), _table(centres), metric, ONE_THREAD)
    return table.reshape(len(block), -1)


def label_by_prices(labeller: bytes, block: "Matrix", first: int) -> "Labels":
    return distributed.label(block, first, labeller, ONE_THREAD)


def label_by_centres(centres: Any, metric: str, block: "Matrix", first: int) -> "Labels":
    return kmeans.assign(block, _table(centres), metric, None, ONE_THREAD)


def label_by_neighbors(predictor: Any, block: "Matrix", first: int) -> "Labels":
    labels: Labels = predictor.predict(block, ONE_THREAD)
    return labels


def label_block(block: Any, first: Any, labelling: Labelling, float_type: Any) -> "Labels":
    """Label a block; `first` holds one number, the rows before it."""
    if not len(block):
        return np.empty(0, np.int32)
    return labelling(as_matrix(block, float_type), int(np.asarray(first).item()))


def count_partition(partition: Any) -> Any:
    import pandas as pd

    return pd.Series([len(partition)], dtype="int64")


def label_partition(partition: Any, end: Any, labelling: Labelling, float_type: Any) -> Any:
    """Label a partition; `end` holds one number, the rows up to its end."""
    import pandas as pd

    labels = label_block(partition, np.asarray(end) - len(partition), labelling, float_type)
    return pd.Series(labels, index=partition.index, name="cluster")
