"""What balance costs: k-means from no bound to equal sizes."""

import warnings
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from partita._kmeans import KMeansBase
from partita._partita import tradeoff as binding
from partita._validation import Labels, check_points


@dataclass(frozen=True)
class TradeoffPoint:
    """The best partition found within one tolerance."""

    tolerance: float | None
    """The share by which a size may differ from the mean; None is no bound, 0 is balanced."""
    imbalance: float
    """The largest share by which a size does differ from the mean."""
    min_size: int
    max_size: int
    inertia: float
    extra: float
    """The share by which `inertia` exceeds the unconstrained one."""
    labels: Labels = field(repr=False, compare=False)


def tradeoff(
    X: ArrayLike,
    n_clusters: int,
    *,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    pinned: ArrayLike | None = None,
    load: Any = None,
    **parameters: Any,
) -> list[TradeoffPoint]:
    """Return the front of compactness against imbalance, from unconstrained to equal sizes.

    Links, pins and loads hold at every point; if they rule out equal sizes, the list ends early
    and a warning says why. `parameters` are those of `KMeansConstrained`, except its sizes.
    """
    if sized := {"sizes", "size_min", "size_max"} & parameters.keys():
        raise TypeError(f"tradeoff sets the sizes itself, and takes no {sized.pop()}")
    settings, points = KMeansBase(n_clusters, **parameters), check_points(X)
    constraints = settings._constraints(
        len(points), must_link=must_link, cannot_link=cannot_link, pinned=pinned, load=load
    )
    options = settings._options(settings._cluster_count(constraints, len(points)), settings.init)
    job = settings._job(settings.random_state)
    front, cut_short = binding.solve(points, options, constraints, job)
    if cut_short is not None:
        warnings.warn(f"the front stops short of equal sizes: {cut_short}", stacklevel=2)
    return [TradeoffPoint(*point) for point in front]
