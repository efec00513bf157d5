"""The finest resolution that a set of contacts supports."""

import numpy as np

from lj3dkit.contacts import ROWS_AT_ONCE, Contacts
from lj3dkit.core.gradient import check_dense
from lj3dkit.folding.recipe import Recipe
from lj3dkit.genome import Bins, split_copies
from lj3dkit.sizes import format_size

USUAL = (1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000, 2_000_000, 5_000_000)
PARTNERS_PER_BEAD = 3.0  # below this, the beads' places come more from the chain than from the data
FEWEST_BEADS = 30
MOST_CELL_BEADS = 400_000
# Bulk methods take a distance from each pair's frequency, so most pairs need one.
FILLED = 0.5
MOST_BULK_BEADS = 8_000
BULK_ONLY = (10_000_000, 20_000_000)


def choose_bins(contacts: Contacts, recipe: Recipe) -> tuple[Bins, tuple[str, ...]]:
    """The beads to fold: as asked, as the method prescribes, or as fine as the contacts support. With a note."""
    method, resolution, bins, reason = recipe.method, recipe.settings.resolution, contacts.uneven_bins, None
    if bins is None or resolution not in (None, bins.resolution):
        if resolution is None and method.resolution and method.resolution % (contacts.bin_size or 1) == 0:
            resolution, reason = method.resolution, f"as {recipe.name} prescribes; --resolution changes it"
        elif resolution is None:
            resolution = filled_resolution(contacts) if method.consensus else supported_resolution(contacts)
            reason = "the finest that the contacts support"
        bins = Bins.regular(contacts.chromosomes, resolution)
    if method.consensus:
        check_dense(bins, f"the method {recipe.name!r}")
    return bins, (f"The resolution is {format_size(bins.resolution)}, {reason}.",) * bool(reason)


def supported_resolution(contacts: Contacts) -> int:
    """The finest usual bin size at which a bead has, on average, three partners. Never finer than binned input."""
    if contacts.uneven_bins is not None:
        return contacts.uneven_bins.resolution
    contacts = contacts.covered()
    length, candidates = genome_length(contacts), _candidates(contacts)
    copies = 1 if contacts.phase1 is None or any(copy >= 0 for _, copy in split_copies(contacts.names)) else 2
    for size in candidates[:-1]:
        beads = copies * length / size
        # The number of rows bounds the number of pairs, which spares binning at hopeless sizes.
        if beads <= min(MOST_CELL_BEADS, 2 * len(contacts) / PARTNERS_PER_BEAD):
            pairs = contacts.binned(Bins.regular(contacts.chromosomes, size))
            partners = len(pairs) if contacts.weight is None else np.minimum(pairs.weight, 1).sum()
            if 2 * partners >= PARTNERS_PER_BEAD * beads:
                return size
    return candidates[-1]


def filled_resolution(contacts: Contacts) -> int:
    """The finest usual bin size at which half of the pairs within chromosomes have a contact, for a bulk map."""
    candidates = _candidates(contacts, (*USUAL, *BULK_ONLY, contacts.bin_size or USUAL[0]))
    for size in candidates[:-1]:
        if genome_length(contacts) / size <= MOST_BULK_BEADS:
            bins = Bins.regular(contacts.chromosomes, size)
            seen = np.zeros((len(bins), len(bins)), bool)
            for start in range(0, len(contacts), ROWS_AT_ONCE):
                seen[contacts[start : start + ROWS_AT_ONCE].beads(bins)] = True
            within = [np.triu(seen[chain, chain], 1) for chain in bins.slices]
            mapped = np.array([(block.any(axis=0) | block.any(axis=1)).sum() for block in within])
            if sum(map(np.count_nonzero, within)) > FILLED * (mapped * (mapped - 1) / 2).sum():
                return size
    return candidates[-1]


def genome_length(contacts: Contacts) -> int:
    return sum(chromosome.end - chromosome.start for chromosome in contacts.chromosomes)


def _candidates(contacts: Contacts, sizes: tuple[int, ...] = USUAL) -> list[int]:
    """Whole multiples of the input's bins near `sizes`, ascending, that leave enough beads."""
    unit = contacts.bin_size or 1
    candidates = sorted({max(1, round(size / unit)) * unit for size in sizes})
    return [size for size in candidates if genome_length(contacts) / size >= FEWEST_BEADS] or candidates[:1]
