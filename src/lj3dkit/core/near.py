"""The pairs of beads that lie close together."""

from collections.abc import Iterator

import numpy as np

from lj3dkit.contacts import Pairs
from lj3dkit.core._cells import CellList

FURTHEST = 1e9  # points are drawn in to here, which brings none further apart
ROUNDING = 2.0**-21  # of single precision, with a margin


def pairs_within(xyz: np.ndarray, reach: float, at_once: int = 1 << 14) -> Iterator[Pairs]:
    """Every pair no longer than `reach`, and perhaps a few more, with weight 1, in parts of about `at_once`."""
    points = np.zeros((len(xyz), 4), np.float32)
    points[:, :3] = np.clip(np.nan_to_num(xyz), -FURTHEST, FURTHEST)
    cells = CellList(np.arange(len(xyz), dtype=np.int32), reach + ROUNDING * (reach + np.abs(points).max()))
    for first, second in cells.pairs(points, at_once):
        if len(first):
            yield Pairs(first, second, first).weighted(1)
