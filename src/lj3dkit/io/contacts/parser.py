"""The columns of a long table, a block at a time. Arrow parses; Python only tidies the blocks that Arrow refuses."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io import text
from lj3dkit.io.contacts.reader import ContactFile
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
                block.columns[role] = Labels.of(
                    list(map(str, column.tolist() if isinstance(column, np.ndarray) else column))
                )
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
    import pyarrow as pa
    from pyarrow import csv

    data = content.encode()
    arrow: Any = {str: pa.dictionary(pa.int32(), pa.string()), int: pa.int64(), float: pa.float64(), None: pa.null()}
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=separator, quote_char=False),
            csv.ConvertOptions(
                include_columns=list(map(str, types)),
                column_types={str(column): arrow[kind] for column, kind in types.items()},
                null_values=text.MISSING,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [(column, kind) for column, kind in zip(table.columns, types.values(), strict=True) if kind]
    if not len(table) or any(column.null_count for column, kind in columns if kind is int):
        return None
    return [_from_arrow(c.chunk(0) if c.num_chunks == 1 else c.combine_chunks(), kind) for c, kind in columns]


def _from_arrow(array: Any, kind: type) -> Any:
    """Arrow's own `to_numpy` would import pandas, and its `to_pylist` is slow for thousands of barcodes."""
    if kind is str:
        _, offsets, data = array.dictionary.buffers()
        edges, data = np.frombuffer(offsets, np.int32, len(array.dictionary) + 1).tolist(), data.to_pybytes()
        return Labels([data[a:b].decode().strip() for a, b in pairwise(edges)], np.from_dlpack(array.indices))
    validity, data = array.buffers()
    values = np.frombuffer(data, np.int64 if kind is int else np.float64, len(array))
    is_valid = array.null_count and np.unpackbits(np.frombuffer(validity, np.uint8), None, len(array), "little")
    return np.where(is_valid, values, np.nan) if array.null_count else values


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
