import numpy as np

from lj3dkit.core.slopes import Slopes

SPRING: np.dtype

def slope_edges() -> np.ndarray: ...

class Relaxation:
    def __init__(self, slopes: Slopes, xyz: np.ndarray, seed: int, bound: float) -> None: ...
    def mean_positions(self) -> np.ndarray: ...
    def run(
        self, pressures: np.ndarray, rate: float, momentum: float, longest: float, sample: bool
    ) -> None: ...
