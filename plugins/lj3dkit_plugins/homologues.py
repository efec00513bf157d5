"""Contacts of a diploid cell by pair of loci, for the plugins that share them among the copies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import lj3dkit

# The four states of a contact, 00, 01, 10 and 11: the copy of its first end, and of its second.
FIRST, SECOND = np.array([[0], [0], [1], [1]]), np.array([[0], [1], [0], [1]])
CROSSED = FIRST != SECOND
KNOWLEDGE = 9  # each end is unknown, on copy 0 or on copy 1


def phased_share(laid_out: lj3dkit.Contacts) -> float:
    """Of the ends on chromosomes with two copies."""
    known, unknown = phased_ends(laid_out), np.count_nonzero(np.array([laid_out.phase1, laid_out.phase2]) == -1)
    return known / (known + unknown) if unknown else 1


def phased_ends(laid_out: lj3dkit.Contacts) -> int:
    """The ends of a chromosome with one copy are all on copy 0, so copy 1 is counted."""
    return 2 * int(np.count_nonzero(np.array([laid_out.phase1, laid_out.phase2]) == 1))


@dataclass(frozen=True, eq=False)
class LocusPairs:
    """Contacts with the same two bins and the same known ends, as one row. Wide arrays are (state, row)."""

    bins: lj3dkit.Bins
    paired: np.ndarray  # per chain: whether the next chain is its homologue
    first: np.ndarray  # the bead of each end, were it on copy 0
    second: np.ndarray
    phase1: np.ndarray  # 0, 1, or -1 for unknown
    phase2: np.ndarray
    count: np.ndarray

    @classmethod
    def of(cls, laid_out: lj3dkit.Contacts, bins: lj3dkit.Bins) -> "LocusPairs":
        paired, ends, phases = np.zeros(len(bins.names), bool), [], []
        for chain, position, phase in (
            (laid_out.chrom1, laid_out.pos1, laid_out.phase1),
            (laid_out.chrom2, laid_out.pos2, laid_out.phase2),
        ):
            phases.append(np.zeros(len(laid_out), np.int8) if phase is None else phase)
            first_copy = chain - (phases[-1] == 1)
            paired[first_copy[phases[-1] != 0]] = True
            ends.append(bins.bead_at(first_copy, position))
        return cls._summed(bins, paired, ends, phases, laid_out.weighted_count)

    def coarser(self, bins: lj3dkit.Bins) -> "LocusPairs":
        """On bins that each hold some of these whole."""
        bead = bins.bead_at(self.bins.chain, self.bins.start)
        return self._summed(
            bins, self.paired, [bead[self.first], bead[self.second]], [self.phase1, self.phase2], self.count
        )

    @classmethod
    def _summed(
        cls, bins: lj3dkit.Bins, paired: np.ndarray, ends: list[np.ndarray], phases: list[np.ndarray], count: np.ndarray
    ) -> "LocusPairs":
        key = (ends[0].astype(np.int64) * len(bins) + ends[1]) * KNOWLEDGE + (3 * phases[0] + phases[1] + 4)
        key, row = np.unique(key, return_inverse=True)
        loci, known = np.divmod(key, KNOWLEDGE)
        first, second = np.divmod(loci, len(bins))
        return cls(bins, paired, first, second, known // 3 - 1, known % 3 - 1, np.bincount(row, count))

    @cached_property
    def twin(self) -> np.ndarray:
        """Per bead: that of the same locus on the other copy, or itself."""
        ahead = np.diff(self.bins.offsets) * self.paired
        return (np.arange(len(self.bins)) + (ahead - np.roll(ahead, 1))[self.bins.chain]).astype(np.int32)

    @cached_property
    def cis(self) -> np.ndarray:
        return self.bins.chain[self.first] == self.bins.chain[self.second]

    @cached_property
    def span(self) -> np.ndarray:
        """In base pairs; infinite between chromosomes."""
        return np.where(self.cis, np.abs(self.second - self.first) * float(self.bins.resolution), np.inf)

    @cached_property
    def allowed(self) -> np.ndarray:
        return ((self.phase1 < 0) | (self.phase1 == FIRST)) & ((self.phase2 < 0) | (self.phase2 == SECOND))

    @cached_property
    def beads(self) -> tuple[np.ndarray, np.ndarray]:
        """The two beads that each state joins."""
        return np.where(FIRST, self.twin[self.first], self.first), np.where(SECOND, self.twin[self.second], self.second)

    def in_pixel(self, values: np.ndarray) -> np.ndarray:
        """Per row, the sum of `values` over the rows with its two bins."""
        pixel = np.cumsum(np.diff(lj3dkit.pair_keys(self.first, self.second), prepend=-1) != 0) - 1
        return np.bincount(pixel, values)[pixel]
