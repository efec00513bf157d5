"""Hand each kind of input to its reader."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.io.contacts import coolers, dense, detect, hic, memory, ncc, triplets
from lj3dkit.io.contacts.collect import check_resolution, collect
from lj3dkit.io.contacts.dense_text import read_text_matrix
from lj3dkit.io.contacts.layouts import LAYOUTS, NAMED_ONLY
from lj3dkit.io.contacts.lists import list_stream
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.parser import Parser
from lj3dkit.io.contacts.rows import Stream
from lj3dkit.io.text import existing_file, quoted
from lj3dkit.sizes import parse_size

_SIGNATURES = {b"\x89HDF": ("cool", "mcool", "scool"), b"HIC\0": ("hic",), b"\x93NUM": ("npy", "dense")}
_TEXT_FORMATS = {*(layout.name for layout in (*LAYOUTS, *NAMED_ONLY)), *detect.PAIRS_FORMATS, "dense"}
FORMATS = tuple(sorted(_TEXT_FORMATS.union(*_SIGNATURES.values())))


def read_contacts(
    source: Any, *, resolution: int | str | None = None, registry: Any = None, **options: Any
) -> Contacts:
    """Read a path, a square array or sparse matrix, a data frame, or a selection of `Contacts`.

    `resolution` is the one that the caller will work at. It picks the level of an .mcool or .hic file, gives the
    width of bins that have none, and must be a whole multiple of the width of those that have one.
    `options` are the fields of `ReadOptions`.
    """
    settings = ReadOptions.given(options)
    if settings.balance == "none":
        settings = replace(settings, balance=None)
    if settings.format is not None:
        settings = replace(settings, format=settings.format.lower())
        if settings.format not in FORMATS:
            raise InputError(f"unknown format {settings.format!r}; choose among {', '.join(FORMATS)}")
    width = None if resolution is None else parse_size(resolution)
    if isinstance(source, Contacts):
        return _select(source, settings, width)

    path = None
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        stream = _file_stream(path, settings, width)
    elif isinstance(source, np.ndarray):
        matrix = np.asarray(source) if isinstance(source, np.matrix) else source
        stream = dense.dense_stream(Stream("dense"), "the array", matrix, settings, width)
    elif hasattr(source, "tocoo"):
        stream = memory.sparse_stream(source, settings, width)
    elif hasattr(source, "columns") and hasattr(source, "to_numpy"):
        stream = memory.frame_stream(source, settings, width)
    else:
        raise InputError(
            f"cannot read contacts from a {type(source).__name__}; "
            "give a path, a NumPy array, a SciPy sparse matrix or a data frame"
        )
    _refuse_unused(stream, settings, path or "the input")
    return collect(stream, path, settings, width)


def _select(contacts: Contacts, options: ReadOptions, resolution: int | None) -> Contacts:
    """Options that say how to read a file have been used already, and are passed over."""
    before = contacts.source
    memory.check_contacts(contacts)
    check_resolution(before.path or "the input", resolution, contacts.bin_size)
    if not (options.chosen or options.exclude or options.assembly or options.chrom_sizes):
        return contacts
    stream = memory.contacts_stream(contacts)
    is_resized = options.assembly or options.chrom_sizes
    if is_resized:  # the sources of sizes rank as they do for a file; a region keeps its end
        stream.sizes = {name: before.sizes[name] for name in contacts.names if before.sizes.get(name)}
        stream.spans = {name: span for name, span in stream.spans.items() if name not in before.sizes}
    selected = collect(stream, None, replace(options, scaffolds=True), resolution)
    uncut = {c.name for c in {*selected.chromosomes} & {*contacts.chromosomes}}
    source = replace(
        before,
        rows=before.rows or len(contacts),
        dropped=dict(Counter(before.dropped) + Counter(selected.source.dropped)),
        notes=tuple(dict.fromkeys(before.notes + selected.source.notes)),
        sizes=selected.source.sizes if is_resized else {n: size for n, size in before.sizes.items() if n in uncut},
    )
    return replace(selected, source=source)


def _file_stream(source: str, options: ReadOptions, resolution: int | None) -> Stream:
    name, _, group = source.partition("::")
    path = existing_file(name)
    with path.open("rb") as file:
        formats = _SIGNATURES.get(file.read(4))
    if options.format and options.format not in (formats or _TEXT_FORMATS):
        raise InputError(f"{path} is {formats[0] if formats else 'text'}, not {options.format}; leave out --format")
    if formats and "cool" in formats:
        return coolers.cooler_stream(path, group, options, resolution)
    if group:
        raise InputError(f"{path} is not a cooler, so it has no group {group!r}")
    if formats and "hic" in formats:
        return hic.hic_stream(path, options, resolution)
    if formats:
        return dense.dense_stream(Stream("npy"), str(path), dense.read_npy(path), options, resolution)
    return _text_stream(path, options, resolution)


def _text_stream(path: Path, options: ReadOptions, resolution: int | None) -> Stream:
    head = detect.read_head(path)
    notes: list[str] = []
    layout = detect.find_layout(head, options.format, notes)
    stream = Stream(layout.name, sizes=_header_sizes(head), notes=notes)
    stream.assembly = next((words[0] for words in head.tagged("genome_assembly") if words), None)
    if layout is detect.DENSE:
        matrix, labels = read_text_matrix(head.table)
        return dense.dense_stream(stream, str(path), matrix, options, resolution, labels)
    titles = head.table.titles[: -1 if head.table.header else None]
    stream.notes += [f"Line {line} is skipped as a title: {quoted(' '.join(fields))}." for line, fields in titles[:3]]
    parser = Parser(head, layout)
    if layout.name in triplets.FORMATS:
        return triplets.triplet_stream(stream, path, parser.blocks, options, resolution)
    if layout.name == "ncc":
        is_new = any("." in "".join(row.fields[12:13]) for row in head.table.rows)
        return list_stream(stream, layout, ncc.unambiguous(parser, is_new), options, resolution)
    return list_stream(stream, layout, parser.blocks(), options, resolution)


def _header_sizes(head: detect.Head) -> dict[str, int]:
    sizes = {}
    for words in head.tagged("chromsize", "chromosome"):
        if len(words) == 2 and words[1].isdecimal() and len(words[1]) < 13 and int(words[1]):
            sizes[words[0]] = int(words[1])
        elif len(words) > 1:
            raise InputError(f"{head.table.path}: the header's size {quoted(' '.join(words))} is not `name length`")
    return sizes


def _refuse_unused(stream: Stream, options: ReadOptions, label: str) -> None:
    """An option that cannot apply would otherwise be ignored in silence."""
    if options.balance and stream.format not in ("cool", "mcool", "scool", "hic"):
        raise InputError(f"{label} stores no weights; --balance is for coolers and .hic files")
    if options.bins and stream.format not in ("hic-pro", "dense", "npy", "sparse"):
        raise InputError(f"{label} ({stream.format}) has its own positions; --bins is for matrices and index lists")
    if options.cell and not stream.has_cells:
        raise InputError(f"{label} holds one map, so there is no cell to choose with --cell")
