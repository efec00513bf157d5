"""What every cell of a run shares, and what a worker does with one."""

import dataclasses
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lj3dkit import Contacts, InputError, ReadOptions, Result, Structure, load_result, paired_chains, save
from lj3dkit.analysis.cell_cycle import cycle_shares
from lj3dkit.batch.across import on_common_scale
from lj3dkit.batch.cells import CellInput, cell_seed
from lj3dkit.batch.side_by_side import telling_values
from lj3dkit.batch.store import RECORD, Store, files_of
from lj3dkit.errors import DiskFull
from lj3dkit.folding.read import Reading
from lj3dkit.io.text import existing_file
from lj3dkit.jobs import Fingerprint, Record, checked_settings, new_scratch, reason
from lj3dkit.pipeline import TRAJECTORY, chosen_outputs, read, run
from lj3dkit.registry import Registry, installed, registry_with
from lj3dkit.settings import Settings
from lj3dkit.summary import findings_in_words

# With less, the average megabase takes part in no contact at all.
BASES_PER_CONTACT, FEWEST_CONTACTS = 2_000_000, 20
_FROM_SUMMARY = (
    *("method", "resolution", "beads", "models", "replicate_rmsd", "contacts_satisfied", "verdict", "consensus"),
    *("expected_error", "sampling_error", "prediction_error", "misfit"),
)


class TooSparse(InputError):
    """A cell has too few contacts to fold."""


@dataclass(frozen=True)
class Plan:
    settings: Settings
    track: str | None
    outputs: list[str]
    min_contacts: int | None
    fingerprint: Fingerprint
    ploidy: int | None = None  # as the deepest cells settled it

    def least_contacts(self, bases: int) -> int:
        return max(FEWEST_CONTACTS, bases // BASES_PER_CONTACT) if self.min_contacts is None else self.min_contacts

    def check_depth(self, contacts: float, bases: int) -> None:
        if contacts < (least := self.least_contacts(bases)):
            raise TooSparse(f"too sparse: {contacts:,.0f} contacts, and {least:,} are needed; see --min-contacts")

    def registry(self) -> Registry:
        return registry_with(self.settings.plugins)


@dataclass(frozen=True)
class Outcome:
    row: dict[str, Any]  # its part of cells.csv
    result: Path | None = None  # the folder to publish; None if the cell failed
    structure: Structure | None = None  # for the tables across cells
    is_reused: bool = False
    is_sparse: bool = False


def make_plan(
    write: str | Iterable[str] | None, track: str | Path | None, min_contacts: int | None, options: dict[str, Any]
) -> Plan:
    settings = checked_settings(**options)
    reading = {name: value for name, value in settings.reading.items() if name != "cell"}
    settings = replace(settings, path=None, sha256=None, reading=reading)
    track, outputs = None if track is None else os.path.abspath(existing_file(track)), sorted(chosen_outputs(write))
    methods = [entry.thing for entry in registry_with(settings.plugins).entries["method"].values()]  # may name files
    fingerprint = Fingerprint.of([replace(settings, reading={}), ReadOptions.given(reading), track, outputs, methods])
    return Plan(settings, track, outputs, min_contacts, fingerprint)


def process_cell(plan: Plan, private: Path, threads: int, cell: CellInput) -> Outcome:
    """Trouble with the cell is its outcome. Trouble with the output folder or the worker ends the run."""
    plan.fingerprint.check()
    place = new_scratch(private)  # as deep as its place in cells/, so that the routes in its run.toml hold there
    began, row = time.perf_counter(), dict[str, Any]()
    try:
        if cell.problem:
            raise InputError(cell.problem)
        source = cell.fingerprint()
        if (found := Store(private.parent).find(cell.folder, plan.fingerprint.digest, source)) and (
            plan.ploidy in (None, found[1].row.get("ploidy"), found[1].row.get("batch_ploidy"))
        ):
            place, row = found[0], found[1].row
            plan.check_depth(row["contacts"], row["bases"])
            return Outcome(row, place, _for_tables(load_result(place)), is_reused=True)
        reading = read_cell(plan, cell)
        row = depth(reading.contacts) | cycle_shares(reading.contacts) | {"batch_ploidy": plan.ploidy}
        plan.check_depth(row["contacts"], row["bases"])
        result = run(reading, plan.track, threads, snapshots=TRAJECTORY in plan.outputs)
        if plan.ploidy and result.summary["copies"].get("decided_by") == "user":
            result.summary["copies"]["decided_by"] = "batch"
        if cell.fingerprint() != source:
            raise InputError(f"{cell.name} changed while it was folded; repeat the command")
    except DiskFull:
        raise
    except Exception as error:
        why = reason(error, [*cell.paths, *cell.unpacked, *plan.fingerprint.files])
        row |= {"seconds": round(time.perf_counter() - began, 2), "reason": why}
        return Outcome(row, is_sparse=isinstance(error, TooSparse))
    plan.fingerprint.check()
    save(result, place, write=plan.outputs, cell=cell.name)
    row |= {key: result.summary.get(key) for key in _FROM_SUMMARY} | result.summary["cleaning"]
    row |= {"findings": " ".join(findings_in_words(result.summary)), "notes": " ".join(result.summary["notes"])}
    row |= {"ploidy": result.summary["copies"].get("ploidy"), "seconds": round(time.perf_counter() - began, 2)}
    Record(settings=plan.fingerprint.digest, input=source, files=files_of(place), row=row).write(place / RECORD)
    return Outcome(row, place, _for_tables(result))


def read_cell(plan: Plan, cell: CellInput) -> Reading:
    options = plan.settings.reading | ({"cell": cell.member} if cell.member else {})
    settings = replace(plan.settings, seed=cell_seed(plan.settings.seed, cell.name), reading=options)
    reading = read(cell.paths[0] if len(cell.paths) == 1 else cell.paths, settings, plan.registry(), cell.stream)
    shows_copies = reading.contacts.phase1 is not None or bool(paired_chains(reading.contacts.names))
    if plan.ploidy is None or not reading.is_cell or (plan.ploidy == 1 and shows_copies):
        return reading
    recipe = dataclasses.replace(reading.recipe, settings=replace(reading.recipe.settings, ploidy=plan.ploidy))
    return dataclasses.replace(reading, recipe=recipe)


def _for_tables(result: Result) -> Structure:
    return on_common_scale(result.structure, telling_values(result, installed()))


def depth(contacts: Contacts) -> dict[str, Any]:
    total = float(contacts.count.sum())
    cis = float(contacts.count.sum(where=contacts.chrom1 == contacts.chrom2))
    bases = int(sum(chromosome.end - chromosome.start for chromosome in contacts.chromosomes))
    return {"contacts": int(total) if total.is_integer() else total, "cis_share": cis / total, "bases": bases}
