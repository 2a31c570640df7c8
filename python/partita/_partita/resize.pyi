import numpy as np
from numpy.typing import NDArray

from partita._partita import Job
from partita._partita.constraints import Constraints

def solve(
    labels: NDArray[np.uint32],
    x: NDArray[np.float32] | NDArray[np.float64] | None,
    named: bool,
    metric: str,
    constraints: Constraints,
    job: Job,
) -> tuple[NDArray[np.int32], int, float, bool]: ...
