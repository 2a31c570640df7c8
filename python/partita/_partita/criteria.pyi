import numpy as np
from numpy.typing import NDArray

from partita._partita import Job
from partita._validation import Matrix

DEFAULT_NEIGHBORS: int

def evaluate(
    x: Matrix, labels: NDArray[np.uint32], metric: str, neighbors: int, job: Job
) -> list[tuple[str, float]]: ...
def distance_matrix_warning(x: Matrix) -> str | None: ...
