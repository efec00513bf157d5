"""`batch`: fold every cell that has no current result, then write the tables."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from tqdm import tqdm

from lj3dkit.batch.across import write_across
from lj3dkit.batch.cells import Cell, cell_seed, find_cells
from lj3dkit.batch.locus_pairs import LocusPair, chosen_pairs
from lj3dkit.batch.plan import make_plan
from lj3dkit.batch.spool import Spool
from lj3dkit.batch.store import Store, check_output, has_settings, open_store, read_record
from lj3dkit.batch.work import Outcome, process_cell
from lj3dkit.errors import InputError
from lj3dkit.executor import MOST_WORKERS, WorkerDied, open_executor
from lj3dkit.io.tables import write_csv
from lj3dkit.io.tracks import listed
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
    root = Path(os.path.abspath(os.path.expanduser(output)))
    plan, loci = make_plan(write, track, options), chosen_pairs(pairs, pairs_file)
    min_contacts = whole_number("min-contacts", min_contacts, 0, 10**12)
    found = find_cells([cells] if isinstance(cells, str | os.PathLike) else cells, options.get("cell"), notes)
    _refuse_inputs_among_results(found, root)
    check_output(root, overwrite)
    workers, threads = _share_cores(workers, threads, len(found), scheduler)

    rows, reused = {}, 0
    with (
        open_executor(workers, scheduler) as executor,
        open_store(root) as store,
        TemporaryFile(dir=store.scratch) as file,
        closing(executor),  # so that workers have stopped when their scratch is cleared
    ):
        structures = Spool(file)
        for folder in store.folders():
            if not has_settings(read_record(store.current(folder)), plan.fingerprints):
                store.retire(folder)
        finished = executor.run(partial(process_cell, plan, store, threads, min_contacts), found)
        for cell, answer in tqdm(finished, "Folding", len(found), leave=False, unit="cell", disable=not progress):
            outcome = Outcome({"reason": answer.reason}) if isinstance(answer, WorkerDied) else answer
            _settle(store, cell, outcome, overwrite)
            rows[cell] = _row(cell, outcome, plan.request.seed)
            reused += outcome.is_reused
            if outcome.structure is not None:
                structures[cell.name] = outcome.structure
        study = Study(root, [rows[cell] for cell in found], reused, notes)
        _write_tables(study, store, structures, loci)
    return study


def _share_cores(workers: int | None, threads: int | None, cells: int, scheduler: str | None) -> tuple[int | None, int]:
    """The number of local processes, and the threads of each cell."""
    workers, threads = whole_number("workers", workers, 1, MOST_WORKERS), whole_number("threads", threads, 1, 4096)
    if scheduler is not None:
        return workers, threads or 1
    cores = threads or workers or available_cores()
    workers = min(workers or cores, cells)
    return workers, max(1, cores // workers)


def _refuse_inputs_among_results(cells: list[Cell], root: Path) -> None:
    results = (root / "cells").resolve()
    for cell in cells:
        if Path(cell.path).resolve().is_relative_to(results):
            raise InputError(f"{cell.path} lies in {results}, where the results go; choose another output folder")


def _settle(store: Store, cell: Cell, outcome: Outcome, overwrite: bool) -> None:
    if outcome.result is None:
        store.retire(cell.folder)
        return
    store.publish(cell.folder, outcome.result)
    if overwrite:
        store.discard_superseded(cell.folder)


def _row(cell: Cell, outcome: Outcome, seed: int) -> dict[str, Any]:
    return {column: outcome.row.get(column) for column in COLUMNS} | {
        "cell": cell.name,
        "status": "done" if outcome.result else "failed",
        "seed": cell_seed(seed, cell.name),
        "folder": f"cells/{cell.folder}" if outcome.result else None,
        "input": f"{cell.path}::/cells/{cell.member}" if cell.member else cell.path,
    }


def _write_tables(study: Study, store: Store, structures: Spool, loci: list[LocusPair]) -> None:
    from lj3dkit.batch.overview import write_overview

    own = {row["folder"] for row in study.cells}
    if others := [name for name in store.folders() if f"cells/{name}" not in own]:
        study.notes.append(f"Left in cells/ but not part of this run or its tables: {listed(others)}.")
    if len(methods := sorted({row["method"] for row in study.cells if row["folder"]})) > 1:
        study.notes.append(f"Some inputs look like bulk maps, so methods differ ({listed(methods)}); see --method.")
    if any((store.root / "superseded").glob("*")):
        study.notes.append("Results of other settings or inputs are kept in superseded/, which is safe to delete.")
    write_csv(store.root / "cells.csv", COLUMNS, study.cells)
    if structures:
        study.notes.extend(write_across(store, structures, loci))
    write_overview(store.root, study.cells)
