"""Multiobjective clustering of a Dask collection, through a bounded sample."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from partita import _pareto
from partita._front import Solution
from partita._partita import Job, pareto
from partita._validation import Matrix, make_job
from partita.dask import _tasks
from partita.dask._blocks import Blocks, refuse


@dataclass(frozen=True, eq=False)
class LazySolution:
    """One partition of a front. Its objectives and score are those of the sample."""

    n_clusters: int
    objectives: dict[str, float]
    score: float
    _label: Callable[[], Any] = field(repr=False)

    @property
    def labels(self) -> Any:
        """The cluster of each row of the fitted collection, lazily."""
        return self._label()


class ParetoClustering(_pareto.ParetoClustering):
    """Finds the front on a sample of a Dask array or data frame, and labels all rows from it.

    It has the parameters of `partita.ParetoClustering`. The search runs on the client, with
    `n_jobs` threads. Sizes, links and `exact` are refused, since a sample cannot honour them.

    Attributes
    ----------
    labels_ : Dask array, or Dask series for a data frame
        Lazy, and aligned with the input: each row has the cluster of the nearest sampled rows.
    n_clusters_ : int
    front_ : list
        Best first; each has `n_clusters`, `objectives`, `score` and lazy `labels`.
    sample_ : array
        At most 131,072 rows, unless the number of clusters that is asked for needs more.
    sample_model_ : partita.ParetoClustering
        The fit to `sample_`, for plots and reports.
    """

    front_: Any

    def fit(
        self, X: Any, y: object = None, *, must_link: Any = None, cannot_link: Any = None
    ) -> "ParetoClustering":
        """Read X twice, to count and to sample its rows, and search the sample."""
        refuse(must_link=must_link, cannot_link=cannot_link, exact=self.exact or None)
        refuse(size_min=self.size_min, size_max=self.size_max, sizes=self.sizes)
        settings = self._settings()
        blocks = Blocks(X, self, reset=True, keep=False)
        clusters = settings["n_clusters"] or settings["min_clusters"]
        self.sample_ = blocks.sample(blocks.census.stride(blocks.columns, clusters))
        self.sample_model_ = _pareto.ParetoClustering(**self.get_params()).fit(self.sample_)
        train = partial(_labelling, self.sample_, self.metric, make_job(n_jobs=self.n_jobs))
        self.front_ = [
            LazySolution(
                it.n_clusters, it.objectives, it.score, partial(_labels, blocks, train, it)
            )
            for it in self.sample_model_.front_
        ]
        self._labelling = train(self.sample_model_.front_[0])
        self.labels_ = blocks.labels(self._labelling, counted=False)
        self.n_clusters_ = self.sample_model_.n_clusters_
        return self

    def predict(self, X: Any) -> Any:
        """Return lazy labels: the cluster of the sampled rows that are nearest to each row of X."""
        check_is_fitted(self, "front_")
        return Blocks(X, self, reset=False).labels(self._labelling, counted=False)


def _labelling(sample: Matrix, metric: str, job: Job, solution: Solution) -> _tasks.Labelling:
    predictor = pareto.Predictor.fit(sample, solution.labels.astype(np.uint32), metric, job)
    return partial(_tasks.label_by_neighbors, predictor)


def _labels(
    blocks: Blocks, train: Callable[[Solution], _tasks.Labelling], solution: Solution
) -> Any:
    return blocks.labels(train(solution), counted=False)
