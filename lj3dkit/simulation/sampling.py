"""Drawing contacts from a structure, and degrading contacts as an experiment would."""

from dataclasses import replace

import numpy as np

from lj3dkit.analysis.fit import bond_length
from lj3dkit.contacts import Contacts, Source
from lj3dkit.errors import InputError
from lj3dkit.genome import Chromosome, split_copies
from lj3dkit.structure import Structure

CAPTURE_BONDS = 2.0  # how far apart two beads can be and still ligate, in median bond lengths
MAX_DEPTH = 50_000_000
MAX_TOUCHING = 100_000_000


def draw_contacts(
    structure: Structure,
    depth: int,
    *,
    false_rate: float = 0.0,
    phased: float = 1.0,
    within: float | None = None,
    seed: int | np.random.Generator = 0,
) -> Contacts:
    """`depth` contacts, each between two random beads that lie `within` of each other (default: two bond lengths).

    A share `false_rate` of them joins two unrelated loci instead. Homologues (`chr1a`, `chr1b`) become one chromosome,
    and a share `phased` of the ends on them keeps its haplotype.
    """
    if not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"the depth must lie between 1 and {MAX_DEPTH:,} contacts, not {depth:,}")
    for name, share in (("false-contact rate", false_rate), ("phased share", phased)):
        if not 0 <= share <= 1:
            raise InputError(f"the {name} must lie between 0 and 1 (0.1 is 10%), not {share}")
    rng, bins = np.random.default_rng(seed), structure.bins
    beads = rng.choice(_touching(structure, within), depth).T
    false = round(false_rate * depth)
    beads[:, :false] = rng.integers(0, len(bins), (2, false))

    copies = split_copies(bins.names)
    spans = {name: Chromosome(name, 0, np.iinfo(np.int64).max) for name, _ in copies}
    for (name, _), chain in zip(copies, bins.slices, strict=True):
        end, start = int(bins.end[chain][-1]), int(bins.start[chain][0])
        spans[name] = Chromosome(name, max(end, spans[name].end), min(start, spans[name].start))
    number = {name: index for index, name in enumerate(spans)}
    chrom = np.array([number[name] for name, _ in copies], np.int16)[bins.chain[beads]]
    position = rng.integers(bins.start[beads], bins.end[beads])
    phase = np.array([haplotype for _, haplotype in copies], np.int8)[bins.chain[beads]]
    phase[rng.random(phase.shape) >= phased] = -1
    diploid = len(spans) < len(copies)
    return _assembled(tuple(spans.values()), chrom, position, np.ones(depth), phase if diploid else None)


def split_contacts(contacts: Contacts, share: float, seed: int = 0) -> tuple[Contacts, Contacts]:
    """A random `share` of the contacts, and the rest. A row that counts several contacts may be divided."""
    rng = np.random.default_rng(seed)
    whole = contacts.count.astype(np.int64)
    if (whole != contacts.count).any():
        raise InputError(f"{contacts.source.path} has fractional counts, so it cannot be split; use raw counts")
    if (whole == 1).all():
        taken = (rng.permutation(len(whole)) < round(share * len(whole))).astype(np.int64)
    else:
        taken = rng.binomial(whole, share)
    chosen, rest = (replace(contacts, count=count.astype(np.float64))[count > 0] for count in (taken, whole - taken))
    return chosen, rest


def add_false_contacts(contacts: Contacts, share: float, seed: int = 0) -> Contacts:
    """The contacts and `share` times as many false ones, each joining two ends drawn from the real ones."""
    rng = np.random.default_rng(seed)
    added = round(share * contacts.count.sum())
    weights = np.tile(contacts.count, 2)
    ends = rng.choice(len(weights), (2, added), p=weights / weights.sum())

    def extended(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.hstack([np.stack([first, second]), np.append(first, second)[ends]])

    noisy = _assembled(
        contacts.chromosomes,
        extended(contacts.chrom1, contacts.chrom2),
        extended(contacts.pos1, contacts.pos2),
        np.append(contacts.count, np.ones(added)),
        None if contacts.phase1 is None or contacts.phase2 is None else extended(contacts.phase1, contacts.phase2),
    )
    return replace(noisy, bin_size=contacts.bin_size, uneven_bins=contacts.uneven_bins)


def _touching(structure: Structure, within: float | None) -> np.ndarray:
    from scipy.spatial import KDTree

    within = CAPTURE_BONDS * bond_length(structure) if within is None else within
    tree = KDTree(structure.xyz)
    probes = structure.xyz[:: len(structure.xyz) // 200 + 1]
    if tree.query_ball_point(probes, within, return_length=True).mean() * len(structure.xyz) / 2 > MAX_TOUCHING:
        raise InputError(f"over {MAX_TOUCHING:,} pairs of beads lie within {within:.4g}; choose a smaller --within")
    touching = tree.query_pairs(within, output_type="ndarray")
    if not len(touching):
        raise InputError(f"no two beads lie within {within:.4g} of each other; choose a larger --within")
    return touching


def _assembled(
    chromosomes: tuple[Chromosome, ...],
    chrom: np.ndarray,
    position: np.ndarray,
    count: np.ndarray,
    phase: np.ndarray | None,
) -> Contacts:
    """Contacts from (2, rows) arrays of ends, in any order."""
    swap = (chrom[0] > chrom[1]) | ((chrom[0] == chrom[1]) & (position[0] > position[1]))
    (chrom1, chrom2), (pos1, pos2) = (np.where(swap, ends[::-1], ends) for ends in (chrom, position))
    phase1, phase2 = (None, None) if phase is None else np.where(swap, phase[::-1], phase)
    source = Source(format="simulated", rows=len(count))
    contacts = Contacts(chromosomes, chrom1, pos1, chrom2, pos2, count, phase1, phase2, source=source)
    return contacts[np.lexsort((pos2, pos1, chrom2, chrom1))]
