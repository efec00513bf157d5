"""Square matrices, dense and sparse."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.grid import Pixels, common_step, lone_bins, pixel_stream, read_bins
from lj3dkit.io.contacts.reader import ContactFile
from lj3dkit.io.contacts.rows import BATCH, Stream, batch_slices
from lj3dkit.io.tracks import Intervals

MAX_DENSE = 25_000  # bins
_LOCUS = re.compile(r"(?:(?:.*\|)?([^\s|:]+?)[:_ -])?(\d{1,12})(?:[-_ :](\d{1,12}))?")


def dense_stream(file: ContactFile, matrix: np.ndarray, labels: list[str] | None = None) -> Stream:
    """A stream from a square array, whose rows may be labelled with their loci."""
    check_dense_size(file, len(matrix) if matrix.ndim == 2 else 0)
    return pixel_stream(_bins(file, matrix, labels), _upper_triangle(file, matrix), "bins")


def sparse_stream(file: ContactFile, matrix: Any) -> Stream:
    bins, cells = _bins(file, matrix, None), matrix.tocoo()
    pixels = ((cells.row[p], cells.col[p], cells.data[p], None) for p in batch_slices(0, cells.nnz))
    return pixel_stream(bins, pixels, "bins")


def check_dense_size(file: ContactFile, size: int) -> None:
    if size > MAX_DENSE:
        raise InputError(
            f"{file.path} has {size:,} bins or more, and the limit for a dense matrix is {MAX_DENSE:,}; "
            "give it as a sparse matrix, a cooler or a list of `bin1 bin2 count`"
        )


def _bins(file: ContactFile, matrix: Any, labels: list[str] | None) -> Intervals:
    shape = matrix.shape
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0] or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{file.path} must be a square matrix of real numbers, not {matrix.dtype} of shape {shape}; "
            "give a list of contacts as a table or a data frame"
        )
    if not file.options.bins:
        return (labels and _labelled_bins(file, labels)) or lone_bins(file, shape[0])
    bins, _ = read_bins(file, file.options.bins)
    if len(bins) != shape[0]:
        raise InputError(f"{file.path} has {shape[0]:,} rows, but {file.options.bins} lists {len(bins):,} bins")
    return bins


def _labelled_bins(file: ContactFile, labels: list[str]) -> Intervals | None:
    """Bins from labels such as `chr1:0-100000`, `chr1-0` or `100000`."""
    labels = [name.split()[-1] if len(name.split()) == 2 else name for name in labels]  # HOMER names each row twice
    loci = [locus.groups() for name in labels if (locus := _LOCUS.fullmatch(name.replace(",", "")))]
    if len(loci) < len(labels):
        return None
    names, starts, ends = zip(*loci, strict=True)
    start = np.array(starts, np.int64)
    width = np.array(ends, np.int64) - start if all(ends) else common_step(start, None)
    if width is None:
        return None
    return Intervals.named(file.path, names if all(names) else [file.lone_name()] * len(start), start, start + width)


def _upper_triangle(file: ContactFile, matrix: np.ndarray) -> Iterator[Pixels]:
    """The non-zero cells. A lone triangle is mirrored, and two that differ are averaged."""
    bands = list(batch_slices(0, len(matrix), max(16, BATCH // len(matrix))))
    has_upper = has_lower = False
    for band in bands:
        values = np.ma.filled(matrix[band], 0)
        if (wrong := (values < 0) | np.isinf(values)).any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(
                f"{file.path}, row {band.start + row + 1}, column {column + 1}: the value is {values[row, column]:g}; "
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
        yield first + band.start, second + band.start, upper[filled], None
    if not is_symmetric:
        file.notes.append("The matrix is not symmetric, so its two triangles are averaged.")
