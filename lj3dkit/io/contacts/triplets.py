"""Rows of three numbers: bin ids with a BED file, bin indices, bin starts, or plain positions."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import MAX_BEADS
from lj3dkit.io.contacts.grid import adopt_bins, bin_ends, common_step, lone_bins, read_bins
from lj3dkit.io.contacts.layouts import Layout
from lj3dkit.io.contacts.lists import list_stream
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.parser import Block, refuse_first
from lj3dkit.io.contacts.rows import MOST_COUNT, Rows, Stream
from lj3dkit.io.text import is_number
from lj3dkit.io.tracks import Intervals

FORMATS = ("three-column", "bin-indices", "positions", "hic-pro")
_MATRIX = re.compile(r"(.*?)(_iced)?\.matrix(\.\w+)?")
_LONGEST_CHROMOSOME = 5 * 10**9
_LEAST_OCCUPANCY = 0.05  # the share of the numbers in their range that indices use; base pairs use far fewer

Blocks = Callable[[], Iterable[Block]]  # what the numbers mean depends on all of them, so they are read twice


def triplet_stream(
    stream: Stream, path: Path | None, blocks: Blocks, options: ReadOptions, resolution: int | None
) -> Stream:
    label = str(path or "the input")
    used = _used_numbers(blocks())
    if not len(used):
        return stream

    bed = options.bins or _needed_bed(path, stream.format)
    if bed:
        stream.format = "hic-pro"
        if not options.bins:
            stream.notes.append(f"The bins are read from {bed}.")
        bins, ids = _listed_bins(bed, used, options, stream.notes)
    elif _are_indices(label, stream.format, used, resolution):
        stream.format = "bin-indices"
        base = int(used[0] > 0)
        stream.notes.append(f"The first two columns are taken to be bin indices, counted from {base}.")
        bins = lone_bins(int(used[-1]) + 1 - base, resolution, label, options, stream.notes)
        ids = np.arange(len(bins)) + base
    else:
        is_guess, stream.format = stream.format == "three-column", "positions"
        stream.notes.append("The first two columns are taken to be base pairs on one chromosome.")
        rows = _on_one_chromosome(label, blocks()) if is_guess and common_step(used, None) else blocks()
        return list_stream(stream, Layout(stream.format, "pos1 pos2 count"), rows, options, resolution)
    stream.batches = _looked_up(blocks(), adopt_bins(stream, bins), ids)
    if not bed:
        stream.spans = {}  # the last index need not be the last bin
    return stream


def _used_numbers(blocks: Iterable[Block]) -> np.ndarray:
    """The distinct numbers of the first two columns, ascending; only some of them if they cannot be indices."""
    is_used = np.zeros(MAX_BEADS + 1, bool)
    for block in blocks:
        first, second = block.numbers["pos1"], block.numbers["pos2"]
        refuse_first(block, np.minimum(first, second) < 0, "a bin or position is negative")
        if max(first.max(), second.max()) > MAX_BEADS:
            return np.unique(np.concatenate([np.flatnonzero(is_used), first, second]))
        is_used[first] = is_used[second] = True
    return np.flatnonzero(is_used)


def _on_one_chromosome(label: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """The pixels of one chromosome fill one triangle, or both alike. Those of two chromosomes fill a rectangle."""
    moments = np.zeros((2, 3))  # per triangle: the counts, and the counts times the lesser and the greater position
    for block in blocks:
        first, second, count = (block.numbers[role] for role in ("pos1", "pos2", "count"))
        for side, inside in enumerate((first < second, first > second)):
            inside &= np.abs(count) <= MOST_COUNT  # other rows are dropped or refused later
            for kind, factor in enumerate((1, np.minimum(first, second), np.maximum(first, second))):
                moments[side, kind] += np.sum(np.where(inside, count, 0) * factor)
        yield block
    if (moments[:, 0] > 0).all() and not np.allclose(moments[0], moments[1], rtol=1e-5, atol=0):
        raise InputError(
            f"{label} has pixels on both sides of the diagonal that do not mirror each other, as a dump of two "
            "different chromosomes has; write such rows as `chrom1 pos1 chrom2 pos2 count`. "
            "If they do lie on one chromosome, give --format positions"
        )


def bed_beside(path: Path) -> str | None:
    """HiC-Pro writes NAME.matrix and NAME_abs.bed."""
    if not (match := _MATRIX.fullmatch(path.name)):
        return None
    beds = (path.with_name(f"{match[1]}{end}{packed}") for end in ("_abs.bed", ".bed") for packed in ("", ".gz"))
    return next((str(bed) for bed in beds if bed.is_file()), None)


def _needed_bed(path: Path | None, format: str) -> str | None:
    if format != "hic-pro" and not (format == "three-column" and path and _MATRIX.fullmatch(path.name)):
        return None
    if path and (bed := bed_beside(path)):
        return bed
    raise InputError(
        f"{path or 'the input'} is a HiC-Pro matrix, which needs its bins: give the _abs.bed file with --bins. "
        "If it holds one chromosome, --format bin-indices reads it alone"
    )


def _listed_bins(bed: str, used: np.ndarray, options: ReadOptions, notes: list[str]) -> tuple[Intervals, np.ndarray]:
    """The bins of a BED file, and the id that the matrix uses for each."""
    bins, table = read_bins(bed, options, notes)
    if table.width == 4 and is_number(table.rows[0].fields[-1]):
        ids = table.integers(3)
        if len(np.unique(ids)) < len(ids):
            raise InputError(f"{bed}: the ids in column 4 must all differ")
    elif used[0] == 0 or used[-1] >= len(bins):
        ids = np.arange(len(bins)) + (used[0] > 0)
    else:
        raise InputError(f"the matrix may count the bins of {bed} from 0 or from 1; add each bin's id as column 4")
    if (ids.min(), used[0]) == (1, 0) and used[-1] < ids.max():
        notes.append(f"The matrix counts bins from 0 and {bed} from 1; the ids are shifted to match.")
        return bins, ids - 1
    if ids.min() == 0 < used[0] and used[-1] == ids.max() + 1:
        notes.append(f"The matrix counts bins from 1 and {bed} from 0; the ids are shifted to match.")
        return bins, ids + 1
    return bins, ids


def _are_indices(label: str, format: str, used: np.ndarray, resolution: int | None) -> bool:
    if format != "three-column":
        return format == "bin-indices"
    largest = int(used[-1])
    if common_step(used, None) or largest > MAX_BEADS:
        return False
    if largest < (resolution or 0) or len(used) > _LEAST_OCCUPANCY * (largest - used[0]):
        return True
    if largest * (resolution or 0) > _LONGEST_CHROMOSOME:
        return False
    raise InputError(
        f"the first two columns of {label} may be bin indices or base pairs; give --format bin-indices with "
        "--resolution, or --format positions"
    )


def _looked_up(blocks: Iterable[Block], bins: Intervals, ids: np.ndarray) -> Iterator[Rows]:
    order = np.argsort(ids)
    is_consecutive = (np.diff(ids) == 1).all()
    for block in blocks:
        ends = []
        for wanted in (block.numbers["pos1"], block.numbers["pos2"]):
            place = wanted - ids[0] if is_consecutive else np.searchsorted(ids, wanted, sorter=order)
            row = order.take(place, mode="clip")
            cause = f"a bin id is not in {bins.path}, whose ids run from {ids[order[0]]} to {ids[order[-1]]}"
            refuse_first(block, ids.take(row) != wanted, cause)
            ends.append(bin_ends(bins, row))
        yield Rows(ends[0], ends[1], block.numbers["count"], block.locate)
