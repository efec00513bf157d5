"""The columns of a long table, a block at a time. Arrow parses; Python only tidies the blocks that Arrow refuses."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from lj3dkit.errors import InputError
from lj3dkit.io import text
from lj3dkit.io.contacts.detect import DIP_C_TABS, Head, dip_c_fields
from lj3dkit.io.contacts.layouts import Layout

BLOCK = 1 << 21  # characters
_LABELS = pa.dictionary(pa.int32(), pa.string())
_TYPES = {
    **dict.fromkeys(["chrom1", "chrom2", "phase1", "phase2", "strand1", "strand2"], _LABELS),
    **dict.fromkeys(["pair_type", "allele", "cell"], _LABELS),
    **dict.fromkeys(["pos1", "pos2", "reverse_pos1", "reverse_pos2", "start1", "start2", "end1", "end2"], pa.int64()),
    **dict.fromkeys(["count", "group", "mapq1", "mapq2", "p00", "p01", "p10", "p11"], pa.float64()),
}


class Labels(NamedTuple):
    """A column of a few distinct words."""

    words: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, column: list[str]) -> "Labels":
        index = {word: number for number, word in enumerate(dict.fromkeys(column))}
        return cls(list(index), np.array([index[word] for word in column]))

    def map(self, function: Callable[[str], object]) -> np.ndarray:
        return np.array([function(word) for word in self.words]).take(self.codes)


@dataclass(frozen=True, eq=False)
class Block:
    """Columns by role."""

    numbers: dict[str, np.ndarray]
    labels: dict[str, Labels]
    locate: Callable[[int], str]
    rejected: dict[str, np.ndarray] = field(default_factory=dict)  # masks of rows to drop, by reason


def used_columns(layout: Layout) -> dict[str, int]:
    return {role: column for column, role in enumerate(layout.roles) if role in _TYPES}


def role_kind(role: str) -> str:
    return {_LABELS: "labels", pa.int64(): "integers", pa.float64(): "numbers"}[_TYPES[role]]


def parse(content: str, separator: str, width: int, types: dict[int, pa.DataType]) -> list[pa.Array]:
    """Some columns of rows that all have `width` fields. Raises `ArrowInvalid` otherwise."""
    data = content.encode()
    table = csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(delimiter=separator, quote_char=False),
        csv.ConvertOptions(
            include_columns=list(map(str, types)),
            column_types={str(column): kind for column, kind in types.items()},
            null_values=text.MISSING,
            check_utf8=False,
        ),
    )
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]


def floats(column: pa.Array) -> np.ndarray:
    """With NaN for missing values. Arrow's own `to_numpy` would import pandas."""
    validity, data = column.buffers()
    values = np.frombuffer(data, np.float64, len(column))
    if not column.null_count:
        return values
    is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(column), bitorder="little")
    return np.where(is_valid, values, np.nan)


