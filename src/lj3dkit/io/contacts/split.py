"""The rows of a file of many cells, sorted by cell in one pass, so that each cell can be read without the others.

A split is a folder. Rows are gathered into runs of bounded length, and each run is stored in order of cell, as
N.rows.npy beside N.cells.npy. A cell is then a slice of each run, with its rows in the order of the file.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.rows import Ends, Rows, Stream
from lj3dkit.io.stored_paths import without_folders

RUN_ROWS = 2_000_000
_HEADER, _DEPTHS = "stream.json", "cells.json"


def write_split(stream: Stream, folder: Path) -> None:
    if stream.uneven_bins is not None:
        raise InputError(f"{stream.path} has bins of uneven width, so its cells cannot be split; fold each with --cell")
    folder.mkdir()
    cells, names = _Numbering(), _Numbering()
    depths: np.ndarray = np.zeros(0)
    held, runs = list[dict[str, np.ndarray]](), 0

    def write_run() -> None:
        nonlocal depths, runs
        cell = np.concatenate([part.pop("cell") for part in held])
        weight = np.concatenate([part.pop("weight") for part in held])
        depths = np.bincount(cell, weight, len(cells)) + np.pad(depths, (0, len(cells) - len(depths)))
        key = cell.astype(np.int64) << 32 | np.arange(len(cell))
        key.sort()  # several times faster than a stable argsort
        _save(folder / f"{runs}.cells.npy", (key >> 32).astype(np.int32))
        _save(folder / f"{runs}.rows.npy", _records(held, key & 0xFFFFFFFF))
        held.clear()
        runs += 1

    rows_held = 0
    for rows in stream.batches:
        columns = _columns(rows, cells, names)
        if held and (rows_held >= RUN_ROWS or columns.keys() != held[0].keys()):
            write_run()
            rows_held = 0
        held.append(columns)
        rows_held += len(columns["cell"])
    if held:
        write_run()
    header = {item.name: getattr(stream, item.name) for item in fields(stream) if item.name not in ("batches", "path")}
    header["notes"] = [without_folders(note, [str(stream.path)]) for note in stream.notes]
    (folder / _HEADER).write_text(json.dumps({"stream": header, "names": list(names), "runs": runs}))
    (folder / _DEPTHS).write_text(json.dumps(dict(zip(cells, depths.tolist(), strict=True))))


def _save(path: Path, array: np.ndarray) -> None:
    """As `np.save`, which does not say that the disk is full."""
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.view(np.uint8).data)


def split_depths(folder: Path) -> dict[str, float]:
    """Each cell's contacts, before any are left out by chromosome or as repeats. A cell's number is its place here."""
    return json.loads((folder / _DEPTHS).read_bytes())


@dataclass(frozen=True)
class SplitCell:
    folder: Path
    number: int

    def stream(self, path: str, name: str) -> Stream:
        """What a file of the cell's own would give."""
        batches = (rows for rows, _ in split_rows(self.folder, self.number, self.number + 1, f"{path}, cell {name}"))
        return Stream(**json.loads((self.folder / _HEADER).read_bytes())["stream"], path=path, batches=batches)


def split_rows(folder: Path, first: int, stop: int, label: str) -> Iterator[tuple[Rows, np.ndarray]]:
    """The rows of the cells in a range of numbers, and the number of each. Messages say `label` for their lines."""
    about = json.loads((folder / _HEADER).read_bytes())
    for run in range(about["runs"]):
        cells = np.load(folder / f"{run}.cells.npy", mmap_mode="r")
        own = slice(*cells.searchsorted(np.array([first, stop], np.int32)))
        if own.start < own.stop:
            records = np.array(np.load(folder / f"{run}.rows.npy", mmap_mode="r")[own])
            yield _rows(records, about["names"], label), np.array(cells[own])


class _Numbering(defaultdict[str, int]):
    """Numbers words as they first appear."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, words: Sequence[str], codes: np.ndarray) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, words), np.int32, len(words)).take(codes)


def _columns(rows: Rows, cells: _Numbering, names: _Numbering) -> dict[str, np.ndarray]:
    """Named arrays, each of the narrowest type that holds it."""
    if rows.cell is None:
        raise InputError("only some of the rows name their cell")
    columns: dict[str, Any] = {"cell": cells.of(rows.cell.words, rows.cell.codes), "count": rows.count}
    for which, ends in enumerate((rows.first, rows.second)):
        whole = {"chrom": names.of(ends.names, ends.chrom), "start": ends.start, "end": ends.end, "phase": ends.phase}
        columns |= {f"{part}{which}": _narrow(values) for part, values in whole.items() if values is not None}
    columns |= {f"not {reason}": mask for reason, mask in rows.rejected.items()}
    return {name: values for name, values in columns.items() if values is not None} | {"weight": rows.worth()}


def _narrow(values: np.ndarray) -> np.ndarray:
    return values.astype(np.min_scalar_type(-1 - int(np.abs(values).max(initial=0))))


def _records(parts: list[dict[str, np.ndarray]], order: np.ndarray) -> np.ndarray:
    kinds = [(name, np.result_type(*{part[name].dtype for part in parts})) for name in parts[0]]
    records = np.empty(len(order), kinds)
    for name, _ in kinds:
        records[name] = np.concatenate([part.pop(name) for part in parts]).take(order)
    return records


def _rows(records: np.ndarray, names: list[str], label: str) -> Rows:
    columns = {name: records[name] for name in records.dtype.names or ()}
    sides = []
    for which in range(2):
        used, chrom = np.unique(columns[f"chrom{which}"], return_inverse=True)
        keys = (f"{part}{which}" for part in ("start", "end", "phase"))
        wide: list[Any] = [columns[key].astype(np.int64) if key in columns else None for key in keys]
        sides.append(Ends([names[number] for number in used], chrom, *wide))
    rejected = {name.removeprefix("not "): mask for name, mask in columns.items() if name.startswith("not ")}
    return Rows(sides[0], sides[1], columns.get("count"), lambda _: label, rejected)
