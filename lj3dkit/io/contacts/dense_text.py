"""Square matrices as text, with or without labels."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from lj3dkit.errors import InputError
from lj3dkit.io import text
from lj3dkit.io.contacts.dense import check_size
from lj3dkit.io.contacts.parser import BLOCK, floats, parse

Cells = tuple[str, np.ndarray]  # the label and the numbers of a row


def read_text_matrix(table: text.Table) -> tuple[np.ndarray, list[str] | None]:
    """The numbers of the file that starts with `table`, and the label of each row if there is one."""
    path, separator, top = table.path, table.separator, table.rows[0].line
    is_word = [not text.is_number(field) and field not in text.MISSING for field in table.rows[-1].fields[:3]]
    words = max((column + 1 for column, flag in enumerate(is_word) if flag), default=0)
    words = words or int(_starts_with_intervals(table))
    widest = max(len(row.fields) for row in table.rows)
    check_size(str(path), widest - 3)

    if len(table.rows[0].fields) == widest - 1 and _is_axis(_numbers(table.rows[0].fields)):
        top += 1  # a header from R, which writes no corner above the row labels

    labels, cells, room, width, shortest = [], bytearray(), 0, 0, (np.inf, 0)
    for (number, line), (label, values) in _rows(path, top, separator, words):
        # Empty cells at the end of a row are missing values, but absent ones mean that the row is cut short.
        length = len(values) if separator == " " else line.count(separator) + 1 - words
        room = room or max(length, widest - words)
        if len(values) > room:
            raise text.line_error(path, number, f"found {len(values)} numbers, more than the rows above have")
        width, shortest = max(width, len(values)), min(shortest, (length, number))
        labels.append(label)
        cells.extend(np.append(values, np.full(room - len(values), np.nan)).data)
        check_size(str(path), len(labels) - 1)
    if shortest[0] < width:
        raise text.line_error(path, shortest[1], f"found {shortest[0]} numbers, but other rows have {width}")
    matrix = np.frombuffer(cells).reshape(len(labels), room)[:, :width]
    return _without_labels(path, matrix, labels if words else None)


def _starts_with_intervals(table: text.Table) -> bool:
    """Whether rows begin with `chrom start end`, though the first chromosomes may be plain numbers."""
    edges = [_numbers(row.fields[1:3]) for row in table.rows[-3:] if len(row.fields) > 3]
    return len(edges) == 3 and all(b[1] - b[0] > 99 and a[0] < a[1] == b[0] for a, b in pairwise(edges))


def _rows(path: str | Path, top: int, separator: str, words: int) -> Iterator[tuple[tuple[int, str], Cells]]:
    """Each numbered line from `top` on, with its cells. The label is the first `words` fields."""
    for first, block in text.blocks(path, BLOCK):
        lines = [(n, line) for n, line in text.filled_lines(block, first) if n >= top and not text.is_comment(line)]
        cells = _quickly([line for _, line in lines], separator, words)
        yield from zip(lines, cells or (_carefully(path, *line, separator, words) for line in lines), strict=True)


def _quickly(lines: list[str], separator: str, words: int) -> list[Cells] | None:
    """Arrow reads all the numbers as one column, which is much faster than thousands of columns."""
    parts = [line.strip(" ").rstrip("\t,; ").split(separator, words) for line in lines]
    if not all(len(fields) > words and all(fields) for fields in parts):
        return None
    column = separator.join(fields[-1] for fields in parts).replace(separator, "\n")
    try:
        values = floats(parse(column, "\x1f", 1, {0: pa.float64()})[0])
    except pa.ArrowInvalid:
        return None
    ends = np.cumsum([fields[-1].count(separator) + 1 for fields in parts])
    if len(values) != ends[-1]:  # Arrow skips empty cells
        return None
    labels = (" ".join(fields[:-1]).replace('"', "").strip() for fields in parts)
    return list(zip(labels, np.split(values, ends[:-1]), strict=True))


def _carefully(path: str | Path, number: int, line: str, separator: str, words: int) -> Cells:
    fields = text.split(line, separator)
    values = np.empty(len(fields[words:]))
    for index, field in enumerate(fields[words:]):
        try:
            values[index] = np.nan if field in text.MISSING else float(field)
        except ValueError:
            raise text.line_error(path, number, text.not_a_number(field, words + index)) from None
    return " ".join(fields[:words]), values


def _numbers(fields: list[str]) -> np.ndarray:
    return np.array(
        [float(field) if text.is_number(field) and "a" not in field.lower() else np.nan for field in fields]
    )


def _without_labels(
    path: str | Path, matrix: np.ndarray, labels: list[str] | None
) -> tuple[np.ndarray, list[str] | None]:
    """Set aside labels that are numbers: `start end` or `chrom start end`, or one evenly rising row or column."""
    rows, columns = matrix.shape
    if columns > 2 and rows >= columns - (labels is not None) and _is_axis(matrix[0, 1:]):
        has_corner = rows == columns and labels is None and np.array_equal(matrix[0, 1:], matrix[1:, 0])
        if rows == columns + 1 or (has_corner and not matrix[0, 0] > 0):
            matrix, labels, rows = matrix[1:], labels and labels[1:], rows - 1
    extra = columns - rows
    is_interval = extra == (2 if labels else 3) and text.is_whole(matrix[:, :extra]).all()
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
    return bool(len(steps) and text.is_whole(values).all() and steps[0] > 0 and (steps == steps[0]).all())
