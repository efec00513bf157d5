"""The base of readers of tables, and the doubts that a guessed layout must survive."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.cell_columns import with_cells
from lj3dkit.io.contacts.layouts import POINTS, Columns, fit, fitting, misfit, named_columns, named_roles
from lj3dkit.io.contacts.lists import block_stream
from lj3dkit.io.contacts.parser import Block, read_blocks
from lj3dkit.io.contacts.reader import BY_PATTERN, ContactFile
from lj3dkit.io.contacts.rows import Stream
from lj3dkit.io.text import Table, is_number, is_whole, quoted
from lj3dkit.io.tracks import listed

_TELLING_ROWS = 12  # fewer rows can show a pattern by chance
_SMALL_POSITION, _LARGE_POSITION = 100, 100_000
_NO_COUNT = re.compile(r"dist|diag|sep|span|len|size|mapq|qual|flag|strand|frag|[pq].?val|id$|index", re.IGNORECASE)


@dataclass(frozen=True)
class TableReader:
    """Reads a table with a row per contact or pixel. A subclass lists its `layouts`; the first that fits is used."""

    layouts: ClassVar[tuple[str, ...]] = ()  # the role of each column
    base: ClassVar[int] = 1  # the position of a chromosome's first base

    def sniff(self, file: ContactFile) -> float:
        return BY_PATTERN * max(fit(layout, _with_cells_as_words(file)) for layout in self.layouts)

    def columns(self, file: ContactFile) -> Columns:
        """Those that a header names, or else the layout. A format that was asked for may have more columns."""
        named, asked = named_columns(file), file.options.format
        if named and not (asked and "count" in self.layouts[0] and "count" not in named.roles):
            return named
        layouts = (*self.layouts, *(f"{layout} ..." for layout in self.layouts if asked and "..." not in layout))
        head = _with_cells_as_words(file)
        if not fit(layout := max(layouts, key=lambda layout: fit(layout, head)), head):
            raise misfit(file.head, f"the format {asked} has the columns `{self.layouts[0]}`")
        if not asked:
            _refuse_lost_column(head, layout)
        return Columns(layout.split(), self.base)

    def blocks(self, file: ContactFile, roles: list[str]) -> Iterator[Block]:
        """The columns by role. A subclass may change them, or reject rows."""
        return map(_tidied, read_blocks(file, roles))

    def stream(self, file: ContactFile) -> Stream:
        columns, sizes = self.columns(file), _header_sizes(file)
        titles = file.head.titles[: -1 if file.head.header else None][:3]
        file.notes += [f"Line {line} is skipped as a title: {quoted(' '.join(fields))}." for line, fields in titles]
        roles, called = with_cells(file, columns)
        if "count" not in roles and named_columns(file) == columns and not file.tagged("columns"):
            _find_counts(file, columns.header, roles)
        positions = (field for c, role in enumerate(roles) if role[:-1] == "pos" for field in file.head.sample(c))
        if sum(field.rstrip("0").endswith(".5") for field in positions) > 1:
            roles = [role.replace("pos", "midpoint") if role[:-1] == "pos" else role for role in roles]
        blocks = self.blocks(file, roles)
        assembly = next((words[0] for words in file.tagged("genome_assembly") if words), None)
        return replace(block_stream(file, blocks, columns.base), sizes=sizes, assembly=assembly, cell_column=called)


def _with_cells_as_words(file: ContactFile) -> Table:
    """The head, in which the numbers of a --cell-column cannot pass for counts."""
    if not (asked := file.options.cell_column):
        return file.head
    rows = (
        row._replace(fields=["cell" if str(c) in asked else f for c, f in enumerate(row.fields, 1)])
        for row in file.head.rows
    )
    return replace(file.head, rows=list(rows))


def _header_sizes(file: ContactFile) -> dict[str, int]:
    sizes = {}
    for words in file.tagged("chromsize", "chromosome"):
        if len(words) == 2 and words[1].isdecimal() and len(words[1]) < 13 and int(words[1]):
            sizes[words[0]] = int(words[1])
        elif len(words) > 1:
            raise InputError(f"{file.path}: the header's size {quoted(' '.join(words))} is not `name length`")
    return sizes


def _find_counts(file: ContactFile, header: Sequence[str], roles: list[str]) -> None:
    """Counts go by many names. A last column of numbers holds them if every other column is known."""
    unknown = [name for name, role in zip(header, roles, strict=False) if name and role == "other"]
    may_count = unknown == [header[-1]] and roles[-1] == "other" and not _NO_COUNT.search(header[-1])
    if may_count and all(map(is_number, file.head.sample(len(roles) - 1))):
        roles[-1] = "count"
        file.notes.append(f"The column {quoted(header[-1])} is taken to hold counts.")
    elif unknown:
        file.notes.append(f"No column is called count, so each row counts once; ignored: {listed(unknown)}.")


def _tidied(block: Block) -> Block:
    for end in "12":
        if (middle := block.columns.pop(f"midpoint{end}", None)) is not None:
            block.refuse(~is_whole(2 * middle), "a position must be a whole number, or a midpoint that ends in .5")
            block.columns[f"pos{end}"] = np.floor(middle).astype(np.int64)
        # `pairtools phase` maps to both haplotypes at once, so a sound end that fits both has MAPQ 0.
        if (phase := block.columns.get(f"phase{end}")) and (mapq := f"mapq{end}") in block.columns:
            block.columns[mapq] = np.where(phase.map(".".__eq__), np.inf, block.columns[mapq])
    return block


def _refuse_lost_column(table: Table, layout: str) -> None:
    """A table that lost a column can look like a narrower layout."""
    roles = layout.split()
    named = {role for role in named_roles(table.header) if role[:-1] in ("chrom", "end")}
    if named - {*roles} or len(named & {"chrom1", "chrom2"}) == 1:
        raise table.error(0, f"the header ({quoted(' '.join(table.header))}) lacks a chromosome or position column")
    ends = [name for name, role in zip(table.header, roles, strict=False) if role[:-1] == "pos"]
    if any(re.match("frag|fend", name) for name in ends):
        raise table.error(0, f"the ends are fragment ids ({listed(ends)}); map them to `{POINTS}` first")
    rows = fitting(roles, [row.fields for row in table.rows])
    places = {r: {float(row[c]) for row in rows} for c, r in enumerate(roles) if r[:-1] in ("pos", "start", "end")}
    # A list of bin indices has small numbers too, but it does not repeat its pairs.
    is_repetitive = 2 * len({tuple(fields[:2]) for fields in rows}) < len(rows) and "chrom" not in layout
    if len(rows) >= _TELLING_ROWS and (is_repetitive or max(map(max, places.values())) >= _LARGE_POSITION):
        for role, numbers in places.items():
            is_first_bin = role.startswith("start") and len(places[f"end{role[-1]}"]) < _TELLING_ROWS
            if 0 < max(numbers) < _SMALL_POSITION and not is_first_bin:
                raise misfit(
                    table,
                    f"column {roles.index(role) + 1} holds only small numbers, like chromosome names. "
                    f"Is a column missing? If the columns are indeed `{layout}`, name the layout with --format",
                )
