"""Read a structure from any file that holds one."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from lj3dkit.analysis.positions import as_ends, settled_by_lengths
from lj3dkit.errors import InputError
from lj3dkit.io.contacts.assemblies import assembly_sizes
from lj3dkit.io.structures.archive import load_result
from lj3dkit.io.structures.assembly import COMMON_ASSEMBLIES
from lj3dkit.io.structures.atoms import FARTHEST, from_atoms
from lj3dkit.io.structures.fofct import is_fofct, read_fofct
from lj3dkit.io.structures.mmcif import read_mmcif
from lj3dkit.io.structures.pdb import read_pdb
from lj3dkit.io.structures.spacewalk import is_spacewalk_text, read_spacewalk, read_spacewalk_text
from lj3dkit.io.structures.spots import Spots
from lj3dkit.io.structures.tables import in_order, read_n3d, read_table_structure
from lj3dkit.io.structures.writing import format_suffix
from lj3dkit.io.text import first_bytes, numbered_lines, open_text, read_table
from lj3dkit.sizes import parse_size
from lj3dkit.structure import Structure

HEAD_LINES = 200


def read_structure(
    path: str | Path,
    chrom: str | None = None,
    resolution: str | int | None = None,
    *,
    model: int | None = None,
    positions: str | None = None,
) -> Structure:
    """Read a result folder, `ensemble.npz`, PDB, mmCIF, 3DG, nucle3d, N3D, FOF-CT, Spacewalk or rows of `x y z`.

    `chrom` and `resolution` give loci to the beads of a file that has none, and are otherwise unused. `model`, counted
    from 1, picks another model of an ensemble than the selected one, or another trace than the first. `positions` says
    whether a file that leaves it open gives the "starts" or the "ends" of its beads.
    """
    if positions not in (None, "starts", "ends"):
        raise InputError(f"the positions are 'starts' or 'ends', not {positions!r}")
    structure = _read(Path(path).expanduser(), chrom, resolution, model)
    if structure.positions != "unknown":
        return structure
    if positions is None:
        return settled_by_lengths(structure, map(assembly_sizes, COMMON_ASSEMBLIES))
    return as_ends(structure) if positions == "ends" else replace(structure, positions="starts")


def position_notes(path: str | Path, structure: Structure) -> list[str]:
    """What to tell a user who gave no `positions`."""
    notes = {
        "ends": f"{path} gives the end of each bead, as nuc_dynamics and Dip-C's first pipeline do, and was read so.",
        "unknown": f"{path} does not show whether its positions are the starts or the ends of beads, and was read as "
        "starts. If it comes from nuc_dynamics or from Dip-C's first pipeline, give --positions ends.",
    }
    return [notes[structure.positions]] if structure.positions in notes else []


def read_spots(path: Path) -> Spots | None:
    """The traces of a FOF-CT or Spacewalk file; None for any other."""
    if format_suffix(path) in (".sw", ".swb") and not first_bytes(path).startswith(b"##"):  # older ones are text
        return read_spacewalk(path)
    head = [line for _, line in islice(numbered_lines(path), HEAD_LINES)]
    if format_suffix(path) == ".swt" or any(map(is_spacewalk_text, head)):
        return read_spacewalk_text(path, numbered_lines(path))
    return read_fofct(read_table(path)) if any(map(is_fofct, head)) else None


def _read(path: Path, chrom: str | None, resolution: str | int | None, model: int | None) -> Structure:
    suffix = format_suffix(path)
    if path.is_dir() or suffix == ".npz":
        return load_result(path).model(model, path)
    if suffix not in (".pdb", ".cif") and (spots := read_spots(path)):
        return spots.structure(1 if model is None else model)
    if model not in (None, 1):
        raise InputError(f"only the first model of {path} can be read; --model needs a result, or a file of traces")
    size = None if resolution is None else parse_size(resolution)
    if suffix == ".n3d":
        return read_n3d(path)
    if suffix not in (".pdb", ".cif"):
        return read_table_structure(path, chrom, size)
    with open_text(path) as file:
        try:
            atoms = read_pdb(file) if suffix == ".pdb" else read_mmcif(file)
            if not len(atoms.xyz) or not (np.abs(atoms.xyz) < FARTHEST).all():
                raise InputError("it holds no atoms, or coordinates that are not finite")
            if atoms.frame:
                return from_atoms(atoms)
        except InputError as error:
            raise InputError(f"cannot read {path}: {error}") from None
        except (KeyError, ValueError) as error:
            raise InputError(f"cannot read {path}: its record of the loci and scale is damaged ({error})") from None
    return in_order(path, atoms.chain.tolist(), atoms.xyz, chrom, size)
