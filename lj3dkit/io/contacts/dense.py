"""Square matrices."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.grid import adopt_bins, bin_ends, common_step, lone_bins, read_bins
from lj3dkit.io.contacts.options import ReadOptions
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
    check_size(label, len(matrix))
    bins = _labelled_bins(label, row_labels, options, stream.notes) if row_labels and not options.bins else None
    bins = adopt_bins(stream, bins or matrix_bins(label, len(matrix), options, resolution, stream.notes))
    stream.batches = _upper_triangle(label, matrix, bins, stream.notes)
    return stream


def read_npy(path: Path) -> np.ndarray:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception as error:  # NumPy evaluates the header, which can fail in many ways
        raise InputError(f"{path} is not a readable .npy array of numbers ({error})") from error


def check_size(label: str, size: int) -> None:
    if size > MAX_DENSE:
        raise InputError(
            f"{label} has {size:,} bins or more, and the limit for a dense matrix is {MAX_DENSE:,}; "
            "give it as a sparse matrix, a cooler or a list of `bin1 bin2 count`"
        )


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
