"""Finds the cells in files, folders, lists and .scool files, and gives each a name of its own."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lj3dkit import InputError, list_cells
from lj3dkit.batch.sheets import is_list, read_list
from lj3dkit.io.contacts import companions, open_stream, several
from lj3dkit.io.contacts.split import SplitCell
from lj3dkit.io.tracks import listed
from lj3dkit.jobs import Fingerprint
from lj3dkit.reading import Stream

_LONGEST_FOLDER = 100
_WHAT_TO_GIVE = "give contact files, a folder, list or archive of them, or a file of many cells"


@dataclass(frozen=True, slots=True)
class CellInput:
    name: str
    paths: tuple[str, ...]  # absolute, as `fold` takes them; several if each holds a chromosome
    member: str | None = None  # its name inside a file of many cells
    is_named: bool = False  # by the user
    group: str | None = None
    is_optional: bool = False  # a barcode that nobody asked for is no failure if it is too sparse
    problem: str | None = None  # why it cannot be folded, if that is known already
    # Where its rows lie, if not simply in `paths`.
    unpacked: tuple[str, ...] = ()
    split: SplitCell | None = None
    pooled: tuple["CellInput", ...] = ()

    @property
    def folder(self) -> str:
        """The name if it is a plain file name; otherwise a plain one that no other name gets."""
        plain = re.sub(r"^\W|[^\w.+-]|\.$", "_", self.name, flags=re.ASCII)[:_LONGEST_FOLDER]
        return plain if plain == self.name else f"{plain}-{_digest(self.name)[:10]}"

    @property
    def holder(self) -> str:
        """The name of the file, or the archive's member, that it lies in."""
        file, _, inside = self.paths[0].partition("::")
        return inside if self.unpacked else several.group_by_cell([file, *self.paths[1:]])[0][0]

    def part(self, name: str, **changes: Any) -> "CellInput":
        """One of the cells that this input turns out to hold."""
        return replace(self, name=f"{self.name}_{name}" if self.is_named else name, **changes)

    def stream(self, **options: Any) -> Stream:
        """What `open_stream` gives, without searching a file or archive for the cell."""
        if self.pooled:
            streams = ((cell.name, cell.stream(**options | {"pool": None})) for cell in self.pooled)
            return replace(several.labelled(streams), path=self.name)
        if self.split:
            return self.split.stream(self.paths[0], str(self.member))
        files, options["cell"] = self.unpacked or self.paths, self.member
        stream = open_stream(files if len(files) > 1 else files[0], **options)
        return replace(stream, path=self.paths[0])

    def fingerprint(self) -> str:
        """A cell of a .scool has one of its own, so that adding a cell to the file leaves the others current."""
        if self.pooled:
            return _digest(" ".join(cell.fingerprint() for cell in self.pooled))
        if self.member is None or self.split or self.unpacked:
            beside = [] if self.unpacked or self.split else [companions(path) for path in self.paths]
            return Fingerprint.of([self.paths, beside, self.member], with_versions=False).digest
        import h5py

        with h5py.File(self.paths[0], "r") as file:
            if self.member not in file.get("cells", ()):
                raise InputError(f"{self.paths[0]} has no cell {self.member!r}")
            tables = file["cells"][self.member]
            columns = (column[:] for name in ("chroms", "bins", "pixels") for column in tables[name].values())
            parts = (repr(each.tolist()).encode() if each.dtype.hasobject else each.tobytes() for each in columns)
            return hashlib.sha256(b"".join(parts)).hexdigest()


def cell_seed(seed: int, name: str) -> int:
    """The seed of the cell `name` in a run with `seed`. It has few enough digits for a spreadsheet."""
    return int(_digest(f"{seed}:{name}")[:12], 16)


