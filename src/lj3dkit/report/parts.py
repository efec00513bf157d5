"""Parts of a structure, for plots and views that cannot show every bead."""

from dataclasses import replace

import numpy as np

from lj3dkit.contacts import Pairs
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, find_chromosomes
from lj3dkit.result import Result
from lj3dkit.structure import Structure


def beads_of(bins: Bins, chrom: str | None) -> np.ndarray:
    """The beads of a chromosome (of both its copies, for `chr1`), or all of them."""
    if chrom is None:
        return np.arange(len(bins))
    if not (chains := find_chromosomes(chrom, bins.names)):
        raise InputError(f"the structure has no chromosome {chrom!r}; it has {', '.join(bins.names[:50])}")
    return np.flatnonzero(np.isin(bins.chain, chains))


def part(structure: Structure, beads: np.ndarray) -> Structure:
    """The structure with only these beads, which ascend."""
    bins = structure.bins
    chains, first = np.unique(bins.chain[beads], return_index=True)
    names = tuple(bins.names[chain] for chain in chains)
    kept = Bins(names, np.append(first, len(beads)), bins.start[beads], bins.end[beads], bins.resolution)
    values = {name: column[beads] for name, column in structure.values.items()}
    return replace(structure, bins=kept, xyz=structure.xyz[beads], values=values)


def contacts_among(result: Result, beads: np.ndarray, group: int = 1) -> Pairs:
    """Counts between `beads`, which are numbered from 0 again and taken `group` at a time."""
    number = np.full(len(result.ensemble.bins), -1)
    number[beads] = np.arange(len(beads)) // group
    first, second = (number[end] for end in result.contacts.beads(result.ensemble.bins))
    inside = (first >= 0) & (second >= 0)
    return Pairs.summed(first[inside], second[inside], result.contacts.count[inside])
