from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from partita._partita import Job
from partita._partita.constraints import Constraints
from partita._partita.kmeans import Options
from partita._validation import Labels, Matrix

_Table: TypeAlias = NDArray[np.float64]

class Census:
    def __init__(self, surveys: Sequence[bytes]) -> None: ...
    def lengths(self) -> list[int]: ...
    def stride(self, columns: int, clusters: int) -> int: ...

class Coordinator:
    @staticmethod
    def fit(
        census: Census, sample: Matrix, options: Options, constraints: Constraints, job: Job
    ) -> Coordinator: ...
    @staticmethod
    def assign(
        census: Census,
        sample: Matrix,
        embedded: _Table,
        metric: str,
        constraints: Constraints,
        job: Job,
    ) -> Coordinator: ...
    def next_pass(self) -> bytes: ...
    def step(
        self, summary: bytes, job: Job
    ) -> tuple[bytes, tuple[_Table, _Table], float, int] | None: ...

def survey(x: Matrix | None, metric: str) -> bytes: ...
def sampled_rows(first: int, rows: int, stride: int) -> list[int]: ...
def summarise(x: Matrix, first: int, pass_: bytes, job: Job, /) -> bytes: ...
def merge(first: bytes, following: Sequence[bytes]) -> bytes: ...
def label(x: Matrix, first: int, labeller: bytes, job: Job) -> Labels: ...
