"""Beads as the atoms of PDB and mmCIF: one chain per chromosome copy, one residue per bead, numbered from 1."""

import string
from dataclasses import dataclass
from itertools import count, islice, product
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.fit import bond_length
from lj3dkit.errors import InputError
from lj3dkit.genome import MAX_BEADS, Bins
from lj3dkit.io.structures.labels import label_items, with_labels, word
from lj3dkit.sizes import LONGEST
from lj3dkit.structure import Structure

VERSION = 2
CHAIN_LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits
# In ångströms. A protein's CA atoms lie 3.8 apart. gemmi breaks a trace of them at 5, and Mol* at 10.
BOND, LONGEST_BOND, MOLSTAR_BOND = 3.8, 4.9, 10.0
LEAST_BOND = 0.2  # the median is not shrunk further for an outlier's sake: coordinates have three decimals
FARTHEST = 1e15  # squares of coordinates must not overflow, even in single precision
REACH = 999.0  # PDB's coordinate columns end at -999.999


class Segment(NamedTuple):
    """Residue r, from `first` to `last`, covers `step` bp from start + (r - first) * step, and stops at `end`."""

    chain: str
    chromosome: str
    first: int
    last: int
    start: int
    end: int
    step: int


@dataclass(frozen=True)
class Atoms:
    """What a PDB or mmCIF file holds. Text in `frame` and `segments` is percent-encoded, so it is one plain word."""

    chain: np.ndarray
    residue: np.ndarray
    xyz: np.ndarray
    b_factor: np.ndarray
    occupancy: np.ndarray  # 0 where the value behind the B-factor is missing
    frame: dict[str, str]  # how to undo the centring and the scaling
    segments: list[Segment]
    title: str = ""

    @property
    def bonds(self) -> np.ndarray:
        """Every atom that is bonded to the next one."""
        return np.flatnonzero(self.chain[:-1] == self.chain[1:])


def chain_ids(chains: int) -> list[str]:
    """A-Z, a-z, 0-9, and then AA, AB and so on."""
    longer = ("".join(letters) for width in count(2) for letters in product(string.ascii_uppercase, repeat=width))
    return [*CHAIN_LETTERS[:chains], *islice(longer, max(0, chains - len(CHAIN_LETTERS)))]


def residue_numbers(bins: Bins) -> np.ndarray:
    return np.arange(1, len(bins) + 1) - bins.offsets[bins.chain]


def angstroms(structure: Structure, for_pdb: bool) -> float:
    """The scale at which viewers trace each chain whole."""
    bins, xyz, median = structure.bins, structure.xyz, bond_length(structure) or 1.0
    longest = np.linalg.norm(xyz[bins.bonds + 1] - xyz[bins.bonds], axis=1).max(initial=median)
    scale = max(min(BOND / median, LONGEST_BOND / longest), LEAST_BOND / median)
    if for_pdb:  # Mol* closes a chain into a ring if its ends are near enough for a bond
        spans = np.linalg.norm(xyz[bins.offsets[1:] - 1] - xyz[bins.offsets[:-1]], axis=1)
        scale = max(scale, 1.01 * MOLSTAR_BOND / spans[spans > 1.02 * longest].min(initial=np.inf))
    reach = np.abs(xyz - xyz.mean(axis=0)).max()
    return float(min(scale, REACH / reach) if reach else scale)


def to_atoms(structure: Structure, label: str | None, values: np.ndarray | None, for_pdb: bool) -> Atoms:
    """Centre and scale a structure. For PDB the values are fitted to its two decimals."""
    bins, centre, scale = structure.bins, structure.xyz.mean(axis=0), angstroms(structure, for_pdb)
    frame = {"version": VERSION, "resolution": bins.resolution, "unit": word(structure.unit), "scale": scale}
    frame |= {f"centre_{axis}": float(value) for axis, value in zip("xyz", centre, strict=True)}
    frame |= {key: ",".join(words) for key, words in label_items(structure).items()}
    b_factor, known = np.zeros(len(bins)), np.ones(len(bins), bool)
    if values is not None:
        known = np.isfinite(values)
        low, high = (float(values[known].min()), float(values[known].max())) if known.any() else (0.0, 0.0)
        fits = not for_pdb or (low >= -99 and high <= 999 and high - low >= 1)
        offset, factor = (0.0, 1.0) if fits else (low, 100 / (high - low) if high > low else 1.0)
        b_factor = (np.where(known, values, low) - offset) * factor
        frame |= {"b_name": word(label or "value"), "b_offset": offset, "b_scale": factor}
    return Atoms(
        np.array(chain_ids(len(bins.names)))[bins.chain],
        residue_numbers(bins),
        (structure.xyz - centre) * scale,
        b_factor,
        known.astype(float),
        {key: str(value) for key, value in frame.items()},
        _segments(bins),
        arbitrary_remark(structure),
    )


