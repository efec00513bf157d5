"""The size at which a structure in an unknown unit suits an energy."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from lj3dkit.core.objective import Objective
from lj3dkit.core.smoothing import softened
from lj3dkit.core.tables import tabulate

STRIDES = (1 / 2, 1 / 8, 1 / 32)  # in doublings
FURTHEST = 5


def at_best_size(xyz: np.ndarray, terms: Iterable[Objective]) -> np.ndarray:
    """Enlarged or shrunk to the nearest minimum. Rules and clashes have little say: a few beads would decide."""
    mild = [softened(term) for term in terms if not tabulate(term).has_rules]

    @cache
    def energy(doublings: float) -> float:
        return sum(term.total(xyz * 2**doublings) for term in mild)

    best = 0.0
    for stride in STRIDES:
        while (lower := min(best, best + stride, best - stride, key=energy)) != best and abs(lower) <= FURTHEST:
            best = lower
    return xyz * 2**best
