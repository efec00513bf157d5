from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import Chromosome, reading
from lj3dkit.reading import ContactFile, Rows, Stream
from lj3dkit_plugins.readers import _binary


@dataclass(frozen=True)
class Hic:
    """Juicer's .hic, through hictkpy. The resolution picks the level."""

    def sniff(self, file: ContactFile) -> float:
        return reading.BY_MARK * file.signature.startswith(b"HIC\0")

    def stream(self, file: ContactFile) -> Stream:
        import hictkpy

        with _binary.explained(file, ".hic file"):
            levels = hictkpy.MultiResFile(file.unpacked)
            sizes = dict(levels.chromosomes())
            width = _binary.choose_level(file, [int(level) for level in levels.resolutions()], sizes)
            level = hictkpy.File(file.unpacked, width)
            parts = [Chromosome(name, *np.minimum(file.options.stretch(name), sizes[name])[::-1]) for name in sizes]
            parts = [part for part in parts if part.start < part.end]
            _binary.check_weights(file, stored := level.avail_normalizations())
            first = dict(zip(sizes, np.cumsum([0, *(-(-size // width) for size in sizes.values())]), strict=False))
            chosen = [first[p.name] + index for p in parts for index in range(p.start // width, -(-p.end // width))]
            unused = [name for name in _binary.WEIGHTS if name in stored and not file.options.weights]
            weights = _binary.best_weights({name: np.asarray(level.weights(name))[chosen] for name in unused})
        batches = _pixels(file, level, parts, width)
        return Stream(batches=batches, sizes=sizes, bin_size=width, weights=weights, options_used=("balance",))


def _pixels(file: ContactFile, level: Any, parts: list[Chromosome], width: int) -> Iterator[Rows]:
    for pair in combinations_with_replacement(parts, 2):
        queries, weights = (f"{part.name}\t{part.start}\t{part.end}" for part in pair), file.options.weights or "NONE"
        with _binary.explained(file, ".hic file"):
            pixels = level.fetch(*queries, normalization=weights, count_type="float64", query_type="BED").to_coo()
        for rows in reading.batch_slices(0, pixels.nnz):
            ends = []
            for part, index in zip(pair, pixels.coords, strict=True):
                start = (index[rows].astype(np.int64) + part.start // width) * width  # indices count from the query
                ends.append(reading.Ends([part.name], np.zeros(len(start), np.intp), start, start + width))
            yield Rows(ends[0], ends[1], _binary.finite(pixels.data[rows]))


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    register("hic", Hic)
