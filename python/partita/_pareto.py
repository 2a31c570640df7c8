"""Multiobjective clustering as a scikit-learn estimator."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from partita._constraints import SizeBound, make_constraints
from partita._front import Front
from partita._partita import Job, pareto
from partita._validation import Labels, Matrix, RandomState, check_count, check_points, make_job


class _Neighbors:
    """The fitted rows, thinned for `predict` on first use so that a fit does not pay for it."""

    def __init__(self, points: Matrix, labels: Labels, metric: str) -> None:
        self._state: pareto.Predictor | tuple[Matrix, Any, str]
        self._state = (points.copy(), labels.astype(np.uint32), metric)

    def predictor(self, job: Job) -> pareto.Predictor:
        state = self._state
        if isinstance(state, tuple):
            state = self._state = pareto.Predictor.fit(*state, job)
        return state


class ParetoClustering(ClusterMixin, BaseEstimator):
    """Finds clusters of any shape and number, with a front of alternatives.

    It searches for the partitions that best trade one criterion against another, and ranks them.

    Parameters
    ----------
    n_clusters : int, default=None
        The number of clusters, if it is known.
    min_clusters : int, default=1
    max_clusters : int, default=None
        By default it grows with the number of rows.
    criteria : "mock", "dh", "bmm1", "bmm2" or "bmm2-mean", default="mock"
        The pair of criteria.
    preset : "default" or "paper", default="default"
        `"paper"` is MOCK as Handl and Knowles published it.
    exact : bool, default=False
        With `criteria="dh"`, the exact front instead of a search; for small data.
    n_neighbors : int, default=None
        The neighbours that connectivity counts; None is 20.
    metric : "euclidean", "cosine" or "geo", default="euclidean"
        `"geo"` takes latitude then longitude, in degrees, and measures in km.
    size_min, size_max : int, str or list, default=None
        Inclusive bounds on the rows of a cluster: one for all clusters, or one each. A share of
        the rows is written `"2%"`.
    sizes : list or "balanced", default=None
        The exact size of each cluster, or sizes that differ by at most one.
    random_state : int, RandomState, Generator or None, default=None
        An integer gives the same result as that `--seed` on the command line.
    n_jobs : int or None, default=None
        The number of threads; None uses every core. The result does not depend on it.
    verbose : bool, default=False
        Print each stage as it begins.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        The recommended partition.
    n_clusters_ : int
    front_ : Front
        A sequence of `Solution`, best first; `front_[0].labels` equals `labels_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        min_clusters: int = 1,
        max_clusters: int | None = None,
        criteria: str = "mock",
        preset: str = "default",
        exact: bool = False,
        n_neighbors: int | None = None,
        metric: str = "euclidean",
        size_min: SizeBound = None,
        size_max: SizeBound = None,
        sizes: SizeBound = None,
        random_state: RandomState = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_clusters = min_clusters
        self.max_clusters = max_clusters
        self.criteria = criteria
        self.preset = preset
        self.exact = exact
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.size_min = size_min
        self.size_max = size_max
        self.sizes = sizes
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
    ) -> "ParetoClustering":
        """Find the front of partitions of the rows of X, and recommend one.

        Links are pairs of row indices. Raises `InfeasibleError` if no partition meets the
        constraints.
        """
        points = check_points(X, self)
        constraints = make_constraints(
            rows=len(points),
            sizes=self.sizes,
            size_min=self.size_min,
            size_max=self.size_max,
            must_link=must_link,
            cannot_link=cannot_link,
        )
        job = make_job(self.random_state, self.n_jobs, self.verbose)
        self.front_ = Front(pareto.fit(points, self._settings(), constraints, job))
        self.labels_ = self.front_[0].labels
        self.n_clusters_ = self.front_[0].n_clusters
        self._neighbors = _Neighbors(points, self.labels_, self.metric)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Give each row of X the cluster of the nearest fitted rows. No constraint applies."""
        check_is_fitted(self, "front_")
        points, job = check_points(X, self, reset=False), make_job(n_jobs=self.n_jobs)
        return self._neighbors.predictor(job).predict(points, job)

    def _settings(self) -> dict[str, Any]:
        if not isinstance(self.exact, bool | np.bool_):
            raise ValueError(f"exact must be True or False, not {self.exact!r}")
        counts = {
            name: getattr(self, name) for name in ("n_clusters", "max_clusters", "n_neighbors")
        }
        return {
            **{name: n if n is None else check_count(name, n) for name, n in counts.items()},
            **{name: str(getattr(self, name)) for name in ("criteria", "preset", "metric")},
            "min_clusters": check_count("min_clusters", self.min_clusters),
            "exact": bool(self.exact),
        }
