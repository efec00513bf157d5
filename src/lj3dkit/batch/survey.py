"""From the inputs of a run to what it folds: files of many cells are split, cells chosen, and groups pooled."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest
from pathlib import Path
from typing import Any

from lj3dkit import InputError, Lj3dkitError, ReadOptions, read_contacts
from lj3dkit.batch.cells import CellInput, listed_cells, told_apart
from lj3dkit.batch.sheets import Barcodes
from lj3dkit.batch.store import RECORD, SPLITS, Store
from lj3dkit.batch.work import Plan, depth
from lj3dkit.errors import DiskFull
from lj3dkit.io.contacts.species import one_species
from lj3dkit.io.contacts.split import SplitCell, split_depths, write_split
from lj3dkit.io.tracks import listed
from lj3dkit.jobs import DIED, Executor, Fingerprint, Record, new_scratch, reason

MOST_CELLS = 100_000
EVERY_CELL = "all"  # the name of the pool if there are no groups
_DEEPEST = 3  # barcodes that show how long the genome is


@dataclass(frozen=True)
class Survey:
    """What one input holds."""

    split: Path | None = None  # None for a single cell
    least: int = 0  # contacts that make a barcode a cell
    problem: str | None = None


@dataclass(frozen=True)
class Choice:
    """Which cells to fold, and whether together."""

    member: str | None
    barcodes: Barcodes | None
    group_by: str | None
    pool: bool


def cells_to_fold(
    files: list[CellInput], choice: Choice, plan: Plan, private: Path, executor: Executor, notes: list[str]
) -> list[CellInput]:
    """In order of name."""
    found = [cell for file in files for cell in listed_cells(file, choice.member, new_scratch(private))]
    cells, splits = [cell for cell in found if cell.member], set()
    for file, answer in executor.run(partial(survey, plan, private), [cell for cell in found if not cell.member]):
        answer = answer or Survey(problem=DIED)
        splits.add(answer.split)
        cells += _barcodes(file, answer, choice, notes) if answer.split else [replace(file, problem=answer.problem)]
    for stale in {header.parent for header in private.parent.glob(f"{SPLITS}/*/cells.json")} - splits:
        shutil.rmtree(stale)
    if choice.barcodes:
        faulty = [cell for cell in cells if cell.problem]  # a listed cell may be in it
        cells = [cell for cell in cells if not cell.problem and choice.barcodes.may_list(_names(cell))]
        groups = choice.barcodes.groups([*map(_names, cells)], choice.group_by, notes) if cells or not faulty else {}
        cells = faulty + [replace(cells[index], group=group or cells[index].group) for index, group in groups.items()]
    if choice.member:
        cells = [cell for cell in cells if cell.member or not cell.unpacked or cell.holder == choice.member]
    if not cells:
        raise InputError(" ".join(["there is no cell to fold.", *notes]))
    if len(cells) > MOST_CELLS and not choice.pool:
        raise InputError(f"there are more than {MOST_CELLS:,} cells; raise --min-contacts, or use several folders")
    if splits - {None}:
        notes.append(f"The rows, sorted by cell, are kept for the next run in {SPLITS}/, which is safe to delete.")
    cells = told_apart(cells, notes)
    return told_apart(_pools(cells, choice.group_by, notes), notes) if choice.pool else cells


def survey(plan: Plan, private: Path, file: CellInput) -> Survey:
    """Split the input if it has several cells and no earlier run has done so. This is a worker's job."""
    plan.fingerprint.check()
    scratch, settings = new_scratch(private), plan.settings
    options: dict[str, Any] = settings.reading | {"resolution": settings.resolution}
    options.pop("pool", None)  # pools and cells share a split
    try:
        known = Record.read(Store(private.parent).current(file.folder) / RECORD, plan.fingerprint.digest)
        if known and known.input == file.fingerprint():  # it has been folded as one cell
            return Survey()
        if not (stream := file.stream(registry=plan.registry(), **options)).has_cells:
            return Survey()
        key = [source := file.fingerprint(), options, settings.plugins]
        folder = private.parent / SPLITS / Fingerprint.of(key).digest[:16]
        if not folder.exists():
            reading = ReadOptions.given(settings.reading)
            write_split(one_species(stream, reading), scratch)  # so that the other species' cells count as empty
            if file.fingerprint() != source:
                raise InputError(f"{file.paths[0]} changed while it was split; repeat the command")
            if len(split_depths(scratch)) < 2:
                shutil.rmtree(scratch)
                return Survey()
            folder.parent.mkdir(exist_ok=True)
            with suppress(OSError):  # a copy of the file, or another attempt at this job, came first
                scratch.rename(folder)
    except DiskFull:
        raise
    except (Lj3dkitError, MemoryError, PermissionError) as error:
        return Survey(problem=reason(error, [*file.paths, *file.unpacked]))
    bases, depths = 0, list(split_depths(folder).values())
    for number in nlargest(_DEEPEST, range(len(depths)), depths.__getitem__):
        with suppress(InputError):  # that cell's row will say why
            contacts = read_contacts(SplitCell(folder, number).stream(file.paths[0], ""), **options)
            bases = max(bases, depth(contacts)["bases"])
    return Survey(folder, plan.least_contacts(bases))


def _barcodes(file: CellInput, found: Survey, choice: Choice, notes: list[str]) -> Iterator[CellInput]:
    assert found.split
    sparse, depths = 0, split_depths(found.split)
    wanted, holder = choice.member if choice.member != file.holder else None, file.holder
    for number, (name, contacts) in enumerate(depths.items()):
        if wanted or choice.barcodes:
            names = name, f"{holder}_{name}", f"{file.name}_{name}"
            if wanted not in (None, name) or (choice.barcodes and not choice.barcodes.may_list(names)):
                continue
        elif contacts < found.least:
            sparse += 1
            continue
        is_optional = not (wanted or choice.barcodes)
        yield file.part(name, member=name, split=SplitCell(found.split, number), is_optional=is_optional)
    if wanted and wanted not in depths:
        notes.append(f"{file.name} has no cell {wanted!r}, but {listed(list(depths))}.")
    if sparse:
        notes.append(
            f"Passed over in {file.name}: {sparse:,} of {len(depths):,} barcodes, with fewer than {found.least:,} "
            "contacts; --min-contacts changes that."
        )


def _names(cell: CellInput) -> list[str]:
    """What a sheet may call a cell, the most exact first."""
    return [f"{cell.holder}_{cell.member}", cell.name, cell.member] if cell.member else [cell.name]


def sheet_names(cell: CellInput) -> list[str]:
    """Those, and each way to write the end of its path."""
    parts = Path(cell.paths[0]).parts
    paths = [os.path.join(*parts[first:]) for first in range(len(parts))]
    return _names(cell) + paths if cell.member else [*paths[:-1], cell.name, paths[-1]]


def _pools(cells: list[CellInput], group_by: str | None, notes: list[str]) -> list[CellInput]:
    groups, spellings = defaultdict(list), dict[str, str]()
    for cell in cells:
        name = cell.group if group_by else EVERY_CELL
        groups[name and spellings.setdefault(name.casefold(), name)].append(cell)
    if others := groups.pop(None, []):
        notes.append(f"In no group, so left out: {listed([cell.name for cell in others if not cell.problem])}.")
    faulty = next((cell.problem for cell in others if cell.problem), None)  # its cells may belong to any group
    if not groups:
        raise InputError(faulty or f"no list of cells has a column {group_by!r}; name it by its header or its number")
    return [
        CellInput(str(name), (), problem=next((c.problem for c in members if c.problem), faulty), pooled=tuple(members))
        for name, members in groups.items()
    ]
