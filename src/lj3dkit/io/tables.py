"""CSV files that pandas and spreadsheets read alike, and in which text is never taken for a formula."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.text import open_text

# Where a spreadsheet may begin a cell: also after a semicolon, tab or line break, if it is set to split there.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")
_ESCAPED = re.compile(r"(^|[;\t\r\n])'(?=[\s\"']*[=+\-@])")


def write_csv(
    path: str | Path,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any] | Iterable[Any]],
    overwrite: bool = False,
) -> None:
    """Write `rows`, which are read one at a time: values in the order of `columns`, or mappings from them.

    None, NaN and absent keys give empty fields. Text that starts like a formula gets an apostrophe in front.
    """
    with atomic_file(path, overwrite) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_field, columns))
        for row in rows:
            writer.writerow(map(_field, map(row.get, columns) if isinstance(row, Mapping) else row))


def write_frame(path: str | Path, frame: Any, overwrite: bool = False) -> None:
    """`write_csv` for a pandas data frame, without its index."""
    write_csv(path, list(frame.columns), frame.itertuples(index=False, name=None), overwrite)


def read_columns(path: str | Path) -> dict[str, list[str | None]]:
    """What `write_csv` wrote, as it was given: by title, a column of texts with None for the empty ones."""
    with open_text(path) as file:
        titles, *rows = ([_ESCAPED.sub(r"\1", field) for field in row] for row in [*csv.reader(file)] or [[]])
    columns = range(len(titles))
    return {titles[n]: [row[n] or None if n < len(row) else None for row in rows if row] for n in columns}


def _field(value: Any) -> Any:
    if isinstance(value, str | Path):
        return _FORMULA.sub(r"\1'", re.sub(r"\r\n?", "\n", str(value)))
    return None if value != value else value
