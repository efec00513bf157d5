from collections.abc import Sequence

import numpy as np

import lj3dkit

def smoothed(
    kernels: Sequence[np.ndarray], offsets: np.ndarray, pairs: lj3dkit.Pairs, first: np.ndarray, second: np.ndarray
) -> np.ndarray: ...
