"""Cells that lie in several files: in a folder, in a tar archive, or with a file for each chromosome."""

import os
import re
import shutil
import tarfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.rows import Labels, Rows, Stream
from lj3dkit.io.text import decompressed, first_bytes
from lj3dkit.io.tracks import listed

_COMPRESSION = r"(\.(gz|bgz|bz2|xz|zst))?$"
_CONTACTS = re.compile(
    r"(\.(pairs|(all)?validpairs|con|ncc|[ms]?cool|hic|bedpe|bg2|matrix|npy|parquet|tar|tgz|txt|[ct]sv))*"
    + _COMPRESSION,
    re.I,
)
_NOT_CONTACTS = re.compile(
    r"^(\.|_(common_)?metadata$|_success$|readme|md5sum|sha256sum)|\.(3dg|cif|pdb|npz|bed|bedgraph|sizes|fai|px2|tbi|md5|md|log|json|toml|ya?ml|py|sh"
    rf"|html|pdf|png|xlsx?){_COMPRESSION}",
    re.I,
)
_CHROMOSOME = re.compile(r"(?:^|[-_.])chr(?:\d{1,2}[ablr]?|[mwxyz]|[ivx]+)(?=$|[-_.])", re.I)
_PART = re.compile(r"part[-._]\d.*\.parquet")  # Dask and Spark write one table as a folder of these
OpenFile = Callable[[str, str | None], Stream]  # from its path, and the chromosome that it stands for


def cell_name(path: str) -> str:
    """A file's name without the extensions of contacts."""
    return _CONTACTS.sub("", PurePath(path).name, count=1) or PurePath(path).name


def folder_files(folder: Path) -> tuple[list[str], list[str]]:
    """The paths that may hold contacts, and the names of the others. Only subfolders of parts are entered."""
    taken, passed = list[str](), []
    for child in sorted(folder.iterdir()):
        inside = sorted(child.iterdir()) if child.is_dir() and os.access(child, os.R_OK) else [child]
        files = [path for path in inside if not (path.is_dir() or _NOT_CONTACTS.search(path.name))]
        are_parts = all(_CHROMOSOME.search(path.name) or _PART.fullmatch(path.name) for path in files)
        if (
            files
            and (files == [child] or are_parts or _CHROMOSOME.fullmatch(child.name))
            and not child.name.startswith(".")
        ):
            taken += map(str, files)
        elif not child.name.startswith("."):
            passed.append(child.name)
    return taken, passed


def group_by_cell(paths: Iterable[str]) -> list[tuple[str, list[str]]]:
    """Each cell's name and files. Files whose paths differ only in the name of a chromosome are one cell's."""
    groups: dict[PurePath, list[str]] = defaultdict(list)
    for path in map(PurePath, paths):
        folder = path.parent.parent if _CHROMOSOME.fullmatch(path.parent.name) else path.parent
        name, named = ("", 1) if _PART.fullmatch(path.name) else _CHROMOSOME.subn("", path.name)
        groups[folder / f"{name}\0" if named == 1 or folder != path.parent else path].append(str(path))
    return [
        (cell_name(files[0]) if len(files) == 1 else _shared_name(key), sorted(files)) for key, files in groups.items()
    ]


def _shared_name(key: PurePath) -> str:
    return _CONTACTS.sub("", key.name.rstrip("\0"), count=1).strip("-_.") or cell_name(key.parent.name) or "cell"


def _named_cells(paths: Iterable[str]) -> dict[str, list[str]]:
    """Namesakes go by their paths, from the folder on in which these part."""
    cells = group_by_cell(paths)
    uses = Counter(name for name, _ in cells)
    alike = [PurePath(files[0]).parts for name, files in cells if uses[name] > 1]
    shared = next((depth for depth, parts in enumerate(zip(*alike, strict=False)) if len(set(parts)) > 1), 0)
    return {name if uses[name] == 1 else "_".join(PurePath(files[0]).parts[shared:]): files for name, files in cells}


def is_archive(path: str) -> bool:
    try:
        return first_bytes(path)[257:262] == b"ustar"
    except Exception:  # reading the file as contacts will name the cause
        return False


def unpack(archive: str, folder: Path, only: str | None = None) -> dict[str, list[str]]:
    """Write the cells of an archive into `folder`, or `only` one if it is there, and return their files by name."""
    wanted = _named_cells(_copied(archive, folder, lambda _: False)).get(only) if only else None
    # Bins may lie beside a matrix.
    places = _copied(archive, folder, lambda name: not wanted or name in wanted or not _may_hold_contacts(name))
    return {cell: [places[name] for name in names] for cell, names in _named_cells(places).items()}


