"""Contacts between loci, and weighted pairs of beads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from lj3dkit._repeats import add_repeats
from lj3dkit.genome import Bins, Chromosome

ROWS_AT_ONCE = 1 << 20
ROWS_IN_A_BAND = 1 << 17  # its temporaries stay in the cache


def pair_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One int64 for each pair of numbers below 2^31. Keys sort as (first, second) do."""
    return np.asarray(first, np.int64) << 32 | second


def key_ends(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two numbers of each of `pair_keys`."""
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def _row_slices(rows: int) -> list[slice]:
    return [slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE)]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of beads with `first < second`, each listed once, and a weight for each."""

    first: np.ndarray  # int32
    second: np.ndarray  # int32
    weight: np.ndarray  # float64
    stands_for: np.ndarray | None = None  # in a sample of a map: how many pairs each does. Energies count it so often

    @classmethod
    def summed(cls, first: np.ndarray, second: np.ndarray, weight: np.ndarray) -> "Pairs":
        """Pairs from any list: the ends are ordered, repeats add up, and a bead paired with itself is dropped."""
        if len(first) > 2 * ROWS_AT_ONCE:  # sorting a dense map whole would take several times its memory
            return cls.joined(cls.summed(first[part], second[part], weight[part]) for part in _row_slices(len(first)))
        return cls(*add_repeats(first, second, weight, unordered=True))

    @classmethod
    def joined(cls, parts: Iterable["Pairs"]) -> "Pairs":
        """The sum of several lists, of which there must be one."""
        first, second, weight = map(np.concatenate, zip(*((p.first, p.second, p.weight) for p in parts), strict=True))
        is_in_order = ((first[1:] > first[:-1]) | (first[1:] == first[:-1]) & (second[1:] > second[:-1])).all()
        return cls(first, second, weight) if is_in_order else cls(*add_repeats(first, second, weight))

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Pairs":
        stands_for = None if self.stands_for is None else self.stands_for[chosen]
        return Pairs(self.first[chosen], self.second[chosen], self.weight[chosen], stands_for)

    def weighted(self, weight: np.ndarray | float) -> "Pairs":
        """The same pairs with other weights."""
        return replace(self, weight=np.broadcast_to(np.asarray(weight, np.float64), self.first.shape))

    def read_only(self) -> "Pairs":
        """Views that cannot be changed in place, to hand to plugins."""
        columns = (self.first, self.second, self.weight, self.stands_for)
        return Pairs(*(np.broadcast_to(column, column.shape) for column in columns if column is not None))

    def distances(self, xyz: np.ndarray) -> np.ndarray:
        """The length of each pair in a structure."""
        return np.sqrt(sum((axis[self.first] - axis[self.second]) ** 2 for axis in np.asarray(xyz, np.float64).T))

    @property
    def totals(self) -> np.ndarray:
        """Each pair's weight, with that of the pairs that it stands for."""
        return self.weight if self.stands_for is None else self.weight * self.stands_for

    def mean(self, values: np.ndarray) -> float:
        """Of one value for each pair, over the map that the pairs stand for."""
        return float(np.average(values, weights=self.stands_for))

    def per_bead(self, beads: int) -> np.ndarray:
        """The total weight of each bead's pairs."""
        return np.bincount(self.first, self.weight, beads) + np.bincount(self.second, self.weight, beads)


@dataclass(frozen=True)
class Source:
    """Where contacts came from, and what reading them left out."""

    path: str | None = None
    format: str = "memory"
    rows: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # rows, by reason
    notes: tuple[str, ...] = ()  # assumptions that the user should hear of
    sizes: dict[str, int] = field(default_factory=dict)  # of chromosomes used to their end: as the input states, else 0
    weights: str | None = None  # the name of balancing weights that the file stores, and that were not applied


@dataclass(frozen=True, eq=False)
class Contacts:
    """One row per contact, or per pixel of a binned map, in the upper triangle and sorted.

    Positions are 0-based points inside their chromosome; a pixel stands at the centre of its two bins.
    """

    chromosomes: tuple[Chromosome, ...]
    chrom1: np.ndarray  # int16 index into `chromosomes`
    pos1: np.ndarray  # int64
    chrom2: np.ndarray
    pos2: np.ndarray
    count: np.ndarray  # float64, positive
    phase1: np.ndarray | None = None  # int8 haplotype of the first end: 0, 1, or -1 for unknown
    phase2: np.ndarray | None = None
    bin_size: int | None = None  # set when the rows are pixels of a regular grid
    uneven_bins: Bins | None = None  # set when the rows are pixels of bins of unequal width
    source: Source = field(default_factory=Source)
    weight: np.ndarray | None = None  # float64: what each contact of a row is worth in a fold, if filters have said

    def __len__(self) -> int:
        return len(self.count)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Contacts":
        columns = ("chrom1", "pos1", "chrom2", "pos2", "count", "phase1", "phase2", "weight")
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool and len(chosen) == len(self) <= ROWS_AT_ONCE:
            chosen = np.flatnonzero(chosen)  # or every column would search the mask again
        return replace(self, **{name: rows[chosen] for name in columns if (rows := getattr(self, name)) is not None})

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(chromosome.name for chromosome in self.chromosomes)

    @property
    def weighted_count(self) -> np.ndarray:
        """What each row is worth in a fold."""
        return self.count if self.weight is None else self.count * self.weight

    def beads(self, bins: Bins) -> tuple[np.ndarray, np.ndarray]:
        """The bead of each end. The chains of `bins` must be `chromosomes`, in order."""
        return bins.bead_at(self.chrom1, self.pos1), bins.bead_at(self.chrom2, self.pos2)

    def binned(self, bins: Bins) -> Pairs:
        """Weighted counts between different beads."""
        if len(self) > 2 * ROWS_AT_ONCE:
            return Pairs.joined(self[part].binned(bins) for part in _row_slices(len(self)))
        return Pairs.summed(*self.beads(bins), self.weighted_count)

    def matrix(self, bins: Bins) -> np.ndarray:
        """The symmetric map of counts on `bins`, with its diagonal."""
        matrix = np.zeros((len(bins), len(bins)))
        for part in (self[rows] for rows in _row_slices(len(self))):
            first, second = part.beads(bins)
            np.add.at(matrix, (first, second), part.count)
            np.add.at(matrix, (second, first), part.count * (first != second))
        return matrix

    def bands(self, bins: Bins) -> Iterator["Contacts"]:
        """Runs of rows of which no two share a first bead, so that a large map can be binned a band at a time."""
        edges = [0, len(self)]
        if len(self) > ROWS_AT_ONCE and self._is_sorted():
            first = np.arange(len(self.chromosomes) + 1, dtype=self.chrom1.dtype)
            limits = np.searchsorted(self.chrom1, first)
            for row in range(ROWS_IN_A_BAND, len(self), ROWS_IN_A_BAND):
                chain = self.chrom1[row]
                start = bins.start[bins.bead_at(self.chrom1[row : row + 1], self.pos1[row : row + 1])[0]]
                is_first = start == bins.start[bins.offsets[chain]]  # it also takes what lies before it
                own = self.pos1[limits[chain] : limits[chain + 1]]
                edges.append(limits[chain] + (0 if is_first else np.searchsorted(own, start)))
        return (self[start:stop] for start, stop in pairwise(sorted(set(edges)) if len(self) else edges))

    def _is_sorted(self) -> bool:
        """By the first end. Putting contacts on copies, or a filter, may have changed their order."""
        for start in range(0, len(self), ROWS_AT_ONCE):
            chrom, position = (column[start : start + ROWS_AT_ONCE + 1] for column in (self.chrom1, self.pos1))
            if ((chrom[1:] < chrom[:-1]) | (chrom[1:] == chrom[:-1]) & (position[1:] < position[:-1])).any():
                return False
        return True

    def among(self, chromosomes: Sequence[int] | np.ndarray) -> "Contacts":
        """Those within and between some chromosomes, which are given by ascending index."""
        index = np.full(len(self.chromosomes), -1, np.int16)
        index[chromosomes] = np.arange(len(chromosomes))
        kept, named = (
            self[(index[self.chrom1] >= 0) & (index[self.chrom2] >= 0)],
            [self.chromosomes[c] for c in chromosomes],
        )
        return replace(kept, chromosomes=tuple(named), chrom1=index[kept.chrom1], chrom2=index[kept.chrom2])

    def covered(self, share: float = 0.25, ends: int = 100) -> "Contacts":
        """With each chromosome cut down to what its contacts cover, if `ends` or more lie within a `share` of it."""
        count = np.zeros(len(self.chromosomes), np.int64)
        first, last = count + np.iinfo(np.int64).max, count.copy()
        for chrom, position in ((self.chrom1, self.pos1), (self.chrom2, self.pos2)):
            np.minimum.at(first, chrom, position)
            np.maximum.at(last, chrom, position)
            np.add.at(count, chrom, 1)
        if self.uneven_bins is not None:
            return self
        step, chromosomes = self.bin_size or 1, list(self.chromosomes)
        for index in np.flatnonzero(count >= ends):
            whole, start, end = (
                chromosomes[index],
                int(first[index]) // step * step,
                (int(last[index]) // step + 1) * step,
            )
            if end - start <= share * (whole.end - whole.start):
                chromosomes[index] = Chromosome(whole.name, min(end, whole.end), max(start, whole.start))
        return replace(self, chromosomes=tuple(chromosomes))

    def split(self, share: float, rng: np.random.Generator) -> tuple["Contacts", "Contacts"]:
        """A random `share` of the contacts, and the rest. A row that counts several contacts may be divided."""
        whole = np.clip(np.rint(self.count), 1, 2**31).astype(np.int64)
        if (whole == 1).all():
            taken = (rng.permutation(len(whole)) < round(share * len(whole))).astype(np.int64)
        else:
            taken = rng.binomial(whole, share)
        chosen, rest = (replace(self, count=self.count * part / whole)[part > 0] for part in (taken, whole - taken))
        return chosen, rest
