"""k-means under constraints, as a scikit-learn estimator."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_array, check_is_fitted

from partita._constraints import LoadBound, SizeBound, make_constraints
from partita._partita import InfeasibleError, Job, kmeans
from partita._partita.constraints import Constraints
from partita._validation import Labels, Matrix, RandomState, check_count, check_points, make_job

Init: TypeAlias = str | ArrayLike | Callable[..., ArrayLike]
Table: TypeAlias = NDArray[np.float64]

_DEFAULT_CLUSTERS = 8


class KMeansBase(ClusterMixin, BaseEstimator):
    """The parameters and fitted centres that the in-process and Dask estimators share."""

    def __init__(
        self,
        n_clusters: int | None = _DEFAULT_CLUSTERS,
        size_min: SizeBound = None,
        size_max: SizeBound = None,
        init: Init = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: bool | int = False,
        random_state: RandomState = None,
        copy_x: bool = True,
        n_jobs: int | None = None,
        *,
        sizes: SizeBound = None,
        load_min: LoadBound = None,
        load_max: LoadBound = None,
        metric: str = "euclidean",
    ) -> None:
        self.n_clusters = n_clusters
        self.size_min = size_min
        self.size_max = size_max
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.n_jobs = n_jobs
        self.sizes = sizes
        self.load_min = load_min
        self.load_max = load_max
        self.metric = metric

    def _constraints(self, rows: int, **rules: Any) -> Constraints:
        return make_constraints(
            rows=rows,
            sizes=self.sizes,
            size_min=self.size_min,
            size_max=self.size_max,
            load_min=self.load_min,
            load_max=self.load_max,
            **rules,
        )

    def _cluster_count(self, constraints: Constraints, rows: int) -> int:
        if self.n_clusters is None or self.n_clusters == _DEFAULT_CLUSTERS:
            implied = constraints.implied_clusters(rows)
            if implied is not None:
                return implied
        return check_count("n_clusters", self.n_clusters)

    def _options(self, clusters: int, init: Any) -> kmeans.Options:
        if not isinstance(self.tol, Real):
            raise ValueError(f"tol must be a number, not {self.tol!r}")
        return kmeans.Options(
            clusters,
            init if isinstance(init, str) else _table(init, "init"),
            check_count("n_init", self.n_init),
            check_count("max_iter", self.max_iter),
            float(self.tol),
            str(self.metric),
        )

    def _keep_centres(self, centres: tuple[Table, Table], dtype: DTypeLike) -> None:
        coordinates, self._embedded = centres
        self._coordinates = coordinates.astype(dtype)
        self.cluster_centers_ = self._coordinates.copy()

    def _centres(self) -> Table:
        """Return the centres in the metric's space, or `cluster_centers_` if that was changed."""
        check_is_fitted(self, "cluster_centers_")
        if np.array_equal(getattr(self, "_coordinates", ()), self.cluster_centers_):
            return self._embedded
        return _table(self.cluster_centers_, "cluster_centers_")

    def _batch_sizes(self, size_min: SizeBound, size_max: SizeBound) -> dict[str, Any]:
        keep_min, keep_max = (isinstance(b, str) and b == "init" for b in (size_min, size_max))
        return {
            "sizes": self.sizes if keep_min and keep_max else None,
            "size_min": self.size_min if keep_min else size_min,
            "size_max": self.size_max if keep_max else size_max,
        }

    def _job(self, random_state: RandomState = 0) -> Job:
        return make_job(random_state, self.n_jobs, self.verbose)


