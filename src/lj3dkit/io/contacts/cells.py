"""Files that hold many cells: the rows of one."""

from collections.abc import Iterator
from dataclasses import replace

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.rows import NO_CELL, Rows, Stream
from lj3dkit.io.tracks import listed

_ROWS_TO_COUNT = 2_000_000  # a refusal should not wait for the end of a huge file


def one_cell(stream: Stream, options: ReadOptions) -> Iterator[Rows]:
    """The batches, with other cells' rows rejected. Several cells and no choice among them are an error."""
    label, wanted, seen, counted = stream.path or "the input", options.cell, set[str](), 0
    if wanted and not stream.has_cells:
        raise InputError(f"{label} holds one map, so there is no cell to choose with --cell")
    for rows in stream.batches:
        seen.update({*rows.cell.words} - NO_CELL if rows.cell else ())
        if wanted and rows.cell:
            yield replace(rows, rejected={"other cells": rows.cell.map(wanted.__ne__)} | rows.rejected)
        elif len(seen) < 2:
            yield rows
        elif (counted := counted + len(rows.first.start)) > _ROWS_TO_COUNT:
            break
    where = f" in {stream.cell_column}" if stream.cell_column else ""
    if wanted and seen and wanted not in seen:
        raise InputError(f"{label} has no cell {wanted!r}{where}; choose with --cell among {listed(sorted(seen), 20)}")
    if len(seen) > 1 and not wanted:
        raise InputError(
            f"{label} holds {'at least ' * (counted > _ROWS_TO_COUNT)}{len(seen):,} cells{where} "
            f"({listed(sorted(seen))}); choose one with --cell, fold each with `lj3dkit batch`, or sum them with --pool"
            + ". If these are not cells, give --cell-column none"
            * bool(where)
        )
