"""The folded cells of a batch: their table, their groups, and their structures on one scale."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lj3dkit import InputError, Specimen, load_result
from lj3dkit.batch.run import COLUMNS
from lj3dkit.batch.sheets import Barcodes, typed
from lj3dkit.io.contacts.layouts import plain_name
from lj3dkit.io.tables import read_columns
from lj3dkit.io.tracks import listed
from lj3dkit.parameters import unknown

UNIT = "mean radius"
_TEXTS = ("cell", "folder", "input")


def read_cells(root: Path, sheet: str | Path | None, notes: list[str]) -> dict[str, list[Any]]:
    """The columns of cells.csv and of the sheet, for the cells that are done."""
    if not (path := root / "cells.csv").is_file():
        raise InputError(f"there is no {path}; give the folder of a `lj3dkit batch` that has finished")
    columns = read_columns(path)
    if lacking := [title for title in (*_TEXTS, "contacts", "resolution") if title not in columns]:
        raise InputError(f"{path} has no column {lacking[0]!r}; repeat the `lj3dkit batch` command to write it again")
    done = [index for index, folder in enumerate(columns["folder"]) if folder]
    if not done:
        raise InputError(f"no cell in {path} was folded; its column `reason` says why")
    names = [
        [name or "", *(files or "").split(" ")] for name, files in zip(columns["cell"], columns["input"], strict=True)
    ]
    cells = {
        title: values if title in _TEXTS else _with_truths(typed(values))
        for title, column in columns.items()
        if (values := [column[index] for index in done]) and title not in ("status", "reason")
    }
    if sheet is not None:
        added = Barcodes(sheet).columns([names[index] for index in done], COLUMNS)
        if not added:
            raise InputError(f"{sheet} has no column beside that of the cells; add one, such as `type`")
        if absent := [name for name, *own in zip(cells["cell"], *added.values(), strict=True) if set(own) == {None}]:
            notes.append(f"Not in {sheet}: {listed(absent)}.")
        cells |= added
    return cells


def _with_truths(values: list[Any]) -> list[Any]:
    return [value == "True" for value in values] if set(values) <= {"True", "False"} else values


def cell_table(cells: dict[str, list[Any]]) -> pd.DataFrame:
    """As AnnData stores it: text is categorical, and no title holds a slash."""
    table = pd.DataFrame(index=pd.Index(cells["cell"], name="cell", dtype=object))
    for title, values in cells.items():
        if title != "cell":
            is_text = any(isinstance(value, str) for value in values)
            column = pd.Categorical(values) if is_text else np.array(values, float if None in values else None)
            table[re.sub(r"/|^(?=_index$|\.$)", "_", title)] = column
    return table


def column_of(table: pd.DataFrame, title: str) -> pd.Series:
    """By its title, in any case and spacing."""
    plain = {plain_name(name): name for name in table.columns}
    found = title if title in table.columns else plain.get(plain_name(title))
    if found is None:
        raise InputError(f"{unknown('column', title, table.columns)}; --sheet adds those of a sample sheet")
    return table[found]


def groups_of(table: pd.DataFrame, title: str) -> dict[str, np.ndarray]:
    """Which cells are in each group of a column. Letter case does not tell groups apart."""
    spellings: dict[str, str] = {}
    members: dict[str, list[int]] = {}
    for index, value in enumerate(column_of(table, title)):
        if not pd.isna(value):
            name = f"{value:.15g}" if isinstance(value, float) else str(value)
            members.setdefault(spellings.setdefault(name.casefold(), name), []).append(index)
    if not members:
        raise InputError(f"the column {title!r} is empty for every cell")
    return {name: np.array(members[name]) for name in sorted(members)}


def group_named(groups: dict[str, np.ndarray], name: object) -> str:
    found = next((group for group in groups if group.casefold() == str(name).casefold()), None)
    if found is None:
        raise unknown("group", str(name), list(groups)[:50])
    return found


def load_specimen(root: Path, folder: str) -> Specimen:
    """A cell's selected model and its contacts, with beads at a mean distance of 1 from the centre.

    Where no contact joins the chromosomes, chance spreads them, so each bead counts from its own chain's centre.
    """
    result = load_result(root / folder)
    specimen = Specimen(result.structure, result.contacts.binned(result.ensemble.bins))
    xyz = result.structure.xyz - result.structure.xyz.mean(axis=0)
    parts = [xyz] if specimen.is_joined else [xyz[beads] for beads in specimen.chains if len(beads)]
    radius = np.linalg.norm(np.concatenate([part - part.mean(axis=0) for part in parts]), axis=1).mean()
    return replace(specimen, structure=replace(specimen.structure, xyz=xyz / (radius or 1), unit=UNIT))
