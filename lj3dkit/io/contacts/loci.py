"""Each end of a contact as one integer, so that flipping and sorting carry its chromosome and phase along."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lj3dkit.genome import Chromosome
from lj3dkit.io.contacts.rows import batch_slices

STATES = 3  # of an end's phase
_POSITION_BITS, _PHASE_BITS = 41, 2
_CHROM_SHIFT = _POSITION_BITS + _PHASE_BITS


@dataclass(frozen=True, eq=False)
class Links:
    first: np.ndarray  # int64 loci
    second: np.ndarray
    count: np.ndarray | None  # None for single contacts

    @property
    def columns(self) -> list[np.ndarray]:
        return [self.first, self.second] if self.count is None else [self.first, self.second, self.count]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Links":
        return Links(self.first[chosen], self.second[chosen], None if self.count is None else self.count[chosen])


class Ranks:
    """Numbers the bins of a regular grid, and the phases within each, so that one integer can stand for a pixel."""

    def __init__(self, chromosomes: Sequence[Chromosome], width: int) -> None:
        first, stop = np.array([(c.start // width, -(-c.end // width)) for c in chromosomes]).T
        self._origin, self._width = np.cumsum(stop - first) - stop, width
        self.fit = STATES * (stop - first).sum() < 1 << 31

    def keys(self, links: Links) -> np.ndarray:
        """The lesser rank of each link in the upper 32 bits, and the greater in the lower."""
        keys = np.empty(len(links), np.int64)
        for part in batch_slices(0, len(links)):
            first, second = self._rank(links.first[part]), self._rank(links.second[part])
            keys[part] = np.minimum(first, second) << 32 | np.maximum(first, second)
        return keys

    def _rank(self, locus: np.ndarray) -> np.ndarray:
        return (self._origin.take(chrom(locus)) + position(locus) // self._width) * STATES + phase(locus) + 1


def pack(chrom: np.ndarray, position: np.ndarray, phase: np.ndarray | None) -> np.ndarray:
    locus = chrom << _CHROM_SHIFT | position << _PHASE_BITS
    return locus if phase is None else locus | phase + 1


def chrom(locus: np.ndarray) -> np.ndarray:
    return locus >> _CHROM_SHIFT


def position(locus: np.ndarray) -> np.ndarray:
    return locus >> _PHASE_BITS & (1 << _POSITION_BITS) - 1


def phase(locus: np.ndarray) -> np.ndarray:
    return (locus & (1 << _PHASE_BITS) - 1) - 1


def renumber(locus: np.ndarray, place: np.ndarray) -> None:
    """Give each locus the chromosome `place[chrom]`."""
    locus += (place - np.arange(len(place)) << _CHROM_SHIFT).take(chrom(locus))
