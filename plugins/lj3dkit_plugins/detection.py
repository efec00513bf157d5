"""How easily each chain's contacts are seen. The shortest contacts measure that, since they form whatever the fold."""

import numpy as np

import lj3dkit

BINS = 256  # on the longest chain, to find what cannot be mapped


def chain_detection(contacts: lj3dkit.Contacts, shortest: float, usual: float) -> np.ndarray:
    """Each chain's chance that an end on it is seen, over the median. `contacts` are laid out on the chains.

    The share `shortest` of the cis contacts is counted, and `usual` more are added as if they were seen at the usual
    rate. Homologues divide their contacts as the phased ones among them are divided.
    """
    names = [name for name, _ in lj3dkit.split_copies(contacts.names)]
    chromosome = np.unique(names, return_inverse=True)[1]
    cis = contacts[chromosome[contacts.chrom1] == chromosome[contacts.chrom2]]
    if len(names) == 1 or not len(cis):
        return np.ones(len(names))
    span = np.abs(cis.pos2 - cis.pos1)
    short = cis[span <= np.quantile(span, shortest, weights=cis.count, method="inverted_cdf")]
    phased = sum(
        np.bincount(chain, short.count * (1 if phase is None else phase >= 0), len(names)) / 2
        for chain, phase in ((short.chrom1, short.phase1), (short.chrom2, short.phase2))
    )
    part = (phased + usual) / np.bincount(chromosome, phased + usual)[chromosome]
    seen = np.bincount(chromosome[short.chrom1], short.count, chromosome.max() + 1)[chromosome] * part
    length = _mapped_lengths(contacts, chromosome)
    expected = length * np.quantile(seen / np.maximum(length, 1), 0.5, weights=length, method="inverted_cdf")
    return np.sqrt((seen + usual) / (expected + usual))  # a contact needs both of its ends seen


def _mapped_lengths(contacts: lj3dkit.Contacts, chromosome: np.ndarray) -> np.ndarray:
    """Ends of unknown phase stand on the first copy, so both copies get the greater length."""
    longest, unit = max(each.end - each.start for each in contacts.chromosomes), contacts.bin_size or 1
    bins = lj3dkit.Bins.regular(contacts.chromosomes, -(-longest // (BINS * unit)) * unit)
    ends = np.bincount(np.concatenate(contacts.beads(bins)), np.tile(contacts.count, 2), len(bins))
    mapped = np.bincount(bins.chain, (bins.end - bins.start) * ~lj3dkit.unmapped_bins(bins, ends))
    greatest = np.zeros(chromosome.max() + 1)
    np.maximum.at(greatest, chromosome, mapped)
    return greatest[chromosome]
