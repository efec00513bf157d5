"""Contacts that are already in memory: sparse matrices, data frames, and `Contacts` to select from."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.io.contacts.dense import check_matrix, dense_stream, matrix_bins
from lj3dkit.io.contacts.grid import adopt_bins, bin_ends, spans
from lj3dkit.io.contacts.layouts import Layout, named_layout, named_roles
from lj3dkit.io.contacts.lists import list_stream
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.parser import Block, Labels, refuse_first, role_kind, used_columns
from lj3dkit.io.contacts.rows import Ends, Rows, Stream, batch_slices
from lj3dkit.io.contacts.triplets import triplet_stream
from lj3dkit.io.text import is_whole
from lj3dkit.io.tracks import listed


def sparse_stream(matrix: Any, options: ReadOptions, resolution: int | None) -> Stream:
    label, stream = "the sparse matrix", Stream("sparse")
    check_matrix(label, matrix.shape, matrix.dtype)
    bins = adopt_bins(stream, matrix_bins(label, matrix.shape[0], options, resolution, stream.notes))
    cells = matrix.tocoo()
    stream.batches = (
        Rows(
            bin_ends(bins, cells.row[part]),
            bin_ends(bins, cells.col[part]),
            cells.data[part].astype(np.float64),
            lambda _: label,
        )
        for part in batch_slices(0, cells.nnz)
    )
    return stream


def frame_stream(frame: Any, options: ReadOptions, resolution: int | None) -> Stream:
    """A pandas or Polars frame with named columns, or a square one of numbers."""
    stream, header = Stream("data frame"), [str(name) for name in frame.columns]
    roles = named_roles(header)
    if len(set(header)) < len(header) and set(roles) != {"other"}:
        raise InputError(f"the data frame has two columns of one name ({listed(header)}); keep one of each")
    layout = named_layout(header)
    if layout:
        return list_stream(stream, layout, _frame_blocks(frame, layout), options, resolution)
    if {"pos1", "pos2"} <= set(roles) and not {"chrom1", "chrom2", "end1", "end2"} & set(roles):
        lone = Layout(stream.format, " ".join(roles))
        if "count" not in roles:
            return list_stream(stream, lone, _frame_blocks(frame, lone), options, resolution)
        stream.format = options.format or "three-column"
        return triplet_stream(stream, None, lambda: _frame_blocks(frame, lone), options, resolution)
    if len(frame) == len(header) and set(roles) == {"other"}:
        return dense_stream(Stream("dense"), "the data frame", frame.to_numpy(), options, resolution, header)
    raise InputError(
        f"the data frame has the columns {listed(header)}; it needs `chrom1 pos1 chrom2 pos2` or "
        "`chrom1 start1 end1 chrom2 start2 end2`, and may have `count`"
    )


def _frame_blocks(frame: Any, layout: Layout) -> Iterator[Block]:
    names = {role: frame.columns[column] for role, column in used_columns(layout).items()}
    columns = {role: np.asarray(frame[name]) for role, name in names.items()}
    for part in batch_slices(0, len(frame)):
        block = Block({}, {}, lambda row, first=part.start: f"the data frame, row {first + row}")  # type: ignore[misc]
        for role, column in columns.items():
            if role_kind(role) == "labels":
                block.labels[role] = Labels.of([str(word) for word in column[part].tolist()])
                continue
            try:
                values = column[part].astype(np.float64)
            except (TypeError, ValueError) as error:
                raise InputError(f"the data frame's column {names[role]!r} must hold numbers ({error})") from error
            if role_kind(role) == "integers":
                refuse_first(block, ~is_whole(values), f"{names[role]} is not a whole number")
                values = values.astype(np.int64)
            block.numbers[role] = values
        yield block


def check_contacts(contacts: Contacts) -> None:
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


def contacts_stream(contacts: Contacts) -> Stream:
    return Stream(
        contacts.source.format,
        (_rows(contacts[part]) for part in batch_slices(0, len(contacts))),
        spans=spans(contacts.chromosomes),
        phased=contacts.phase1 is not None,
        bin_size=contacts.bin_size,
        uneven_bins=contacts.uneven_bins,
    )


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
        lambda _: contacts.source.path or "the contacts",
    )
