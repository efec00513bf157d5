from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

API: int
LONGEST: int
LONGEST_STEP: int

class Proposer:
    api: ClassVar[int]
    share: float
    def __init__(self, share: float = 1.0) -> None: ...
    def prepare(self, rng: np.random.Generator, attempts: int) -> None: ...

class Steps(Proposer):
    def __init__(self, vectors: ArrayLike, in_order: bool = False, share: float = 1.0) -> None: ...

class Shifts(Proposer):
    def __init__(
        self, draw: Callable[[np.random.Generator, int], tuple[ArrayLike, ArrayLike, ArrayLike]], share: float = 1.0
    ) -> None: ...
