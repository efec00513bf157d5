"""Read a structure from any file that holds one."""

from pathlib import Path

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.structures.archive import load_result
from lj3dkit.io.structures.atoms import FARTHEST, from_atoms
from lj3dkit.io.structures.mmcif import read_mmcif
from lj3dkit.io.structures.pdb import read_pdb
from lj3dkit.io.structures.tables import in_order, read_n3d, read_table_structure
from lj3dkit.io.structures.writing import format_suffix
from lj3dkit.io.text import open_text
from lj3dkit.sizes import parse_size
from lj3dkit.structure import Structure


def read_structure(
    path: str | Path, chrom: str | None = None, resolution: str | int | None = None, *, model: int | None = None
) -> Structure:
    """Read a result folder, `ensemble.npz`, PDB, mmCIF, 3DG, nucle3d, N3D, or rows of `x y z`.

    `chrom` and `resolution` give loci to the beads of a file that has none, and are otherwise unused. `model`, counted
    from 1, picks another model of an ensemble than the selected one.
    """
    path = Path(path).expanduser()
    suffix = format_suffix(path)
    if path.is_dir() or suffix == ".npz":
        result = load_result(path)
        if model is not None and not 1 <= model <= len(result.ensemble):
            raise InputError(f"{path} has no model {model}; choose one from 1 to {len(result.ensemble)}")
        return result.structure if model is None else result.ensemble[model - 1]
    if model not in (None, 1):
        raise InputError(f"only the first model of {path} can be read; --model needs a result folder or ensemble.npz")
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
