from collections.abc import Sequence

import numpy as np

EXACT_SQUARES: int

def tabulated_squares() -> np.ndarray: ...
def partner_lists(beads: int, lists: Sequence[tuple[np.ndarray, ...]]) -> tuple[np.ndarray, np.ndarray]: ...
