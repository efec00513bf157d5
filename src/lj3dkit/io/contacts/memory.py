"""Contacts that are already in memory: data frames, and `Contacts` to select from."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.io.contacts.collect import check_resolution, collect
from lj3dkit.io.contacts.layouts import named_roles
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.reader import ContactFile
from lj3dkit.io.contacts.rows import Ends, Rows, Stream, batch_slices
from lj3dkit.io.tracks import listed


def frame_file(file: ContactFile, frame: Any, header: list[str]) -> ContactFile:
    """A pandas or Polars frame with named columns, as the table that it would be in a file."""
    roles = set(named_roles(header))
    if len(set(header)) < len(header):
        raise InputError(f"the data frame has two columns of one name ({listed(header)}); keep one of each")
    if not ({"pos1", "pos2"} <= roles or {"end1", "end2"} <= roles) or len(roles & {"chrom1", "chrom2"}) == 1:
        raise InputError(
            f"the data frame has the columns {listed(header)}; it needs `chrom1 pos1 chrom2 pos2` or "
            "`chrom1 start1 end1 chrom2 start2 end2`, and may have `count`"
        )
    columns = [np.asarray(frame[name]) for name in frame.columns]

    def runs(chosen: list[int]) -> Iterator[list[np.ndarray]]:
        return ([columns[column][part] for column in chosen] for part in batch_slices(0, len(frame)))

    file.use_columns(header, runs)
    return file


def select(contacts: Contacts, options: ReadOptions, resolution: int | None) -> Contacts:
    """Options that say how to read a file have been used already, and are passed over."""
    before, is_resized = contacts.source, options.assembly or options.chrom_sizes
    _check(contacts)
    check_resolution(before.path or "the input", resolution, contacts.bin_size)
    if not (options.chosen or options.exclude or is_resized):
        return contacts
    # The sources of sizes rank as they do for a file; a region keeps its end.
    stream = Stream(
        batches=(_rows(contacts[part]) for part in batch_slices(0, len(contacts))),
        sizes={name: before.sizes[name] for name in contacts.names if is_resized and before.sizes.get(name)},
        spans={c.name: (c.start, c.end) for c in contacts.chromosomes if not (is_resized and c.name in before.sizes)},
        phased=contacts.phase1 is not None,
        bin_size=contacts.bin_size,
        uneven_bins=contacts.uneven_bins,
    )
    selected = collect(stream, replace(options, scaffolds=True), resolution)
    uncut = {c.name for c in {*selected.chromosomes} & {*contacts.chromosomes}}
    source = replace(
        before,
        rows=before.rows or len(contacts),
        dropped=dict(Counter(before.dropped) + Counter(selected.source.dropped)),
        notes=tuple(dict.fromkeys(before.notes + selected.source.notes)),
        sizes=selected.source.sizes if is_resized else {n: size for n, size in before.sizes.items() if n in uncut},
    )
    return replace(selected, source=source)


def _check(contacts: Contacts) -> None:
    """`Contacts` may have been made or changed by hand."""
    ends = (contacts.chrom1, contacts.pos1, contacts.phase1), (contacts.chrom2, contacts.pos2, contacts.phase2)
    if not len(contacts) or any(len(column) != len(contacts) for end in ends for column in end if column is not None):
        raise InputError("the Contacts are empty, or their columns differ in length")
    if not 0 < contacts.count.min() <= contacts.count.max() < np.inf:
        raise InputError("every count of Contacts must be a number above 0; keep contacts[contacts.count > 0]")
    size = np.array([chromosome.end for chromosome in contacts.chromosomes])
    for chrom, position, phase in ends:
        if chrom.min() < 0 or chrom.max() >= len(size) or position.min() < 0 or (position >= size[chrom]).any():
            raise InputError("some of the Contacts lie outside their `chromosomes`; positions count from 0")
        if phase is not None and np.abs(phase).max() > 1:
            raise InputError("a haplotype of Contacts must be 0, 1, or -1 for unknown")


def _rows(contacts: Contacts) -> Rows:
    def ends(chrom: np.ndarray, position: np.ndarray, phase: np.ndarray | None) -> Ends:
        start, end = position.astype(np.int64), None
        if (bins := contacts.uneven_bins) is not None:
            bead = bins.bead_at(chrom, position)
            start, end = bins.start[bead], bins.end[bead]
        elif contacts.bin_size:
            first, last = np.array([(c.start, c.end) for c in contacts.chromosomes])[chrom].T
            edge = start - start % contacts.bin_size
            start, end = np.maximum(edge, first), np.minimum(edge + contacts.bin_size, last)
        return Ends(contacts.names, chrom, start, end, phase)

    return Rows(
        ends(contacts.chrom1, contacts.pos1, contacts.phase1),
        ends(contacts.chrom2, contacts.pos2, contacts.phase2),
        contacts.count,
    )
