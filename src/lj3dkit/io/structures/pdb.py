"""PDB files. Remarks carry what the format has no field for: the loci and the scale."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import Bins
from lj3dkit.io.structures.atoms import CHAIN_LETTERS, Atoms, Segment, parse_segment

MAX_RESIDUES, MAX_SERIAL = 9_999, 99_999
FRAME, SEGMENT = "REMARK 999 LJ3DKIT ", "REMARK 999 SEGMENT "


def pdb_obstacle(bins: Bins) -> str | None:
    """Why PDB cannot hold these beads, if it cannot."""
    chains, lengths = len(bins.names), np.diff(bins.offsets)
    if chains > len(CHAIN_LETTERS):
        return f"PDB holds {len(CHAIN_LETTERS)} chains and this structure has {chains:,}"
    if len(bins) + chains > MAX_SERIAL:  # the end of each chain takes a serial number too
        return f"PDB holds {MAX_SERIAL - chains:,} atoms and this structure has {len(bins):,} beads"
    if lengths.max() > MAX_RESIDUES:
        longest = bins.names[lengths.argmax()]
        return f"PDB holds {MAX_RESIDUES:,} residues a chain and {longest} has {lengths.max():,} beads"
    return None


def write_pdb(atoms: Atoms, file: IO[str]) -> None:
    molecules = enumerate({segment.chain: segment.chromosome for segment in atoms.segments}.items(), 1)
    names = [
        (f"MOL_ID: {number};", f"MOLECULE: {name[:57]};", f"CHAIN: {chain};") for number, (chain, name) in molecules
    ]
    _write_continued(file, "TITLE", [atoms.title])
    _write_continued(file, "COMPND", [text for texts in names for text in texts])
    file.writelines(f"{FRAME}{key} {word}\n" for key, text in atoms.frame.items() for word in text.split(","))
    file.write(f"REMARK 999 COLUMNS {' '.join(Segment._fields)}\n")
    file.writelines(f"{SEGMENT}{' '.join(map(str, segment))}\n" for segment in atoms.segments)
    serials = np.arange(len(atoms.chain)) + (atoms.residue == 1).cumsum()  # the end of each chain takes one too
    _write_atoms(atoms, serials, file)
    # Biopython has no bonds. PyMOL guesses none between atoms that have these records.
    is_first = atoms.residue == 1
    for serial, first, last in zip(serials.tolist(), is_first.tolist(), np.roll(is_first, -1).tolist(), strict=True):
        if not (first and last):
            file.write(f"CONECT{serial:5}{'' if first else f'{serial - 1:5}'}{'' if last else f'{serial + 1:5}'}\n")
    file.write("END   \n")


def _write_atoms(atoms: Atoms, serials: np.ndarray, file: IO[str]) -> None:
    from Bio.PDB import PDBIO, Atom, Chain, Model, Residue, Structure

    class Beads(Chain.Chain):
        """Shows one residue at each bead in turn. Building one for every bead takes longer than writing them."""

        rows: slice

        def get_unpacked_list(self) -> Iterator[Residue.Residue]:
            residue = Residue.Residue((" ", 1, " "), "GLY", "    ")
            residue.add(atom := Atom.Atom("CA", np.zeros(3), 0, 1, " ", " CA ", 1, "C"))
            columns = (atoms.residue, atoms.xyz, atoms.b_factor, atoms.occupancy, serials)
            for number, *values in zip(*(column[self.rows].tolist() for column in columns), strict=True):
                residue.id, (atom.coord, atom.bfactor, atom.occupancy, atom.serial_number) = (" ", number, " "), values
                yield residue

    structure, writer = Structure.Structure("model"), PDBIO()
    structure.add(model := Model.Model(0))
    for start, stop in pairwise([*np.flatnonzero(atoms.residue == 1), len(serials)]):
        model.add(chain := Beads(str(atoms.chain[start])))
        chain.rows = slice(start, stop)
    writer.set_structure(structure)
    writer.save(file, write_end=False, preserve_atom_numbering=True)


def _write_continued(file: IO[str], record: str, texts: list[str]) -> None:
    lines = [line for text in texts for line in textwrap.wrap(text, 69)]
    file.writelines(f"{record:<7}{f'{row:3} ' if row > 1 else '   '}{line}\n" for row, line in enumerate(lines, 1))


def read_pdb(lines: Iterable[str]) -> Atoms:
    """The first model. Fields are cut by column, because Biopython drops atoms that repeat a residue number."""
    frame: dict[str, str] = {}
    segments, chains, rows = [], [], []
    for number, line in enumerate(lines, 1):
        try:
            if line.startswith(FRAME):
                key, value = line.removeprefix(FRAME).split()
                frame[key] = f"{frame[key]},{value}" if key in frame else value
            elif line.startswith(SEGMENT):
                segments.append(parse_segment(line.removeprefix(SEGMENT).split()))
            elif line.startswith(("ATOM", "HETATM")):
                chains.append(line[21].strip())
                optional = (line[60:66].strip() or 0, line[54:60].strip() or 1)
                rows.append([float(field) for field in (line[22:26], line[30:38], line[38:46], line[46:54], *optional)])
            elif line.startswith("ENDMDL"):
                break
        except (ValueError, IndexError):
            raise InputError(f"line {number} is not a whole PDB record: {line.strip()[:80]!r}") from None
    table = np.array(rows).reshape(-1, 6)
    return Atoms(np.array(chains), table[:, 0].astype(int), table[:, 1:4], table[:, 4], table[:, 5], frame, segments)
