"""Juicer's `.hic` files, through hictkpy."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import Chromosome
from lj3dkit.io.contacts.grid import choose_level
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.rows import Ends, Rows, Stream, batch_slices
from lj3dkit.io.tracks import listed


def hic_stream(path: Path, options: ReadOptions, resolution: int | None) -> Stream:
    import hictkpy

    stream = Stream("hic")
    with _explained(path):
        levels = hictkpy.MultiResFile(path)
        stream.sizes = dict(levels.chromosomes())
        stored = [int(level) for level in levels.resolutions()]
        stream.bin_size = choose_level(str(path), stored, stream.sizes, resolution, options, stream.notes)
        file = hictkpy.File(path, stream.bin_size)
        if options.balance and options.balance not in (weights := file.avail_normalizations()):
            raise InputError(f"{path} has no weights called {options.balance!r}; it has {listed(weights) or 'none'}")
    stretches = {name: options.stretch(name) for name in stream.sizes}
    parts = [Chromosome(name, min(end, stream.sizes[name]), start) for name, (start, end) in stretches.items()]
    parts = [part for part in parts if part.start < part.end]
    stream.batches = _pixels(path, file, parts, stream.bin_size, options.balance)
    return stream


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, OverflowError) as error:
        raise InputError(f"{path} is not a readable .hic file; is it truncated or damaged? ({error})") from error


def _pixels(path: Path, file: Any, parts: list[Chromosome], width: int, balance: str | None) -> Iterator[Rows]:
    for pair in combinations_with_replacement(parts, 2):
        queries = (f"{part.name}\t{part.start}\t{part.end}" for part in pair)
        with _explained(path):
            found = file.fetch(*queries, normalization=balance or "NONE", count_type="float64", query_type="BED")
            pixels = found.to_coo()
        for rows in batch_slices(0, pixels.nnz):
            ends = []
            for part, index in zip(pair, pixels.coords, strict=True):
                start = (index[rows].astype(np.int64) + part.start // width) * width  # indices count from the query
                ends.append(Ends([part.name], np.zeros(len(start), np.intp), start, start + width))
            yield Rows(ends[0], ends[1], pixels.data[rows], lambda _: str(path))
