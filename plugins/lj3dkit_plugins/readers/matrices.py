from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

import lj3dkit
from lj3dkit import InputError, reading
from lj3dkit.reading import ContactFile, Stream, Table

_NPY, _WIDEST_LIST = b"\x93NUM", 16


@dataclass(frozen=True)
class Dense:
    """A square matrix: a NumPy file, or text that may have labels, or `chr start end` before each row."""

    def sniff(self, file: ContactFile) -> float:
        if file.signature.startswith(_NPY):
            return reading.BY_MARK
        rows = [row.fields for row in file.head.rows]
        if not rows or not all(reading.is_number(field) for field in rows[-1][3:] if field):
            return 0
        has_corner, widest = not rows[0][0] and all(row[0] for row in rows[1:]), max(map(len, rows))
        most_labels = 3 * (has_corner or not all(reading.is_number(row[0]) for row in rows))
        if widest <= _WIDEST_LIST:
            is_square = 0 <= widest - len(rows) <= most_labels and len(rows) > 2
            if not (is_square and all(reading.is_number(field) for row in rows for field in row[2:] if field)):
                return 0
        cells = [row[-len(rows) :] for row in rows]
        is_symmetric = widest > 3 and cells == [list(column) for column in zip(*cells, strict=False)]
        return reading.BY_PATTERN + 0.1 * (has_corner or is_symmetric)

    def stream(self, file: ContactFile) -> Stream:
        if not file.signature.startswith(_NPY):
            return reading.dense_stream(file, *_read(file))
        try:
            matrix = np.load(file.unpacked, mmap_mode="r", allow_pickle=False)
        except Exception as error:  # NumPy evaluates the header, which can fail in many ways
            raise InputError(f"{file.path} is not a readable .npy array of numbers ({error})") from error
        return replace(reading.dense_stream(file, matrix), format="npy")


def _read(file: ContactFile) -> tuple[np.ndarray, list[str] | None]:
    """The numbers, and the label of each row if there is one."""
    if not file.head.rows:
        raise reading.misfit(file.head, "")
    table, separator, top = file.head, file.head.separator, file.head.rows[0].line
    is_word = [not reading.is_number(field) and field not in reading.MISSING for field in table.rows[-1].fields[:3]]
    words = max((column + 1 for column, flag in enumerate(is_word) if flag), default=int(_starts_with_intervals(table)))
    widest = max(len(row.fields) for row in table.rows)
    reading.check_dense_size(file, widest - 3)
    if len(table.rows[0].fields) == widest - 1 and _is_axis(_numbers(table.rows[0].fields)):
        top += 1  # a header from R, which writes no corner above the row labels

    labels, cells, room, width, shortest = [], bytearray(), 0, 0, (np.inf, 0)
    for number, line in ((n, line) for n, line in file.lines() if n >= top and not reading.is_comment(line)):
        label, values = _cells(file, number, line, words)
        # Empty cells at the end of a row are missing values, but absent ones mean that the row is cut short.
        length = len(values) if separator == " " else line.count(separator) + 1 - words
        room = room or max(length, widest - words)
        if len(values) > room:
            raise reading.line_error(file.path, number, f"found {len(values)} numbers, more than the rows above have")
        width, shortest = max(width, len(values)), min(shortest, (length, number))
        labels.append(label)
        cells.extend(np.append(values, np.full(room - len(values), np.nan)).data)
        reading.check_dense_size(file, len(labels) - 1)
    if shortest[0] < width:
        raise reading.line_error(file.path, shortest[1], f"found {shortest[0]} numbers, but other rows have {width}")
    matrix = np.frombuffer(cells).reshape(len(labels), room)[:, :width]
    return _without_labels(file.path, matrix, labels if words else None)


def _starts_with_intervals(table: Table) -> bool:
    """Whether rows begin with `chrom start end`, though the first chromosomes may be plain numbers."""
    edges = [_numbers(row.fields[1:3]) for row in table.rows[-3:] if len(row.fields) > 3]
    return len(edges) == 3 and all(b[1] - b[0] > 99 and a[0] < a[1] == b[0] for a, b in pairwise(edges))


def _cells(file: ContactFile, number: int, line: str, words: int) -> tuple[str, np.ndarray]:
    """The label of a row, which is its first `words` fields, and its numbers."""
    separator = file.head.separator.strip(" ") or None
    *label, numbers = line.rstrip("\t,; ").split(separator, words)
    with suppress(ValueError):
        if len(label) == words and all(label):
            return " ".join(label).replace('"', "").strip(), np.loadtxt([numbers], float, None, separator, ndmin=1)
    fields = reading.split(line, file.head.separator)
    values = [reading.to_number(file.path, number, column, field) for column, field in enumerate(fields[words:], words)]
    return " ".join(fields[:words]), np.array(values)


def _numbers(fields: list[str]) -> np.ndarray:
    return np.array(
        [float(field) if reading.is_number(field) and "a" not in field.lower() else np.nan for field in fields]
    )


def _without_labels(path: Path, matrix: np.ndarray, labels: list[str] | None) -> tuple[np.ndarray, list[str] | None]:
    """Set aside labels that are numbers: `start end` or `chrom start end`, or one evenly rising row or column."""
    rows, columns = matrix.shape
    if columns > 2 and rows >= columns - (labels is not None) and _is_axis(matrix[0, 1:]):
        has_corner = rows == columns and labels is None and np.array_equal(matrix[0, 1:], matrix[1:, 0])
        if rows == columns + 1 or (has_corner and not matrix[0, 0] > 0):
            matrix, labels, rows = matrix[1:], labels and labels[1:], rows - 1
    extra = columns - rows
    is_interval = extra == (2 if labels else 3) and reading.is_whole(matrix[:, :extra]).all()
    if is_interval or (extra == 1 and not labels and _is_axis(matrix[:, 0])):
        numbers = [" ".join(map(str, row)) for row in matrix[:, :extra].astype(np.int64).tolist()]
        return matrix[:, extra:], [" ".join(row) for row in zip(labels, numbers, strict=True)] if labels else numbers
    if extra:
        raise InputError(
            f"{path} has {rows:,} rows of {columns:,} numbers, so it is not a square matrix, and no list layout fits; "
            "is it cut short?"
        )
    return matrix, labels


def _is_axis(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(len(steps) and reading.is_whole(values).all() and steps[0] > 0 and (steps == steps[0]).all())


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    register("dense", Dense)
    register("npy", Dense)