class KMeansConstrained(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KMeansBase):
    """k-means whose clusters meet constraints on sizes, links, pins and loads.

    It replaces the class of this name in the `k-means-constrained` package.

    Parameters
    ----------
    n_clusters : int, default=8
        A list of sizes or bounds implies it, and then overrides the default.
    size_min, size_max : int, str or list, default=None
        Inclusive bounds on the rows of a cluster: one for all clusters, or one each. A share of
        the rows is written `"2%"`.
    init : "k-means++", "random", array of shape (n_clusters, n_features) or callable
        From given centres there is one start, of Lloyd's iteration alone. A callable gets
        `(X, n_clusters, random_state=...)` and returns such centres.
    n_init : int, default=10
        The number of starts; the best is kept.
    max_iter : int, default=300
        The most iterations of one descent.
    tol : float, default=1e-4
        A descent may end when the centres' squared moves sum to this share of a column's variance.
    verbose : bool, default=False
        Print each stage as it begins.
    random_state : int, RandomState, Generator or None, default=None
        An integer gives the same result as that `--seed` on the command line.
    copy_x : bool, default=True
        Has no effect: X is never changed.
    n_jobs : int or None, default=None
        The number of threads; None uses every core. The result does not depend on it.
    sizes : list or "balanced", default=None
        The exact size of each cluster, or sizes that differ by at most one.
    load_min, load_max : float, list or dict, default=None
        Bounds on each cluster's sum of the `load` that is given to `fit`.
    metric : "euclidean", "cosine" or "geo", default="euclidean"
        `"geo"` takes latitude then longitude, in degrees, and measures in km.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
        The mean of each cluster.
    labels_ : array of shape (n_samples,)
    inertia_ : float
        The sum of squared distances from the rows to their centres.
    n_iter_ : int
        The iterations of the last descent over all rows.
    """

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        pinned: ArrayLike | None = None,
        load: Any = None,
    ) -> "KMeansConstrained":
        """Cluster the rows of X.

        Links are pairs of row indices, `pinned` holds a cluster per row (-1 if free), and `load`
        a value per row or a column per load. Raises `InfeasibleError` if no partition meets the
        constraints.
        """
        points = check_points(X, self)
        constraints = self._constraints(
            len(points), must_link=must_link, cannot_link=cannot_link, pinned=pinned, load=load
        )
        clusters, job = self._cluster_count(constraints, len(points)), self._job(self.random_state)
        init = self.init
        if callable(init):
            init = init(points, clusters, random_state=np.random.RandomState(job.seed % 2**32))
        fitted = kmeans.fit(points, self._options(clusters, init), constraints, job)
        self.labels_, centres, self.inertia_, self.n_iter_ = fitted
        self._keep_centres(centres, points.dtype)
        return self

    def predict(
        self, X: ArrayLike, size_min: SizeBound = "init", size_max: SizeBound = "init"
    ) -> Labels:
        """Assign the rows of X to the centres, at the least cost that keeps this batch in bounds.

        `"init"` stands for the estimator's own bound and None for no bound. The estimator's
        `sizes` apply only while both are `"init"`. Links, pins and loads never do.
        """
        centres, points = self._centres(), check_points(X, self, reset=False)
        constraints = make_constraints(**self._batch_sizes(size_min, size_max))
        with batch_advice():
            return kmeans.assign(points, centres, self.metric, constraints, self._job())

    def transform(self, X: ArrayLike) -> Matrix:
        """Return the distance from each row of X to each centre."""
        centres, points = self._centres(), check_points(X, self, reset=False)
        return kmeans.distances(points, centres, self.metric, self._job()).reshape(len(points), -1)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return minus the sum of squared distances from the rows of X to their nearest centres."""
        centres, points = self._centres(), check_points(X, self, reset=False)
        return -kmeans.inertia(points, centres, self.metric, self._job())

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@contextmanager
def batch_advice() -> Iterator[None]:
    """Add to a refusal of `predict` how to do without the bounds."""
    try:
        yield
    except InfeasibleError as error:
        raise InfeasibleError(
            f"{error}. predict applies the size bounds to the rows that it is given; for the "
            "nearest centre of each row, call predict(X, size_min=None, size_max=None)"
        ) from None


def _table(values: Any, name: str) -> Table:
    table: Table = check_array(values, dtype=np.float64, order="C", input_name=name)
    return table
