import numpy as np

def measure(
    points: np.ndarray, first: np.ndarray, second: np.ndarray, closest: float, distance: np.ndarray
) -> None: ...
def accumulate(
    points: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    weight: np.ndarray,
    distance: np.ndarray,
    here: np.ndarray,
    further: np.ndarray,
    stretch: float,
    gradient: np.ndarray,
) -> float: ...
