from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Constraints:
    def __new__(
        cls,
        sizes: list[list[int | str]],
        balanced: bool,
        must_link: NDArray[np.uint32],
        cannot_link: NDArray[np.uint32],
        pinned: NDArray[np.uint32],
        loads: list[tuple[str, NDArray[np.float64], list[float], list[float]]],
        cluster_names: list[str],
    ) -> Constraints: ...
    def implied_clusters(self, rows: int) -> int | None: ...
