"""Finding a table's columns by their titles, and refusing its faulty rows."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from lj3dkit.io.text import Table

CHROM = ("chrom", "chr", "chromosome")
START = ("start", "chromstart", "pos", "position")
END = ("end", "chromend", "stop")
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


def refuse_rows(table: Table, faulty: np.ndarray, cause: str) -> None:
    """Name the first faulty row, if there is one."""
    if faulty.any():
        raise table.error(int(faulty.argmax()), cause)
