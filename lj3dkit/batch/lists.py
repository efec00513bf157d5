"""Lists of cells: a path on each line, or a sheet with a column of paths and perhaps one of names."""

import os
import re
from itertools import islice
from pathlib import Path

from lj3dkit import InputError
from lj3dkit.io.text import Row, is_comment, line_error, numbered_lines, quoted, split

_LINES_TO_JUDGE = 30
_SEPARATORS = ("\t", ";", ",", " ")
_NAME_HEADER = re.compile(r"(cell|sample)?[ _]?(name|id)?", re.I)
_LIKE_A_FILE = re.compile(r"[/\\]\S*[a-z]\S*$|\.[a-z]\w{1,10}$", re.I)


def is_list(path: Path) -> bool:
    """Whether a file names other files, rather than holding contacts."""
    if path.suffix.lower() in (".list", ".lst"):
        return True
    if path.suffix.lower() not in ("", ".txt", ".csv", ".tsv"):
        return False
    try:
        return _layout(path, _lines(path, _LINES_TO_JUDGE)) is not None
    except (InputError, OSError):
        return False


def read_list(path: Path, notes: list[str]) -> list[tuple[str, str | None]]:
    """Each path, with its name if there is a column headed cell, name or sample."""
    lines = _lines(path)
    if (layout := _layout(path, lines[:_LINES_TO_JUDGE])) is None:
        raise InputError(f"{path} names no file that exists; paths start from the list's folder or the current one")
    separator, column = layout
    rows = [Row(number, split(line, separator)) for number, line in lines]
    # A first file that is missing must be reported, not taken for a title.
    first = next(
        index
        for index, row in enumerate(rows)
        if _LIKE_A_FILE.search(field := _field(row, column)) or _places(path, field)
    )
    header = rows[first - 1].fields if first else []
    names = [index for index, word in enumerate(header) if word and index != column and _NAME_HEADER.fullmatch(word)]
    titles = rows[: first - 1 if len(header) > 1 else first]
    notes += [f"{path}, line {line} is skipped as a title: {quoted(' '.join(words))}." for line, words in titles[:3]]
    entries = []
    for row in rows[first:]:
        if not (field := _field(row, column)):
            raise line_error(path, row.line, f"column {column + 1} should hold the path of a cell's contacts")
        places = _places(path, field) or [str(path.parent / field)]
        if len(places) > 1:
            raise line_error(path, row.line, f"{quoted(field)} may mean {' or '.join(places)}; write the full path")
        entries.append((places[0], _field(row, names[0]) or None if names else None))
    return entries


def _lines(path: Path, most: int | None = None) -> list[tuple[int, str]]:
    return list(islice(((number, line) for number, line in numbered_lines(path) if not is_comment(line)), most))


def _field(row: Row, column: int) -> str:
    return row.fields[column] if column < len(row.fields) else ""


def _layout(path: Path, lines: list[tuple[int, str]]) -> tuple[str, int] | None:
    """The separator and the column in which the most lines name a file."""
    best, layout = 0, None
    for separator in _SEPARATORS:
        rows = [Row(number, split(line, separator)) for number, line in lines]
        for column in range(min(50, max((len(row.fields) for row in rows), default=0))):
            # Each file counts once, and numbers never: a column of contacts may happen to match a file called 1.
            fields = {_field(row, column) for row in rows}
            found = sum(bool(_places(path, field)) for field in fields if re.search(r"\D[./]|[./]\D", field))
            if found > best:
                best, layout = found, (separator, column)
    return layout


def _places(listing: Path, field: str) -> list[str]:
    """The different files that a path may mean: beside the list, or in the current folder."""
    name, mark, group = os.path.expanduser(field).partition("::")
    places = {os.path.realpath(place): place for place in (name, str(listing.parent / name)) if os.path.isfile(place)}
    return [place + mark + group for place in places.values()]
