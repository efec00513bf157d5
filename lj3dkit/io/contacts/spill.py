"""Lists too long for memory wait on disk, in buckets that can each be merged and binned alone."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from lj3dkit.genome import Bins, Chromosome
from lj3dkit.io.contacts import loci
from lj3dkit.io.contacts.loci import Links
from lj3dkit.io.contacts.merge import Merger
from lj3dkit.io.contacts.rows import BATCH, batch_slices

_BUCKETS = 1024
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


class Spill:
    """All the rows of one square of side `tile` share a bucket, so no two buckets share a repeat or a pixel."""

    def __init__(self, file: IO[bytes], tile: int) -> None:
        self._file, self._tile = file, tile
        self._columns = 0
        self._edges: list[np.ndarray] = []  # per run, the row in the file at which each bucket starts
        self._rows = 0

    def add(self, links: Links) -> None:
        bucket = np.concatenate([self._bucket(links[part]) for part in batch_slices(0, len(links))])
        order = np.argsort(bucket, kind="stable")
        columns = [column.view(np.int64) for column in links.columns]
        for part in batch_slices(0, len(order)):
            self._file.write(np.column_stack([column.take(order[part]) for column in columns]).data)
        self._edges.append(self._rows + np.append(0, np.cumsum(np.bincount(bucket, minlength=_BUCKETS))))
        self._rows += len(order)
        self._columns = len(columns)

    def pixels(self, merger: Merger, chromosomes: tuple[Chromosome, ...], width: int) -> Links:
        """The sum of the rows in each pair of bins, apart for each pair of phases."""
        bins = Bins.regular(chromosomes, width)
        ranks = loci.Ranks(chromosomes, width)
        keys, counts = bytearray(), bytearray()
        for group in self._groups():
            links = merger.merge(group)
            key = ranks.keys(links)
            if links.count is None:
                key, count = np.unique(key, return_counts=True)
            else:
                key, slot = np.unique(key, return_inverse=True)
                count = np.bincount(slot, links.count)
            keys.extend(key.data)
            counts.extend(count.astype(np.float64).data)

        key = np.frombuffer(keys, np.int64)
        total = np.frombuffer(counts).take(np.argsort(key))
        del counts
        key.sort()
        start = np.maximum(bins.start, np.array([chromosome.start for chromosome in chromosomes])[bins.chain])
        chain, centre = bins.chain.astype(np.int64)[:, None], (start + bins.end)[:, None] // 2
        locus = loci.pack(chain, centre, np.arange(loci.STATES) - 1).ravel()
        second = np.empty_like(key)
        for part in batch_slices(0, len(key)):
            second[part] = locus.take(key[part] & 0xFFFFFFFF)
            key[part] = locus.take(key[part] >> 32)
        return Links(key, second, total)

    def _bucket(self, links: Links) -> np.ndarray:
        first, second = ((loci.chrom(end) << 24) + loci.position(end) // self._tile for end in links.columns[:2])
        either_way = (first * second + first + second).view(np.uint64)
        return (either_way * _SCRAMBLE >> np.uint64(65 - _BUCKETS.bit_length())).astype(np.uint16)

    def _groups(self) -> Iterator[Links]:
        """Neighbouring buckets, about a batch at a time."""
        edges = np.array(self._edges)
        for buckets in batch_slices(0, _BUCKETS, max(1, _BUCKETS * BATCH // self._rows)):
            starts, lengths = edges[:, buckets.start], edges[:, buckets.stop] - edges[:, buckets.start]
            table = np.empty((lengths.sum(), self._columns), np.int64)
            for start, piece in zip(starts.tolist(), np.split(table, np.cumsum(lengths[:-1])), strict=True):
                self._file.seek(start * table.itemsize * self._columns)
                self._file.readinto(piece)  # type: ignore[attr-defined]
            if len(table):
                first, second, *count = table.T.copy()
                yield Links(first, second, count[0].view(np.float64) if count else None)
