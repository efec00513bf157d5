"""Whether a file's positions are the starts of its beads or their ends.

hickit writes starts, and dip-c's converter copies them. nuc_dynamics gives a contact to the first position at or past
it, so it writes ends; so does Dip-C's first pipeline, which ran it. Its versions of 2022 on write starts.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from lj3dkit.analysis.loci import Links
from lj3dkit.contacts import Contacts, pair_keys
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, name_key, split_copies
from lj3dkit.structure import Structure

FEWEST_CHROMOSOMES = 4  # to recognise an assembly by their lengths
TELOMERE = 200_000  # no read maps to about this much of a chromosome's end
SAMPLED_CONTACTS, SIGMAS = 10_000, 4


def as_ends(structure: Structure) -> Structure:
    """The structure with the starts of its beads read as their ends. A bead that ends at 0 holds no locus and goes."""
    bins = structure.bins
    start = np.maximum(bins.start - bins.resolution, 0)
    start[bins.bonds + 1] = np.maximum(start[bins.bonds + 1], bins.start[bins.bonds])
    kept = bins.start > 0
    if not kept.any():
        raise InputError("every position of the structure is 0, so they are not the ends of beads")
    chains, first = np.unique(bins.chain[kept], return_index=True)
    names = tuple(bins.names[chain] for chain in chains)
    return replace(
        structure,
        bins=Bins(names, np.append(first, kept.sum()), start[kept], bins.start[kept], bins.resolution),
        xyz=structure.xyz[kept],
        values={name: column[kept] for name, column in structure.values.items()},
        positions="ends",
    )


def settled_by_lengths(structure: Structure, assemblies: Iterable[Mapping[str, int]]) -> Structure:
    """No bead starts past the end of its chromosome. `assemblies` give lengths by `name_key`."""
    bins = structure.bins
    keys = [name_key(chromosome) for chromosome, _ in split_copies(bins.names)]
    if len(set(keys)) < FEWEST_CHROMOSOMES:
        return structure
    last = bins.start[bins.offsets[1:] - 1]
    excesses = (last - [sizes[key] for key in keys] for sizes in assemblies if all(key in sizes for key in keys))
    passed = [
        excess.max() >= 0
        for excess in excesses
        if excess.max() < bins.resolution and np.median(excess) >= -bins.resolution - TELOMERE
    ]
    return as_ends(structure) if passed and all(passed) else structure


def settled_by_contacts(structure: Structure, contacts: Contacts) -> Structure:
    """A sign test of which reading puts the ends of the contacts closer. It may leave the question open."""
    if structure.positions != "unknown":
        return structure
    bins = structure.bins
    try:
        links = Links.of(structure, contacts[:: -(-len(contacts) // SAMPLED_CONTACTS)])
    except InputError:  # a reference need not cover the contacts
        return structure
    first, second = (bins.bead_at(*end) for end in zip(links.homes[links.home, 0], links.position, strict=True))
    rows = np.unique(pair_keys(first, second), return_index=True)[1]  # repeats of a pair are no further evidence
    links = links[rows[np.abs(first - second)[rows] > 2]]
    votes = np.sign(links.distances() - replace(links, position=links.position + bins.resolution).distances())
    if abs(votes.sum()) <= SIGMAS * np.sqrt(np.count_nonzero(votes)):
        return structure
    return as_ends(structure) if votes.sum() > 0 else replace(structure, positions="starts")
