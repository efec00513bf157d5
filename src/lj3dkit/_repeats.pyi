import numpy as np

def add_repeats(
    first: np.ndarray, second: np.ndarray, weight: np.ndarray, unordered: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
