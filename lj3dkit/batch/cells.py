"""Finds the cells in files, folders, lists and .scool files, and gives each a name of its own."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lj3dkit import InputError, list_cells
from lj3dkit.batch.lists import is_list, read_list
from lj3dkit.io.contacts import companions
from lj3dkit.io.tracks import listed
from lj3dkit.jobs import Fingerprint

MOST_CELLS = 100_000
_COMPRESSION = r"(\.(gz|bgz|bz2|xz|zst))?$"
_CONTACTS = re.compile(
    r"(\.(pairs|(all)?validpairs|con|ncc|[ms]?cool|hic|bedpe|bg2|matrix|npy|txt|[ct]sv))*" + _COMPRESSION, re.I
)
_NOT_CONTACTS = re.compile(
    r"^(\.|readme|md5sum|sha256sum)|\.(3dg|cif|pdb|npz|bed|bedgraph|sizes|fai|px2|tbi|md5|md|log|json|toml|ya?ml|py|sh"
    rf"|html|pdf|png|xlsx?){_COMPRESSION}",
    re.I,
)
_LONGEST_FOLDER = 100


@dataclass(frozen=True, slots=True)
class CellInput:
    name: str
    path: str  # absolute
    member: str | None = None  # its name inside a .scool file

    @property
    def folder(self) -> str:
        """The name if it is a plain file name; otherwise a plain one that no other name gets."""
        plain = re.sub(r"^\W|[^\w.+-]|\.$", "_", self.name, flags=re.ASCII)[:_LONGEST_FOLDER]
        return plain if plain == self.name else f"{plain}-{_digest(self.name)[:10]}"

    def fingerprint(self) -> str:
        """A cell of a .scool has one of its own, so that adding a cell to the file leaves the others current."""
        if self.member is None:
            return Fingerprint.of([self.path, *companions(self.path)], with_versions=False).digest
        import h5py

        with h5py.File(self.path, "r") as file:
            if self.member not in file.get("cells", ()):
                raise InputError(f"{self.path} has no cell {self.member!r}")
            tables = file["cells"][self.member]
            columns = (column[:] for name in ("chroms", "bins", "pixels") for column in tables[name].values())
            parts = (repr(each.tolist()).encode() if each.dtype.hasobject else each.tobytes() for each in columns)
            return hashlib.sha256(b"".join(parts)).hexdigest()


def cell_seed(seed: int, name: str) -> int:
    """The seed of the cell `name` in a run with `seed`. It has few enough digits for a spreadsheet."""
    return int(_digest(f"{seed}:{name}")[:12], 16)


def find_cells(sources: Iterable[str | Path], member: str | None, notes: list[str]) -> list[CellInput]:
    """The cells of `sources`, by name. `member` picks one cell of each .scool file."""
    found: dict[tuple[str, str | None], CellInput] = {}
    for path, name in (entry for source in sources for entry in _files(source, notes)):
        for cell in _cells_in(path, name, member):
            found.setdefault((os.path.realpath(cell.path), cell.member), cell)
        if len(found) > MOST_CELLS:
            raise InputError(f"there are more than {MOST_CELLS:,} cells; split them among several output folders")
    if not found:
        raise InputError(
            " ".join(["no cells were found; give contact files, a folder or list of them, or a .scool.", *notes])
        )
    return sorted(_told_apart(list(found.values()), notes), key=lambda cell: cell.name)


def _files(source: str | Path, notes: list[str]) -> list[tuple[str, str | None]]:
    """Paths, each with the name that the user gave it, if any."""
    name, mark, group = os.fspath(source).partition("::")
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise InputError(
            f"{name or repr(name)} does not exist; give contact files, a folder or list of them, or a .scool"
        )
    if not path.is_dir():
        return read_list(path, notes) if is_list(path) else [(f"{path}{mark}{group}", None)]
    taken, passed = [], []
    for child in sorted(path.iterdir()):
        if child.is_dir() or _NOT_CONTACTS.search(child.name) or is_list(child):
            passed.append(child.name)
        else:
            taken.append(str(child))
    if passed := [name for name in passed if not name.startswith(".")]:
        notes.append(f"Passed over in {path}, as subfolders or not contacts: {listed(passed)}.")
    return [(child, None) for child in taken]


def _cells_in(source: str, name: str | None, member: str | None) -> Iterator[CellInput]:
    file, mark, group = source.partition("::")
    path = os.path.abspath(file)
    if inside := re.fullmatch(r"/?cells/([^/]+)/?", group):
        yield CellInput(name or inside[1], path, inside[1])
        return
    try:
        members = [] if group else list_cells(path)
    except (InputError, OSError):
        members = []  # it is recorded as a failed cell when it is read
    if not members:
        yield CellInput(name or _stem(path), path + mark + group)
    for each in [member] if member and members else members:
        yield CellInput(f"{name}_{each}" if name else each, path, each)


def _stem(path: str) -> str:
    return _CONTACTS.sub("", Path(path).name, count=1) or Path(path).name


def _told_apart(cells: list[CellInput], notes: list[str]) -> list[CellInput]:
    """Cells that share a name get their file's or folder's name in front, whatever the order they came in."""
    named = list(cells)
    for attempt in range(4):
        uses = Counter(cell.folder.lower() for cell in named)  # some file systems ignore case
        for index, cell in enumerate(cells):
            if uses[named[index].folder.lower()] > 1:
                named[index] = replace(cell, name=_longer_names(cell)[attempt])
    if renamed := [new.name for old, new in zip(cells, named, strict=True) if old != new]:
        notes.append(f"Inputs that share a name were told apart: {listed(renamed)}.")
    return named


def _longer_names(cell: CellInput) -> list[str]:
    path = Path(cell.path.partition("::")[0])
    holders = [*path.parent.parts[1:], *([_stem(str(path))] if cell.member else [])]
    return [
        "_".join([*holders[-1:], cell.name]),
        "_".join([*holders[-2:], cell.name]),
        f"{path.name}_{cell.name}" if cell.member else path.name,
        f"{cell.name}-{_digest(f'{cell.path}::{cell.member}')[:10]}",
    ]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
