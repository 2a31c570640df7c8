import numpy as np
from numpy.typing import NDArray

from partita._partita import Job
from partita._partita.constraints import Constraints
from partita._partita.kmeans import Options

def solve(
    x: NDArray[np.float32] | NDArray[np.float64],
    options: Options,
    constraints: Constraints,
    job: Job,
) -> tuple[
    list[tuple[float | None, float, int, int, float, float, NDArray[np.int32]]], str | None
]: ...
