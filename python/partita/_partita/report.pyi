from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita._partita import Job
from partita._partita.constraints import Constraints
from partita._partita.pareto import Front
from partita._validation import Matrix

def html(
    x: Matrix,
    found: Front | tuple[NDArray[np.uint32], int],
    constraints: Constraints,
    wording: dict[str, Any],
    job: Job,
) -> str: ...
def scatter(
    x: Matrix, columns: list[str], metric: str
) -> tuple[list[list[float]], list[str], float | None]: ...
