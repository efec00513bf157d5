"""Juicer's `.hic` files, through hictkpy."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.grid import choose_level
from lj3dkit.io.contacts.options import ReadOptions, copy_name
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
    names = [name for name in stream.sizes if not options.leaves_out(copy_name(name))]
    stream.batches = _pixels(path, file, names, stream.bin_size, options.balance)
    return stream


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (RuntimeError, ValueError, IndexError, OverflowError) as error:
        raise InputError(f"{path} is not a readable .hic file; is it truncated or damaged? ({error})") from error


def _pixels(path: Path, file: Any, names: list[str], width: int, balance: str | None) -> Iterator[Rows]:
    for pair in combinations_with_replacement(names, 2):
        with _explained(path):
            pixels = file.fetch(*pair, normalization=balance or "NONE", count_type="float64").to_coo()
        for part in batch_slices(0, pixels.nnz):
            starts = (index[part].astype(np.int64) * width for index in pixels.coords)
            first, second = (
                Ends([name], np.zeros(len(start), np.intp), start, start + width)
                for name, start in zip(pair, starts, strict=True)
            )
            yield Rows(first, second, pixels.data[part], lambda _: str(path))
