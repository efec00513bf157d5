from collections.abc import Iterator

import numpy as np

class CellList:
    def __init__(self, members: np.ndarray, reach: float) -> None: ...
    def pairs(self, points: np.ndarray, at_once: int) -> Iterator[np.ndarray]: ...
