"""Meeting size constraints on a given partition."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike, NDArray

from partita._constraints import SizeBound, make_constraints
from partita._partita import resize as binding
from partita._validation import RandomState, check_labels, check_points, make_job

Sizes = SizeBound | Mapping[Any, Any]


@dataclass(frozen=True)
class Resized:
    """A resized partition, and how far it is from the given one."""

    labels: NDArray[Any]
    """The new cluster of each row, under the given names."""
    moved: int
    """The rows whose cluster changed."""
    distance: float
    """||AA' - BB'||: the root of the number of ordered pairs that were joined or parted."""
    proved_best: bool
    """Whether no valid partition changes less."""


def resize(
    labels: ArrayLike,
    sizes: Sizes,
    X: ArrayLike | None = None,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    **options: Any,
) -> NDArray[Any]:
    """Return labels that have the given sizes and differ from `labels` as little as possible.

    A list of sizes is paired with the clusters so that the fewest rows move; a dict from cluster
    to size fixes the pairing. With X, the rows that add least squared distance move. Links are
    pairs of row indices. It warns if the links leave the answer valid but not proved best.

    `resize_details` lists the further options, and also reports how much changed.
    """
    found = resize_details(labels, sizes, X, must_link, cannot_link, **options)
    if not found.proved_best:
        warnings.warn(
            "the result meets every constraint, but is not proved to change the labels least",
            stacklevel=2,
        )
    return found.labels


def resize_details(
    labels: ArrayLike,
    sizes: Sizes = None,
    X: ArrayLike | None = None,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    *,
    size_min: Sizes = None,
    size_max: Sizes = None,
    metric: str = "euclidean",
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Resized:
    """Do the work of `resize`, under exact sizes, `"balanced"` or bounds.

    Without X, `random_state` draws the rows that move.
    """
    names, codes = check_labels(labels)
    clusters = names.tolist()
    given = [sizes, size_min, size_max]
    named = any(hasattr(value, "keys") for value in given)
    constraints = make_constraints(
        sizes=_in_order("sizes", sizes, clusters, None),
        size_min=_in_order("size_min", size_min, clusters, 0),
        size_max=_in_order("size_max", size_max, clusters, len(codes)),
        must_link=must_link,
        cannot_link=cannot_link,
        cluster_names=[str(name) for name in clusters] if named else (),
    )
    points = None if X is None else check_points(X)
    job = make_job(random_state, n_jobs)
    found = binding.solve(codes, points, named, metric, constraints, job)
    return Resized(names[found[0]], *found[1:])


def _in_order(name: str, sizes: Any, clusters: list[Any], default: int | None) -> Any:
    """Turn a mapping from cluster to size into a list, and leave anything else as it is."""
    if not hasattr(sizes, "keys"):
        return sizes
    sizes, known = dict(sizes), set(clusters)
    if unknown := [key for key in sizes if key not in known]:
        raise ValueError(f"{name} names cluster {unknown[0]!r}, which is not among the labels")
    if default is None and (missing := [key for key in clusters if key not in sizes]):
        raise ValueError(f"{name} gives no size for cluster {missing[0]!r}")
    return [sizes.get(key, default) for key in clusters]
