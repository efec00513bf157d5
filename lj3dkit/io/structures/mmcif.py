"""mmCIF files, of any size. Two categories of our own carry the loci and the scale."""

from typing import IO

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.structures.atoms import Atoms, Segment, parse_segment

FRAME, SEGMENT, SITE = "_lj3dkit.", "_lj3dkit_segment.", "_atom_site."


def write_mmcif(atoms: Atoms, file: IO[str]) -> None:
    from Bio.PDB.mmcifio import MMCIFIO

    class QuotedAlready(MMCIFIO):
        """Skips the test of every value for characters that need quotes, which is most of the time taken."""

        _requires_quote = staticmethod(frozenset().__contains__)
        _format_mmcif_col = staticmethod(str.ljust)

    def text(layout: str, column: np.ndarray) -> list[str]:
        return (f"{layout} " * len(column) % tuple(column.tolist())).split()

    beads, chain, residue = len(atoms.chain), atoms.chain.tolist(), text("%d", atoms.residue)
    same = {"group_PDB": "ATOM", "type_symbol": "C", "label_atom_id": "CA", "label_comp_id": "GLY"}
    same |= {"label_alt_id": ".", "pdbx_PDB_ins_code": "?", "label_entity_id": "1", "pdbx_PDB_model_num": "1"}
    site = {key: [value] * beads for key, value in same.items()}
    site |= {f"Cartn_{axis}": text("%.3f", column) for axis, column in zip("xyz", atoms.xyz.T, strict=True)}
    site |= {"label_asym_id": chain, "auth_asym_id": chain, "label_seq_id": residue, "auth_seq_id": residue}
    site["id"] = text("%d", np.arange(1, beads + 1))
    site["occupancy"], site["B_iso_or_equiv"] = text("%d", atoms.occupancy), text("%.5g", atoms.b_factor)
    content: dict[str, str | list[str]] = {"data_": "model"}
    content |= {FRAME + key: f"'{value}'" for key, value in atoms.frame.items()}
    for key, column in zip(Segment._fields, zip(*atoms.segments, strict=True), strict=True):
        content[SEGMENT + key] = [f"'{value}'" if key == "chromosome" else str(value) for value in column]
    writer = QuotedAlready()
    writer.set_dict(content | {SITE + key: column for key, column in site.items()})
    writer.save(file)


def read_mmcif(file: IO[str]) -> Atoms:
    """The first model."""
    from Bio.PDB.MMCIF2Dict import MMCIF2Dict

    try:
        content = MMCIF2Dict(file)
        xyz = np.column_stack([np.array(content[f"{SITE}Cartn_{axis}"], float) for axis in "xyz"])
        chain = np.array(content.get(f"{SITE}auth_asym_id") or content[f"{SITE}label_asym_id"])
        model = np.array(content.get(f"{SITE}pdbx_PDB_model_num", ["1"] * len(xyz)))
        frame = {key.removeprefix(FRAME): value[0] for key, value in content.items() if key.startswith(FRAME)}
        numbers, segments = np.zeros((3, len(xyz))), []
        if frame:
            numbers = np.array([content[SITE + key] for key in ("auth_seq_id", "B_iso_or_equiv", "occupancy")], float)
            rows = zip(*(content[SEGMENT + key] for key in Segment._fields), strict=True)
            segments = [parse_segment(list(row)) for row in rows]
        first = model == model[0]
        residue, b_factor, occupancy = numbers[:, first]
        return Atoms(chain[first], residue.astype(int), xyz[first], b_factor, occupancy, frame, segments)
    except KeyError as error:
        raise InputError(f"it is not a whole mmCIF model: it lacks {error}") from None
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"it is not a whole mmCIF model: {error}") from None