def _segments(bins: Bins) -> list[Segment]:
    width, residue, ids = bins.end - bins.start, residue_numbers(bins), chain_ids(len(bins.names))
    short_last = np.append(residue[2:] == 1, True)[: len(bins) - 1] & (width[1:] < width[:-1])
    continues = (residue[1:] > 1) & (bins.start[1:] == bins.end[:-1]) & ((width[1:] == width[:-1]) | short_last)
    first = np.flatnonzero(np.append(True, ~continues))
    last = np.append(first[1:], len(bins)) - 1
    columns = (bins.chain[first], residue[first], residue[last], bins.start[first], bins.end[last], width[first])
    return [Segment(ids[c], word(bins.names[c]), *rest) for c, *rest in np.column_stack(columns).tolist()]


def from_atoms(atoms: Atoms) -> Structure:
    """Undo `to_atoms`. Atoms may have been removed or reordered since."""
    frame = atoms.frame
    if int(frame["version"]) > VERSION:
        raise InputError("it was written by a newer lj3dkit; upgrade to read it")
    if sum(s.last - s.first + 1 for s in atoms.segments) > MAX_BEADS:
        raise InputError(f"its table of loci lists more than {MAX_BEADS:,} beads")
    loci = {
        (s.chain, residue): (s.chromosome, start, min(start + s.step, s.end))
        for s in atoms.segments
        for residue, start in zip(range(s.first, s.last + 1), count(s.start, s.step))
    }
    rank = {key: index for index, key in enumerate(loci)}
    keys = list(zip(atoms.chain.tolist(), atoms.residue.tolist(), strict=True))
    if stray := next((key for key in keys if key not in loci), None):
        raise InputError(f"residue {stray[1]} of chain {stray[0]} is not in its table of loci")
    _, order = np.unique([rank[key] for key in keys], return_index=True)
    name, start, end = (np.array(column) for column in zip(*(loci[keys[row]] for row in order), strict=True))
    offsets = np.flatnonzero(np.concatenate([[True], name[1:] != name[:-1], [True]]))
    bins = Bins(
        tuple(unquote(each) for each in name[offsets[:-1]].tolist()), offsets, start, end, int(frame["resolution"])
    )
    scale, centre = float(frame["scale"]), [float(frame[f"centre_{axis}"]) for axis in "xyz"]
    if not (1 / FARTHEST < scale < np.inf and (np.abs(centre) < FARTHEST).all() and 0 < bins.resolution <= LONGEST):
        raise ValueError("the scale, centre or resolution is impossible")
    xyz = atoms.xyz[order] / scale + centre
    values = {}
    if "b_name" in frame:
        restored = atoms.b_factor / float(frame["b_scale"]) + float(frame["b_offset"])
        values[unquote(frame["b_name"])] = np.where(atoms.occupancy > 0, restored, np.nan)[order]
    structure = Structure(bins, xyz, unquote(frame["unit"]), values)
    return with_labels(structure, {key: text.split(",") for key, text in frame.items()})


def parse_segment(words: list[str]) -> Segment:
    chain, chromosome, first, last, start, end, step = words
    s = Segment(chain, chromosome, int(first), int(last), int(start), int(end), int(step))
    if not (0 <= s.start < s.end <= 2 * LONGEST and 0 <= (s.last - s.first) * s.step < s.end - s.start and s.step > 0):
        raise ValueError(f"residues {first} to {last} do not fit {start}-{end}")
    return s
