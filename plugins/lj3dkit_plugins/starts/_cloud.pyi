from typing import Any

import numpy as np

DIMENSIONS: int

class Cloud:
    def __init__(self, network: Any, points: np.ndarray, bias: np.ndarray, rng: np.random.Generator) -> None: ...
    def state(self) -> tuple[np.ndarray, np.ndarray]: ...
    def run(self, plan: np.ndarray, motion: Any) -> None: ...
