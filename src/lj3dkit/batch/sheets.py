"""Sheets of cells: one on each line, by its path or its barcode, perhaps with a name and a group."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from lj3dkit import InputError
from lj3dkit.io.contacts.layouts import plain_name
from lj3dkit.io.text import MISSING, SEPARATORS, Row, is_comment, line_error, numbered_lines, quoted, split
from lj3dkit.io.tracks import listed

_LINES_TO_JUDGE = 30
_NAME_HEADER = re.compile(r"(cell|sample)?[ _]?(name|id)?", re.I)
_CELL_HEADER = re.compile(r"(cell|barcode)s?([ _]?(name|id|barcode))?", re.I)
_BASES = re.compile(r"(?:CB:Z:)?([ACGTN]{6,})(-1)?", re.I)
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,14})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+(e[-+]?[0-9]+)?|e[-+][0-9]+)", re.I)
_OPEN_QUOTE, _LONGEST_FIELD = re.compile(r'[,;\t]"(?![,;\t]|$)([^"]|"")*$'), 2000
_LIKE_A_FILE = re.compile(r"[/\\]\S*[a-z]\S*$|\.[a-z]\w{1,10}$", re.I)


def is_list(path: Path) -> bool:
    """Whether a file names other files, rather than holding contacts."""
    if path.suffix.lower() in (".list", ".lst"):
        return True
    if path.suffix.lower() not in ("", ".txt", ".csv", ".tsv"):
        return False
    try:
        return any(_files_in(path, *column) for column in _columns(path, _LINES_TO_JUDGE))
    except (InputError, OSError):
        return False


def read_list(path: Path, group_by: str | None, notes: list[str]) -> list[tuple[str, str | None, str | None]]:
    """Each path, with its name if there is a column headed cell, name or sample, and its group."""
    rows, column = max(_columns(path), key=lambda column: _files_in(path, *column))
    if not _files_in(path, rows, column):
        raise InputError(f"{path} names no file that exists; paths start from the list's folder or the current one")
    # A first file that is missing must be reported, not taken for a title.
    first = next(
        index
        for index, row in enumerate(rows)
        if _LIKE_A_FILE.search(field := _field(row, column)) or _places(path, field)
    )
    header = rows[first - 1].fields if first else []
    names = [index for index, word in enumerate(header) if word and index != column and _NAME_HEADER.fullmatch(word)]
    names = [index for index in names if index != _group_column(header, group_by)]
    titles = rows[: first - 1 if len(header) > 1 else first]
    notes += [f"{path}, line {line} is skipped as a title: {quoted(' '.join(words))}." for line, words in titles[:3]]
    entries, groups = [], _group_column(header, group_by)
    for row in rows[first:]:
        if not (field := _field(row, column)):
            raise line_error(path, row.line, f"column {column + 1} should hold the path of a cell's contacts")
        places = _places(path, field) or [str(path.parent / field)]
        if len(places) > 1:
            raise line_error(path, row.line, f"{quoted(field)} may mean {' or '.join(places)}; write the full path")
        name = _field(row, names[0]) if names else None
        entries.append((places[0], name or None, _group(row, groups)))
    return entries


class Barcodes:
    """A list of the cells to keep. The column that names them is the one that fits the cells best."""

    def __init__(self, path: str | Path) -> None:
        self.path, self._columns = path, _columns(Path(path))
        self._words = {_key(_field(row, column)) for rows, column in self._columns for row in rows} - {""}

    def may_list(self, names: Iterable[str]) -> bool:
        return not self._words.isdisjoint(map(_key, names))

    def groups(self, cells: list[list[str]], group_by: str | None, notes: list[str]) -> dict[int, str | None]:
        """The group of each cell that is listed under one of its names, by its place in `cells`."""
        known = {_key(name) for names in cells for name in names}
        rows, column, first = self._fitted(known)
        headers = [row.fields for row in rows[:first] if _group_column(row.fields, group_by) is not None]
        header = headers[0] if headers else []
        # R gives the column of row names no header.
        groups = _group_column([""] * (len(rows[first].fields) == len(header) + 1) + header, group_by)
        if absent := [name for row in rows[first:] if (name := _field(row, column)) and _key(name) not in known]:
            notes.append(f"Listed in {self.path}, but not among the cells: {listed(absent)}.")
        own = self._rows_of(cells, rows[first:], column, lambda row: _group(row, groups), "is in another group above")
        return {index: _group(row, groups) for index, row in enumerate(own) if row.fields}

    def columns(self, cells: list[list[str]], taken: Collection[str]) -> dict[str, list[Any]]:
        """The other columns, with a number, text or None for each of `cells`. A `taken` title gets `sheet_` before."""
        known = {_key(name) for names in cells for name in names}
        rows, column, first = self._fitted(known)
        listing = [row for row in rows[first:] if _key(_field(row, column)) in known]
        own = self._rows_of(cells, listing, column, lambda row: row.fields, "has other values above")
        width, found = max(len(row.fields) for row in listing), dict[str, list[Any]]()
        header = _header(rows, first, column, width)
        for index in range(width):
            texts = [_group(row, index) for row in own]
            is_path = all(_LIKE_A_FILE.search(text) and _key(text) in known for text in texts if text)
            if index != column and not is_path:
                title = _field(header, index) or f"column{index + 1}"
                while title in taken or title in found:
                    title = f"sheet_{title}"
                found[title] = typed(texts)
        return found

    def _fitted(self, known: set[str]) -> tuple[list[Row], int, int]:
        """The rows, the column that names the cells, and the first row with one of them."""
        if self._words.isdisjoint(known):
            raise InputError(f"{self.path} lists none of the cells; `lj3dkit inspect` shows what a file calls them")

        def fit(choice: tuple[list[Row], int]) -> tuple[bool, int]:
            rows, column = choice
            found = len(known.intersection(_key(_field(row, column)) for row in rows))
            return found > 0 and any(_CELL_HEADER.fullmatch(_field(row, column)) for row in rows[:3]), found

        rows, column = max(self._columns, key=fit)
        first = next((index for index, row in enumerate(rows) if _key(_field(row, column)) in known), 0)
        return rows, column, first

    def _rows_of(
        self, cells: list[list[str]], rows: list[Row], column: int, content: Callable[[Row], Any], clash: str
    ) -> list[Row]:
        """Each cell's row, or an empty one. Rows of one cell must agree in their `content`."""
        entries: dict[str, Row] = {}
        for row in rows:
            if content(entries.setdefault(_key(_field(row, column)), row)) != content(row):
                raise line_error(self.path, row.line, f"{quoted(_field(row, column))} {clash}")
        return [next((entries[key] for key in map(_key, names) if key in entries), Row(0, [])) for names in cells]


