"""Size-bounded k-means over the blocks of a Dask collection."""

from functools import partial
from itertools import count
from typing import Any

import dask
import numpy as np

from partita._constraints import SizeBound, make_constraints
from partita._kmeans import KMeansBase, Table, batch_advice
from partita._partita.distributed import Coordinator
from partita.dask import _tasks
from partita.dask._blocks import Blocks, refuse


class KMeansConstrained(KMeansBase):
    """k-means whose size bounds hold exactly over all blocks of a Dask array or data frame.

    It has the parameters of `partita.KMeansConstrained`. The starts are tried on a sample, with
    `n_jobs` threads of the client, and the best goes on over all rows. Links, pins, loads and a
    callable `init` are refused.

    Attributes
    ----------
    labels_ : Dask array, or Dask series for a data frame
        Lazy, and aligned with the input.
    cluster_centers_, inertia_, n_iter_
        As in `partita.KMeansConstrained`.
    n_passes_ : int
        How many times the data was read.
    """

    def fit(
        self,
        X: Any,
        y: object = None,
        *,
        must_link: Any = None,
        cannot_link: Any = None,
        pinned: Any = None,
        load: Any = None,
    ) -> "KMeansConstrained":
        """Cluster the rows of X, which must be the same each time that it is read."""
        refuse(must_link=must_link, cannot_link=cannot_link, pinned=pinned, load=load)
        refuse(load_min=self.load_min, load_max=self.load_max)
        refuse(**{"a callable init": self.init if callable(self.init) else None})
        self._options(1, self.init)  # A mistyped option should not cost a pass.
        job, blocks = self._job(self.random_state), Blocks(X, self, reset=True)
        constraints = self._constraints(blocks.rows)
        clusters = self._cluster_count(constraints, blocks.rows)
        options = self._options(clusters, self.init)
        sample = blocks.sample(blocks.census.stride(blocks.columns, clusters))
        coordinator = Coordinator.fit(blocks.census, sample, options, constraints, job)
        del sample
        self.n_passes_, outcome = self._drive(coordinator, blocks)
        self.labels_, centres, self.inertia_, self.n_iter_ = outcome
        self._keep_centres(centres, blocks.dtype)
        return self

    def predict(self, X: Any, size_min: SizeBound = "init", size_max: SizeBound = "init") -> Any:
        """Return lazy labels that keep all of X in bounds, as `partita.KMeansConstrained` does.

        Bounds take a few passes over X now; without any, nothing is read until it is needed.
        """
        centres, blocks = self._centres(), Blocks(X, self, reset=False)
        bounds = self._batch_sizes(size_min, size_max)
        if all(bound is None for bound in bounds.values()):
            nearest = partial(_tasks.label_by_centres, centres, self.metric)
            return blocks.labels(nearest, counted=False)
        constraints = make_constraints(**bounds)
        sample = blocks.sample(blocks.census.stride(blocks.columns, len(centres)))
        with batch_advice():
            coordinator = Coordinator.assign(
                blocks.census, sample, centres, self.metric, constraints, self._job()
            )
        return self._drive(coordinator, blocks)[1][0]

    def transform(self, X: Any) -> Any:
        """Return a lazy Dask array of the distance from each row of X to each centre."""
        centres, blocks = self._centres(), Blocks(X, self, reset=False)
        rows = blocks.source if blocks.is_array else blocks.source.to_dask_array()
        measure = partial(
            _tasks.distances, centres=centres, metric=self.metric, float_type=blocks.dtype
        )
        chunks = (rows.chunks[0], (len(centres),))
        return rows.map_blocks(measure, chunks=chunks, meta=np.empty((0, 0), blocks.dtype))

    def fit_transform(self, X: Any, y: object = None, **rules: Any) -> Any:
        """Fit to X and return its lazy distances to the centres."""
        return self.fit(X, **rules).transform(X)

    def score(self, X: Any, y: object = None) -> float:
        """Return minus the sum of squared distances from the rows of X to their nearest centres."""
        centres, blocks = dask.delayed(self._centres()), Blocks(X, self, reset=False)
        inertia = dask.delayed(_tasks.inertia)
        parts = [inertia(block, centres, self.metric) for block in blocks.matrices]
        return -float(sum(dask.compute(*parts)))

    def _drive(
        self, coordinator: Coordinator, blocks: Blocks
    ) -> tuple[int, tuple[Any, tuple[Table, Table], float, int]]:
        """Make passes until the sizes are exact; the survey and the sample were the first two."""
        passes, outcome = count(3), None
        while outcome is None:
            done = next(passes)
            if self.verbose:
                print(f"[partita] Pass {done} over {blocks.rows} rows")
            outcome = coordinator.step(blocks.summarise(coordinator.next_pass()), self._job())
        labels = blocks.labels(partial(_tasks.label_by_prices, outcome[0]), counted=True)
        return done, (labels, *outcome[1:])
