"""Text files as people save them: compressed or not, with any line ending and separator, titles and blank rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from xopen import xopen

from lj3dkit.errors import InputError
from lj3dkit.io.signatures import describe_binary

SEPARATORS = ("\t", ";", ",", " ")  # in order of preference; " " stands for any run of white space
MISSING = ("", "nan", "NaN", "NAN", "-nan", "NA", "na", "N/A", "n/a", "#N/A", "null", "NULL", "None")
LONGEST_LINE = 1 << 24
_PADDING = " \t\n,;\xa0"
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf)|n/?a", re.IGNORECASE | re.ASCII)
_GROUPED_NUMBER = re.compile(r"-?\d+([,.'\xa0\u202f]\d+)+")  # a decimal comma, or thousands set apart
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")  # 3.000 is three, or three thousand
SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)")
_COMMENT = re.compile(rf'[ \t"\ufeff]*(?!{SPREADSHEET_ERROR.pattern})#')
# Each library has its own.
_DECOMPRESSION_ERRORS = ("EOFError", "IsalError", "LZMAError", "ZstdError", "ReadError", "error")
_ROWS_TO_JUDGE = 30


def existing_file(path: str | Path) -> Path:
    """`path`, if it is a file that can be read more than once."""
    path = Path(path).expanduser()
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "is a pipe or device" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}; give the path of a file")
    return path


def open_text(path: str | Path) -> AbstractContextManager[IO[str]]:
    """Open UTF-8 text, compressed or not. Every line ends in a plain newline."""
    return decompressed(path, "rt", encoding="utf-8-sig", errors="replace")


@contextmanager
def decompressed(path: str | Path, mode: Any = "rb", **options: Any) -> Iterator[Any]:
    try:
        with xopen(existing_file(path), mode, threads=0, **options) as file:
            yield file
    except Exception as error:
        if type(error).__name__ in _DECOMPRESSION_ERRORS or (isinstance(error, OSError) and error.errno is None):
            raise InputError(f"{path} is truncated or damaged ({error}); copy or download it again") from error
        raise


def first_bytes(path: str | Path) -> bytes:
    with decompressed(path) as file:
        return file.read(512)


def blocks(path: str | Path, size: int = 1 << 16) -> Iterator[tuple[int, str]]:
    """Runs of whole lines of about `size` characters, each with the number of its first line."""
    number = 1
    with open_text(path) as file:
        while block := file.read(size):
            if "\0" in block:
                raise InputError(f"{path} is {describe_binary(first_bytes(path))}")
            rest = file.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise InputError(f"{path} has a line of more than {LONGEST_LINE:,} characters, so it is not a table")
            block += rest
            yield number, block
            number += int(np.count_nonzero(np.frombuffer(block.encode(), np.uint8) == ord("\n")))  # str.count is slower


def numbered_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """The lines that hold more than separators, with their numbers."""
    for first, block in blocks(path):
        yield from filled_lines(block, first)


def filled_lines(block: str, first: int) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(block.split("\n"), first) if line.strip(_PADDING + '"'))


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def is_grouped(field: str) -> bool:
    """Whether a field is a number only in some locale, as 1,5 and 1.000.000 are."""
    return not is_number(field) and _GROUPED_NUMBER.fullmatch(field) is not None


def split(line: str, separator: str) -> list[str]:
    """The fields of a line, without quotes, padding or empty fields at the end."""
    line = line.rstrip(_PADDING)
    if separator == " ":
        return line.replace('"', "").split()
    fields = line.split(separator)
    if '"' in line and len(line) < csv.field_size_limit():
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    fields = [field.strip().strip('"') for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def line_error(path: str | Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def quoted(text: str) -> str:
    """Users' text, fit for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


class Row(NamedTuple):
    line: int
    fields: list[str]


