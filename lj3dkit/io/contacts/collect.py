"""From a stream of rows to `Contacts`."""

import tempfile
from contextlib import ExitStack

import numpy as np

from lj3dkit.contacts import Contacts, Source
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, Chromosome, name_key
from lj3dkit.io.contacts import loci
from lj3dkit.io.contacts.grid import USUAL_BINS
from lj3dkit.io.contacts.loci import Links
from lj3dkit.io.contacts.merge import Merger
from lj3dkit.io.contacts.options import ReadOptions, copy_name
from lj3dkit.io.contacts.rows import Stream, batch_slices
from lj3dkit.io.contacts.selection import Selection
from lj3dkit.io.contacts.spill import Spill
from lj3dkit.sizes import format_size

EXACT_ROWS = 4_000_000  # longer lists are summed into bins
_RUN_ROWS = 1_000_000
_AUTOMATIC_WIDTHS = (1_000, 5_000, 10_000, 50_000, 100_000)  # each divides the last


def check_resolution(label: str, resolution: int | None, bin_size: int | None) -> None:
    if resolution and bin_size and resolution % bin_size:
        coarser = format_size(-(-resolution // bin_size) * bin_size)
        raise InputError(
            f"{label} has bins of {format_size(bin_size)}, and {format_size(resolution)} is not a whole multiple "
            f"of that; choose a --resolution such as {coarser}"
        )


def collect(stream: Stream, path: str | None, options: ReadOptions, resolution: int | None) -> Contacts:
    label = path or "the input"
    check_resolution(label, resolution, stream.bin_size)
    selection = Selection(label, stream, options)
    bin_size = stream.bin_size
    can_shrink = path and stream.uneven_bins is None and (bin_size is None or (resolution or 0) > bin_size)

    with ExitStack() as stack:
        held, spill = _Held(), None
        for batch, rows in enumerate(stream.batches):
            held.add(selection.apply(rows))
            if batch == 0 and resolution and stream.uneven_bins is None:
                selection.check_beads(resolution)
            if can_shrink and held.rows > (_RUN_ROWS if spill else EXACT_ROWS):
                tile = resolution or _AUTOMATIC_WIDTHS[-1]
                spill = spill or Spill(stack.enter_context(tempfile.TemporaryFile()), tile)
                spill.add(held.take())
        chromosomes, place = selection.finish()
        ranks = loci.Ranks(chromosomes, bin_size) if bin_size else None
        merger = Merger(place, ranks if ranks and ranks.fit else None)
        if spill:
            if held.rows:
                spill.add(held.take())
            bin_size = resolution or _automatic_width(chromosomes)
            links = spill.pixels(merger, chromosomes, bin_size)
            stream.notes.append(f"With over {EXACT_ROWS:,} rows, contacts are summed in {format_size(bin_size)} bins.")
        else:
            links = merger.merge(held.take())

    if merger.added_mirrors:
        stream.notes.append("The two triangles of the matrix differ, so they are added.")
    dropped = dict(selection.dropped + merger.dropped)
    source = Source(
        path, stream.format, selection.rows, dropped, tuple(stream.notes), selection.sizes(chromosomes), stream.weights
    )
    (chrom1, pos1, phase1), (chrom2, pos2, phase2) = _unpack(links.first), _unpack(links.second)
    is_phased = phase1.max() >= 0 or phase2.max() >= 0
    return Contacts(
        chromosomes,
        chrom1,
        pos1,
        chrom2,
        pos2,
        np.ones(len(pos1)) if links.count is None else links.count,
        phase1 if is_phased else None,
        phase2 if is_phased else None,
        bin_size,
        None if stream.uneven_bins is None else _within(stream.uneven_bins, chromosomes),
        source,
    )


class _Held:
    """Links in memory. A bytearray grows in place, where joining arrays would need twice the room."""

    def __init__(self) -> None:
        self._columns = [bytearray() for _ in range(3)]

    @property
    def rows(self) -> int:
        return len(self._columns[0]) // 8

    def add(self, links: Links) -> None:
        for held, column, kind in zip(self._columns, links.columns, (np.int64, np.int64, np.float64), strict=False):
            held.extend(np.ascontiguousarray(column, kind).data)

    def take(self) -> Links:
        (first, second, count), self._columns = self._columns, [bytearray() for _ in range(3)]
        return Links(
            np.frombuffer(first, np.int64), np.frombuffer(second, np.int64), np.frombuffer(count) if count else None
        )


def _unpack(locus: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chromosome, position and phase. The positions overwrite `locus`."""
    chrom, phase = np.empty(len(locus), np.int16), np.empty(len(locus), np.int8)
    for part in batch_slices(0, len(locus)):
        chrom[part], phase[part] = loci.chrom(locus[part]), loci.phase(locus[part])
        locus[part] = loci.position(locus[part])
    return chrom, locus, phase


def _automatic_width(chromosomes: tuple[Chromosome, ...]) -> int:
    length = sum(chromosome.end - chromosome.start for chromosome in chromosomes)
    return next((width for width in _AUTOMATIC_WIDTHS if length <= width * USUAL_BINS), _AUTOMATIC_WIDTHS[-1])


def _within(bins: Bins, chromosomes: tuple[Chromosome, ...]) -> Bins:
    """The bins whose centres lie in `chromosomes`."""
    chains = {name_key(copy_name(name)): beads for name, beads in zip(bins.names, bins.slices, strict=True)}
    kept = []
    for chromosome in chromosomes:
        beads = chains[name_key(chromosome.name)]
        first, stop = beads.start + np.searchsorted(bins.centre[beads], [chromosome.start, chromosome.end])
        kept.append(np.arange(first, max(stop, first + 1)))
    bead, names = np.concatenate(kept), tuple(chromosome.name for chromosome in chromosomes)
    return Bins(names, np.cumsum([0, *map(len, kept)]), bins.start[bead], bins.end[bead], bins.resolution)