class Parser:
    def __init__(self, head: Head, layout: Layout) -> None:
        self._head, self._layout, self._table = head, layout, head.table
        self._columns = used_columns(layout)
        self._titles = [row.fields for row in self._table.titles]
        self._most = max(self._table.width, len(layout.roles))
        # Rows may stop before a count that is missing, or before columns that are optional.
        needed = [column for role, column in self._columns.items() if role[:-1] in ("chrom", "pos", "start", "end")]
        self._least = max(needed) + 1 if layout.open_ended else self._table.width

    def blocks(self) -> Iterator[Block]:
        """Decompressing and parsing release the GIL, so the next block is made while this one is used."""
        blocks = self._blocks()
        pool = ThreadPoolExecutor(1)  # its thread ends when the pool is collected
        ahead = pool.submit(next, blocks, None)
        while block := ahead.result():
            ahead = pool.submit(next, blocks, None)
            yield block

    def _blocks(self) -> Iterator[Block]:
        first_row = self._table.rows[0].line
        for first, content in text.blocks(self._table.path, BLOCK):
            if first < first_row:
                content, first = "".join(content.split("\n", first_row - first)[first_row - first :]), first_row
            # R and NumPy write some integers as 1e+06.
            block = self._quickly(content, first, pa.int64()) or self._quickly(content, first, pa.float64())
            block = block or self._carefully(content, first)
            if block:
                yield block

    def _quickly(self, content: str, first: int, integer: pa.DataType) -> Block | None:
        """The block, if its rows are as regular as a program writes them."""
        plain = content.translate(DIP_C_TABS) if self._head.is_dip_c else content
        plain = plain.replace('"', "") if '"' in plain else plain
        if "#" in plain and any(mark in "\n" + plain for mark in ("\n#", " #", "\ufeff#")):
            return None
        if integer != pa.int64() and re.search(r"\.000\b", plain):  # the points may set thousands apart
            return None
        separator = self._table.separator
        line = match[0] if (match := re.search(".+", plain)) else ""
        fields, filled = line.split(separator), text.split(line, separator)
        if len(filled) != self._table.width or fields[: len(filled)] != filled or len(fields) < self._most:
            return None
        kinds = {role: integer if role_kind(role) == "integers" else _TYPES[role] for role in self._columns}
        types = {column: kinds[role] for role, column in self._columns.items()}
        spare = dict.fromkeys(range(self._most, len(fields)), pa.null())  # after trailing separators; must be empty
        try:
            arrays = parse(plain, separator, len(fields), types | spare)[: len(types)]
        except pa.ArrowInvalid:
            return None
        block = Block({}, {}, self._locator(content, first))
        for role, array in zip(self._columns, arrays, strict=True):
            if role_kind(role) == "labels":
                words = [word.strip() for word in array.dictionary.to_pylist()]
                if "" in words:  # perhaps a blank row
                    return None
                block.labels[role] = Labels(words, np.from_dlpack(array.indices))
            elif role_kind(role) == "numbers":
                block.numbers[role] = floats(array)
            elif not array.null_count and (integer == pa.int64() or text.is_whole(floats(array)).all()):
                block.numbers[role] = np.from_dlpack(array).astype(np.int64, copy=False)
            else:
                return None
        return block if len(arrays[0]) else None

    def _carefully(self, content: str, first: int) -> Block | None:
        """Split each line as leniently as the top of the file was, and name the first that is wrong."""
        rows = list(self._rows(content, first))
        if not rows:
            return None
        for line, fields in rows:
            if not self._least <= len(fields) <= self._most:
                self._check_width(line, fields, content.split("\n")[line - first])
        part = text.Table(self._table.path, self._table.separator, [], [], rows)
        numbers, labels = {}, {}
        for role, column in self._columns.items():
            if _TYPES[role] == _LABELS:
                words = part.texts(column) if role[:-1] == "chrom" else ["".join(r.fields[column:][:1]) for r in rows]
                labels[role] = Labels.of(words)
            else:
                numbers[role] = part.numbers(column) if _TYPES[role] == pa.float64() else part.integers(column, -1)
        return Block(numbers, labels, self._locator(content, first))

    def _check_width(self, line: int, fields: list[str], raw: str) -> None:
        is_padded = self._table.separator != " " and raw.count(self._table.separator) + 1 >= self._least
        if not (self._layout.open_ended if len(fields) > self._most else is_padded):
            raise text.line_error(
                self._table.path,
                line,
                f"found {len(fields)} columns ({text.quoted(' '.join(fields))}), but the other rows have "
                f"{self._table.width}: `{self._layout.columns}`",
            )

    def _rows(self, content: str, first: int) -> Iterator[text.Row]:
        for number, line in text.filled_lines(content, first):
            if not text.is_comment(line):
                fields = dip_c_fields(line) if self._head.is_dip_c else text.split(line, self._table.separator)
                if fields and fields not in self._titles:  # files that were joined repeat their header
                    yield text.Row(number, fields)

    def _locator(self, content: str, first: int) -> Callable[[int], str]:
        return lambda row: f"{self._table.path}, line {next(islice(self._rows(content, first), row, None)).line}"


def refuse_first(block: Block, wrong: np.ndarray, cause: str) -> None:
    if wrong.any():
        raise InputError(f"{block.locate(int(wrong.argmax()))}: {cause}")