@dataclass(frozen=True)
class Table:
    """The rows of a table that holds numbers, and what stands above them."""

    path: str | Path
    separator: str
    comments: list[str]  # lines that start with "#"
    titles: list[Row]  # other lines above the data; the last may be a header
    rows: list[Row]

    @classmethod
    def parse(cls, path: str | Path, lines: Iterable[tuple[int, str]]) -> "Table":
        """Find the separator and the first row of data among numbered lines."""
        comments, body = [], []
        for number, line in lines:
            if is_comment(line):
                comments.append(line.strip(_PADDING + '"'))
            else:
                body.append((number, line))
        separator, numeric = _shape([line for _, line in body[-_ROWS_TO_JUDGE:]])
        rows = [Row(number, fields) for number, line in body if (fields := split(line, separator))]
        first = next((index for index, row in enumerate(rows) if _is_data(row.fields, numeric)), len(rows))
        return cls(path, separator, comments, rows[:first], rows[first:])

    @property
    def header(self) -> list[str]:
        """The lower-case fields of the last title, or else of the last comment, if it is as wide as the data."""
        last_comment = [split(comment.lstrip("# "), self.separator) for comment in self.comments[-1:]]
        above = [row.fields for row in self.titles[-1:]] or last_comment
        return [field.lower() for fields in above if len(fields) >= self.width for field in fields]

    @cached_property
    def width(self) -> int:
        """The commonest number of fields."""
        widths = Counter(len(row.fields) for row in self.rows)
        return max(widths, key=lambda width: (widths[width], width), default=0)

    def error(self, row: int, cause: str) -> InputError:
        """An error that names the line of `rows[row]`."""
        return line_error(self.path, self.rows[row].line, cause)

    def sample(self, column: int) -> list[str]:
        """A column, counted from 0, with "" for rows that lack it."""
        return [row.fields[column] if column < len(row.fields) else "" for row in self.rows]

    def texts(self, column: int) -> list[str]:
        """A column that every row must have."""
        if "" in (fields := self.sample(column)):
            raise self.error(fields.index(""), f"column {column + 1} is missing")
        return fields

    def numbers(self, column: int) -> np.ndarray:
        """A column as float64, with NaN for missing values."""
        fields = self.sample(column)
        with suppress(ValueError):  # much quicker, where none is missing or wrong
            return np.fromiter(map(float, fields), np.float64, len(fields))
        rows = zip(self.rows, fields, strict=True)
        return np.array([to_number(self.path, row.line, column, field) for row, field in rows], np.float64)

    def integers(self, column: int, least: int = 0) -> np.ndarray:
        """A column of positions or indices, as int64."""
        values = self.numbers(column)
        if (wrong := ~is_whole(values) | (values < least)).any():
            field = quoted(self.texts(column)[index := int(wrong.argmax())])
            raise self.error(index, f"column {column + 1} holds {field}, not a whole number from 0 to 10^12")
        # A field such as 0.000 or 5000.000 shows that the points are decimal.
        pointed = {index: field for index, field in enumerate(self.sample(column)) if field[-4:] == ".000"}
        if pointed and all(map(_THOUSANDS.fullmatch, pointed.values())):
            index, field = min(pointed.items())
            cause = f"column {column + 1} holds {quoted(field)}, which may mean {field[:-4]} or {field[:-4]}000"
            raise self.error(index, f"{cause}; write whole numbers with no point or thousands separator")
        return values.astype(np.int64)


def read_table(path: str | Path) -> Table:
    """A whole table that is small enough to hold as Python strings."""
    return Table.parse(path, numbered_lines(path))


def is_whole(values: np.ndarray) -> np.ndarray:
    """Which values are whole numbers of a size that a genome can have."""
    return (np.abs(values) <= 1e12) & (values == np.floor(values))


def to_number(path: str | Path, line: int, column: int, field: str) -> float:
    """NaN if it is missing."""
    try:
        return np.nan if field in MISSING else float(field)
    except ValueError:
        raise line_error(path, line, not_a_number(field, column)) from None


def not_a_number(field: str, column: int) -> str:
    advice = "; write numbers with a decimal point and no thousands separator" if is_grouped(field) else ""
    return f"column {column + 1} holds {quoted(field)}, which is not a number{advice}"


def _is_numeric(field: str) -> bool:
    return is_number(field) or is_grouped(field)


def _shape(lines: list[str]) -> tuple[str, tuple[bool, ...]]:
    """The first separator that sets numbers apart in the most lines, and which columns hold them."""
    best: tuple[int, str, tuple[bool, ...]] = (0, " ", (True,))
    for separator in (separator for separator in SEPARATORS if separator == " " or separator in "".join(lines)):
        patterns = Counter(tuple(map(_is_numeric, split(line, separator))) for line in lines)
        useful = {pattern: lines for pattern, lines in patterns.items() if any(pattern) and len(pattern) > 1}
        # A title such as "Cell 1" splits on spaces alone, so a later separator must do much better.
        if sum(useful.values()) > 2 * best[0]:
            best = sum(useful.values()), separator, max(useful, key=lambda pattern: (useful[pattern], sum(pattern)))
    return best[1:]


def _is_data(fields: list[str], numeric: tuple[bool, ...]) -> bool:
    """A damaged first row counts as data, so that it is reported rather than skipped."""
    found = [_is_numeric(field) for field, expected in zip(fields, numeric, strict=False) if expected and field]
    return any(found) and 2 * sum(found) >= len(found)
