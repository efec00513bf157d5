"""Lists with one row per contact or per pixel: what their columns mean."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from lj3dkit.contacts import key_ends, pair_keys
from lj3dkit.io.contacts.cell_columns import barcode_in
from lj3dkit.io.contacts.grid import Grid, common_step
from lj3dkit.io.contacts.layouts import POINTS
from lj3dkit.io.contacts.parser import Block, array_blocks
from lj3dkit.io.contacts.reader import ContactFile
from lj3dkit.io.contacts.rows import BATCH, NO_CELL, Ends, Labels, Rows, Stream
from lj3dkit.io.text import MISSING, SPREADSHEET_ERROR, quoted
from lj3dkit.sizes import format_size

SURE_PHASE = 0.75  # the probability from which a state counts as known
_STATES = ("p00", "p01", "p10", "p11")
_TOTAL = re.compile(r"(grand )?total:?|sum", re.IGNORECASE)  # a spreadsheet's last row
_PHASES = {"0": 0, "1": 1, ".": -1, "!": -1, "": -1, "-1": -1, "0.0": 0, "1.0": 1, "nan": -1}


def row_stream(file: ContactFile, rows: Iterable[Sequence[Any]], columns: str = POINTS, base: int = 1) -> Stream:
    """A stream from Python rows whose fields have the roles `columns`. Numbers may still be text."""
    rest = iter(rows)
    runs = iter(lambda: list(zip(*islice(rest, BATCH), strict=True)), [])
    return block_stream(file, array_blocks(str(file.path), columns.split(), runs), base)


def block_stream(file: ContactFile, blocks: Iterable[Block], base: int = 1) -> Stream:
    """A stream from columns by role. `base` is the position of a chromosome's first base."""
    blocks = iter(blocks)
    first = next(blocks, None)
    if first is None:
        return Stream()
    roles = first.columns.keys()
    lone_name = None if roles & {"chrom", "chrom1"} else file.lone_name()
    grid = _grid(first.columns, file.resolution)
    if "start1" in roles and not grid:
        file.notes.append("The intervals are not bins of one width, so each stands at its midpoint.")

    def rows(block: Block) -> Rows:
        columns, least = block.columns, file.options.min_mapq
        ends = [_ends(block, which, grid, base, lone_name) for which in (1, 2)]
        # Contacts that share a pixel are not repeats.
        count = columns.get("count", np.ones(len(ends[0].start)) if grid else None)
        rejected = dict(block.rejected)
        if "mapq1" in roles and "mapq2" in roles:
            rejected[f"MAPQ below {least}"] = np.minimum(columns["mapq1"], columns["mapq2"]) < least
        if (cell := _cells(columns)) and NO_CELL & {*cell.words}:
            rejected["in no cell"] = cell.map(NO_CELL.__contains__)
        return Rows(ends[0], ends[1], count, block.locate, rejected, cell)

    return Stream(
        batches=map(rows, chain([first], blocks)),
        phased=bool(roles & {"phase1", "p00"}),
        has_cells=bool(roles & {"cell", "barcoded_read"}),
        bin_size=grid.width if grid else None,
    )


def _cells(columns: dict[str, Any]) -> Labels | None:
    """The words of several columns are joined by "_"."""
    if reads := columns.get("barcoded_read"):
        return reads._replace(words=list(map(barcode_in, reads.words)))
    cell, *more = [columns[role] for role in sorted(columns) if role.startswith("cell")] or [None]
    for part in more:
        keys, codes = np.unique(pair_keys(cell.codes, part.codes), return_inverse=True)
        words = ((cell.words[a], part.words[b]) for a, b in np.transpose(key_ends(keys)).tolist())
        cell = Labels(["" if NO_CELL & {*pair} else "_".join(pair) for pair in words], codes)
    return cell


def _grid(columns: dict[str, np.ndarray], resolution: int | None) -> Grid | None:
    """The bins that the first rows lie on. Points with counts are often bin starts."""
    if "start1" in columns:
        start, end = (np.append(columns[f"{edge}1"], columns[f"{edge}2"]) for edge in ("start", "end"))
        if (start != end).any():
            return Grid.of(start[start >= 0], end[start >= 0])
    elif "count" in columns:
        start = np.append(columns["pos1"], columns["pos2"])
    else:
        return None
    step = common_step(start, resolution)
    return Grid(step) if step else None


def _ends(block: Block, which: int, grid: Grid | None, base: int, lone_name: str | None) -> Ends:
    if f"start{which}" in block.columns:
        start, end = block.columns[f"start{which}"], block.columns[f"end{which}"]
        block.refuse(end < start, "an interval ends before it starts")
    else:
        start = end = block.columns[f"pos{which}"]
    names, chrom = ([lone_name], np.zeros(len(start), np.intp)) if lone_name else _chromosomes(block, which)
    if grid:
        cause = f"this row is not on the grid of {format_size(grid.width)} that the rows above it share"
        block.refuse(~grid.holds(start, end), cause)
        first, last = grid.snap(start, end)
        return Ends(names, chrom, np.where(start < 0, start, first), last, _phase(block, which))
    position = start if end is start else (start + end) >> 1
    return Ends(names, chrom, position - (position > 0) if base else position, None, _phase(block, which))


def _chromosomes(block: Block, which: int) -> Labels:
    column = block.columns.get(f"chrom{which}") or block.columns["chrom"]
    for index, name in enumerate(column.words):
        if (
            name in (*MISSING, "<NA>")
            or _TOTAL.fullmatch(name)
            or SPREADSHEET_ERROR.match(name)
            or not name.isprintable()
        ):
            block.refuse(column.codes == index, f"{quoted(name)} is not a chromosome name")
    # Spreadsheets and data frames turn the name 1 into 1.0.
    return Labels([re.sub(r"^(\d+)\.0$", r"\1", name) for name in column.words], column.codes)


def _phase(block: Block, which: int) -> np.ndarray | None:
    phase = None
    if column := block.columns.get(f"phase{which}"):
        phase = column.map(lambda word: _PHASES.get(word, 2))
        block.refuse(phase == 2, "a haplotype must be 0, 1, or . for unknown")
    if all(state in block.columns for state in _STATES):
        for state in _STATES:
            phase = np.where(block.columns[state] >= SURE_PHASE, int(state[which]), -1 if phase is None else phase)
    return phase
