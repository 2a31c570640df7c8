"""Python's ways of writing constraints, turned into the library's one description."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from partita._partita.constraints import Constraints

SizeBound: TypeAlias = int | float | str | ArrayLike | None
LoadBound: TypeAlias = float | ArrayLike | Mapping[Any, Any] | None

_LARGEST_INDEX = 2**32 - 2
_LARGEST_SIZE = 2**53


def make_constraints(
    *,
    rows: int | None = None,
    sizes: SizeBound = None,
    size_min: SizeBound = None,
    size_max: SizeBound = None,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    pinned: ArrayLike | None = None,
    load: Any = None,
    load_min: LoadBound = None,
    load_max: LoadBound = None,
    cluster_names: Sequence[str] = (),
) -> Constraints:
    """Collect the constraints of one call on `rows` rows.

    A size is a whole number or a share (`"2%"` or `0.02`), and `sizes` may be `"balanced"`.
    `load` has one value per row, or one column per load. A bound on one load is a number or one
    number per cluster. A bound on several is a number, one entry per load, a mapping from
    column to entry, or an array of shape (clusters, loads).
    """
    balanced = isinstance(sizes, str) and sizes == "balanced"
    named = {"sizes": None if balanced else sizes, "size_min": size_min, "size_max": size_max}
    return Constraints(
        [_amounts(name, value) for name, value in named.items()],
        balanced,
        _pairs("must_link", must_link),
        _pairs("cannot_link", cannot_link),
        _pins(pinned, rows),
        _loads(load, load_min, load_max),
        list(cluster_names),
    )


def _amounts(name: str, value: Any) -> list[int | str]:
    if value is None:
        return []
    entries = np.atleast_1d(np.asarray(value, dtype=object))
    if entries.ndim != 1 or entries.size == 0:
        raise ValueError(f"{name} must be one size or a list of sizes, not {value!r}")
    return [_amount(name, entry) for entry in entries]


def _amount(name: str, value: Any) -> int | str:
    if isinstance(value, str):
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        number = min(float(value), _LARGEST_SIZE)
        if 0 < number < 1:
            return f"{number * 100}%"
        if number >= 0 and number == int(number):
            return int(number)
    raise ValueError(
        f"{name} must hold whole numbers of rows, or shares such as '2%', not {value!r}"
    )


def _indices(name: str, values: ArrayLike, lowest: int) -> NDArray[np.int64]:
    array = np.asarray(list(values) if isinstance(values, set | zip) else values)
    if array.size and array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must hold whole numbers, not values of type {array.dtype}")
    valid = (array >= lowest) & (array <= _LARGEST_INDEX) & (array == np.floor(array))
    if not valid.all():
        raise ValueError(f"{name} must hold whole numbers from {lowest}, not {array[~valid][0]}")
    return array.astype(np.int64)


def _pairs(name: str, links: ArrayLike | None) -> NDArray[np.uint32]:
    array = _indices(name, [] if links is None else links, 0)
    if array.size and (array.ndim != 2 or array.shape[1] != 2):
        raise ValueError(f"{name} must be pairs of row indices, of shape (m, 2), not {array.shape}")
    return array.astype(np.uint32).ravel()


def _pins(pinned: ArrayLike | None, rows: int | None) -> NDArray[np.uint32]:
    if pinned is None:
        return np.empty(0, np.uint32)
    clusters = _indices("pinned", pinned, -1)
    if clusters.ndim != 1 or rows not in (None, clusters.size):
        raise ValueError(
            f"pinned must hold one cluster per row, -1 if free, but its shape is {clusters.shape}"
        )
    fixed = np.flatnonzero(clusters >= 0)
    return np.column_stack([fixed, clusters[fixed]]).astype(np.uint32).ravel()


def _loads(
    load: Any, load_min: LoadBound, load_max: LoadBound
) -> list[tuple[str, NDArray[np.float64], list[float], list[float]]]:
    if load is None:
        if load_min is not None or load_max is not None:
            raise ValueError("load_min and load_max bound a load: pass load=, one value per row")
        return []
    if isinstance(load, Mapping):
        keys, columns = list(load), list(load.values())
    elif hasattr(load, "columns"):
        keys, columns = list(load.columns), [load[key] for key in load.columns]
    elif np.ndim(load) == 2:
        columns = list(np.asarray(load).T)
        keys = list(range(len(columns)))
    else:
        keys, columns = [getattr(load, "name", None) or "load"], [load]
    return [
        (key if isinstance(key, str) else f"load {key}", _load_values(column), low, high)
        for key, column, low, high in zip(
            keys,
            columns,
            _load_bounds("load_min", load_min, keys),
            _load_bounds("load_max", load_max, keys),
            strict=True,
        )
    ]


def _load_values(column: ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(column)
    if values.ndim != 1:
        raise ValueError(f"a load must have one value per row, but its shape is {values.shape}")
    if values.dtype == np.float32:
        # Through the shortest decimal, so that ten loads of 0.1 still fit a bound of 1.
        distinct, which = np.unique(values, return_inverse=True)
        values = distinct.astype(str).astype(np.float64)[which]
    return np.ascontiguousarray(values, dtype=np.float64)


def _load_bounds(name: str, bound: Any, keys: list[Any]) -> list[list[float]]:
    if hasattr(bound, "iloc"):
        # A pandas object whose labels name loads is a mapping, whatever their order.
        labels = list(bound.keys())
        names_several = len(keys) > 1 and any(isinstance(label, str) for label in labels)
        if names_several or set(labels) <= set(keys):
            bound = dict(bound.items())
    if isinstance(bound, Mapping):
        if unknown := [key for key in bound if key not in keys]:
            raise ValueError(f"{name} names {unknown[0]!r}, but the loads are {keys}")
        entries = [bound.get(key) for key in keys]
    elif bound is None or isinstance(bound, Real) or len(keys) == 1:
        entries = [bound] * len(keys)
    else:
        table = np.asarray(bound, dtype=object)
        per_cluster = table.ndim == 2 and table.shape[1] == len(keys)
        entries = list(table.T if per_cluster else np.atleast_1d(table))
        if len(entries) != len(keys):
            raise ValueError(
                f"{name} has {len(entries)} entries for {len(keys)} loads; give one per load, or "
                "an array of shape (clusters, loads)"
            )
    return [
        [] if entry is None else np.asarray(entry, dtype=np.float64).ravel().tolist()
        for entry in entries
    ]
