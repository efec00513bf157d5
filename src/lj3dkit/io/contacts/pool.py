"""The sum of many cells. A contact that one cell repeats counts once, and one that several cells share for each."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from lj3dkit.io.contacts.rows import Ends, Rows, Stream
from lj3dkit.io.contacts.split import RUN_ROWS, split_depths, split_rows, write_split


def pooled(stream: Stream) -> Stream:
    """One map without phases, since the copies of one cell are not those of another."""
    is_counted = stream.bin_size or stream.uneven_bins or not stream.has_cells
    batches = (
        replace(rows, first=replace(rows.first, phase=None), second=replace(rows.second, phase=None), cell=None)
        for rows in (stream.batches if is_counted else _counted(stream))
    )
    return replace(stream, batches=batches, phased=False)


def _counted(stream: Stream) -> Iterator[Rows]:
    """Rows with counts, which add up. The cells go through the disk, so that a few at a time can be whole in memory."""
    with TemporaryDirectory(prefix="lj3dkit-") as scratch:
        write_split(stream, folder := Path(scratch, "split"))
        totals = np.cumsum(list(split_depths(folder).values())) // RUN_ROWS
        for first, stop in pairwise([*np.unique(totals, return_index=True)[1], len(totals)]):
            parts = list(split_rows(folder, first, stop, str(stream.path)))
            yield from (rows for rows, _ in parts if rows.count is not None)
            if single := [(rows, cell) for rows, cell in parts if rows.count is None]:
                yield from _without_repeats(single)


def _without_repeats(parts: list[tuple[Rows, np.ndarray]]) -> Iterator[Rows]:
    numbers: dict[str, int] = {}

    def loci(ends: Ends) -> np.ndarray:
        chrom = np.array([numbers.setdefault(name, len(numbers)) for name in ends.names])
        return chrom[ends.chrom] << 42 | ends.start + 1

    def keys(rows: Rows, cell: np.ndarray) -> np.ndarray:
        one, other, is_out = loci(rows.first), loci(rows.second), np.any([*rows.rejected.values()], axis=0)
        return np.stack([np.minimum(one, other), np.maximum(one, other), np.where(is_out, -1, cell)])

    key = np.hstack([keys(rows, cell) for rows, cell in parts])
    order, is_repeat = np.lexsort(key), np.zeros(key.shape[1], bool)
    is_repeat[order[1:]] = ~np.diff(key[:, order]).any(axis=0)
    for (rows, _), own in zip(parts, np.split(is_repeat, np.cumsum([len(c) for _, c in parts])), strict=False):
        yield replace(rows, count=np.ones(len(own)), rejected=rows.rejected | {"repeated": own})
