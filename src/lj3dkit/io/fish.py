"""FISH distances: a list of pairs of loci, or a matrix."""

from pathlib import Path

import numpy as np

from lj3dkit.analysis.imaging import Measured
from lj3dkit.errors import InputError
from lj3dkit.io.columns import CHROM, refuse_rows, table_columns, value_column
from lj3dkit.io.probes import MAX_PROBES, between_loci, between_probes, read_probes
from lj3dkit.io.text import Table, read_table

_LAYOUT = "`chrom1 pos1 chrom2 pos2 distance`"
_POSITION = ("pos", "position", "coord", "coordinate", "locus", "mid", "midpoint", "center", "start")
_DISTANCE = [
    f"{kind}{name}{unit}"
    for kind in ("", "median", "mean", "avg", "average", "spatial", "3d")
    for name in ("distance", "dist")
    for unit in ("", "nm", "um", "µm", "μm", "micron", "microns")
]


def read_fish(path: str | Path, loci: str | Path | None = None) -> Measured:
    """Rows of `chrom1 pos1 chrom2 pos2 distance`, or as a header says; or, with `loci`, a square matrix.

    Empty or 0 means not measured.
    """
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no distances")
    if loci is None:
        return _from_list(table)
    size = len(table.rows)
    widest = max(len(row.fields) for row in table.rows)
    if widest not in (size, size - 1) or size > MAX_PROBES:  # an empty diagonal shortens a lower triangle
        raise InputError(
            f"{path} has {size:,} rows of {widest:,} fields; with --loci it must be a square matrix of at most "
            f"{MAX_PROBES:,} probes, without row or column labels"
        )
    matrix = np.column_stack([_distances(table, column) for column in range(size)])
    if (np.diag(matrix) > 0).any():
        raise InputError(f"{path} is not a matrix of distances: its diagonal is not 0")
    ends = np.array(np.triu_indices(size, 1))
    return between_probes(str(path), read_probes(loci, size), ends, np.fmax(matrix, matrix.T)[*ends])


def _from_list(table: Table) -> Measured:
    columns = _columns(table)
    names, chrom = np.unique(table.texts(columns["chrom1"]) + table.texts(columns["chrom2"]), return_inverse=True)
    # A probe with a start and an end stands at its centre.
    edges = ((columns[f"pos{end}"], columns.get(f"end{end}", columns[f"pos{end}"])) for end in "12")
    position = np.stack([(table.integers(start) + table.integers(end)) // 2 for start, end in edges])
    distance = _distances(table, columns["distance"])
    return between_loci(str(table.path), names.tolist(), chrom.reshape(2, -1), position, distance)


def _columns(table: Table) -> dict[str, int]:
    def titles(names: tuple[str, ...], end: str) -> list[str]:
        return [name + mark for name in names for mark in {"1": "1ai", "2": "2bj"}[end]]

    loci = {f"chrom{end}": [*titles(CHROM, end), *CHROM] for end in "12"}
    loci |= {f"pos{end}": titles(_POSITION, end) for end in "12"}
    columns = table_columns(table, loci, {"distance": _DISTANCE} | {f"end{e}": titles(("end",), e) for e in "12"})
    if not columns:
        if max(len(row.fields) for row in table.rows) != 5:
            raise table.error(0, f"expected {_LAYOUT}, or a header with those titles; a matrix needs --loci")
        return {"chrom1": 0, "pos1": 1, "chrom2": 2, "pos2": 3, "distance": 4}
    return columns | {"distance": value_column(table, columns, "distance")}


def _distances(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column)
    refuse_rows(table, (values < 0) | np.isinf(values), f"column {column + 1} is negative or infinite: not a distance")
    return values
