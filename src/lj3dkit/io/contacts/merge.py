"""Contacts in canonical order, each pair of ends once.

Each end is one integer, a locus, so that flipping and sorting carry its chromosome and phase along.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lj3dkit.contacts import pair_keys
from lj3dkit.genome import Chromosome
from lj3dkit.io.contacts.rows import batch_slices

STATES = 3  # of an end's phase
CHROM_SHIFT, _PHASE_BITS = 43, 2


class Packed(NamedTuple):
    first: np.ndarray  # int64 loci
    second: np.ndarray
    counts: np.ndarray | None = None  # None for single contacts


def pack(chrom: np.ndarray, position: np.ndarray, phase: np.ndarray | None) -> np.ndarray:
    locus = chrom << CHROM_SHIFT | position << _PHASE_BITS
    return locus if phase is None else locus | phase + 1


def unpack(locus: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return locus >> CHROM_SHIFT, (locus & (1 << CHROM_SHIFT) - 1) >> _PHASE_BITS, (locus & (1 << _PHASE_BITS) - 1) - 1


def pixel_keys(links: Packed, chromosomes: Sequence[Chromosome], width: int) -> np.ndarray | None:
    """The `pair_keys` of each link's bins, with `STATES` numbers to a bin; None if there are too many for that."""
    first, stop = np.array([(c.start // width, -(-c.end // width)) for c in chromosomes]).T
    if STATES * (stop - first).sum() >= 1 << 31:
        return None
    origin, keys = np.cumsum(stop - first) - stop, np.empty(len(links.first), np.int64)
    for part in batch_slices(0, len(keys)):
        ends = (unpack(links.first[part]), unpack(links.second[part]))
        one, other = ((origin.take(chrom) + position // width) * STATES + phase + 1 for chrom, position, phase in ends)
        keys[part] = pair_keys(np.minimum(one, other), np.maximum(one, other))
    return keys


class Merger:
    def __init__(self, chromosomes: Sequence[Chromosome], place: np.ndarray, bin_size: int | None) -> None:
        """`place` is the final index of each chromosome number."""
        self.chromosomes, self._bin_size = chromosomes, bin_size
        self._renumbering = place - np.arange(len(place)) << CHROM_SHIFT
        self.dropped: Counter[str] = Counter()
        self.notes: set[str] = set()

    def merge(self, links: Packed) -> Packed:
        """Flip to the upper triangle, sort, and resolve repeats. The arrays of `links` are reused."""
        (first, second, count), flipped = links, self._flip(links)
        if (first[1:] >= first[:-1]).all() and ((first[1:] > first[:-1]) | (second[1:] > second[:-1])).all():
            return links
        order = self._order(links)
        for column in (column for column in links if column is not None):
            column[:] = column.take(order)
        is_new = np.append(True, (first[1:] != first[:-1]) | (second[1:] != second[:-1]))
        if is_new.all():
            return links
        starts = np.flatnonzero(is_new)
        if count is None:
            self.dropped["repeated"] += len(is_new) - len(starts)
            return Packed(first[starts], second[starts])
        return Packed(first[starts], second[starts], self._add(count, flipped[order], starts))

    def _flip(self, links: Packed) -> np.ndarray:
        flipped = np.empty(len(links.first), bool)
        for part in batch_slices(0, len(flipped)):
            first, second = links.first[part], links.second[part]
            for end in (first, second) if self._renumbering.any() else ():
                end += self._renumbering.take(end >> CHROM_SHIFT)
            flipped[part] = first > second
            first[:], second[:] = np.minimum(first, second), np.maximum(first, second)
        return flipped

    def _order(self, links: Packed) -> np.ndarray:
        """As `np.lexsort`, which is many times slower than one plain sort and so gets only the ties."""
        if self._bin_size and (keys := pixel_keys(links, self.chromosomes, self._bin_size)) is not None:
            return np.argsort(keys)
        order = np.argsort(links.first)
        same = np.diff(links.first.take(order)) == 0
        rows = order[tied := np.flatnonzero(np.append(same, False) | np.append(False, same))]
        order[tied] = rows[np.lexsort([column[rows] for column in reversed(links) if column is not None])]
        return order

    def _add(self, count: np.ndarray, flipped: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Repeats add up. If (i, j) equals (j, i) wherever both are listed, the file is a full matrix: count once."""
        upper, lower = (np.add.reduceat(np.where(side, count, 0), starts) for side in (~flipped, flipped))
        both = (upper > 0) & (lower > 0)
        if np.allclose(upper[both], lower[both], rtol=1e-5, atol=0):
            self.dropped["mirror image"] += int(np.add.reduceat(flipped, starts, dtype=np.int64)[both].sum())
            return np.maximum(upper, lower)
        self.notes.add("The two triangles of the matrix differ, so they are added.")
        return upper + lower
