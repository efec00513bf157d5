"""Which layout a text file has: by its header, else by the pattern of its columns over many rows."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.grid import Grid
from lj3dkit.io.contacts.layouts import LAYOUTS, NAMED_ONLY, Layout, named_layout, named_roles
from lj3dkit.io.text import (
    Table,
    is_comment,
    is_grouped,
    is_number,
    is_whole,
    line_error,
    not_a_number,
    numbered_lines,
    quoted,
)
from lj3dkit.io.tracks import listed

DENSE = Layout("dense", "")
PAIRS_FORMATS = ("pairs", "pairtools", "hickit")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 300_000
_WIDEST_LIST = 16
_TELLING_ROWS = 12  # fewer rows can show a pattern by chance
_SMALL_POSITION, _LARGE_POSITION = 100, 100_000
_DIP_C_ROW = re.compile(r'"?[^\s,;"]+,\d+,[01.]"?[\s,;]+"?[^\s,;"]+,\d+,[01.]"?[\s,;]*')
DIP_C_TABS = str.maketrans(",; ", "\t\t\t", '"')


@dataclass(frozen=True)
class Head:
    """The top of a file."""

    table: Table
    is_whole: bool  # the file has no more rows
    is_dip_c: bool  # fields are parted by commas within each end, and by something else between the ends

    def tagged(self, *tags: str) -> list[list[str]]:
        """The words of each comment such as `#chromsize: chr1 1000`."""
        split = (comment.lstrip("# ").partition(":") for comment in self.table.comments)
        return [re.findall(r'[^\s,;"]+', words) for tag, _, words in split if tag.strip().lower() in tags]


def read_head(path: Path) -> Head:
    lines, rows, characters, is_whole = [], 0, 0, True
    with closing(numbered_lines(path)) as source:  # type: ignore[type-var]
        for number, line in source:
            if rows >= _SAMPLE_ROWS or (characters > _SAMPLE_CHARACTERS and rows > 4):
                is_whole = False
                break
            lines.append((number, line))
            if not is_comment(line):
                rows, characters = rows + 1, characters + len(line)
    legs = sum(bool(_DIP_C_ROW.fullmatch(line.strip())) for _, line in lines)
    is_dip_c = legs > 0 and legs >= rows // 2
    if is_dip_c:
        lines = [(number, line if is_comment(line) else "\t".join(dip_c_fields(line))) for number, line in lines]
    return Head(Table.parse(path, lines), is_whole, is_dip_c)


def dip_c_fields(line: str) -> list[str]:
    return line.translate(DIP_C_TABS).split()


def find_layout(head: Head, format: str | None, notes: list[str]) -> Layout:
    table = head.table
    _refuse_other_files(head)
    if format == DENSE.name:
        return DENSE
    if format in PAIRS_FORMATS or (format is None and _has_pairs_header(head)):
        return _pairs_layout(head, format)
    named = _header_layout(head, notes)
    if named and format in (None, named.name):
        return named if format else _only(table, [named])
    if format := format or ("dip-c" if head.is_dip_c else None):
        allowed = [layout for layout in (*LAYOUTS, *NAMED_ONLY) if layout.name == format]
        for layout in _fitting(table, allowed):
            return layout
        raise _misfit(table, f"the format {format} has the columns `{allowed[0].columns}`")

    layouts = list(_fitting(table, LAYOUTS))
    if _may_be_dense(head):
        if not layouts or _is_labelled(table) or (table.width > 3 and _is_symmetric(table)):
            return DENSE
        layouts.append(DENSE)
    if not layouts:
        raise _misfit(
            table,
            "no known layout fits. Is a column missing? A list needs `chrom1 pos1 chrom2 pos2`, `pos1 pos2`, "
            "`bin1 bin2 count` or `chrom1 start1 end1 chrom2 start2 end2 count`, or a header with such names",
        )
    layout = _only(table, layouts)
    _check_columns(table, layout)
    return _pairs_layout(head, None) if layout.name == "pairs" else layout


def _only(table: Table, layouts: list[Layout]) -> Layout:
    """The one reading of the rows; if there are two, the user must choose."""
    names = [layout.name for layout in layouts]
    if names == ["bedpe"] and _scores_may_be_counts(table):
        names.append("bedpe-counts")
    if names == ["bg2"] and _counts_may_be_names(table):
        names.append("bedpe")
    if len(names) > 1:
        raise table.error(0, f"these rows can be read as {' or as '.join(names)}; choose one with --format")
    return layouts[0]


def _fitting(table: Table, layouts: list[Layout] | tuple[Layout, ...]) -> Iterator[Layout]:
    """The first of each name that fits the most rows, if that is half of them. The parser reports the other rows."""
    rows = [row.fields for row in table.rows if len(row.fields) == table.width][:60]
    fits = {layout: sum(map(layout.fits, rows)) for layout in layouts}
    names = set()
    for layout, count in fits.items():
        if 2 * count >= len(rows) and count == max(fits.values()) and layout.name not in names:
            names.add(layout.name)
            yield _with_alleles(layout, table) if layout.name == "valid-pairs" else layout


def _with_alleles(layout: Layout, table: Table) -> Layout:
    if all(re.fullmatch(r"[0-3]-[0-3]", row.fields[-1]) for row in table.rows) and table.width > len(layout.roles):
        return replace(layout, columns=layout.columns + " other" * (table.width - len(layout.roles) - 1) + " allele")
    return layout


def _misfit(table: Table, cause: str) -> InputError:
    row = next(index for index, row in enumerate(table.rows) if len(row.fields) == table.width)
    for column, field in enumerate(table.rows[row].fields):
        if is_grouped(field):
            return table.error(row, not_a_number(field, column))
    return table.error(row, f"found {table.width} columns ({quoted(' '.join(table.rows[row].fields))}), and {cause}")


def _refuse_other_files(head: Head) -> None:
    table = head.table
    if table.titles and head.tagged("chromosome") and "!" in "".join(table.titles[-1].fields[1:2]):
        cause = "these are hickit's segments, not yet contacts; convert them with `hickit -i FILE.seg -o FILE.pairs`"
        raise line_error(table.path, table.titles[0].line, cause)
    if table.titles and not table.rows:
        line, fields = table.titles[-1]
        raise line_error(table.path, line, f"found no row of contacts, only text such as {quoted(' '.join(fields))}")
    if not table.rows:
        raise InputError(f"{table.path} holds no contacts")
    if "fend1" in table.header:
        raise table.error(0, "the ends are fragment ids (fend1, fend2); map them to `chrom1 pos1 chrom2 pos2` first")


def _has_pairs_header(head: Head) -> bool:
    if any(re.match(r"##\W*pairs\W+format", comment, re.IGNORECASE) for comment in head.table.comments):
        return True
    return any(named_roles(columns)[1:3] == ["chrom1", "pos1"] for columns in head.tagged("columns"))


def _pairs_layout(head: Head, format: str | None) -> Layout:
    table, reserved = head.table, ["read", "chrom1", "pos1", "chrom2", "pos2"]
    if table.width < len(reserved):
        raise _misfit(table, f"a pairs file starts with the columns `{' '.join(reserved)}`")
    header = next(iter(head.tagged("columns")), table.header)
    if named_roles(header)[1:5] != reserved[1:] and (named := named_layout(header)):
        roles = named.roles
    else:
        extras = named_roles(header)[5:] if header else _unnamed_extras(table)
        roles = reserved + ["other" if role in reserved else role for role in extras]
    is_hickit = not head.tagged("chromsize") and (head.tagged("chromosome") or "phase1" in roles or "p00" in roles)
    name = format or ("hickit" if is_hickit else "pairtools" if "pair_type" in roles else "pairs")
    roles = roles[: max(len(row.fields) for row in table.rows)]
    return Layout(name, " ".join(roles), base=int(name != "hickit"), open_ended=name == "hickit")


def _unnamed_extras(table: Table) -> list[str]:
    """Without a header, pair types and phases are known by their values."""
    extras = [" ".join(row.fields[7:9]) for row in table.rows]
    if all(re.fullmatch(r"[01.] [01.]", extra) for extra in extras):
        return ["other", "other", "phase1", "phase2"]
    if all(re.match(r"[A-Za-z]{2}\b", extra) for extra in extras):
        return ["other", "other", "pair_type"]
    return []


def _header_layout(head: Head, notes: list[str]) -> Layout | None:
    table = head.table
    for header in (*head.tagged("columns"), table.header, *(row.fields for row in reversed(table.titles))):
        if layout := named_layout(header):
            break
    else:
        return None
    roles = layout.roles
    if len(header) == table.width - 1 and _has_row_numbers(table):
        header, roles = ["", *header], ["other", *roles]
    elif len(header) < table.width:
        raise _misfit(table, f"the header names {len(header)}")
    unknown = [name for name, role in zip(header, roles, strict=True) if name and role == "other"]
    if "count" not in roles and unknown:
        last = [row.fields[-1] for row in table.rows if len(row.fields) == len(roles)]
        if unknown == header[-1:] and last and all(map(is_number, last)):
            roles[-1] = "count"
            notes.append(f"The column {quoted(header[-1])} is taken to hold counts.")
        else:
            notes.append(f"No column is called count, so each row counts once; ignored: {listed(unknown)}.")
    name = layout.name
    if "count" not in roles and name == "bg2":
        name = "bedpe"
    elif "count" not in roles and roles[:5] == ["other", "chrom1", "pos1", "chrom2", "pos2"]:
        name = "pairs"
    return Layout(name, " ".join(roles), layout.base)


def _has_row_numbers(table: Table) -> bool:
    """R writes them first, with no name in the header."""
    numbers = [row.fields[0] for row in table.rows]
    return all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers) > 1


def _check_columns(table: Table, layout: Layout) -> None:
    """A table that lost a column can look like a narrower layout."""
    named = named_roles(table.header)
    if any(role not in layout.roles for role in named if role[:-1] in ("chrom", "end")):
        raise table.error(0, f"the header ({quoted(' '.join(table.header))}) lacks a chromosome or position column")
    if layout.name == "three-column" and "count" in named[:2]:
        raise table.error(0, "the count must be the last of the three columns")
    advice = f"Is a column missing? If the columns are indeed `{layout.columns}`, give --format {layout.name}"
    if (column := _chromosome_like(table, layout)) is not None:
        raise _misfit(table, f"column {column + 1} holds only small numbers, like chromosome names. {advice}")
    # Dip-C's columns less one. A list has no use for counts of 0, or for a chromosome called 0.
    for column in (2, 4) if layout.columns == "chrom1 pos1 chrom2 pos2 count" else ():
        if {"0"} <= {"".join(row.fields[column : column + 1]) for row in table.rows} <= {"0", "1", "."}:
            raise _misfit(table, f"column {column + 1} holds only 0 and 1, like haplotypes. {advice}")


def _chromosome_like(table: Table, layout: Layout) -> int | None:
    """A column that should hold positions, but has a few small numbers where other columns have large ones."""
    rows = [row.fields for row in table.rows if layout.fits(row.fields)]
    if len(rows) < _TELLING_ROWS or layout.name == "ncc":  # nothing else looks like NCC
        return None
    roles = layout.roles
    values = {
        role: {float(fields[column]) for fields in rows}
        for column, role in enumerate(roles)
        if role[:-1] in ("pos", "start", "end")
    }
    # A list of bin indices has small numbers too, but it does not repeat its pairs.
    is_repetitive = 2 * len({tuple(fields[:2]) for fields in rows}) < len(rows) and layout.name == "three-column"
    if max(map(max, values.values())) < _LARGE_POSITION and not is_repetitive:
        return None
    for role, numbers in values.items():
        is_first_bin = role.startswith("start") and len(values[f"end{role[-1]}"]) < _TELLING_ROWS
        if 0 < max(numbers) < _SMALL_POSITION and not is_first_bin:
            return roles.index(role)
    return None


def _may_be_dense(head: Head) -> bool:
    table = head.table
    numbers = sum(is_number(field) or not field for field in table.rows[-1].fields[3:])
    if numbers < len(table.rows[-1].fields) - 3:
        return False
    widest = max(len(row.fields) for row in table.rows)
    if widest > _WIDEST_LIST:
        return True
    has_labels = not all(is_number(row.fields[0]) for row in table.rows) or _is_labelled(table)
    extra = (0, 1, 2, 3) if has_labels else (0,)
    is_square = head.is_whole and widest - len(table.rows) in extra and len(table.rows) > 2
    return is_square and widest > 2 and all(is_number(field) for row in table.rows for field in row.fields[2:] if field)


def _is_labelled(table: Table) -> bool:
    """Whether the first row holds column labels after an empty corner."""
    return not table.rows[0].fields[0] and all(row.fields[0] for row in table.rows[1:])


def _is_symmetric(table: Table) -> bool:
    cells = [row.fields[-len(table.rows) :] for row in table.rows]
    return cells == [list(column) for column in zip(*cells, strict=False)]


def _scores_may_be_counts(table: Table) -> bool:
    """A BEDPE score is often a mapping quality; between bins it may well be a count."""
    scores = {row.fields[7] for row in table.rows if len(row.fields) > 7}
    if len(scores) < 2 or not all(map(is_number, scores)):
        return False
    start, end = (np.append(table.numbers(column), table.numbers(column + 3)) for column in (1, 2))
    are_positions = bool(is_whole(np.append(start, end)).all())
    return are_positions and Grid.of(start.astype(np.int64), end.astype(np.int64)) is not None


def _counts_may_be_names(table: Table) -> bool:
    """BEDPE rows are often named 1, 2, 3."""
    seventh = [row.fields[6] for row in table.rows if len(row.fields) > 6 and row.fields[6].isdecimal()]
    return len(seventh) >= _TELLING_ROWS and all(float(a) + 1 == float(b) for a, b in pairwise(seventh))
