"""3DG: rows of chromosome, bin start, x, y, z. hickit and dip-c each insist on a dialect of their own."""

from typing import IO

import numpy as np

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.fit import bond_length
from lj3dkit.errors import InputError
from lj3dkit.genome import lone_copy, name_key, split_copies
from lj3dkit.io.structures.labels import label_items
from lj3dkit.io.tracks import listed
from lj3dkit.structure import Structure

DIALECTS = ("hickit", "dip-c")
PARENTS = ("(pat)", "(mat)")  # dip-c's spelling of haplotypes 0 and 1
DIP_C_UNIT = "particle radii"


def write_3dg(structure: Structure, file: IO[str], dialect: str = "hickit", haploid: bool = False) -> list[str]:
    """With `haploid`, names such as chr2a and chr2b are different chromosomes and not copies of one. Returns notes."""
    bins, xyz = structure.bins, structure.xyz
    radius = 1.0 if structure.unit == DIP_C_UNIT else bond_length(structure) or 1.0
    if dialect == "hickit":
        names, notes = [_one_word(name) for name in bins.names], list[str]()
        for name, beads in zip(names, bins.slices, strict=True):
            file.write(f"#chromosome: {name} {bins.end[beads][-1]}\n")
        file.writelines(f"#{key}: {' '.join(words)}\n" for key, words in label_items(structure).items())
        file.write(f"#unit: {radius:.7g}\n")
    elif dialect == "dip-c":
        names, notes = _with_parents(structure, haploid)
        xyz = xyz / radius
    else:
        raise InputError(f"{dialect!r} is not a 3DG dialect; choose {' or '.join(DIALECTS)}")
    rows = np.empty((len(bins), 4), object)
    rows[:, 0], rows[:, 1:] = bins.start, xyz
    for name, beads in zip(names, bins.slices, strict=True):
        # One formatting call per chain is several times faster than one per row.
        layout = name.replace("%", "%%") + "\t%d\t%.7g\t%.7g\t%.7g\n"
        file.write(layout * len(rows[beads]) % tuple(rows[beads].ravel()))
    return notes


def _with_parents(structure: Structure, haploid: bool) -> tuple[list[str], list[str]]:
    """dip-c wants a parent for every chain. Its own converter takes a lone one for maternal unless it is Y."""
    names, guessed = [], []
    for name, copy in [(name, -1) for name in structure.bins.names] if haploid else split_copies(structure.bins.names):
        if copy < 0 and name in structure.single_copy_haplotypes:
            copy = structure.single_copy_haplotypes[name]
        elif copy < 0 and not haploid and (lone := lone_copy(name)):
            name, copy = lone  # one copy was folded alone
        elif copy < 0:
            copy = name_key(name) != "y"
            guessed.append(name)
        names.append(_one_word(name) + PARENTS[copy])
    notes = []
    if guessed:
        notes.append(f"No phase gives the parent of {listed(guessed)}; as dip-c does, Y is named (pat), others (mat).")
    if remark := arbitrary_remark(structure, "(pat)", "(mat)"):
        notes.append(f"{remark}. This dialect cannot record that, so give --relabel when you score the file.")
    return names, notes


def _one_word(name: str) -> str:
    return "_".join(name.split())