def find_inputs(sources: Iterable[str | Path], group_by: str | None, notes: list[str]) -> list[CellInput]:
    """An input for each file of `sources`, or for each cell whose chromosomes lie in several."""
    found: dict[str, tuple[str, str | None, str | None]] = {}
    for path, name, group in (entry for source in sources for entry in _files(source, group_by, notes)):
        file, mark, inside = path.partition("::")
        found.setdefault(os.path.realpath(file) + mark + inside, (os.path.abspath(file) + mark + inside, name, group))
    if not found:
        raise InputError(" ".join([f"no cells were found; {_WHAT_TO_GIVE}.", *notes]))
    alike = defaultdict(list)
    for path, name, group in found.values():
        alike[name, group].append(path)
    return [
        CellInput(name or own, tuple(paths), is_named=bool(name), group=group)
        for (name, group), files in alike.items()
        for own, paths in several.group_by_cell(files)
    ]


def _files(source: str | Path, group_by: str | None, notes: list[str]) -> list[tuple[str, str | None, str | None]]:
    """Paths, each with the name and group that the user gave it, if any."""
    name, mark, inside = os.fspath(source).partition("::")
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise InputError(f"{name or repr(name)} does not exist; {_WHAT_TO_GIVE}")
    if not path.is_dir():
        return read_list(path, group_by, notes) if is_list(path) else [(f"{path}{mark}{inside}", None, None)]
    files, passed = several.folder_files(path)
    lists = {file for file in files if is_list(Path(file))}
    if passed := sorted([*passed, *map(os.path.basename, lists)]):
        notes.append(f"Passed over in {path}, as subfolders or not contacts: {listed(passed)}.")
    return [(file, None, None) for file in files if file not in lists]


def listed_cells(file: CellInput, member: str | None, scratch: Path) -> Iterator[CellInput]:
    """The cells of an archive, which is unpacked into `scratch`, or of a .scool; else `file`. `member` picks one."""
    path, _, inside = file.paths[0].partition("::")
    try:
        if several.is_archive(path):
            cells = several.unpack(path, scratch, wanted := inside or member)
            for name, files in ({wanted: cells[wanted]} if wanted in cells else {} if inside else cells).items():
                if not is_list(Path(files[0])):
                    yield file.part(name, paths=(f"{path}::{name}",), unpacked=tuple(files))
            if cells and inside in ("", *cells):
                return
        elif within := re.fullmatch(r"/?cells/([^/]+)/?", inside):
            yield replace(file, name=file.name if file.is_named else within[1], paths=(path,), member=within[1])
            return
        elif members := [] if inside else list_cells(path):
            yield from (file.part(name, member=name) for name in ([member] if member else members))
            return
    except (InputError, PermissionError):
        pass  # it is recorded as a failed cell when it is read
    yield file


def told_apart(cells: list[CellInput], notes: list[str]) -> list[CellInput]:
    """Cells that share a name get their file's or folder's name in front, whatever the order they came in."""
    named = list(cells)
    for attempt in range(4):
        uses = Counter(cell.folder.lower() for cell in named)  # some file systems ignore case
        for index, cell in enumerate(cells):
            if uses[named[index].folder.lower()] > 1:
                named[index] = replace(cell, name=_longer_names(cell)[attempt])
    if renamed := [new.name for old, new in zip(cells, named, strict=True) if old is not new]:
        notes.append(f"Inputs that share a name were told apart: {listed(renamed)}.")
    return sorted(named, key=lambda cell: cell.name)


def _longer_names(cell: CellInput) -> list[str]:
    path = Path(cell.paths[0].partition("::")[0])
    holders = [*path.parent.parts[1:], *[several.cell_name(str(path))] * bool(cell.unpacked)]
    holders += [cell.holder] * bool(cell.member)
    return [
        "_".join([*holders[-1:], cell.name]),
        "_".join([*holders[-2:], cell.name]),
        f"{path.name}_{cell.name}" if cell.member or cell.unpacked else path.name,
        f"{cell.name}-{_digest(f'{cell.paths[0]}::{cell.member}')[:10]}",
    ]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
