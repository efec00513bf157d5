"""Lists too long for memory wait on disk, in buckets that can each be merged and binned alone."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from lj3dkit.contacts import key_ends
from lj3dkit.genome import Bins
from lj3dkit.io.contacts.merge import STATES, Merger, Packed, pack, pixel_keys, unpack
from lj3dkit.io.contacts.rows import BATCH, batch_slices

_BUCKETS = 1024
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


class Spill:
    """All the rows of one square of side `tile` share a bucket, so no two buckets share a repeat or a pixel."""

    def __init__(self, file: IO[bytes], tile: int) -> None:
        self._file: Any = file
        self._tile, self._rows, self._columns = tile, 0, 0
        self._edges: list[np.ndarray] = []  # per run, the row in the file at which each bucket starts

    def add(self, links: Packed) -> None:
        bucket, columns = np.empty(len(links.first), np.uint16), [c.view(np.int64) for c in links if c is not None]
        for part in batch_slices(0, len(bucket)):
            ends = unpack(links.first[part]), unpack(links.second[part])
            one, other = ((chrom << 24) + position // self._tile for chrom, position, _ in ends)
            bucket[part] = (one * other + one + other).view(np.uint64) * _SCRAMBLE >> 65 - _BUCKETS.bit_length()
        order = np.argsort(bucket, kind="stable")
        for part in batch_slices(0, len(order)):
            self._file.write(np.column_stack([column.take(order[part]) for column in columns]).data)
        self._edges.append(self._rows + np.append(0, np.cumsum(np.bincount(bucket, minlength=_BUCKETS))))
        self._rows, self._columns = self._rows + len(order), max(self._columns, len(columns))

    def pixels(self, merger: Merger, width: int) -> Packed:
        """The sum of the rows in each pair of bins, apart for each pair of phases."""
        bins, keys, counts = Bins.regular(merger.chromosomes, width), bytearray(), bytearray()
        for links in map(merger.merge, self._groups()):
            key: Any = pixel_keys(links, merger.chromosomes, width)
            if links.counts is None:
                key, count = np.unique(key, return_counts=True)
            else:
                key, slot = np.unique(key, return_inverse=True)
                count = np.bincount(slot, links.counts)
            keys.extend(key.data)
            counts.extend(count.astype(np.float64).data)
        key = np.frombuffer(keys, np.int64)
        total = np.frombuffer(counts).take(np.argsort(key))
        del counts
        key.sort()
        start = np.maximum(bins.start, np.array([chromosome.start for chromosome in merger.chromosomes])[bins.chain])
        locus = pack(bins.chain.astype(np.int64)[:, None], (start + bins.end)[:, None] // 2, np.arange(STATES) - 1)
        second = np.empty_like(key)
        for part in batch_slices(0, len(key)):
            key[part], second[part] = map(locus.take, key_ends(key[part]))
        return Packed(key, second, total)

    def _groups(self) -> Iterator[Packed]:
        """Neighbouring buckets, about a batch at a time."""
        edges = np.array(self._edges)
        for buckets in batch_slices(0, _BUCKETS, max(1, _BUCKETS * BATCH // self._rows)):
            starts, lengths = edges[:, buckets.start], edges[:, buckets.stop] - edges[:, buckets.start]
            table = np.empty((lengths.sum(), self._columns), np.int64)
            for start, piece in zip(starts.tolist(), np.split(table, np.cumsum(lengths[:-1])), strict=True):
                self._file.seek(start * table.itemsize * self._columns)
                self._file.readinto(piece)
            if len(table):
                first, second, *count = table.T.copy()
                yield Packed(first, second, count[0].view(np.float64) if count else None)
