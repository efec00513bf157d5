import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import Bins, Contacts, Pairs

WHOLE_SHARE = 0.25  # of the sample, for the blocks that keep every pair


@dataclass(frozen=True)
class Blocks(lj3dkit.Condenses):
    """The binned counts as they are or, of a very large map, a sample that stands for them.

    The map is cut into square blocks. The densest keep all their pairs, and each other keeps one on average. If some
    pairs of such a block have no contact, the one kept takes the block's mean frequency, zeros included.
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
        side = math.ceil(len(bins) / math.sqrt(2 * (1 - WHOLE_SHARE) * size))
        return _BlockedMap(bands, bins, side).sample(WHOLE_SHARE * size)


class _BlockedMap:
    """Arrays over blocks hold the upper triangle of a square, row after row."""

    def __init__(self, bands: list[Contacts], bins: Bins, side: int) -> None:
        self._bands, self._bins = bands, bins
        self._run = np.cumsum((np.arange(len(bins)) - bins.offsets[bins.chain]) % side == 0) - 1  # within one chain
        row = np.arange(self._run[-1] + 1)
        self._diagonal = row * len(row) - row * (row - 1) // 2
        self._total, self._filled = np.zeros(self._diagonal[-1] + 1), np.zeros(self._diagonal[-1] + 1, np.int32)
        is_mapped = np.zeros(len(bins), bool)
        for pairs, block in self._parts():
            np.add.at(self._total, block, pairs.weight)
            np.add.at(self._filled, block, np.int32(1))
            is_mapped[pairs.first] = is_mapped[pairs.second] = True
        mapped = np.bincount(self._run, is_mapped).astype(np.float32)
        self._area = np.maximum(np.concatenate([beads * mapped[run:] for run, beads in enumerate(mapped)]), 1)

    def sample(self, whole: float) -> Pairs:
        """About `whole` pairs of the densest blocks, and one of each other."""
        rng, parts, is_whole = np.random.default_rng(0), [], self._densest(whole)
        for pairs, block in self._parts():
            drawn = is_whole[block] | (rng.random(len(block)) * self._filled[block] < 1)
            pairs, block = pairs[drawn], block[drawn]
            area = np.where(is_whole[block], 1, self._area[block])
            frequency = np.where(self._filled[block] < area, self._total[block] / area, pairs.weight)
            parts.append((pairs.first, pairs.second, frequency, area))
        return Pairs(*map(np.concatenate, zip(*parts, strict=True)))

    def _densest(self, pairs: float) -> np.ndarray:
        order, chosen = np.argsort(-self._total / self._area, kind="stable"), np.zeros(len(self._total), bool)
        chosen[order[np.cumsum(self._filled[order]) <= pairs]] = True
        chosen[self._diagonal] = True  # every bead keeps its neighbours
        return chosen

    def _parts(self) -> Iterator[tuple[Pairs, np.ndarray]]:
        """The pairs of each band, and the block of each."""
        before = self._diagonal[self._run] - self._run
        for band in self._bands:
            pairs = band.binned(self._bins)
            yield pairs, before[pairs.first] + self._run[pairs.second]


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("blocks", Blocks)
