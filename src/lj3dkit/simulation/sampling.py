"""Drawing contacts from a structure, and degrading contacts as an experiment would."""

from dataclasses import replace

import numpy as np

from lj3dkit.analysis.fit import bond_length
from lj3dkit.contacts import Contacts, Source, pair_keys
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, Chromosome, split_copies
from lj3dkit.simulation.nucleus import grow_nucleus
from lj3dkit.structure import Structure

CAPTURE_BONDS = 2.0  # how far apart two beads can be and still ligate, in median bond lengths
DUPLICATE_SHIFT = 100  # bases
DETECTION_STRETCH = 1_000_000  # bases that share one chance of being seen
MAX_UNEVEN = 3
MAX_DEPTH = 50_000_000
MAX_TOUCHING = 100_000_000


def draw_contacts(
    structure: Structure,
    depth: int,
    *,
    false_rate: float = 0.0,
    phased: float = 1.0,
    within: float | None = None,
    duplicates: float = 0.0,
    uneven: float = 0.0,
    doublet: float = 0.0,
    seed: int | np.random.Generator = 0,
) -> Contacts:
    """`depth` contacts, each between two random beads that lie `within` of each other (default: two bond lengths).

    A share `false_rate` of them joins two unrelated loci instead. Homologues (`chr1a`, `chr1b`) become one chromosome,
    and a share `phased` of the ends on them keeps its haplotype; at 0 the cell has no phases at all. A share `doublet`
    comes from a second, random nucleus. `uneven` is the standard deviation of the log of each locus's detection.
    Each contact is then read again `duplicates` times on average, with its ends up to 100 bases away.
    """
    if not 1 <= depth <= MAX_DEPTH:
        raise InputError(f"the depth must lie between 1 and {MAX_DEPTH:,} contacts, not {depth:,}")
    for name, share in (("false-contact rate", false_rate), ("phased share", phased), ("doublet share", doublet)):
        if not 0 <= share <= 1:
            raise InputError(f"the {name} must lie between 0 and 1 (0.1 is 10%), not {share}")
    if not 0 <= uneven <= MAX_UNEVEN:
        raise InputError(f"the unevenness must lie between 0 and {MAX_UNEVEN}, not {uneven}")
    if not 0 <= duplicates <= MAX_DEPTH / depth - 1:
        raise InputError(f"the duplicates must be 0 or more and leave at most {MAX_DEPTH:,} rows, not {duplicates}")
    rng, bins = np.random.default_rng(seed), structure.bins
    detection = _detection(bins, uneven, rng) if uneven else None
    beads = _draw_touching(structure, within, detection, depth, rng)
    if foreign := round(doublet * depth):
        other = grow_nucleus(bins, rng)
        reach = None if within is None else within * bond_length(other) / bond_length(structure)
        beads[:, rng.permutation(depth)[:foreign]] = _draw_touching(other, reach, detection, foreign, rng)
    false = round(false_rate * depth)
    beads[:, :false] = rng.choice(len(bins), (2, false), p=detection)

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
    has_phases = len(spans) < len(copies) and phased > 0
    contacts = _assembled(tuple(spans.values()), chrom, position, np.ones(depth), phase if has_phases else None)
    return add_duplicates(contacts, rng.geometric(1 / (1 + duplicates), depth) - 1, rng) if duplicates else contacts


def add_duplicates(contacts: Contacts, copies: np.ndarray | int, rng: np.random.Generator) -> Contacts:
    """The contacts and `copies` more reads of each row, whose ends lie up to 100 bases from the original's."""
    again = np.repeat(np.arange(len(contacts)), copies)
    reads = contacts[np.append(np.arange(len(contacts)), again)]
    chrom, position = np.stack([reads.chrom1, reads.chrom2]), np.stack([reads.pos1, reads.pos2])
    position[:, len(contacts) :] += rng.integers(-DUPLICATE_SHIFT, DUPLICATE_SHIFT + 1, (2, len(again)))
    first, last = np.array([(each.start, each.end - 1) for each in contacts.chromosomes]).T
    phase = None if reads.phase1 is None or reads.phase2 is None else np.stack([reads.phase1, reads.phase2])
    return _assembled(contacts.chromosomes, chrom, np.clip(position, first[chrom], last[chrom]), reads.count, phase)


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


def _detection(bins: Bins, uneven: float, rng: np.random.Generator) -> np.ndarray:
    """Each bead's share of the ends. It follows the sequence, so homologues have the same."""
    loci = np.unique([name for name, _ in split_copies(bins.names)], return_inverse=True)[1][bins.chain]
    stretch = np.unique(pair_keys(loci, bins.start // DETECTION_STRETCH), return_inverse=True)[1]
    detection = rng.lognormal(0, uneven, stretch.max() + 1)[stretch]
    return detection / detection.sum()


def _draw_touching(
    structure: Structure, within: float | None, detection: np.ndarray | None, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The two beads of `count` contacts, as (2, count)."""
    touching = _touching(structure, within)
    if detection is None:
        return rng.choice(touching, count).T
    seen = detection[touching].prod(axis=1)
    return rng.choice(touching, count, p=seen / seen.sum()).T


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
