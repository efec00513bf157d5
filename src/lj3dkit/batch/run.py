"""`batch`: fold every cell that has no current result, then write the tables."""

import dbm.dumb
import os
import shelve
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lj3dkit import InputError, Structure
from lj3dkit.batch.across import write_across
from lj3dkit.batch.cells import CellInput, cell_seed, find_inputs
from lj3dkit.batch.ploidy import settle_ploidy
from lj3dkit.batch.sheets import Barcodes, is_list
from lj3dkit.batch.side_by_side import embed_cells, show_embedding
from lj3dkit.batch.store import RECORD, SPLITS, TABLES, Store
from lj3dkit.batch.survey import Choice, cells_to_fold, sheet_names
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
    *("duplicate_share", "false_share", "ploidy", "consensus", "pooled_cells"),
    *("expected_error", "sampling_error", "prediction_error", "misfit", "findings", "notes"),
    *("near_share", "mitotic_share", "trans_share"),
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
    barcodes: str | Path | None = None,
    group_by: str | int | None = None,
    pairs: Iterable[Sequence[str]] = (),
    pairs_file: str | Path | None = None,
    workers: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **options: Any,
) -> Study:
    """Fold `cells` (files, folders, lists, archives, files of many cells) into the folder `output`, or resume doing so.

    `options` are those of `fold`. The file `barcodes` lists the cells to keep. `pool=True` folds the sum of the cells,
    and `group_by`, a column of `barcodes` or of a list of files, the sum of each group.
    `pairs`, such as `[("chr1:10Mb", "chr2:35Mb")]`, and the BEDPE file `pairs_file`
    choose the loci of distances.csv. A cell that fails raises nothing: see `Study.failed`.
    """
    notes: list[str] = []
    sources = [cells] if isinstance(cells, str | os.PathLike) else list(cells)
    store = Store(root := Path(os.path.abspath(os.path.expanduser(output))))
    if group_by is not None:
        group_by, options["pool"] = str(group_by), True
    plan = make_plan(write, track, whole_number("min-contacts", min_contacts, 0, 10**12), options)
    loci, files = chosen_pairs(pairs, pairs_file), find_inputs(sources, group_by, notes)
    kept = None if barcodes is None else Barcodes(barcodes)
    if barcodes is not None and len(files) > 1:  # the sheet may lie among the cells
        files = [file for file in files if os.path.realpath(file.paths[0]) != os.path.realpath(barcodes)]
    choice = Choice(options.get("cell"), kept, group_by, bool(plan.settings.reading.get("pool")))
    private, own = private_folder(root, "batch"), [root / name for name in (*TABLES, "cells", "superseded", SPLITS)]
    named = [sources, [file.paths for file in files], barcodes, pairs_file, options.get("config")]
    protect_inputs([named, list(plan.fingerprint.files)], [private, *own])
    if not (overwrite or private.exists()) and (taken := next(filter(os.path.lexists, own), None)):
        raise InputError(f"{taken} was not written by batch; choose another folder, or add --overwrite")
    workers, threads = whole_number("workers", workers, 1, 4096), whole_number("threads", threads, 1, 4096)
    if scheduler is None:
        workers = workers or threads or available_cores()

    rows, reused = {}, 0
    with (
        open_workspace(private, workers, scheduler) as executor,
        # On disk, so that memory does not grow. The other kinds of dbm limit a value's size, or lock files.
        shelve.Shelf[Any](dbm.dumb.open(new_scratch(private))) as structures,  # type: ignore[arg-type]
    ):
        found = cells_to_fold(files, choice, plan, private, executor, notes)
        sheets = [*(source for source in sources if os.path.isfile(source) and is_list(Path(source))), barcodes]
        labels = {} if choice.pool else _labels(found, [sheet for sheet in sheets if sheet], notes)
        plan = replace(plan, ploidy=settle_ploidy(found, plan, private, executor, notes))
        # On one machine, the threads are those of all the cells that are under way.
        each = max(1, (threads or workers) // min(workers, len(found))) if workers else threads or 1
        for name in TABLES:  # they describe the last run, and this one may not live to replace them
            (root / name).unlink(missing_ok=True)
        for folder in store.folders():
            if not Record.read(store.current(folder) / RECORD, plan.fingerprint.digest):
                store.retire(folder)
        finished = executor.run(partial(process_cell, plan, private, each), found)
        for cell, answer in tqdm(finished, "Folding", len(found), leave=False, unit="cell", disable=not progress):
            outcome = answer or Outcome({"reason": DIED})
            if not (cell.is_optional and outcome.is_sparse):
                rows[cell.name], reused = _row(cell, outcome, plan.settings.seed), reused + outcome.is_reused
            if outcome.result is None:
                store.retire(cell.folder)
                continue
            store.publish(cell.folder, outcome.result)
            structures[cell.name] = outcome.structure
            if overwrite:
                store.discard_superseded(cell.folder)
        if not rows:
            raise InputError("no barcode has enough contacts to fold; lower --min-contacts, or add --pool")
        if sparse := len(found) - len(rows):
            notes.append(f"Passed over: {sparse:,} more barcodes, with too few contacts left after reading.")
        study = Study(root, [rows[name] | labels.get(name, {}) for name in sorted(rows)], reused, notes)
        _write_tables(study, structures, loci, new_scratch(private))
    return study


def _labels(cells: list[CellInput], sheets: list[str | Path], notes: list[str]) -> dict[str, dict[str, Any]]:
    """By each cell's name, the further columns of the sheets that list it."""
    labels: dict[str, dict[str, Any]] = {cell.name: {} for cell in cells}
    for sheet in sheets:
        try:
            columns = Barcodes(sheet).columns([*map(sheet_names, cells)], COLUMNS)
        except InputError as error:
            notes.append(f"The columns of a sheet are not in cells.csv: {error}.")
            continue
        for title, values in columns.items():
            for own, value in zip(labels.values(), values, strict=True):
                own[title] = own.get(title) if value is None else value
    return labels


def _row(cell: CellInput, outcome: Outcome, seed: int) -> dict[str, Any]:
    inside = f"::/cells/{cell.member}" if cell.member and not cell.split else ""
    return {column: outcome.row.get(column) for column in COLUMNS} | {
        "cell": cell.name,
        "status": "done" if outcome.result else "failed",
        "seed": cell_seed(seed, cell.name),
        "folder": f"cells/{cell.folder}" if outcome.result else None,
        "input": " ".join(without_folders(path, [path]) for path in cell.paths) + inside or None,
        "pooled_cells": len(cell.pooled) or None,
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
    write_csv(store.root / "cells.csv", list(study.cells[0]), study.cells)
    if structures:
        study.notes.extend(write_across(store.root, structures, loci, scratch))
    write_overview(store.root, study.cells, [*study.cells[0]][len(COLUMNS) :])
    done = [row for row in study.cells if row["folder"]]
    embedding, features = embed_cells(structures, [row["cell"] for row in done]) if done else (None, [])
    if embedding:
        columns = {title: [row[title] for row in done] for title in done[0]}
        show_embedding(store.root, embedding, features, columns, next(iter([*columns][len(COLUMNS) :]), None))
