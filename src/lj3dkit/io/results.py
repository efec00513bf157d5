"""The folder that `fold` writes."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from lj3dkit.errors import InputError
from lj3dkit.io.atomic import scratch_in
from lj3dkit.io.inputs import protect_inputs
from lj3dkit.io.structures.archive import ARCHIVE, load_result, to_json, write_archive
from lj3dkit.io.structures.pdb import pdb_obstacle
from lj3dkit.io.structures.writing import write_structure
from lj3dkit.result import Result

__all__ = ["FORMATS", "check_destination", "check_folder", "load_result", "result_folder", "write_result"]

FORMATS = ("3dg", "cif", "pdb")
# These two make a folder a result, so they are the first to go and the last to arrive.
_MARKS = (ARCHIVE, "summary.json")
SAMPLES, DISTANCES, MAP = "thermal-ensemble.npz", "thermal-distances.csv", "thermal-map.bg2"  # written by `sample`
TRAJECTORY_FRAMES, TRAJECTORY_TABLE, TRAJECTORY_SCRIPT = "trajectory.dcd", "trajectory.csv", "trajectory.pml"
OWN_FILES = (
    *_MARKS,
    "run.toml",
    *(f"model.{suffix}" for suffix in (*FORMATS, "pml", "cxc")),
    "movie.pml",
    "report.html",
    "haplotypes.pairs.gz",
    *(TRAJECTORY_FRAMES, TRAJECTORY_TABLE, TRAJECTORY_SCRIPT),
    *(SAMPLES, DISTANCES, MAP),
)


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder; choose another output folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"you may not write in {nearest}; choose another output folder")


def check_destination(folder: str | Path, overwrite: bool = False, inputs: Sequence[Any] = ()) -> None:
    """Refuse a folder that a result cannot go into. Files that a result does not write may be there."""
    check_folder(folder := Path(folder))
    protect_inputs(inputs, [folder / name for name in OWN_FILES if not (folder / name).is_dir()])
    present = [name for name in OWN_FILES if os.path.lexists(folder / name)]
    if blocked := [name for name in present if (folder / name).is_dir()]:
        raise InputError(
            f"{folder / blocked[0]} is a folder where the result puts a file; choose another output folder"
        )
    if present and not overwrite:
        held = "a result" if ARCHIVE in present else present[0]
        raise InputError(f"{folder} already holds {held}; choose another folder, or add --overwrite to replace it")


@contextmanager
def result_folder(folder: str | Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty scratch folder, whose files become those of `folder` if the block succeeds."""
    folder = Path(folder)
    check_destination(folder, overwrite)
    with scratch_in(folder if folder.is_dir() else folder.parent, folder) as private:
        scratch = Path(private, "result")
        scratch.mkdir()  # with the user's usual permissions
        yield scratch
        check_destination(folder, overwrite)
        if folder.is_dir():
            _move_in(scratch, folder)
        else:
            scratch.rename(folder)


def _move_in(scratch: Path, folder: Path) -> None:
    """Fill a folder that has to stay: it may be the working directory, a mount point, or hold the user's files."""
    if (folder / ARCHIVE).exists():
        for name in OWN_FILES:  # also those that this run does not write, which would show the old model
            (folder / name).unlink(missing_ok=True)
    for path in sorted(scratch.iterdir(), key=lambda path: (path.name == ARCHIVE, path.name in _MARKS)):
        path.replace(folder / path.name)


def _summary_text(result: Result) -> str:
    """The summary, indented, and last each bead's values, on one line so that the file stays readable."""
    values = result.ensemble.values
    columns = {name: values[name].round(4).tolist() for name in ("support", "uncertainty") if name in values}
    head, _, tail = to_json(result.summary | {"bead_values": None}, indent=2).rpartition("null")
    return f"{head}{json.dumps(columns)}{tail}\n"


def write_result(result: Result, scratch: Path, formats: Collection[str] = FORMATS) -> list[str]:
    """Write the lossless files, and the selected model in each of `formats`. Returns notes for the user."""
    if unknown := set(formats) - set(FORMATS):
        raise InputError(f"cannot write {', '.join(sorted(unknown))}; the model formats are {', '.join(FORMATS)}")
    obstacle = pdb_obstacle(result.ensemble.bins) if "pdb" in formats else None
    notes = [f"model.pdb was left out: {obstacle}. mmCIF (model.cif) has no such limit."] if obstacle else []
    if notes:
        result = replace(result, summary=result.summary | {"notes": [*result.summary.get("notes", ()), *notes]})
    write_archive(result, scratch / ARCHIVE)
    (scratch / "summary.json").write_text(_summary_text(result), encoding="utf-8")
    (scratch / "run.toml").write_text(tomli_w.dumps(result.settings), encoding="utf-8")
    for suffix in FORMATS:
        if suffix in formats and not (suffix == "pdb" and obstacle):
            write_structure(result.structure, scratch / f"model.{suffix}")
    return notes
