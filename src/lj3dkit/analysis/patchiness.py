"""How much distant contacts cluster: a cell's lie in a few patches, and a population's spread out.

The map is cut into tiles, and each tile into pixels. The statistic is the number of pairs of occupied pixels that share
a tile, over the number expected from each locus's coverage and the decay with separation. That is a pair correlation,
so it does not depend on depth; and as a pixel is either occupied or not, duplicates and normalisation do not move it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.genome import Bins, Chromosome

TILE = 500_000  # or two bins, if they are wider
PIXELS_PER_SIDE = 16
NARROWEST_PIXEL = 10_000  # duplicates of a contact must share their pixel
WIDEST_PLAIN_PIXEL = 1_000_000  # one cell can occupy most wider pixels, so they weigh in by their counts
DISTANT = 2_000_000  # beyond domains and loops, which cluster a population's contacts too
NEAREST_TILES = 3
ODD_TILES = 3
MOST_ROWS = 300_000


@dataclass(frozen=True)
class Patchiness:
    observed: float  # pairs of occupied pixels that share a tile
    trimmed: float  # the same, with the most crowded tiles cut down to the next: any map has a few mapping errors
    expected: float
    load: float  # other occupied pixels that are expected in a contact's tile
    tile: int  # in base pairs

    @property
    def ratio(self) -> float:
        return self.observed / self.expected if self.expected else math.nan

    def excess(self, count: float, ratio: float) -> float:
        """By how many standard deviations a count of pairs is above what a true `ratio` would give."""
        return 2 * (math.sqrt(count) - math.sqrt(ratio * self.expected)) / math.sqrt(1 + 2 * ratio * self.load)


def patchiness(contacts: Contacts, tile: int = TILE) -> tuple[Patchiness, Patchiness]:
    """Of the distant contacts within chromosomes, and of those between them."""
    if len(contacts) > MOST_ROWS:
        contacts = contacts[np.sort(np.random.default_rng(0).integers(len(contacts), size=MOST_ROWS))]
    contacts = _on_even_bins(contacts)
    unit = contacts.bin_size or 1
    pixel = math.ceil(max(tile / PIXELS_PER_SIDE, NARROWEST_PIXEL) / unit) * unit
    side = max(2, round(tile / pixel))
    tiles = Bins.regular(contacts.chromosomes, pixel * side)
    first, second, count, together = _tally(contacts, tiles, pixel, side)
    coverage = np.bincount(first, count, len(tiles)) + np.bincount(second, count * (first != second), len(tiles))

    # Tiles are classed by their separation, in half octaves. Class 0 is too near, and the last joins two chromosomes.
    separation = np.arange(np.diff(tiles.offsets).max())
    nearest = max(NEAREST_TILES, DISTANT / tiles.resolution)
    band = np.where(separation < nearest, 0, 1 + 2 * np.log2(np.maximum(separation / nearest, 1))).astype(np.int64)
    between = band[-1] + 1
    is_cis = tiles.chain[first] == tiles.chain[second]
    kind = np.where(is_cis, band[np.where(is_cis, second - first, 0)], between)
    total = np.bincount(kind, count, between + 1)
    # n (n - 1) estimates the square of a rate from a count n; n^2 would be far too high on a sparse map.
    plain, squared = (_sums_of_products(tiles, each, band) for each in (coverage, _ordered_pairs(coverage)))
    expected = _ordered_pairs(total) / 2 * squared / np.maximum(plain, 1) ** 2 * (1 - 1 / side**2)

    def summed(low: int, high: int) -> Patchiness:
        found = np.sort(np.append(together[(kind >= low) & (kind < high)], 0))
        trimmed = np.minimum(found, found[-min(ODD_TILES + 1, len(found))])
        pairs = float(expected[low:high].sum())
        load = 2 * pairs / max(total[low:high].sum(), 1)
        return Patchiness(float(found.sum()), float(trimmed.sum()), pairs, load, tiles.resolution)

    return summed(1, between), summed(between, between + 1)


def _ordered_pairs(count: np.ndarray) -> np.ndarray:
    return count * np.maximum(count - 1, 0)


def _tally(contacts: Contacts, tiles: Bins, pixel: int, side: int) -> tuple[np.ndarray, ...]:
    """For each occupied tile: its row, its column, its occupied pixels, and the pairs of those."""
    first, second = contacts.beads(tiles)
    within = contacts.pos1 // pixel % side * side + contacts.pos2 // pixel % side
    pixels = (first.astype(np.int64) * len(tiles) + second) * side**2 + within
    if pixel > WIDEST_PLAIN_PIXEL:
        pixels, slot = np.unique(pixels, return_inverse=True)
        summed = np.bincount(slot, contacts.count)
        weight = summed / np.median(summed)
    else:
        pixels.sort()
        pixels = pixels[np.diff(pixels, prepend=-1) > 0]
        weight = np.ones(len(pixels))
    tile = pixels // side**2
    starts = np.flatnonzero(np.diff(tile, prepend=-1))
    count, squares = np.add.reduceat(weight, starts), np.add.reduceat(weight**2, starts)
    return *np.divmod(tile[starts], len(tiles)), count, np.maximum(count**2 - squares, 0) / 2


def _on_even_bins(contacts: Contacts) -> Contacts:
    """Bins of unequal width as if each had the usual one."""
    if (bins := contacts.uneven_bins) is None:
        return contacts
    pos1, pos2 = ((bead - bins.offsets[bins.chain[bead]]) * bins.resolution for bead in contacts.beads(bins))
    lengths = (np.diff(bins.offsets) * bins.resolution).tolist()
    chromosomes = tuple(map(Chromosome, bins.names, lengths))
    return replace(contacts, chromosomes=chromosomes, pos1=pos1, pos2=pos2, bin_size=bins.resolution, uneven_bins=None)


def _sums_of_products(tiles: Bins, values: np.ndarray, band: np.ndarray) -> np.ndarray:
    """The sum of values[i] x values[j] over all tiles (i, j) of each class, occupied or not."""
    by_separation = np.zeros(len(band))
    for chain in tiles.slices:
        own = values[chain]
        by_separation[: len(own)] += np.correlate(own, own, "full")[len(own) - 1 :]
    totals = np.bincount(tiles.chain, values)
    return np.append(np.bincount(band, by_separation), (totals.sum() ** 2 - (totals**2).sum()) / 2)
