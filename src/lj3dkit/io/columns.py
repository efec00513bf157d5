"""Finding a table's columns by their titles, and refusing its faulty rows."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.text import Table

CHROM = ("chrom", "chr", "chromosome")
START = ("start", "chromstart", "pos", "position")
END = ("end", "chromend", "stop")
AXES = {axis: (axis,) for axis in "xyz"}
Titles = Mapping[str, Sequence[str]]


def titled_columns(header: Sequence[str], required: Titles, optional: Titles | None = None) -> dict[str, int]:
    """The column of each thing, from its possible titles in order of preference; empty if a required one is missing.

    Titles count only by their letters and digits, in any case and without a unit in brackets.
    """
    plain = [re.sub(r"[(\[].*|[\W_]", "", title.lower()) for title in header]
    found = {
        name: plain.index(title)
        for name, titles in {**required, **(optional or {})}.items()
        for title in reversed(titles)
        if title in plain
    }
    return found if required.keys() <= found.keys() else {}


def table_columns(table: Table, required: Titles, optional: Titles | None = None) -> dict[str, int]:
    """`titled_columns` of the last line above the data that has them: a row of units may follow the header."""
    above = (row.fields for row in table.titles[::-1] if len(row.fields) >= len(table.rows[0].fields))
    found = (titled_columns(header, required, optional) for header in (table.header, *(above if table.rows else ())))
    return next(filter(None, found), {})


def value_column(table: Table, columns: Mapping[str, int], title: str) -> int:
    """The column of that title among `columns`, or else the only one that is left."""
    others = set(range(max(len(row.fields) for row in table.rows))) - set(columns.values())
    if title not in columns and len(others) != 1:
        raise InputError(f"{table.path} has no column that is clearly the {title}; give one the title `{title}`")
    return columns[title] if title in columns else others.pop()


def refuse_rows(table: Table, faulty: np.ndarray, cause: str) -> None:
    """Name the first faulty row, if there is one."""
    if faulty.any():
        raise table.error(int(faulty.argmax()), cause)
