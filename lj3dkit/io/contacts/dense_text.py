"""Square matrices as text, with or without labels."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from lj3dkit.errors import InputError
from lj3dkit.io import text
from lj3dkit.io.contacts.dense import check_size
from lj3dkit.io.contacts.parser import floats, parse


def read_text_matrix(table: text.Table) -> tuple[np.ndarray, list[str] | None]:
    """The numbers of the file that starts with `table`, and the label of each row if there is one."""
    path, separator, top = table.path, table.separator, table.rows[0].line
    is_word = [not text.is_number(field) and field not in text.MISSING for field in table.rows[-1].fields[:3]]
    words = max((column + 1 for column, flag in enumerate(is_word) if flag), default=0)
    words = words or int(_starts_with_intervals(table))
    widest = max(len(row.fields) for row in table.rows)
    check_size(str(path), widest - 3)

    labels, cells, room, width, shortest = [], bytearray(), 0, 0, (np.inf, 0)
    for number, line in text.numbered_lines(path):
        if number < top or text.is_comment(line):
            continue
        if number == top and len(table.rows[0].fields) == widest - 1 and _is_axis(_numbers(table.rows[0].fields)):
            continue  # R writes no corner above the row labels
        label, values = _split_row(path, number, line, separator, words)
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


def _split_row(path: str | Path, number: int, line: str, separator: str, words: int) -> tuple[str, np.ndarray]:
    """The first `words` fields, and the numbers after them. Arrow reads a row as one column, which is fastest."""
    try:
        *label, rest = line.strip(" ").rstrip("\t,; ").split(separator, words)
        values = floats(parse(rest.replace(separator, "\n"), "\x1f", 1, {0: pa.float64()})[0])
        if len(values) == rest.count(separator) + 1 and len(label) == words and all(label):
            return " ".join(label).replace('"', "").strip(), values
    except pa.ArrowInvalid:
        pass
    fields = text.split(line, separator)
    for column, field in enumerate(fields[words:], words):
        if not text.is_number(field) and field not in text.MISSING:
            raise text.line_error(path, number, text.not_a_number(field, column))
    return " ".join(fields[:words]), _numbers(fields[words:])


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
