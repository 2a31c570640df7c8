"""The seven criteria of a partition."""

from numpy.typing import ArrayLike

from partita._partita.criteria import DEFAULT_NEIGHBORS, evaluate
from partita._validation import check_count, check_labels, check_points, make_job


def criteria(
    X: ArrayLike,
    labels: ArrayLike,
    n_neighbors: int = DEFAULT_NEIGHBORS,
    *,
    metric: str = "euclidean",
    n_jobs: int | None = None,
) -> dict[str, float]:
    """Measure a partition of the rows of X. Labels may be any numbers or names.

    Less is better for `deviation`, `connectivity`, `diameter` and `sse`; more is better for
    `split`, `min_centroid_distance` and `sum_centroid_distances`. A criterion that is undefined,
    such as the split of one cluster, is NaN.
    """
    _, codes = check_labels(labels)
    neighbors = check_count("n_neighbors", n_neighbors)
    return dict(evaluate(check_points(X), codes, str(metric), neighbors, make_job(n_jobs=n_jobs)))
