"""Lists with one row per contact or per pixel: what their columns mean."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.grid import Grid, common_step
from lj3dkit.io.contacts.layouts import Layout
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.parser import Block, Labels, refuse_first
from lj3dkit.io.contacts.rows import Ends, Rows, Stream
from lj3dkit.io.text import MISSING, SPREADSHEET_ERROR, quoted
from lj3dkit.io.tracks import listed
from lj3dkit.sizes import format_size

SURE_PHASE = 0.75  # the probability from which a state counts as known
_STATES = ("p00", "p01", "p10", "p11")
_PHASES = {"0": 0, "1": 1, ".": -1, "!": -1, "": -1, "-1": -1, "0.0": 0, "1.0": 1, "nan": -1}
_ALLELES = {"1": 0, "2": 1}  # HiC-Pro's 0 is unassigned, and its 3 a conflict
_UNIQUE_PAIRS = ("UU", "UR", "RU", ".", "")


def list_stream(
    stream: Stream, layout: Layout, blocks: Iterable[Block], options: ReadOptions, resolution: int | None
) -> Stream:
    roles, blocks = set(layout.roles), iter(blocks)
    first = next(blocks, None)
    if first is None:
        return stream
    stream.phased = bool(roles & {"phase1", "p00", "allele"})
    stream.has_cells = "cell" in roles
    lone_name = None if "chrom1" in roles else options.lone_name(stream.notes)
    grid = _grid(first, resolution)
    stream.bin_size = grid.width if grid else None
    if "start1" in roles and not grid:
        stream.notes.append("The intervals are not bins of one width, so each stands at its midpoint.")
    stream.batches = _Meaning(layout, options, grid, lone_name).batches(chain([first], blocks))
    return stream


def _grid(block: Block, resolution: int | None) -> Grid | None:
    """The bins that the first rows lie on. Points with counts are often bin starts."""
    numbers = block.numbers
    if "start1" in numbers:
        start, end = (np.append(numbers[f"{edge}1"], numbers[f"{edge}2"]) for edge in ("start", "end"))
        if (start != end).any():
            return Grid.of(start[start >= 0], end[start >= 0])
    elif "count" in numbers:
        start = np.append(numbers["pos1"], numbers["pos2"])
    else:
        return None
    step = common_step(start, resolution)
    return Grid(step) if step else None


class _Meaning:
    def __init__(self, layout: Layout, options: ReadOptions, grid: Grid | None, lone_name: str | None) -> None:
        self._base, self._options, self._grid, self._lone_name = layout.base, options, grid, lone_name
        self._cells: dict[str, None] = {}

    def batches(self, blocks: Iterator[Block]) -> Iterator[Rows]:
        for block in blocks:
            first, second = (self._ends(block, end) for end in (1, 2))
            count = block.numbers.get("count")
            if count is None and self._grid:
                count = np.ones(len(first.start))  # contacts that share a pixel are not repeats
            yield Rows(first, second, count, block.locate, self._rejected(block))
        cell, cells = self._options.cell, list(self._cells)
        if cell not in cells if cell else len(cells) > 1:
            raise InputError(f"the table holds the cells {listed(cells, 20)}; choose one with --cell")

    def _ends(self, block: Block, which: int) -> Ends:
        numbers, grid = block.numbers, self._grid
        if f"start{which}" in numbers:
            start, end = numbers[f"start{which}"], numbers[f"end{which}"]
            refuse_first(block, end < start, "an interval ends before it starts")
        else:
            start = end = numbers[f"pos{which}"]
        if f"reverse_pos{which}" in numbers:
            is_reverse = block.labels[f"strand{which}"].map("-".__eq__)
            start = end = np.where(is_reverse, numbers[f"reverse_pos{which}"], start)
        lone = Labels([str(self._lone_name)], np.zeros(len(start), np.intp))
        names, chrom = _chromosomes(block, which) if self._lone_name is None else lone
        if grid:
            cause = f"this row is not on the grid of {format_size(grid.width)} that the rows above it share"
            refuse_first(block, ~grid.holds(start, end), cause)
            first, last = grid.snap(start, end)
            return Ends(names, chrom, np.where(start < 0, start, first), last, _phase(block, which))
        position = start if end is start else (start + end) >> 1
        return Ends(names, chrom, position - (position > 0) if self._base else position, None, _phase(block, which))

    def _rejected(self, block: Block) -> dict[str, np.ndarray]:
        numbers, labels, rejected = block.numbers, block.labels, {}
        if "cell" in labels:
            self._cells |= dict.fromkeys(labels["cell"].words)
            if self._options.cell:
                rejected["other cells"] = labels["cell"].map(self._options.cell.__ne__)
        if "pair_type" in labels:
            rejected["marked as duplicate"] = labels["pair_type"].map(lambda kind: kind.upper() == "DD")
            rejected["not mapped uniquely"] = labels["pair_type"].map(lambda kind: kind.upper() not in _UNIQUE_PAIRS)
        if "mapq1" in numbers and "mapq2" in numbers:
            least = self._options.min_mapq
            rejected[f"MAPQ below {least}"] = np.minimum(numbers["mapq1"], numbers["mapq2"]) < least
        return rejected | block.rejected


def _chromosomes(block: Block, which: int) -> Labels:
    column = block.labels[f"chrom{which}"]
    for index, name in enumerate(column.words):
        if name in (*MISSING, "<NA>") or SPREADSHEET_ERROR.match(name) or not name.isprintable():
            refuse_first(block, column.codes == index, f"{quoted(name)} is not a chromosome name")
    # Spreadsheets and data frames turn the name 1 into 1.0.
    return Labels([re.sub(r"^(\d+)\.0$", r"\1", name) for name in column.words], column.codes)


def _phase(block: Block, which: int) -> np.ndarray | None:
    phase = None
    column: Labels | None = block.labels.get(f"phase{which}")
    if column:
        phase = column.map(lambda word: _PHASES.get(word, 2))
        refuse_first(block, phase == 2, "a haplotype must be 0, 1, or . for unknown")
    elif column := block.labels.get("allele"):
        phase = column.map(lambda word: _ALLELES.get(word[2 * which - 2 :][:1], -1))
    if all(state in block.numbers for state in _STATES):
        for state in _STATES:
            phase = np.where(block.numbers[state] >= SURE_PHASE, int(state[which]), -1 if phase is None else phase)
    return phase
