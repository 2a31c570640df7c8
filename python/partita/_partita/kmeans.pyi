from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from partita._partita import Job
from partita._partita.constraints import Constraints
from partita._validation import Labels, Matrix

_Table: TypeAlias = NDArray[np.float64]

class Options:
    def __init__(
        self,
        n_clusters: int,
        init: str | _Table,
        n_init: int,
        max_iter: int,
        tol: float,
        metric: str,
    ) -> None: ...

def fit(
    x: Matrix, options: Options, constraints: Constraints, job: Job
) -> tuple[Labels, tuple[_Table, _Table], float, int]: ...
def assign(
    x: Matrix, embedded: _Table, metric: str, constraints: Constraints | None, job: Job
) -> Labels: ...
def distances(x: Matrix, embedded: _Table, metric: str, job: Job) -> Matrix: ...
def inertia(x: Matrix, embedded: _Table, metric: str, job: Job) -> float: ...
