"""What a worker does with one cell."""

import time
import uuid
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lj3dkit.batch.across import on_common_scale
from lj3dkit.batch.cells import Cell, cell_seed
from lj3dkit.batch.plan import Plan, input_fingerprint
from lj3dkit.batch.store import Store, write_record
from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError, Lj3dkitError
from lj3dkit.folding.read import read
from lj3dkit.io.results import load_result
from lj3dkit.pipeline import run
from lj3dkit.registry import Registry
from lj3dkit.result import Result
from lj3dkit.saving import save
from lj3dkit.structure import Structure

# With less, the average megabase takes part in no contact at all.
BASES_PER_CONTACT, FEWEST_CONTACTS = 2_000_000, 20
_FROM_SUMMARY = ("method", "resolution", "beads", "models", "replicate_rmsd", "contacts_satisfied", "verdict")


@dataclass(frozen=True)
class Outcome:
    row: dict[str, Any]  # its part of cells.csv
    result: Path | None = None  # the folder to publish; None if the cell failed
    structure: Structure | None = None  # for the tables across cells
    is_reused: bool = False


def process_cell(plan: Plan, store: Store, threads: int, min_contacts: int | None, cell: Cell) -> Outcome:
    """Trouble with the cell is its outcome. Trouble with the output folder or the worker ends the run."""
    if not store.scratch.is_dir():
        raise Lj3dkitError(f"a worker cannot see {store.root}; it must be on shared storage, under the same path")
    plan.check_worker()
    began, row = time.perf_counter(), dict[str, Any]()
    try:
        source = input_fingerprint(cell)
        if found := store.find(cell.folder, plan.fingerprints, source):
            place, record = found
            row |= record["row"]
            _check_depth(row["contacts"], row["bases"], min_contacts)
            return Outcome(row, place, on_common_scale(load_result(place).structure), is_reused=True)
        result = _fold(plan, cell, threads, min_contacts, row)
        if input_fingerprint(cell) != source:
            raise InputError(f"{cell.path} changed while it was folded; repeat the command")
    except Exception as error:
        return Outcome(row | {"seconds": round(time.perf_counter() - began, 2), "reason": _reason(error)})
    plan.check_worker()
    place = store.scratch / uuid.uuid4().hex  # Dask may run one cell on two workers
    save(result, place, write=plan.outputs)
    row |= {key: result.summary.get(key) for key in _FROM_SUMMARY}
    row["seconds"] = round(time.perf_counter() - began, 2)
    write_record(place, plan.fingerprints[row["method"]], source, row)
    return Outcome(row, place, on_common_scale(result.structure))


def _fold(plan: Plan, cell: Cell, threads: int, min_contacts: int | None, row: dict[str, Any]) -> Result:
    """Fills in `row` on the way, so that a cell that fails still has its depth."""
    reading = plan.request.reading | ({"cell": cell.member} if cell.member else {})
    request = replace(plan.request, seed=cell_seed(plan.request.seed, cell.name), reading=reading)
    # Plugin files are run afresh, lest one keep state and make a cell depend on those before it.
    loaded = read(cell.path, request, Registry(request.plugins) if request.plugins else _installed())
    row |= _depth(loaded.contacts)
    _check_depth(row["contacts"], row["bases"], min_contacts)
    return run(loaded, plan.track, threads)


@cache
def _installed() -> Registry:
    return Registry()


def _depth(contacts: Contacts) -> dict[str, Any]:
    total = float(contacts.count.sum())
    cis = float(contacts.count.sum(where=contacts.chrom1 == contacts.chrom2))
    bases = int(sum(chromosome.end - chromosome.start for chromosome in contacts.chromosomes))
    return {"contacts": int(total) if total.is_integer() else total, "cis_share": cis / total, "bases": bases}


def _check_depth(contacts: float, bases: int, least: int | None) -> None:
    least = max(FEWEST_CONTACTS, bases // BASES_PER_CONTACT) if least is None else least
    if contacts < least:
        raise InputError(f"too sparse: {contacts:,.0f} contacts, and {least:,} are needed; --min-contacts changes that")


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; try a coarser --resolution, fewer --models or fewer --workers"
    text = str(error) if isinstance(error, Lj3dkitError | OSError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
