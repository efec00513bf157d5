from collections.abc import Sequence

import numpy as np

from lj3dkit.core.tables import Tables
from lj3dkit.genome import Bins
from lj3dkit.moves import Proposer

BOUND: int
BEND_AXIS: int
COSINE_ENTRIES: int

class Kernel:
    def __init__(self, tables: Tables, bins: Bins, sites: np.ndarray, seed: int, bound: int) -> None: ...
    def positions(self) -> np.ndarray: ...
    def mean_positions(self) -> np.ndarray: ...
    def energy(self) -> float: ...
    def force(self, first: int, sites: np.ndarray) -> float: ...
    def run(
        self,
        proposers: Sequence[Proposer],
        attempts: Sequence[int],
        temperatures: np.ndarray,
        sample: bool = False,
        quota: int = -1,
    ) -> tuple[int, int]: ...
