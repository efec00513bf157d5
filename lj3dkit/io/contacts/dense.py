"""Square matrices, from an array or from text."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from lj3dkit.errors import InputError
from lj3dkit.io import text
from lj3dkit.io.contacts.detect import Head
from lj3dkit.io.contacts.grid import adopt_bins, bin_ends, common_step, lone_bins, read_bins
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.parser import floats, parse
from lj3dkit.io.contacts.rows import BATCH, Rows, Stream, batch_slices
from lj3dkit.io.tracks import Intervals

MAX_DENSE = 25_000  # bins
_LOCUS = re.compile(r"(?:.*\|)?([^\s|:]+?)[:_ -](\d+)(?:[-_ :](\d+))?")


def matrix_bins(label: str, size: int, options: ReadOptions, resolution: int | None, notes: list[str]) -> Intervals:
    """The bins of a matrix without labels."""
    if not options.bins:
        return lone_bins(size, resolution, label, options, notes)
    bins, _ = read_bins(options.bins, options, notes)
    if len(bins) != size:
        raise InputError(f"{label} has {size:,} rows, but {options.bins} lists {len(bins):,} bins")
    return bins


def check_matrix(label: str, shape: tuple[int, ...], dtype: np.dtype) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0] or dtype.kind not in "biuf":
        raise InputError(
            f"{label} must be a square matrix of real numbers, not {dtype} of shape {shape}; "
            "give a list of contacts as a table or a data frame"
        )


def dense_stream(
    stream: Stream,
    label: str,
    matrix: np.ndarray,
    options: ReadOptions,
    resolution: int | None,
    row_labels: list[str] | None = None,
) -> Stream:
    check_matrix(label, matrix.shape, matrix.dtype)
    _check_size(label, len(matrix))
    bins = _labelled_bins(label, row_labels, options, stream.notes) if row_labels and not options.bins else None
    bins = adopt_bins(stream, bins or matrix_bins(label, len(matrix), options, resolution, stream.notes))
    stream.batches = _upper_triangle(label, matrix, bins, stream.notes)
    return stream


def read_npy(path: Path) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # NumPy evaluates the header, which can fail in many ways
        raise InputError(f"{path} is not a readable .npy array of numbers ({error})") from error


def read_text_matrix(head: Head) -> tuple[np.ndarray, list[str] | None]:
    """The numbers, and the label of each row if there is one."""
    table, path = head.table, head.table.path
    last = table.rows[-1].fields
    words = max((column + 1 for column, field in enumerate(last[:3]) if field and not text.is_number(field)), default=0)
    width = max(len(row.fields) for row in (*table.rows, *table.titles[-1:]))
    _check_size(str(path), width - 3)

    labels, rows = [], []
    for number, line in text.numbered_lines(path):
        if number >= table.rows[0].line and not text.is_comment(line):
            label, values = _split_row(path, number, line, table.separator, words)
            labels.append(label)
            rows.append((number, values))
            if len(rows) > MAX_DENSE + 1:
                _check_size(str(path), len(rows))
    width = max(len(values) for _, values in rows)
    matrix = np.full((len(rows), width), np.nan)
    for index in reversed(range(len(rows))):
        number, values = rows.pop()
        if len(values) < width and table.separator == " ":
            raise text.line_error(path, number, f"found {len(values)} numbers, but other rows have {width}")
        matrix[index, : len(values)] = values
    return _without_labels(path, matrix, labels if words else None)


def _check_size(label: str, size: int) -> None:
    if size > MAX_DENSE:
        raise InputError(
            f"{label} has {size:,} bins or more, and the limit for a dense matrix is {MAX_DENSE:,}; "
            "give it as a sparse matrix, a cooler or a list of `bin1 bin2 count`"
        )


def _split_row(path: str | Path, number: int, line: str, separator: str, words: int) -> tuple[str, np.ndarray]:
    """The first `words` fields, and the numbers after them. Arrow reads a row as one column, which is fastest."""
    try:
        *label, rest = line.strip(" ").rstrip("\t,; ").split(separator, words)
        values = floats(parse(rest.replace(separator, "\n"), "\x1f", 1, {0: pa.float64()})[0])
        if len(values) == rest.count(separator) + 1 and all(label):
            return " ".join(label).replace('"', "").strip(), values
    except pa.ArrowInvalid:
        pass
    fields = text.split(line, separator)
    for column, field in enumerate(fields[words:], words):
        if not text.is_number(field) and field not in text.MISSING:
            raise text.line_error(path, number, text.not_a_number(field, column))
    values = np.array([float(field) if field.lower() not in _MISSING else np.nan for field in fields[words:]])
    return " ".join(fields[:words]), values


_MISSING = {word.lower() for word in text.MISSING}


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


def _labelled_bins(label: str, labels: list[str], options: ReadOptions, notes: list[str]) -> Intervals | None:
    """Bins from labels such as `chr1:0-100000`, `chr1-0` or `100000`."""
    labels = [name.split()[-1] if len(name.split()) == 2 else name for name in labels]  # HOMER names each row twice
    loci = [_LOCUS.fullmatch(name.replace(",", "")) for name in labels]
    if all(name.isdecimal() for name in labels):
        names, starts, ends = None, labels, []
    elif all(loci):
        names, starts, ends = ([locus[group] for locus in loci if locus] for group in (1, 2, 3))
    else:
        return None
    if max(len(number or "") for number in (*starts, *ends)) > 12:
        return None
    start = np.array(starts, np.int64)
    if ends and all(ends):
        end = np.array(ends, np.int64)
    elif step := common_step(start, None):
        end = start + step
    else:
        return None
    return Intervals.named(label, names or [options.lone_name(notes)] * len(start), start, end)


def _upper_triangle(label: str, matrix: np.ndarray, bins: Intervals, notes: list[str]) -> Iterator[Rows]:
    """The non-zero cells. A lone triangle is mirrored, and two that differ are averaged."""
    size = len(matrix)
    bands = list(batch_slices(0, size, max(16, BATCH // size)))
    has_upper = has_lower = False
    for band in bands:
        values = np.ma.filled(matrix[band], 0)
        for row, column in np.argwhere((values < 0) | np.isinf(values))[:1]:
            raise InputError(
                f"{label}, row {band.start + row + 1}, column {column + 1}: the value is {values[row, column]:g}; "
                "contacts need counts or frequencies of 0 or more, not logarithms or correlations"
            )
        has_upper = has_upper or bool(np.triu(values > 0, band.start + 1).any())
        has_lower = has_lower or bool(np.tril(values > 0, band.start - 1).any())

    is_symmetric = True
    for band in bands:
        upper, lower = (
            np.fmax(np.ma.filled(side[band, band.start :], 0), 0, dtype=np.float64) for side in (matrix, matrix.T)
        )
        if not (has_upper and has_lower):
            upper = lower if has_lower else upper
        elif (upper != lower).any():
            is_symmetric = is_symmetric and np.allclose(upper, lower, rtol=1e-4, atol=0)
            upper = (upper + lower) / 2
        filled = np.triu(upper > 0)
        first, second = np.nonzero(filled)
        yield Rows(
            bin_ends(bins, first + band.start),
            bin_ends(bins, second + band.start),
            upper[filled],
            lambda row, rows=first + band.start: f"{label}, row {rows[row] + 1}",  # type: ignore[misc]
        )
    if not is_symmetric:
        notes.append("The matrix is not symmetric, so its two triangles are averaged.")
