"""Parts of a structure, for plots and views that cannot show every bead."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lj3dkit.contacts import Pairs
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, find_chromosomes, split_copies
from lj3dkit.report.chart import Ticks
from lj3dkit.result import Result
from lj3dkit.structure import Structure

MOST_NAMES = 26  # along an axis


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
    if len(beads) == len(bins):
        return structure
    first = np.flatnonzero(np.diff(bins.chain[beads], prepend=-1))
    names = tuple(bins.names[chain] for chain in bins.chain[beads[first]])
    kept = Bins(names, np.append(first, len(beads)), bins.start[beads], bins.end[beads], bins.resolution)
    values = {name: column[beads] for name, column in structure.values.items()}
    return replace(structure, bins=kept, xyz=structure.xyz[beads], values=values)


def contacts_among(result: Result, beads: np.ndarray, group: int = 1) -> Pairs:
    """Counts between `beads`, which are numbered from 0 again and taken `group` at a time."""
    bins, contacts = result.ensemble.bins, result.contacts
    number, is_used = np.full(len(bins), -1), np.zeros(len(bins.names), bool)
    number[beads], is_used[bins.chain[beads]] = np.arange(len(beads)) // group, True
    if not is_used.all():
        contacts = contacts[np.flatnonzero(is_used[contacts.chrom1] & is_used[contacts.chrom2])]
    first, second = (number[end] for end in contacts.beads(bins))
    inside = (first >= 0) & (second >= 0)
    return Pairs.summed(first[inside], second[inside], contacts.count[inside])


def chromosome_ticks(names: Sequence[str], places: np.ndarray) -> Ticks:
    """For the chains at `places`: no more than can be read, and so at times one for two copies."""
    order = [name for name, _ in split_copies(names)]
    gathered: dict[str, list[float]] = {}
    for name, place in zip(order, places.tolist(), strict=True):
        gathered.setdefault(name, []).append(place)
    # Copies keep a tick each if there is room, or if they are not side by side.
    if len(names) <= MOST_NAMES or sum(a != b for a, b in pairwise(order)) >= len(gathered):
        gathered = {name: [place] for name, place in zip(names, places.tolist(), strict=True)}
    room, ticks = np.ptp(places) / (1.6 * MOST_NAMES), [(-np.inf, "")]
    for name, own in gathered.items():
        if (middle := sum(own) / len(own)) - ticks[-1][0] >= room:
            ticks.append((middle, name.removeprefix("chr")[:12] or name))
    return ticks[1:]
