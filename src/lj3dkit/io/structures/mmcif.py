"""mmCIF files, of any size. Two categories of our own carry the loci and the scale."""

from typing import IO, Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.structures.atoms import Atoms, Segment, parse_segment

FRAME, SEGMENT, SITE = "_lj3dkit.", "_lj3dkit_segment.", "_atom_site."


def write_mmcif(atoms: Atoms, file: IO[str]) -> None:
    from Bio.PDB.mmcifio import MMCIFIO

    names = {segment.chain: segment.chromosome for segment in atoms.segments}
    entities = {chain: str(number) for number, chain in enumerate(names, 1)}
    ids, chains = list(entities.values()), list(names)
    categories: dict[str, dict[str, Any]] = {
        "_struct.": {"entry_id": "model", "title": atoms.title or "?"},
        FRAME: atoms.frame,
        SEGMENT: dict(zip(Segment._fields, np.array(atoms.segments, str).T.tolist(), strict=True)),
        "_entity.": {"id": ids, "type": ["polymer"] * len(ids), "pdbx_description": list(names.values())},
        # Without a column of one-letter codes PyMOL would make an atom of the spare residue: see `_write_links`.
        "_entity_poly.": {"entity_id": ids, "type": ["polypeptide(L)"] * len(ids), "pdbx_strand_id": chains}
        | {"pdbx_seq_one_letter_code": ["?"] * len(ids)},
        "_struct_asym.": {"id": chains, "entity_id": ids},
        # Once the residue is defined, PyMOL guesses no bonds from distances.
        "_chem_comp_atom.": {"comp_id": "GLY", "atom_id": "CA", "type_symbol": "C"},
        # PyMOL dashes the cartoon between bonded CA atoms. This is the one item that makes it trace them instead.
        "_pdbx_coordinate_model.": {"asym_id": chains, "type": ["P ATOMS ONLY"] * len(ids)},
        "_struct_conn_type.": {"id": "covale"},
        SITE: _sites(atoms, entities),
    }
    writer = MMCIFIO()
    items = {name + key: value for name, category in categories.items() for key, value in category.items()}
    writer.set_dict({"data_": "model", "_entry.id": "model"} | items)
    writer.save(file)
    _write_links(atoms, entities, file)


def _sites(atoms: Atoms, entities: dict[str, str]) -> dict[str, list[str]]:
    def text(layout: str, column: np.ndarray) -> list[str]:
        return (f"{layout} " * len(column) % tuple(column.tolist())).split()

    beads, chain, residue = len(atoms.chain), atoms.chain.tolist(), text("%d", atoms.residue)
    same = {"group_PDB": "ATOM", "type_symbol": "C", "label_atom_id": "CA", "label_comp_id": "GLY"}
    same |= {"label_alt_id": ".", "pdbx_PDB_ins_code": "?", "pdbx_PDB_model_num": "1"}
    site = {key: [value] * beads for key, value in same.items()}
    site |= {f"Cartn_{axis}": text("%.3f", column) for axis, column in zip("xyz", atoms.xyz.T, strict=True)}
    site |= {"label_asym_id": chain, "auth_asym_id": chain, "label_seq_id": residue, "auth_seq_id": residue}
    site |= {"id": text("%d", np.arange(1, beads + 1)), "label_entity_id": [entities[each] for each in chain]}
    return site | {"occupancy": text("%d", atoms.occupancy), "B_iso_or_equiv": text("%.5g", atoms.b_factor)}


def _write_links(atoms: Atoms, entities: dict[str, str], file: IO[str]) -> None:
    """Sequences and bonds. They need no quoting, and Biopython's test for that would double the time.

    Each sequence has a spare residue without an atom. Mol* would otherwise close a chain whose ends are near.
    """
    lengths = {segment.chain: segment.last for segment in atoms.segments}
    file.write("loop_\n_entity_poly_seq.entity_id\n_entity_poly_seq.num\n_entity_poly_seq.mon_id\n")
    for chain, length in lengths.items():
        file.write(f"{entities[chain]} %d GLY\n" * (length + 1) % tuple(range(1, length + 2)))
    if not len(bonds := atoms.bonds):
        return
    items = ("label_asym_id", "label_comp_id", "label_seq_id", "label_atom_id", "auth_asym_id", "auth_seq_id")
    columns = ["id", "conn_type_id", *(f"ptnr{end}_{item}" for end in (1, 2) for item in items)]
    file.write("#\nloop_\n" + "".join(f"_struct_conn.{column}\n" for column in columns))
    rows = enumerate(zip(atoms.chain[bonds].tolist(), atoms.residue[bonds].tolist(), strict=True), 1)
    file.writelines(f"{n} covale {c} GLY {r} CA {c} {r} {c} GLY {r + 1} CA {c} {r + 1}\n" for n, (c, r) in rows)
    file.write("#\n")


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
