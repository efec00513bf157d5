"""How well a structure holds the contacts that it was folded on."""

from dataclasses import replace

import numpy as np

from lj3dkit.analysis.statistics import spearman
from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.genome import Bins
from lj3dkit.structure import Structure

CONTACT_BONDS = 2.5  # beads within this many bond lengths of each other are in contact
MOST_RANKED = 1_000_000
MOST_TALLIED, SAMPLED = 4_000_000, 250_000  # rows; such a sample gives a correlation to within 0.002


def bond_length(structure: Structure) -> float:
    """The median distance between neighbours on a chain: the structure's own unit of length."""
    bonds = structure.bins.bonds
    if not len(bonds):
        return 0.0
    return float(np.median(np.linalg.norm(structure.xyz[bonds + 1] - structure.xyz[bonds], axis=1)))


def contact_distance(structure: Structure) -> float:
    """The distance within which two beads count as touching."""
    return CONTACT_BONDS * bond_length(structure)


def contacts_satisfied(structure: Structure, pairs: Pairs, within: float | None = None) -> float:
    """The share (0-1) of contacts whose beads touch; by default, that lie within 2.5 median bond lengths.

    Each pair of beads counts once. Beads one or two apart on a chain touch in any structure, so they are left out,
    unless there are no others.
    """
    chain = structure.bins.chain
    telling = (pairs.second - pairs.first > CONTACT_BONDS) | (chain[pairs.first] != chain[pairs.second])
    distances = (pairs[telling] if telling.any() else pairs).distances(structure.xyz)
    within = contact_distance(structure) if within is None else within
    return float(np.mean(distances <= within)) if len(distances) else 1.0


def tally(contacts: Contacts, bins: Bins) -> tuple[np.ndarray, int, Pairs]:
    """Each bead's unweighted contacts, the number of pairs of beads, and those pairs: a seeded sample, if very many."""
    support, count, parts, rng = np.zeros(len(bins)), 0, [], np.random.default_rng(0)
    for band in replace(contacts, weight=None).bands(bins):
        pairs = band.binned(bins)
        support, count = support + pairs.per_bead(len(bins)), count + len(pairs)
        is_many = len(contacts) > MOST_TALLIED
        parts.append(pairs[rng.random(len(pairs)) < SAMPLED / len(contacts)] if is_many else pairs)
    return support, count, parts[0] if len(parts) == 1 else Pairs.joined(parts)


def frequency_spearman(counts: Pairs, xyz: np.ndarray) -> float:
    """Between the frequency and the distance of the pairs that have contacts; of a seeded million if there are more."""
    if len(counts) > MOST_RANKED:
        counts = counts[np.sort(np.random.default_rng(0).choice(len(counts), MOST_RANKED))]
    return spearman(counts.weight, counts.distances(xyz))
