"""The finest resolution that a set of contacts supports."""

from lj3dkit.contacts import Contacts
from lj3dkit.genome import Bins

USUAL = (1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000, 2_000_000, 5_000_000)
PARTNERS_PER_BEAD = 3.0  # below this, the beads' places come more from the chain than from the data
FEWEST_BEADS = 30
MOST_BEADS = 400_000


def supported_resolution(contacts: Contacts) -> int:
    """The finest usual bin size at which a bead has, on average, three partners. Never finer than binned input."""
    if contacts.uneven_bins is not None:
        return contacts.uneven_bins.resolution
    length = sum(chromosome.end - chromosome.start for chromosome in contacts.chromosomes)
    unit = contacts.bin_size or 1
    copies = 1 if contacts.phase1 is None else 2
    candidates = sorted({max(1, round(size / unit)) * unit for size in USUAL})
    candidates = [size for size in candidates if length / size >= FEWEST_BEADS] or candidates[:1]
    for size in candidates[:-1]:
        beads = copies * length / size
        # The number of rows bounds the number of pairs, which spares binning at hopeless sizes.
        if beads <= min(MOST_BEADS, 2 * len(contacts) / PARTNERS_PER_BEAD):
            pairs = contacts.binned(Bins.regular(contacts.chromosomes, size))
            if 2 * len(pairs) >= PARTNERS_PER_BEAD * beads:
                return size
    return candidates[-1]
