"""From a stream of rows to `Contacts`."""

import tempfile
from contextlib import ExitStack

import numpy as np

from lj3dkit.contacts import Contacts, Source
from lj3dkit.errors import TEMPORARY, InputError, writing_to
from lj3dkit.genome import Bins, Chromosome, find_chromosomes
from lj3dkit.io.contacts.merge import Merger, Packed, unpack
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.rows import USUAL_BINS, Stream, batch_slices
from lj3dkit.io.contacts.selection import Selection
from lj3dkit.io.contacts.species import one_species
from lj3dkit.io.contacts.spill import Spill
from lj3dkit.sizes import format_size

EXACT_ROWS = 4_000_000  # longer lists are summed into bins of the resolution asked for
CELL_ROWS = 32_000_000  # without one, they stay exact while they may be one cell, whose depth will choose it
_RUN_ROWS = 1_000_000
_WIDTHS = (1_000, 5_000, 10_000, 50_000, 100_000)  # to sum in without a resolution; each divides the last


def check_resolution(label: str, resolution: int | None, bin_size: int | None) -> None:
    if resolution and bin_size and resolution % bin_size:
        raise InputError(
            f"{label} has bins of {format_size(bin_size)}, and {format_size(resolution)} is not a whole multiple "
            f"of that; choose a --resolution such as {format_size(-(-resolution // bin_size) * bin_size)}"
        )


def collect(stream: Stream, options: ReadOptions, resolution: int | None) -> Contacts:
    stream, most = one_species(stream, options), EXACT_ROWS if resolution or options.pool else CELL_ROWS
    selection, bin_size = Selection(stream, options), stream.bin_size
    check_resolution(selection.label, resolution, bin_size)
    can_shrink = stream.path and stream.uneven_bins is None and (bin_size is None or (resolution or 0) > bin_size)
    held, spill = [bytearray() for _ in Packed._fields], None  # they grow in place; joining arrays needs twice the room
    with writing_to(TEMPORARY), ExitStack() as stack:
        for batch, rows in enumerate(stream.batches):
            for column, values in zip(held, selection.apply(rows), strict=True):
                column.extend(b"" if values is None else np.ascontiguousarray(values).data)
            if batch == 0 and resolution and stream.uneven_bins is None:
                selection.check_beads(resolution)
            if can_shrink and len(held[0]) > 8 * (_RUN_ROWS if spill else most):
                spill = spill or Spill(stack.enter_context(tempfile.TemporaryFile()), resolution or _WIDTHS[-1])
                spill.add(_take(held))
        chromosomes, place = selection.finish()
        merger = Merger(chromosomes, place, bin_size)
        if spill:
            spill.add(_take(held))
            length = sum(chromosome.end - chromosome.start for chromosome in chromosomes)
            bin_size = resolution or next((width for width in _WIDTHS if length <= width * USUAL_BINS), _WIDTHS[-1])
            stream.notes.append(f"With over {most:,} rows, contacts are summed in {format_size(bin_size)} bins.")
        links = spill.pixels(merger, bin_size) if spill and bin_size else merger.merge(_take(held))

    dropped, notes = dict(selection.dropped + merger.dropped), (*stream.notes, *merger.notes)
    sizes = selection.sizes(chromosomes)
    source = Source(stream.path, stream.format, selection.rows, dropped, notes, sizes, stream.weights)
    (chrom1, pos1, phase1), (chrom2, pos2, phase2) = _unpacked(links.first), _unpacked(links.second)
    count = np.ones(len(pos1)) if links.counts is None else links.counts
    first, second = (phase1, phase2) if phase1.max() >= 0 or phase2.max() >= 0 else (None, None)
    uneven_bins = stream.uneven_bins and _within(stream.uneven_bins, chromosomes)
    return Contacts(chromosomes, chrom1, pos1, chrom2, pos2, count, first, second, bin_size, uneven_bins, source)


def _take(held: list[bytearray]) -> Packed:
    (first, second, count), held[:] = held, [bytearray() for _ in held]
    return Packed(np.frombuffer(first, "i8"), np.frombuffer(second, "i8"), np.frombuffer(count) if count else None)


def _unpacked(locus: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chromosome, position and phase. The positions overwrite `locus`."""
    chrom, phase = np.empty(len(locus), np.int16), np.empty(len(locus), np.int8)
    for part in batch_slices(0, len(locus)):
        chrom[part], locus[part], phase[part] = unpack(locus[part])
    return chrom, locus, phase


def _within(bins: Bins, chromosomes: tuple[Chromosome, ...]) -> Bins:
    """The bins whose centres lie in `chromosomes`."""
    kept = []
    for chromosome in chromosomes:
        beads = bins.slices[find_chromosomes(chromosome.name, bins.names)[0]]
        first, stop = beads.start + np.searchsorted(bins.centre[beads], [chromosome.start, chromosome.end])
        kept.append(np.arange(first, max(stop, first + 1)))
    bead, names = np.concatenate(kept), tuple(chromosome.name for chromosome in chromosomes)
    return Bins(names, np.cumsum([0, *map(len, kept)]), bins.start[bead], bins.end[bead], bins.resolution)
