"""The front of a fitted `ParetoClustering`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

from partita._partita import pareto
from partita._validation import Labels


@dataclass(frozen=True, eq=False)
class Solution:
    """One partition of a front.

    Attributes
    ----------
    n_clusters : int
    objectives : dict
        The two criteria by name; NaN where one is undefined.
    score : float
        How strongly it is recommended. Scores compare only within one front.
    """

    n_clusters: int
    objectives: dict[str, float]
    score: float
    _front: pareto.Front = field(repr=False)
    _index: int = field(repr=False)

    @property
    def labels(self) -> Labels:
        """The cluster of each row, decoded anew on each use."""
        return self._front.labels(self._index)


class Front(Sequence[Solution]):
    """The partitions that a search kept, best first."""

    def __init__(self, front: pareto.Front) -> None:
        self._front = front
        names = [name for name, _ in front.criteria()]
        self._solutions = [
            Solution(clusters, dict(zip(names, objectives, strict=True)), score, front, index)
            for index, (clusters, objectives, score) in enumerate(front.members())
        ]

    @property
    def clarity(self) -> str:
        """How clear the choice of the first solution was, in plain words."""
        return self._front.clarity()

    def __len__(self) -> int:
        return len(self._solutions)

    @overload
    def __getitem__(self, index: int) -> Solution: ...
    @overload
    def __getitem__(self, index: slice) -> list[Solution]: ...
    def __getitem__(self, index: int | slice) -> Solution | list[Solution]:
        return self._solutions[index]

    def __repr__(self) -> str:
        return f"<Front of {len(self)} solutions; the first has {self[0].n_clusters} clusters>"
