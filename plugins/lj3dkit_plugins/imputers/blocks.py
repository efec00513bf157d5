import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

import lj3dkit
from lj3dkit import Bins, Contacts, Pairs

FAINT = 0.5  # of the mean frequency: blocks below this are sampled alike
GRADES = 4  # of frequency, to a doubling


@dataclass(frozen=True)
class Blocks(lj3dkit.Condenses):
    """The binned counts as they are or, of a very large map, a sample that stands for them.

    The map is cut into square blocks. The densest keep all their pairs, and fainter ones every second, fourth, ...
    diagonal. If some pairs of such a block have no contact, those kept take its mean frequency, zeros included.
    """

    most: int = lj3dkit.parameter(6_000_000, "A map of more pixels than this is sampled...", least=0)
    most_filled: int = lj3dkit.parameter(32_000_000, "...or than this, if most pairs have a contact...", least=0)
    partners: int = lj3dkit.parameter(150, "...down to this many pairs for each bead...", least=10)
    fewest: int = lj3dkit.parameter(500_000, "...or to this many in all, if that is more.", least=0)

    def impute(self, level: lj3dkit.Level) -> Pairs:
        return level.counts

    def condensed(self, contacts: Contacts, bins: Bins, finest: Bins) -> Pairs:
        possible = math.comb(len(finest), 2)
        pixels = min(len(contacts), possible)
        if pixels <= (self.most_filled if 2 * pixels > possible else self.most):
            return contacts.binned(bins)
        size, bands = max(self.fewest, self.partners * len(bins)), list(contacts.bands(bins))
        if math.comb(len(bins), 2) <= size:
            return Pairs.joined(band.binned(bins) for band in bands)
        return _BlockedMap(bands, bins, math.ceil(len(bins) / math.sqrt(2 * size))).sample(size)


class _BlockedMap:
    """Arrays over blocks hold the upper triangle of a square, row after row."""

    def __init__(self, bands: list[Contacts], bins: Bins, side: int) -> None:
        self._bands, self._bins = bands, bins
        self._run = np.cumsum((np.arange(len(bins)) - bins.offsets[bins.chain]) % side == 0) - 1  # within one chain
        row = np.arange(self._run[-1] + 1)
        self._diagonal = row * len(row) - row * (row - 1) // 2
        blocks, self._is_mapped = self._diagonal[-1] + 1, np.zeros(len(bins), bool)
        self._mean, self._filled = np.zeros(blocks), np.zeros(blocks, np.int32)
        for pairs, block in self._parts():
            np.add.at(self._mean, block, pairs.weight)
            np.add.at(self._filled, block, np.int32(1))
            self._is_mapped[pairs.first] = self._is_mapped[pairs.second] = True
        mapped = np.bincount(self._run, self._is_mapped).astype(np.float32)
        self._area = np.concatenate([beads * mapped[run:] for run, beads in enumerate(mapped)])
        self._mean /= np.maximum(self._area, 1)

    def sample(self, size: int) -> Pairs:
        """Whole diagonals, on which neighbouring beads have neighbouring partners. Random pairs would fray a chain."""
        period = self._periods(size)
        is_own = (period == 1) | (self._filled == self._area)
        parts = [*self._own(period, is_own), *self._averaged(period, ~is_own & (self._filled > 0))]
        return Pairs(*map(np.concatenate, zip(*parts, strict=True)))

    def _periods(self, size: int) -> np.ndarray:
        """Powers of two, so that a diagonal runs on from block to block. They fall as frequency, and so pull, rises."""
        faint = FAINT * (self._mean @ self._area) / self._area.sum()
        grade = (GRADES * np.log2(np.maximum(self._mean / faint, 1, dtype=np.float32))).astype(np.int16)
        area = np.bincount(grade, self._area * (self._filled > 0))
        ladders = (2 ** np.maximum((top - np.arange(len(area))) // GRADES, 0) for top in count())
        period = next(ladder for ladder in ladders if (area / ladder).sum() <= size).astype(np.int32)[grade]
        period[self._diagonal] = 1  # every bead keeps its neighbours
        return period

    def _own(self, period: np.ndarray, is_chosen: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """The chosen blocks' pixels that lie on their diagonals."""
        for pairs, block in self._parts():
            step = period[block]
            kept = np.flatnonzero(is_chosen[block] & ((pairs.second - pairs.first) & (step - 1) == 0))
            yield pairs.first[kept], pairs.second[kept], pairs.weight[kept], step[kept].astype(np.float32)

    def _averaged(self, period: np.ndarray, is_chosen: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Every pair on the chosen blocks' diagonals, with its block's mean. Together they stand for its pixels."""
        edges = np.flatnonzero(np.diff(self._run, prepend=-1, append=-1)).astype(np.int32)
        for run, diagonal in enumerate(self._diagonal):
            others = np.flatnonzero(is_chosen[diagonal : diagonal + len(self._diagonal) - run])
            left, right, step = edges[run + others], edges[run + others + 1], period[diagonal + others]
            beads = np.arange(edges[run], edges[run + 1], dtype=np.int32)[:, None]
            start = left + (beads - left) % step  # for each bead and block, its first partner there
            partners = (right - start + step - 1) // step * self._is_mapped[beads]
            place = np.repeat(np.arange(partners.size), partners.ravel())
            row, column = np.unravel_index(place, partners.shape)
            second = start[row, column] + step[column] * (np.arange(len(place)) - place.searchsorted(place))
            row, column, second = (each[self._is_mapped[second]] for each in (row, column, second))
            block = diagonal + others[column]
            stands_for = step[column] * self._filled[block].astype(np.float32) / self._area[block]
            yield beads[row, 0], second.astype(np.int32), self._mean[block], stands_for.astype(np.float32)

    def _parts(self) -> Iterator[tuple[Pairs, np.ndarray]]:
        """The pairs of each band, and the block of each."""
        before = self._diagonal[self._run] - self._run
        for band in self._bands:
            pairs = band.binned(self._bins)
            yield pairs, before[pairs.first] + self._run[pairs.second]


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("blocks", Blocks)
