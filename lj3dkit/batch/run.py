"""`batch`: fold every cell that has no current result, then write the tables."""

import dbm.dumb
import os
import shelve
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lj3dkit import InputError, Structure
from lj3dkit.batch.across import write_across
from lj3dkit.batch.cells import CellInput, cell_seed, find_cells
from lj3dkit.batch.store import RECORD, TABLES, Store
from lj3dkit.batch.work import Outcome, make_plan, process_cell
from lj3dkit.io.inputs import protect_inputs
from lj3dkit.io.locus_pairs import LocusPair, chosen_pairs
from lj3dkit.io.stored_paths import without_folders
from lj3dkit.io.tables import write_csv
from lj3dkit.io.tracks import listed
from lj3dkit.jobs import DIED, Record, new_scratch, open_workspace, private_folder
from lj3dkit.parameters import whole_number
from lj3dkit.pipeline import available_cores

COLUMNS = (
    *("cell", "status", "contacts", "cis_share", "resolution", "beads", "method", "models", "replicate_rmsd"),
    *("contacts_satisfied", "verdict", "seconds", "reason", "seed", "folder", "input"),
)


@dataclass(frozen=True)
class Study:
    """What a run of `batch` came to."""

    folder: Path
    cells: list[dict[str, Any]]  # the rows of cells.csv
    reused: int  # how many were finished already
    notes: list[str]

    @property
    def failed(self) -> list[dict[str, Any]]:
        return [row for row in self.cells if row["status"] == "failed"]


def batch(
    cells: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    write: str | Iterable[str] | None = None,
    track: str | Path | None = None,
    min_contacts: int | None = None,
    pairs: Iterable[Sequence[str]] = (),
    pairs_file: str | Path | None = None,
    workers: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **options: Any,
) -> Study:
    """Fold `cells` (files, folders, lists of files or .scool files) into the folder `output`, or resume doing so.

    `options` are those of `fold`. `pairs`, such as `[("chr1:10Mb", "chr2:35Mb")]`, and the BEDPE file `pairs_file`
    choose the loci of distances.csv. A cell that fails raises nothing: see `Study.failed`.
    """
    notes: list[str] = []
    sources = [cells] if isinstance(cells, str | os.PathLike) else list(cells)
    store = Store(root := Path(os.path.abspath(os.path.expanduser(output))))
    plan = make_plan(write, track, whole_number("min-contacts", min_contacts, 0, 10**12), options)
    loci, found = chosen_pairs(pairs, pairs_file), find_cells(sources, options.get("cell"), notes)
    private, own = private_folder(root, "batch"), [root / name for name in (*TABLES, "cells", "superseded")]
    named = [sources, [cell.path for cell in found], pairs_file, options.get("config"), list(plan.fingerprint.files)]
    protect_inputs([named], [private, *own])
    if not (overwrite or private.exists()) and (taken := next(filter(os.path.lexists, own), None)):
        raise InputError(f"{taken} was not written by batch; choose another folder, or add --overwrite")
    workers, threads = _share_cores(workers, threads, len(found), scheduler)

    rows, reused = {}, 0
    with (
        open_workspace(private, workers, scheduler) as executor,
        # On disk, so that memory does not grow. The other kinds of dbm limit a value's size, or lock files.
        shelve.Shelf[Any](dbm.dumb.open(new_scratch(private))) as structures,  # type: ignore[arg-type]
    ):
        for name in TABLES:  # they describe the last run, and this one may not live to replace them
            (root / name).unlink(missing_ok=True)
        for folder in store.folders():
            if not Record.read(store.current(folder) / RECORD, plan.fingerprint.digest):
                store.retire(folder)
        finished = executor.run(partial(process_cell, plan, private, threads), found)
        for cell, answer in tqdm(finished, "Folding", len(found), leave=False, unit="cell", disable=not progress):
            outcome = answer or Outcome({"reason": DIED})
            rows[cell], reused = _row(cell, outcome, plan.settings.seed), reused + outcome.is_reused
            if outcome.result is None:
                store.retire(cell.folder)
                continue
            store.publish(cell.folder, outcome.result)
            structures[cell.name] = outcome.structure
            if overwrite:
                store.discard_superseded(cell.folder)
        study = Study(root, [rows[cell] for cell in found], reused, notes)
        _write_tables(study, structures, loci, new_scratch(private))
    return study


def _share_cores(workers: int | None, threads: int | None, cells: int, scheduler: str | None) -> tuple[int | None, int]:
    """The number of local processes, and the threads of each cell."""
    workers, threads = whole_number("workers", workers, 1, 4096), whole_number("threads", threads, 1, 4096)
    if scheduler is not None:
        return workers, threads or 1
    cores = threads or workers or available_cores()
    workers = min(workers or cores, cells)
    return workers, max(1, cores // workers)


def _row(cell: CellInput, outcome: Outcome, seed: int) -> dict[str, Any]:
    return {column: outcome.row.get(column) for column in COLUMNS} | {
        "cell": cell.name,
        "status": "done" if outcome.result else "failed",
        "seed": cell_seed(seed, cell.name),
        "folder": f"cells/{cell.folder}" if outcome.result else None,
        "input": without_folders(cell.path, [cell.path]) + (f"::/cells/{cell.member}" if cell.member else ""),
    }


def _write_tables(study: Study, structures: Mapping[str, Structure], loci: list[LocusPair], scratch: Path) -> None:
    from lj3dkit.batch.overview import write_overview

    store, own = Store(study.folder), {row["folder"] for row in study.cells}
    if others := [name for name in store.folders() if f"cells/{name}" not in own]:
        study.notes.append(f"Left in cells/ but not part of this run or its tables: {listed(others)}.")
    if len(methods := sorted({row["method"] for row in study.cells if row["folder"]})) > 1:
        study.notes.append(f"Some inputs look like bulk maps, so methods differ ({listed(methods)}); see --method.")
    if any((store.root / "superseded").glob("*")):
        study.notes.append("Results of other settings or inputs are kept in superseded/, which is safe to delete.")
    write_csv(store.root / "cells.csv", COLUMNS, study.cells)
    if structures:
        study.notes.extend(write_across(store.root, structures, loci, scratch))
    write_overview(store.root, study.cells)
