"""The role of each column of a table: as a reader declares it, or as a header spells it out."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.reader import ContactFile
from lj3dkit.io.text import Table, is_grouped, line_error, not_a_number, quoted

POINTS, INTERVALS = "chrom1 pos1 chrom2 pos2", "chrom1 start1 end1 chrom2 start2 end2"
_INTEGER = r"[-+]?\d+(\.0*)?|\d(\.\d+)?e\+?\d+"
_NUMBER = r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)|#?n/?a|null|none|"
# What a column may hold, by its role without the number of its end. Any other role is free text.
_PATTERNS = {
    role: re.compile(pattern, re.IGNORECASE)
    for role, pattern in {
        **dict.fromkeys(["start", "end", "mapq", "integer", "label"], _INTEGER),
        "pos": _INTEGER + r"|\d+\.50*",  # the midpoint of a fragment
        "chrom": r"(?![-+]$|\d*\.\d|\d{5,}$).+",
        **dict.fromkeys(["count", "number"], _NUMBER),
        "group": r"\d+(\.\d)?",
        **dict.fromkeys(["strand", "orientation"], r"[-+.]"),
        "flag": r"0|1|16|-1",
        "phase": r"[01.]",
        "allele": r"[0-3]-[0-3]",
        "cigar": r"(\d+[MIDNSHP=X])+|[-*]",
        "word": r"(?!(" + _NUMBER + r"|[-+]|-?\d[\d,.'\s]*)$).+",
    }.items()
}
# Headers by role, as `plain_name`s. {} stands for 1 and 2, or for a and b.
_HEADERS = {
    "chrom{}": "chrom{} chr{} chromosome{} seqnames{} align{}chrom",
    "chrom": "chrom chr chromosome seqnames",  # of both ends
    "pos{}": "pos{} position{} coord{} coordinate{} locus{} bin{} bin{}id binstart{} mid{} midpoint{} region{}",
    "start{}": "start{} align{}start align{}fragmentstart",
    "end{}": "end{} stop{} align{}end align{}fragmentend",
    "phase{}": "phase{} haplotype{} hap{}",
    "mapq{}": "mapq{} align{}mappingquality",
    "count": "count counts contacts frequency freq value if",
    "pair_type": "pairtype",
    **{f"p{state}": f"p{state} phaseprob{state}" for state in ("00", "01", "10", "11")},
}
_ROLES = {
    name.format(label): role.format(end)
    for role, names in _HEADERS.items()
    for name in names.split()
    for end, label in zip("1212", "12ab", strict=True)
}


class Columns(NamedTuple):
    roles: list[str]  # a last role of "..." lets any more columns follow
    base: int = 1  # the position of a chromosome's first base
    header: Sequence[str] = ()  # the file's own names for them


def fit(layout: str, table: Table) -> float:
    """The share of rows that fit the roles in `layout`, or 0 if under half do. The parser reports the others."""
    rows = list(islice((row.fields for row in table.rows if len(row.fields) == table.width), 60))
    share = len(fitting(layout.split(), rows)) / max(len(rows), 1)
    return share if share >= 0.5 else 0


def fitting(roles: list[str], rows: list[list[str]]) -> list[list[str]]:
    """The rows that fit, a column at a time. Words may follow the last role, such as the name of a cell."""
    is_open, may_be_longer = "..." in roles, bool({"chrom", "chrom1"} & {*roles})
    rows = [row for row in rows if len(row) >= len(roles) - is_open and (may_be_longer or len(row) <= len(roles))]
    for column in range(max(map(len, rows), default=0)):
        role = roles[column] if column < len(roles) else "other" if is_open else "word"
        if pattern := _PATTERNS.get(role.rstrip("12")):
            rows = [row for row in rows if column >= len(row) or pattern.fullmatch(row[column])]
    return [row for row in rows if _is_sensible(dict(zip(roles, row, strict=False)))]


def _is_sensible(named: dict[str, str]) -> bool:
    if "chr" in named.get("chrom1", "").lower() and named.get("chrom2", "").isdecimal():  # a bin, more likely
        return False
    return all(float(named[f"start{end}"]) <= float(named[f"end{end}"]) for end in "12" if f"end{end}" in named)


def plain_name(header: str) -> str:
    return re.sub(r"[\W_]", "", header.lower())


def named_roles(header: Sequence[str]) -> list[str]:
    """The role of each column of a header, or "other"."""
    names = [plain_name(name) for name in header]
    if "phase0" in names and "phase2" not in names:  # the ends are counted from 0
        names = [{"phase0": "phase1", "phase1": "phase2"}.get(name, name) for name in names]
    roles = [_ROLES.get(name, "other") for name in names]
    if {"start1", "end1"} <= {*roles}:
        roles = ["other" if role.startswith("pos") else role for role in roles]
    else:
        roles = ["other" if role.startswith("end") else role.replace("start", "pos") for role in roles]
    return [role if role not in roles[:index] else "other" for index, role in enumerate(roles)]


def named_columns(file: ContactFile) -> Columns | None:
    """The layout that a header spells out, if it names the chromosome and position of both ends."""
    table = file.head
    for header in (*file.tagged("columns"), table.header, *(row.fields for row in reversed(table.titles))):
        roles = named_roles(header)
        present = {*roles, *(("chrom1", "chrom2") if "chrom" in roles and not {"chrom1", "chrom2"} & {*roles} else ())}
        if table.rows and any(set(needed.split()) <= present for needed in (POINTS, INTERVALS)):
            break
    else:
        return None
    first = table.sample(0)
    if len(header) == table.width - 1 and all(map(str.isdecimal, first)) and len(set(first)) == len(first) > 1:
        header, roles = ["", *header], ["other", *roles]  # R numbers the rows, with no name above
    elif len(header) < table.width:
        raise misfit(table, f"the header names {len(header)}")
    return Columns(roles, int("end1" not in roles), header)


def misfit(table: Table, cause: str) -> InputError:
    """The error for a table whose columns cannot be read."""
    if table.titles and not table.rows:
        line, fields = table.titles[-1]
        return line_error(table.path, line, f"found no row of contacts, only text such as {quoted(' '.join(fields))}")
    if not table.rows:
        return InputError(f"{table.path} holds no contacts")
    row = next(index for index, row in enumerate(table.rows) if len(row.fields) == table.width)
    fields = table.rows[row].fields
    grouped = (not_a_number(field, column) for column, field in enumerate(fields) if is_grouped(field))
    return table.error(row, next(grouped, f"found {table.width} columns ({quoted(' '.join(fields))}), and {cause}"))
