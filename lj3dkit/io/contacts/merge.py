"""Links in canonical order, each pair of ends once."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from lj3dkit.io.contacts import loci
from lj3dkit.io.contacts.loci import Links
from lj3dkit.io.contacts.rows import batch_slices


@dataclass
class Merger:
    place: np.ndarray  # the final index of each chromosome number
    grid: loci.Ranks | None  # if the links are pixels of a regular grid
    dropped: Counter[str] = field(default_factory=Counter)
    added_mirrors: bool = False

    def merge(self, links: Links) -> Links:
        """Flip to the upper triangle, sort, and resolve repeats. The arrays of `links` are reused."""
        flipped = self._flip(links)
        if _is_ascending(links):
            return links
        order = np.argsort(self.grid.keys(links)) if self.grid else _order(links)
        for column in links.columns:
            column[:] = column.take(order)
        is_new = np.append(True, (links.first[1:] != links.first[:-1]) | (links.second[1:] != links.second[:-1]))
        if is_new.all():
            return links
        starts = np.flatnonzero(is_new)
        if links.count is None:
            self.dropped["repeated"] += len(is_new) - len(starts)
            return links[starts]
        return Links(links.first[starts], links.second[starts], self._add(links.count, flipped[order], starts))

    def _flip(self, links: Links) -> np.ndarray:
        flipped = np.empty(len(links), bool)
        is_renumbered = (self.place != np.arange(len(self.place))).any()
        for part in batch_slices(0, len(flipped)):
            first, second = links.first[part], links.second[part]
            if is_renumbered:
                loci.renumber(first, self.place)
                loci.renumber(second, self.place)
            flipped[part] = first > second
            first[:], second[:] = np.minimum(first, second), np.maximum(first, second)
        return flipped

    def _add(self, count: np.ndarray, flipped: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Repeats add up. If (i, j) equals (j, i) wherever both are listed, the file is a full matrix: count once."""
        upper, lower = (np.add.reduceat(np.where(side, count, 0), starts) for side in (~flipped, flipped))
        both = (upper > 0) & (lower > 0)
        if np.allclose(upper[both], lower[both], rtol=1e-5, atol=0):
            self.dropped["mirror image"] += int(np.add.reduceat(flipped, starts, dtype=np.int64)[both].sum())
            return np.maximum(upper, lower)
        self.added_mirrors = True
        return upper + lower


def _is_ascending(links: Links) -> bool:
    first, second = links.first, links.second
    if (first[1:] < first[:-1]).any():
        return False
    return bool(((first[1:] > first[:-1]) | (second[1:] > second[:-1])).all())


def _order(links: Links) -> np.ndarray:
    """As `np.lexsort`, which is many times slower than one plain sort and so gets only the ties."""
    order = np.argsort(links.first)
    first = links.first.take(order)
    same = first[1:] == first[:-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[tied]
    order[tied] = rows[np.lexsort([column[rows] for column in reversed(links.columns)])]
    return order
