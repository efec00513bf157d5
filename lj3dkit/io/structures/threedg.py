"""3DG: rows of chromosome, bin start, x, y, z. hickit and dip-c each insist on a dialect of their own."""

from typing import IO

import numpy as np

from lj3dkit.analysis.fit import bond_length
from lj3dkit.errors import InputError
from lj3dkit.genome import name_key, split_copies
from lj3dkit.structure import Structure

DIALECTS = ("hickit", "dip-c")
PARENTS = ("(pat)", "(mat)")  # dip-c's spelling of haplotypes 0 and 1
DIP_C_UNIT = "particle radii"


def write_3dg(structure: Structure, file: IO[str], dialect: str = "hickit", haploid: bool = False) -> None:
    """With `haploid`, names such as chr2a and chr2b are different chromosomes and not copies of one."""
    bins, xyz = structure.bins, structure.xyz
    names = ["_".join(name.split()) for name in bins.names]
    radius = 1.0 if structure.unit == DIP_C_UNIT else bond_length(structure) or 1.0
    if dialect == "hickit":
        for name, beads in zip(names, bins.slices, strict=True):
            file.write(f"#chromosome: {name} {bins.end[beads][-1]}\n")
        file.write(f"#unit: {radius:.7g}\n")
    elif dialect == "dip-c":
        copies = [(name, -1) for name in names] if haploid else split_copies(names)
        # dip-c wants a parent for every chain, and takes a single copy for maternal unless it is Y.
        names = [name + PARENTS[copy if copy >= 0 else name_key(name) != "y"] for name, copy in copies]
        xyz = xyz / radius
    else:
        raise InputError(f"{dialect!r} is not a 3DG dialect; choose {' or '.join(DIALECTS)}")
    rows = np.empty((len(bins), 4), object)
    rows[:, 0], rows[:, 1:] = bins.start, xyz
    for name, beads in zip(names, bins.slices, strict=True):
        # One formatting call per chain is several times faster than one per row.
        layout = name.replace("%", "%%") + "\t%d\t%.7g\t%.7g\t%.7g\n"
        file.write(layout * len(rows[beads]) % tuple(rows[beads].ravel()))
