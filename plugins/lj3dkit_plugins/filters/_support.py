"""How much the neighbours in a map support a contact, and the chances that follow."""

from typing import NamedTuple

import numpy as np

from ._tree import Tree

ROWS_AT_ONCE = 4096  # keeps the work in the cache
STEPS = 16  # per unit of log odds
CERTAIN = 20  # log odds


class Neighbours(NamedTuple):
    """For each of some points of the map, its nearest contacts."""

    rows: np.ndarray
    closeness: np.ndarray  # 1 / ((1 + dx) (1 + dy))

    @classmethod
    def find(
        cls, tree: Tree, xy: np.ndarray, count: int, within: float, points: np.ndarray | None = None
    ) -> "Neighbours":
        """`tree` holds `xy`. Without `points`, each contact's neighbours other than itself."""
        itself, points = (np.arange(len(xy), dtype=np.int32), xy) if points is None else (None, points)
        rows = tree.nearest(points, count, within, itself)
        closeness = np.empty(rows.shape, np.float32)
        x, y = (np.append(axis, np.inf) for axis in xy.T)  # a missing neighbour, row -1, is infinitely far
        for part in _parts(rows):
            across = 1 + np.abs(x.take(rows[part]) - points[part, :1])
            closeness[part] = 1 / (across * (1 + np.abs(y.take(rows[part]) - points[part, 1:])))
        return cls(rows, closeness)

    def support(self, worth: np.ndarray) -> np.ndarray:
        worth = worth.astype(np.float32)
        return np.concatenate(
            [np.einsum("ij,ij->i", self.closeness[part], worth.take(self.rows[part])) for part in _parts(self.rows)]
        )


def calibrated(evidence: np.ndarray, count: np.ndarray, band: np.ndarray, false: np.ndarray) -> np.ndarray:
    """Chances whose log odds are `evidence` less a threshold for each band, which leaves it `false` false contacts."""
    step = np.rint((evidence - evidence.min()) * STEPS).astype(np.int64)
    levels = np.arange(step.max() + 1) / STEPS
    counts = np.bincount(band * len(levels) + step, count, len(false) * len(levels)).reshape(len(false), -1)
    low, high = np.full((len(false), 1), -CERTAIN), np.full((len(false), 1), levels[-1] + CERTAIN)
    for _ in range(16):
        threshold = (low + high) / 2
        chances = 1 / (1 + np.exp(threshold - levels))
        too_many = ((counts * (1 - chances)).sum(axis=1) > false)[:, None]
        low, high = np.where(too_many, low, threshold), np.where(too_many, threshold, high)
    return np.where(false[:, None] > 0, chances, 1)[band, step]


def _parts(rows: np.ndarray) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, len(rows), ROWS_AT_ONCE)]