def _copied(archive: str, folder: Path, is_needed: Callable[[str], bool]) -> dict[str, str]:
    """Copy the members that are needed into `folder`, and return the place there of all that may hold contacts."""
    folders, places = dict[PurePath, int](), {}
    with decompressed(archive) as stream, tarfile.open(None, "r|", stream) as members:
        for member in (each for each in members if each.isfile() and PurePath(each.name).name[:1] not in "."):
            path = PurePath(member.name)
            # Only the last folder keeps its name, which may be a cell's or a chromosome's. No member can lead outside.
            place = (
                folder / str(folders.setdefault(path.parent, len(folders))) / path.parent.name.strip(".") / path.name
            )
            if _may_hold_contacts(path.name):
                places[str(path)] = str(place)
            if is_needed(str(path)):
                place.parent.mkdir(parents=True, exist_ok=True)
                with place.open("wb") as file:
                    shutil.copyfileobj(members.extractfile(member), file)  # type: ignore[arg-type]
    return places


def _may_hold_contacts(name: str) -> bool:
    return not _NOT_CONTACTS.search(PurePath(name).name)


def holds_several(source: object) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(path, str | os.PathLike) for path in source)
    path = os.path.expanduser(source).partition("::")[0] if isinstance(source, str | os.PathLike) else ""
    return os.path.isdir(path) or is_archive(path)


def chosen_files(source: str | Path | Sequence[str | Path], cell: str | None) -> list[str]:
    """The files of a folder or list: those of `cell` alone, if it names some of them."""
    if isinstance(source, str | os.PathLike):
        paths = folder_files(Path(source).expanduser())[0]
    else:
        paths = [os.path.expanduser(path) for path in source]
    paths = list(map(os.path.abspath, paths))
    return _named_cells(paths).get(cell or "", paths)


def open_several(source: str | Path | Sequence[str | Path], cell: str | None, open_one: OpenFile) -> Stream:
    """What `holds_several`, as one stream: of the cell that is asked for, or else with each row's cell."""
    first = source if isinstance(source, str | os.PathLike) else source[0]
    label, _, member = os.path.expanduser(first).partition("::")
    scratch, wanted = None, member or cell
    if first is source and os.path.isfile(label):
        scratch = TemporaryDirectory(suffix=f"-{Path(label).name}")
        cells = unpack(label, Path(scratch.name), wanted)
    else:
        cells, member = _named_cells(chosen_files(source, cell)), ""
    if not cells or (member and member not in cells) or (wanted and wanted not in cells and len(cells) > 1):
        choice = f"no cell {wanted!r}; choose with --cell among {listed(sorted(cells), 20)}"
        raise InputError(f"{label} has {choice if cells else 'no file of contacts'}")
    if wanted in cells or len(cells) == 1:
        name = wanted if wanted in cells else next(iter(cells))
        stream = _one_cell(cells[name], open_one)
        stream.has_cells |= name == cell
    else:
        stream = labelled((name, _one_cell(files, open_one)) for name, files in cells.items())
        label = label if first is source else "the list of files"

    def batches() -> Iterator[Rows]:
        yield from stream.batches
        if scratch:
            scratch.cleanup()

    return replace(stream, path=label, batches=batches())


def _one_cell(files: list[str], open_one: OpenFile) -> Stream:
    if len(files) == 1:
        return open_one(files[0], None)
    filled = [path for path in files if first_bytes(path).strip()] or files  # a cell need not have every chromosome
    streams = [open_one(path, _chromosome(PurePath(path))) for path in filled]
    whole = replace(streams[0], sizes={}, spans={}, batches=chain.from_iterable(each.batches for each in streams))
    for stream in streams:
        _check_alike(whole, stream)
        whole.sizes |= stream.sizes
        whole.spans |= stream.spans
    whole.notes = list(dict.fromkeys(note for stream in streams for note in stream.notes))
    whole.phased = any(stream.phased for stream in streams)
    return whole


def _chromosome(path: PurePath) -> str | None:
    found = _CHROMOSOME.search(path.name) or _CHROMOSOME.search(path.parent.name)
    return found[0].lstrip("-_.") if found else None


def labelled(cells: Iterable[tuple[str, Stream]]) -> Stream:
    """The rows of many cells, each with its cell's name. Only one is open at a time, so the first gives the sizes."""
    rest = iter(cells)
    name, first = next(rest)

    def batches() -> Iterator[Rows]:
        for cell, stream in chain([(name, first)], rest):
            _check_alike(first, stream)
            for rows in stream.batches:
                own = rows.cell or Labels([""], np.zeros(len(rows.first.start), np.intp))
                yield replace(rows, cell=Labels([f"{cell}_{word}" if word else cell for word in own.words], own.codes))

    return replace(first, batches=batches(), has_cells=True, cell_column=None, spans={}, weights=None)


def _check_alike(first: Stream, other: Stream) -> None:
    is_uneven = other.uneven_bins is not first.uneven_bins
    if other.bin_size != first.bin_size or is_uneven:
        raise InputError(f"{other.path} cannot be joined to {first.path}: their bins differ, or are uneven")
    if unlike := [name for name, size in other.sizes.items() if first.sizes.get(name, size) != size]:
        raise InputError(f"{other.path} and {first.path} give {unlike[0]} different lengths; use one assembly")
