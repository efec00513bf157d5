"""The beads of a structure as a table, for pandas, R or a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.errors import InputError
from lj3dkit.genome import split_copies
from lj3dkit.io.tables import write_csv
from lj3dkit.io.values import bead_values, named_values, write_bedgraph
from lj3dkit.structure import Structure


def write_bead_table(
    structure: Structure, path: str | Path, names: Sequence[str] | None = None, *, overwrite: bool = False
) -> None:
    """Write a CSV row for each bead: its bin, its coordinates and its values (those in `names`, or all)."""
    bins = structure.bins
    values = bead_values(structure) if names is None else {name: named_values(structure, name) for name in names}
    columns = {"chrom": np.array(bins.names)[bins.chain], "start": bins.start, "end": bins.end}
    columns |= dict(zip("xyz", structure.xyz.T, strict=True)) | values
    if "support" in structure.values:
        columns["unmapped"] = unmapped_beads(structure).astype(int)
    if structure.arbitrary_copies:
        arbitrary = [copy >= 0 and name in structure.arbitrary_copies for name, copy in split_copies(bins.names)]
        columns["arbitrary_copy"] = np.array(arbitrary, int)[bins.chain]
    write_csv(path, list(columns), zip(*(column.tolist() for column in columns.values()), strict=True), overwrite)


def export_values(
    structure: Structure, name: str, path: str | Path, *, copy: str | None = None, overwrite: bool = False
) -> None:
    """Write the value `name` as bedGraph; or, if `path` ends in .csv, that value or "all" as a table of beads."""
    if Path(path).suffix.lower() == ".csv":
        if copy not in (None, "both"):
            raise InputError("a table lists the beads of every copy; drop --copy, or write a .bedGraph")
        write_bead_table(structure, path, None if name == "all" else [name], overwrite=overwrite)
    elif name == "all":
        raise InputError(
            f"a bedGraph holds one value; name one of {', '.join(bead_values(structure))}, or write a .csv"
        )
    else:
        write_bedgraph(structure, name, path, copy=copy, overwrite=overwrite)
