"""Checks of the arguments that every estimator and function shares."""

import warnings
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from joblib import cpu_count
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_random_state, validate_data

from partita._partita import Job
from partita._partita.criteria import distance_matrix_warning

Matrix: TypeAlias = NDArray[np.float32] | NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int32]
RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None

# The library checks for NaN and infinity itself, and names the row and column.
_AS_POINTS = {"dtype": [np.float64, np.float32], "order": "C", "ensure_all_finite": False}


def check_points(
    X: ArrayLike, estimator: BaseEstimator | None = None, *, reset: bool = True
) -> Matrix:
    """Return X as a C-ordered float array, copied only if it is not one.

    An estimator records the number and names of the columns, or with `reset=False` checks them.
    """
    if estimator is None:
        points = check_array(X, input_name="X", **_AS_POINTS)
    else:
        points = validate_data(estimator, X, reset=reset, **_AS_POINTS)
    aligned: Matrix = np.require(points, requirements="A")
    is_square = aligned.shape[0] == aligned.shape[1]
    if reset and is_square and (warning := distance_matrix_warning(aligned)):
        warnings.warn(warning, stacklevel=3)
    return aligned


def column_names(X: ArrayLike, points: Matrix) -> list[str]:
    """Return a data frame's column names, or else scikit-learn's x0, x1, ..."""
    numbered = [f"x{column}" for column in range(points.shape[1])]
    return [str(name) for name in getattr(X, "columns", numbered)]


def check_labels(labels: ArrayLike) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """Return the distinct labels in order, and each row's index among them."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(f"labels must hold one value per row, not the shape {values.shape}")
    try:
        names, codes = np.unique(values, return_inverse=True)
        is_missing = bool(np.any(names != names))
    except TypeError:
        is_missing = True
    if is_missing:
        raise ValueError("labels must be all numbers or all names, with none missing")
    return names, codes.astype(np.uint32)


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    """Return a whole number of at least `minimum`, or raise an error that quotes the value."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    if int(value) >= 2**63:
        raise ValueError(f"{name} is too large: {value!r}")
    return int(value)


def make_job(
    random_state: RandomState = 0, n_jobs: int | None = None, verbose: bool | int = False
) -> Job:
    """Return the seed and threads of one call, from scikit-learn's arguments for them."""
    return Job(_seed(random_state), _threads(n_jobs), bool(verbose))


def _seed(random_state: RandomState) -> int:
    if isinstance(random_state, Integral):
        if not 0 <= int(random_state) < 2**64:
            raise ValueError(f"random_state must be between 0 and 2**64 - 1, not {random_state}")
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    return int(check_random_state(random_state).randint(2**32, dtype=np.int64))


def _threads(n_jobs: Any) -> int | None:
    if n_jobs is None:
        return None
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    return int(n_jobs) if int(n_jobs) > 0 else max(1, cpu_count() + 1 + int(n_jobs))
