"""Hand each input to its reader."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.io.contacts.cells import one_cell
from lj3dkit.io.contacts.collect import collect
from lj3dkit.io.contacts.layouts import misfit, named_roles
from lj3dkit.io.contacts.matrices import dense_stream, sparse_stream
from lj3dkit.io.contacts.memory import frame_file, select
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.pool import pooled
from lj3dkit.io.contacts.reader import BY_MARK, ContactFile, HasCompanions, ListsCells, Reader
from lj3dkit.io.contacts.rows import Rows, Stream
from lj3dkit.io.contacts.several import holds_several, open_several
from lj3dkit.io.text import existing_file
from lj3dkit.parameters import configure
from lj3dkit.registry import Entry, Registry, installed, registry_with
from lj3dkit.sizes import parse_size


def read_contacts(
    source: Any,
    *,
    resolution: int | str | None = None,
    plugins: Iterable[str | Path] | str | Path = (),
    registry: Registry | None = None,
    **options: Any,
) -> Contacts:
    """Read a path or several, a square array or sparse matrix, a data frame, a `Stream`, or a selection of `Contacts`.

    `resolution` is the one that the caller will work at. It picks the level of an .mcool or .hic file, gives the
    width of bins that have none, and must be a whole multiple of the width of those that have one.
    `plugins` are files with more readers. `options` are the fields of `ReadOptions`.
    """
    settings, width = ReadOptions.given(options), None if resolution is None else parse_size(resolution)
    if isinstance(source, Contacts):
        return select(source, settings, width)
    if not isinstance(source, Stream):
        source = open_stream(source, width, registry or registry_with(plugins), **options)
    source = pooled(source) if settings.pool and not settings.cell else source
    return collect(replace(source, batches=one_cell(source, settings)), settings, width)


def open_stream(source: Any, resolution: Any = None, registry: Registry | None = None, **options: Any) -> Stream:
    """The rows of what `read_contacts` takes, as they stand and with the cell of each, to be read once."""
    settings, width = ReadOptions.given(options), None if resolution is None else parse_size(resolution)

    def open_one(source: Any, chromosome: str | None = None) -> Stream:
        return _open(source, ContactFile(Path("the input"), settings, width, chromosome=chromosome), registry)

    return open_several(source, settings.cell, open_one) if holds_several(source) else open_one(source)


def _open(source: Any, file: ContactFile, registry: Registry | None) -> Stream:
    settings = file.options
    if isinstance(source, str | os.PathLike):
        name, _, file.group = os.fspath(source).partition("::")
        file.path = existing_file(name)
        stream = replace(_by_reader(file, registry or installed()), path=os.fspath(source))
    elif isinstance(source, np.ndarray):
        stream = dense_stream(file, np.asarray(source) if isinstance(source, np.matrix) else source)
    elif hasattr(source, "tocoo"):
        stream = sparse_stream(file, source)
    elif hasattr(source, "columns") and hasattr(source, "to_numpy"):
        header = [str(name) for name in source.columns]
        if len(source) == len(header) and set(named_roles(header)) == {"other"}:
            stream = dense_stream(file, source.to_numpy(), header)
        else:
            stream = _by_reader(frame_file(file, source, header), registry or installed())
    else:
        raise InputError(
            f"cannot read contacts from a {type(source).__name__}; "
            "give a path, a NumPy array, a SciPy sparse matrix or a data frame"
        )
    if settings.weights and "balance" not in stream.options_used:
        raise InputError(f"{file.path} stores no weights; --balance is for coolers and .hic files")
    if settings.bins and "bins" not in stream.options_used:
        raise InputError(f"{file.path} has its own positions; --bins is for matrices and index lists")
    if {name.lower() for name in settings.cell_column} - {"none"} and not stream.cell_column:
        raise InputError(f"{file.path} is no table of contacts with a column for cells; leave out --cell-column")
    if file.group and "group" not in stream.options_used:
        raise InputError(f"{file.path} is not a cooler, so it has no group {file.group!r}")
    file.notes += stream.notes
    return replace(stream, format=stream.format or "matrix", notes=file.notes)


def list_cells(path: str | Path, registry: Registry | None = None) -> list[str]:
    """The names of the cells of a file that has an index of them, as a .scool has; empty for any other file."""
    file, readers = ContactFile(existing_file(path)), _readers(registry or installed()).values()
    return [cell for reader in readers if isinstance(reader, ListsCells) for cell in reader.cells(file)]


def companions(path: str | Path, registry: Registry | None = None) -> list[str]:
    """The files beside `path` that are read with it."""
    file, readers = ContactFile(Path(path)), _readers(registry or installed()).values()
    return [name for reader in readers if isinstance(reader, HasCompanions) for name in reader.companions(file)]


def _readers(registry: Registry) -> dict[str, Reader]:
    """A reader with several names is listed under the first."""
    entries = {entry.thing: entry for entry in reversed(registry.entries["reader"].values())}.values()
    return {entry.name: _built(entry) for entry in entries}


@lru_cache(maxsize=64)
def _built(entry: Entry) -> Reader:
    return configure(entry.thing, {}, entry.owner)


def _by_reader(file: ContactFile, registry: Registry) -> Stream:
    names = {name.lower(): name for name in registry.entries["reader"]}
    if (asked := file.options.format) and asked not in names:
        raise registry.missing("format", asked, names)
    entry = registry.get("reader", names[asked] if asked else _recognise(file, registry))
    with blame(entry.owner):
        stream = _built(entry).stream(file)
        if not isinstance(stream, Stream):
            raise PluginError("`stream` must return a Stream, such as that of lj3dkit.reading.row_stream")

    def batches() -> Iterator[Rows]:
        with blame(entry.owner):
            yield from stream.batches

    return replace(stream, format=stream.format or entry.name, batches=batches())


def _recognise(file: ContactFile, registry: Registry) -> str:
    sureness, refusals = {}, []
    for name, reader in _readers(registry).items():
        try:
            with blame(f"reader {name!r}"):
                sureness[name] = float(reader.sniff(file))
        except InputError as error:
            refusals.append(error)
    best = max(sureness.values(), default=0)
    if refusals and best < BY_MARK:
        raise refusals[-1]
    if best <= 0:
        raise misfit(
            file.head,
            "no known layout fits. Is a column missing? A list needs `chrom1 pos1 chrom2 pos2`, `pos1 pos2`, "
            "`bin1 bin2 count` or `chrom1 start1 end1 chrom2 start2 end2 count`, or a header with such names. "
            "If a column of numbers names cells, give its place with --cell-column"
            + "".join(f"\nNot loaded: {problem}" for problem in registry.problems),
        )
    names = sorted((name for name in sureness if sureness[name] == best), key=str.lower)
    if len(names) > 1:
        raise InputError(f"{file.path} can be read as {' or as '.join(names)}; choose one with --format")
    return names[0]
