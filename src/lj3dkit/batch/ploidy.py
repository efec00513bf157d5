"""A batch settles its ploidy once, from its deepest cells: shallow ones cannot tell, and all should be folded alike."""

import os
from collections import Counter
from functools import cache, partial
from heapq import nlargest
from pathlib import Path

from lj3dkit.batch.cells import CellInput
from lj3dkit.batch.work import Plan, read_cell
from lj3dkit.folding.clean import clean
from lj3dkit.folding.layout import lay_out
from lj3dkit.io.contacts.split import split_depths
from lj3dkit.io.inputs import named_files
from lj3dkit.io.tracks import listed
from lj3dkit.jobs import Executor, Record

VOTERS = 5
PLAIN_ROW, PACKED_ROW = 32, 8  # bytes, roughly
_PACKED = (".gz", ".bz2", ".xz", ".zst")


def settle_ploidy(
    cells: list[CellInput], plan: Plan, private: Path, executor: Executor, notes: list[str]
) -> int | None:
    """None if it was given or cannot be told. An answer is kept, so that more cells do not change those folded."""
    settings, cells = plan.settings, [cell for cell in cells if not cell.problem]
    if settings.ploidy or settings.single_copy is not None or settings.reading.get("pool") or len(cells) < 2:
        return None
    deepest = _deepest(cells)
    path, voters = private / f"ploidy-{plan.fingerprint.digest[:16]}.json", " ".join(map(_identity, deepest))
    record = Record.read(path, plan.fingerprint.digest)
    if record is None or (_majority(record.row) is None and record.input != voters):
        votes = {cell.name: vote for cell, vote in executor.run(partial(_vote, plan), deepest) if vote}
        (record := Record(settings=plan.fingerprint.digest, input=voters, row=dict(sorted(votes.items())))).write(path)
    if (ploidy := _majority(record.row)) is not None:
        dissent = [name for name, vote in record.row.items() if vote != ploidy]
        notes.append(
            f"The ploidy is {ploidy}, as {len(record.row) - len(dissent)} of the deepest cells show; see --ploidy."
            + f" These differ, so cells of both kinds may be mixed: {listed(dissent)}." * bool(dissent)
        )
    elif record.row:
        notes.append("The deepest cells disagree on their ploidy, so each cell settles its own; see --ploidy.")
    return ploidy


def _majority(votes: dict[str, int]) -> int | None:
    counts = Counter(votes.values())
    return None if counts[1] == counts[2] else 1 if counts[1] > counts[2] else 2


def _vote(plan: Plan, cell: CellInput) -> int:
    """0 if the cell cannot tell, or cannot be read: its own row will say why."""
    plan.fingerprint.check()
    try:
        reading = read_cell(plan, cell)
        if not reading.is_cell:
            return 0
        found = lay_out(clean(reading.contacts, reading.recipe).contacts, reading.recipe, True).copies.found
    except Exception:
        return 0
    return int(found.get("ploidy", 0)) if found.get("decided_by") != "default" else 0


def _identity(cell: CellInput) -> str:
    return f"{cell.name}:{sum(map(os.path.getsize, named_files(cell.paths)))}"


def _deepest(cells: list[CellInput]) -> list[CellInput]:
    """Without reading them: by their rows where those are counted already, and else by the size of their files."""
    barcodes, pixels = cache(lambda folder: list(split_depths(folder).values())), cache(_pixels)

    def size(cell: CellInput) -> float:
        if cell.split:
            return barcodes(cell.split.folder)[cell.split.number]
        if cell.member and not cell.unpacked:
            return pixels(cell.paths[0]).get(cell.member, 0)
        files = named_files(cell.unpacked or cell.paths)
        return sum(os.path.getsize(file) / (PACKED_ROW if file.endswith(_PACKED) else PLAIN_ROW) for file in files)

    return nlargest(VOTERS, cells, size)


def _pixels(scool: str) -> dict[str, int]:
    import h5py

    try:
        with h5py.File(scool, "r") as file:
            return {name: len(cell["pixels/bin1_id"]) for name, cell in file["cells"].items()}
    except (OSError, KeyError):
        return {}
