"""From a locus to the residues that show it in PDB and mmCIF, and back."""

from dataclasses import dataclass

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, find_chromosomes
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.structures.atoms import chain_ids
from lj3dkit.io.tracks import listed
from lj3dkit.sizes import LONGEST, parse_size


@dataclass(frozen=True)
class Residues:
    """Residues `first` to `last` of a chain, which cover `start` to `end` (0-based, half-open) of a chromosome."""

    chromosome: str
    start: int
    end: int
    chain: str
    first: int
    last: int

    @property
    def pymol(self) -> str:
        return f"chain {self.chain} and resi {self.first}-{self.last}"

    @property
    def chimerax(self) -> str:
        return f"/{self.chain}:{self.first}-{self.last}"


def find_residues(bins: Bins, locus: str) -> list[Residues]:
    """The residues, on each copy, of `chr1`, `chr1:10Mb` or `chr1:10Mb-12Mb`; or the locus of a residue, `/A:17`."""
    locus = locus.strip()
    name, colon, place = locus.rpartition(":")
    if locus.startswith("/"):
        return [_by_number(bins, name[1:], place, locus)]
    if not colon or find_chromosomes(locus, bins.names):
        name, start, end = locus, 0, LONGEST
    elif any(mark in place for mark in ("-", "\u2013", "..")) and (window := ReadOptions(region=locus).window):
        name, start, end = window.name, window.start, window.end
    else:
        start = parse_size(place, least=0)
        end = start + 1
    if not (chains := find_chromosomes(name, bins.names)):
        raise InputError(f"the structure has no chromosome {name!r}; it has {listed(bins.names, 50)}")
    found = []
    for chain in chains:
        own = bins.slices[chain]
        if len(numbers := 1 + np.flatnonzero((bins.start[own] < end) & (bins.end[own] > start))):
            found.append(_residues(bins, chain, int(numbers[0]), int(numbers[-1])))
    if not found:
        raise InputError(f"no bead lies in {locus}; those of {name} span {bins.start[own][0]:,}-{bins.end[own][-1]:,}")
    return found


def _by_number(bins: Bins, chain_id: str, number: str, asked: str) -> Residues:
    lengths = dict(zip(chain_ids(len(bins.names)), np.diff(bins.offsets).tolist(), strict=True))
    if not (number.isdecimal() and 1 <= int(number) <= lengths.get(chain_id, 0)):
        ranges = listed([f"/{chain}:1 to /{chain}:{length}" for chain, length in lengths.items()])
        raise InputError(f"the structure has no residue {asked}; it has {ranges}")
    return _residues(bins, list(lengths).index(chain_id), int(number), int(number))


def _residues(bins: Bins, chain: int, first: int, last: int) -> Residues:
    start, end = bins.start[bins.slices[chain]][first - 1], bins.end[bins.slices[chain]][last - 1]
    return Residues(bins.names[chain], int(start), int(end), chain_ids(chain + 1)[-1], first, last)
