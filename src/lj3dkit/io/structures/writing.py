"""Write a structure in the format that the file's suffix names."""

from pathlib import Path

import numpy as np
from xopen import xopen

from lj3dkit.errors import InputError
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.contacts.assemblies import find_assembly
from lj3dkit.io.structures.assembly import assembly_of
from lj3dkit.io.structures.atoms import to_atoms
from lj3dkit.io.structures.fofct import write_fofct
from lj3dkit.io.structures.mmcif import write_mmcif
from lj3dkit.io.structures.pdb import pdb_obstacle, write_pdb
from lj3dkit.io.structures.spacewalk import write_spacewalk
from lj3dkit.io.structures.threedg import write_3dg
from lj3dkit.io.values import named_values, one_per_bead
from lj3dkit.structure import Structure


def format_suffix(path: Path) -> str:
    """The suffix that names the format: `.3dg` for `Model.3DG.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.replace(".mmcif", ".cif")


def write_structure(
    structure: Structure,
    path: str | Path,
    *,
    dialect: str = "hickit",
    values: str | np.ndarray | None = None,
    haploid: bool = False,
    assembly: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Write `.3dg`, `.pdb`, `.cif` or `.csv` (FOF-CT), with or without `.gz`, or `.sw` (Spacewalk). Returns notes.

    `dialect` ("hickit" or "dip-c") applies to 3DG; with `haploid`, dip-c is not told that chr2a and chr2b are
    copies of one chromosome. `values` fills the B-factor column of PDB and mmCIF: one number per bead, a feature, or
    the name of one of `structure.values`. The default is "track", "uncertainty" or the first that the structure has.
    FOF-CT and Spacewalk name the `assembly`; by default it is recognised by the lengths of the chains.
    """
    path = Path(path)
    suffix = format_suffix(path)
    if suffix not in (".3dg", ".pdb", ".cif", ".csv") and path.suffix.lower() != ".sw":
        raise InputError(
            f"{path} names no structure format; end it in .3dg, .pdb, .cif, .csv (FOF-CT) or .sw (Spacewalk)"
        )
    if suffix == ".pdb" and (obstacle := pdb_obstacle(structure.bins)):
        raise InputError(f"cannot write {path}: {obstacle}; write mmCIF (.cif) instead")
    if not np.isfinite(structure.xyz).all():
        raise InputError(f"cannot write {path}: some coordinates are not finite")
    if suffix in (".csv", ".sw"):
        return _write_traces(structure, path, assembly, overwrite)
    with atomic_file(path, overwrite) as scratch, xopen(scratch, "wt", threads=0) as file:
        if suffix == ".3dg":
            return write_3dg(structure, file, dialect, haploid)
        if suffix == ".pdb":
            write_pdb(to_atoms(structure, *_b_factors(structure, values), for_pdb=True), file)
        else:
            write_mmcif(to_atoms(structure, *_b_factors(structure, values), for_pdb=False), file)
    return []


def _write_traces(structure: Structure, path: Path, assembly: str | None, overwrite: bool) -> list[str]:
    assembly = (find_assembly(assembly) or assembly) if assembly else assembly_of(structure.bins)
    notes = [] if assembly else [f"{path} gives the assembly as 'unknown'; name it with --assembly."]
    with atomic_file(path, overwrite) as scratch:
        if format_suffix(path) == ".sw":
            write_spacewalk(structure, scratch, assembly or "unknown")
            return notes
        with xopen(scratch, "wt", threads=0) as file:
            return notes + write_fofct(structure, file, assembly or "unknown")


def _b_factors(structure: Structure, values: str | np.ndarray | None) -> tuple[str | None, np.ndarray | None]:
    if values is None:
        values = next((name for name in ("track", "uncertainty", *structure.values) if name in structure.values), None)
    if isinstance(values, str):
        return values, named_values(structure, values)
    return None, None if values is None else one_per_bead(structure, values)