def typed(texts: list[str | None]) -> list[Any]:
    """A column as numbers, if none would lose its spelling as 007 would."""
    if all(_WHOLE.fullmatch(text) for text in texts if text):
        return [int(text) if text else None for text in texts]
    if all(_WHOLE.fullmatch(text) or _DECIMAL.fullmatch(text) for text in texts if text):
        return [float(text) if text else None for text in texts]
    return [text or None for text in texts]


def _header(rows: list[Row], first: int, column: int, width: int) -> Row:
    """The row of titles above the first known cell. Other rows there are titles, or cells that were not folded."""
    for index, row in enumerate(rows[:first]):
        is_like_a_cell = any(
            field and field == _field(other, place)
            for other in rows[index + 1 :]
            for place, field in enumerate(row.fields)
        )
        if len(row.fields) >= width and (_CELL_HEADER.fullmatch(_field(row, column)) or not is_like_a_cell):
            return row
    # R gives the column of row names no header.
    is_from_r = first and column == 0 and len(rows[0].fields) == width - 1
    return Row(0, ["", *rows[0].fields] if is_from_r else [])


def _key(name: str) -> str:
    """Cell Ranger ends each barcode with -1, and a SAM tag starts with CB:Z:. Other tools drop both."""
    if "/" in name:  # a path counts from the first folder that it names
        return re.sub(r"^(\.\.?/|~/)+", "", name)
    return match[1].upper() if (match := _BASES.fullmatch(name)) else name


def _group_column(header: list[str], wanted: str | None) -> int | None:
    """The column of that name, or else of that number."""
    *names, plain = map(plain_name, (*header, wanted or ""))
    if plain and plain in names:
        return names.index(plain)
    return int(wanted) - 1 if wanted and wanted.isdecimal() and int(wanted) else None


def _group(row: Row, column: int | None) -> str | None:
    return None if column is None or _field(row, column) in MISSING else " ".join(_field(row, column).split())


def _columns(path: Path, most: int | None = None) -> list[tuple[list[Row], int]]:
    """Every column that the file may have, as the rows under some separator and a place in them."""
    lines: list[tuple[int, str]] = []
    for number, line in islice(numbered_lines(path), most and 10 * most):
        if lines and _OPEN_QUOTE.search(lines[-1][1]) and len(lines[-1][1]) < _LONGEST_FIELD:
            lines[-1] = lines[-1][0], f"{lines[-1][1]} {line}"  # a spreadsheet's cell of several lines
        elif not is_comment(line):
            lines.append((number, line))
    lines = lines[:most]
    top = "\t" + "".join(line for _, line in lines[:_LINES_TO_JUDGE])
    tables = ([Row(number, split(line, mark)) for number, line in lines] for mark in SEPARATORS if mark in top)
    return [(rows, at) for rows in tables for at in range(min(50, max((len(row.fields) for row in rows), default=1)))]


def _field(row: Row, column: int) -> str:
    return row.fields[column] if column < len(row.fields) else ""


def _files_in(path: Path, rows: list[Row], column: int) -> int:
    """Each file counts once, and numbers never: a column of contacts may happen to match a file called 1."""
    fields = {_field(row, column) for row in rows[:_LINES_TO_JUDGE]}
    return sum(bool(_places(path, field)) for field in fields if re.search(r"\D[./]|[./]\D", field))


def _places(listing: Path, field: str) -> list[str]:
    """The different files that a path may mean: beside the list, or in the current folder."""
    name, mark, group = os.path.expanduser(field).partition("::")
    places = {os.path.realpath(place): place for place in (name, str(listing.parent / name)) if os.path.isfile(place)}
    return [place + mark + group for place in places.values()]
