"""The columns of a long table, a block at a time. Arrow parses; Python only tidies the blocks that Arrow refuses."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io import text
from lj3dkit.io.contacts.reader import ContactFile, as_words
from lj3dkit.io.contacts.rows import Labels, Locate

BLOCK = 1 << 21  # characters
# The roles that are read, without their digits.
_TYPES = {
    **dict.fromkeys(["chrom", "phase", "orientation", "pair_type", "allele", "cell", "barcoded_read"], str),
    **dict.fromkeys(["pos", "reverse_pos", "start", "end"], int),
    **dict.fromkeys(["count", "group", "mapq", "p", "midpoint"], float),
}


@dataclass(frozen=True, eq=False)
class Block:
    columns: dict[str, Any]  # by role: `Labels`, or an array of numbers
    locate: Locate
    rejected: dict[str, np.ndarray] = field(default_factory=dict)  # masks of rows to drop, by reason

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        """Raise an error that names the first wrong row, if there is one."""
        if wrong.any():
            raise InputError(f"{self.locate(int(wrong.argmax()))}: {cause}")


def read_blocks(file: ContactFile, roles: list[str]) -> Iterator[Block]:
    """Decompressing and parsing release the GIL, so the next block is made while this one is used."""
    used = {role: column for column, role in enumerate(roles) if role.rstrip("0123456789") in _TYPES}
    if file.columns:
        blocks = array_blocks(str(file.path), list(used), iter(file.columns(list(used.values()))))
    else:
        blocks = _Parser(file, roles, used).blocks()
    pool = ThreadPoolExecutor(1)  # its thread ends when the pool is collected
    ahead = pool.submit(next, blocks, None)
    while block := ahead.result():
        ahead = pool.submit(next, blocks, None)
        yield block


def array_blocks(label: str, roles: list[str], runs: Iterator[Sequence[Any]]) -> Iterator[Block]:
    """Blocks from runs of rows that are in columns already."""
    done = 0
    for run in runs:
        block = Block({}, lambda row, first=done: f"{label}, row {first + row}")  # type: ignore[misc]
        for role, column in zip(roles, run, strict=True):
            if _type(role) is str:
                block.columns[role] = Labels.of(as_words(column))
                continue
            try:
                values = block.columns[role] = np.asarray(column, np.float64)
            except (TypeError, ValueError) as error:
                raise InputError(f"{label}: {role} must hold numbers ({error})") from error
            if _type(role) is int:
                block.refuse(~text.is_whole(values), f"{role} is not a whole number")
                block.columns[role] = values.astype(np.int64)
        done += len(run[0])
        yield block


def _parse(content: str, separator: str, width: int, types: dict[int, type | None]) -> list[Any] | None:
    """Some columns of plain rows of `width` fields, or None. A column of the type None must be empty."""
    data = content.encode()
    found = _columns(data, separator, width, {column: kind or str for column, kind in types.items()})
    if found is None and float in types.values():  # Arrow knows no words for a missing number
        found = _columns(data, separator, width, {column: int if k is int else str for column, k in types.items()})
    if found is None:
        return None
    wanted = []
    for column, kind in zip(found, types.values(), strict=True):
        if kind is None and not set(column.words) <= set(text.MISSING):
            return None
        if kind is float and isinstance(column, Labels):
            try:
                column = column.map(lambda word: np.nan if word in text.MISSING else float(word))
            except ValueError:
                return None
        wanted += [column] if kind else []
    return wanted


def _columns(data: bytes, separator: str, width: int, types: dict[int, type]) -> list[Any] | None:
    """As `Labels` or arrays, or None if a row has another width or a number is missing."""
    from arro3.core import DataType, Field, Schema, dictionary_dictionary, dictionary_indices
    from arro3.io import read_csv

    words = DataType.dictionary(DataType.int32(), DataType.string())
    arrow: dict[type | None, Any] = {str: words, int: DataType.int64(), float: DataType.float64()}
    kinds = (arrow.get(types.get(column), DataType.null()) for column in range(width))
    schema = Schema([Field(str(column), kind, nullable=True) for column, kind in enumerate(kinds)])
    try:
        (batch,) = read_csv(data, schema, has_header=False, delimiter=separator, batch_size=data.count(b"\n") + 1)
    except Exception:  # arro3 has no class of its own for a row that it cannot parse
        return None
    columns: list[Any] = []
    for column, kind in types.items():
        array = batch.column(column)
        if kind is not str:
            if array.null_count:
                return None
            columns.append(array.to_numpy())
        elif array.null_count:  # an empty field
            columns.append(Labels.of([(word or "").strip() for word in array.cast(DataType.string()).to_pylist()]))
        else:
            names = dictionary_dictionary(array).to_pylist()
            columns.append(Labels([name.strip() for name in names], dictionary_indices(array).to_numpy()))
    return columns


def _type(role: str) -> type:
    return _TYPES[role.rstrip("0123456789")]


class _Parser:
    def __init__(self, file: ContactFile, roles: list[str], used: dict[str, int]) -> None:
        self._file, self._roles, self._table, self._used = file, roles, file.head, used
        self._titles = [row.fields for row in self._table.titles]
        self._most = max(self._table.width, len(roles) - ("..." in roles))
        # Rows may stop before a count that is missing, or before columns that are optional.
        needed = [column for role, column in used.items() if role[:-1] in ("chrom", "pos", "midpoint", "start", "end")]
        self._least = max(needed) + 1 if "..." in roles else self._table.width

    def blocks(self) -> Iterator[Block]:
        first_row = self._table.rows[0].line
        for first, content in self._file.blocks(BLOCK):
            if first < first_row:
                content, first = "".join(content.split("\n", first_row - first)[first_row - first :]), first_row
            # R and NumPy write some integers as 1e+06.
            columns = self._quickly(content, int) or self._quickly(content, float) or self._carefully(content, first)
            if columns:
                yield Block(columns, self._locator(content, first))

    def _quickly(self, content: str, whole: type) -> dict[str, Any] | None:
        """The columns, if the rows are as regular as a program writes them."""
        plain = content.replace('"', "") if '"' in content else content
        if "#" in plain and any(mark in "\n" + plain for mark in ("\n#", " #", "\ufeff#")):
            return None
        if whole is float and re.search(r"\.000\b", plain):  # the points may set thousands apart
            return None
        separator = self._table.separator
        line = match[0] if (match := re.search(".+", plain)) else ""
        fields, filled = line.split(separator), text.split(line, separator)
        if len(filled) != self._table.width or fields[: len(filled)] != filled or len(fields) < self._most:
            return None
        types = {column: whole if _type(role) is int else _type(role) for role, column in self._used.items()}
        arrays = _parse(plain, separator, len(fields), types | dict.fromkeys(range(self._most, len(fields))))
        columns = dict(zip(self._used, arrays or (), strict=False))
        for role, column in columns.items():
            if _type(role) is str and "" in column.words:  # perhaps a blank row
                return None
            if _type(role) is int and whole is float:
                if not text.is_whole(column).all():
                    return None
                columns[role] = column.astype(np.int64)
        return columns

    def _carefully(self, content: str, first: int) -> dict[str, Any]:
        """Split each line as leniently as the top of the file was, and name the first that is wrong."""
        rows, separator, lines = list(self._rows(content, first)), self._table.separator, content.split("\n")
        for line, fields in (row for row in rows if not self._least <= len(row.fields) <= self._most):
            is_padded = separator != " " and lines[line - first].count(separator) + 1 >= self._least
            if not ("..." in self._roles if len(fields) > self._most else is_padded):
                found = f"found {len(fields)} columns ({text.quoted(' '.join(fields))})"
                cause = f"{found}, but the other rows have {self._table.width}: `{' '.join(self._roles)}`"
                raise text.line_error(self._file.path, line, cause)
        part, columns = text.Table(self._file.path, separator, [], [], rows), dict[str, Any]()
        for role, column in self._used.items() if rows else ():
            if _type(role) is str:
                columns[role] = Labels.of(part.texts(column) if role[:5] == "chrom" else part.sample(column))
            else:
                columns[role] = part.numbers(column) if _type(role) is float else part.integers(column, -1)
        return columns

    def _rows(self, content: str, first: int) -> Iterator[text.Row]:
        for number, line in text.filled_lines(content, first):
            fields = [] if text.is_comment(line) else text.split(line, self._table.separator)
            if fields and fields not in self._titles:  # files that were joined repeat their header
                yield text.Row(number, fields)

    def _locator(self, content: str, first: int) -> Locate:
        return lambda row: f"{self._file.path}, line {next(islice(self._rows(content, first), row, None)).line}"
