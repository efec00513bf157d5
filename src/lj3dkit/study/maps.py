"""The mean distance map of each group of cells, as a cooler with zoom levels."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd

from lj3dkit import Bins, Chromosome, InputError, Specimen, find_chromosomes, load_result
from lj3dkit.batch.cells import CellInput
from lj3dkit.batch.grid import between_copies, common_grid, merged_copies, points_on
from lj3dkit.io.atomic import atomic_file, require_room
from lj3dkit.io.inputs import check_outputs
from lj3dkit.io.tracks import listed
from lj3dkit.sizes import format_size, parse_size
from lj3dkit.study.cells import UNIT, cell_table, groups_of, load_specimen, read_cells
from lj3dkit.study.storage import FILE, from_extra, open_study

MOST_LOCI, MOST_GROUPS = 8_000, 100
TILE = 256  # HiGlass needs zoom levels until the genome fits in this many bins
_BYTES_A_PIXEL = 8  # compressed, and with the coarser levels
_ROWS_AT_ONCE = 128


def distance_maps(
    folder: str | Path,
    group_by: str | None = None,
    *,
    output: str | Path | None = None,
    sheet: str | Path | None = None,
    chrom: str | Iterable[str] = (),
    resolution: str | int | None = None,
    overwrite: bool = False,
) -> dict[str, Path]:
    """Write GROUP.mcool for each group of the column `group_by`, or all.mcool, in `output` or `folder`/maps.

    The column is one of the batch's, of `sheet`, or of study.h5ad. Returns the files by group.
    """
    _cooler()  # before any work
    root, size = Path(folder).expanduser(), None if resolution is None else parse_size(resolution)
    cells = _cells(root, sheet)
    groups = groups_of(cells, group_by) if group_by else {"all": np.arange(len(cells))}
    if len(groups) > MOST_GROUPS:
        raise InputError(f"the column {group_by!r} has {len(groups):,} groups, and the limit is {MOST_GROUPS}")
    paths = {name: Path(output or root / "maps", f"{CellInput(name, ()).folder}.mcool") for name in groups}
    check_outputs([sheet], paths.values(), overwrite)
    folders = {name: cells["folder"].iloc[members].tolist() for name, members in groups.items()}
    structures = (merged_copies(load_result(root / each).structure) for own in folders.values() for each in own)
    grid = _whole_chromosomes(common_grid(structures, [], size), [chrom] if isinstance(chrom, str) else list(chrom))
    for name, path in paths.items():
        total, count = np.zeros((len(grid), len(grid))), np.zeros((len(grid), len(grid)), np.int32)
        for each in folders[name]:
            _add(load_specimen(root, each), grid, total, count)
        with atomic_file(path, overwrite) as scratch:
            require_room(scratch.parent, _BYTES_A_PIXEL * len(grid) ** 2 // 2)
            _write(scratch, grid, total, count, {"group": name, "cells": len(folders[name]), "unit": UNIT})
    return paths


def _cooler() -> ModuleType:
    return from_extra("cooler", "writing a map")


def _cells(root: Path, sheet: str | Path | None) -> pd.DataFrame:
    cells = cell_table(read_cells(root, sheet, []))
    if sheet is None and (root / FILE).is_file():
        with open_study(root / FILE) as stored:
            cells = cells.join(stored.obs.drop(columns=cells.columns, errors="ignore"))
    return cells


def _whole_chromosomes(grid: Bins, names: list[str]) -> Bins:
    """A cooler's bins begin at 0."""
    if absent := [name for name in names if not find_chromosomes(name, grid.names)]:
        raise InputError(f"no cell has the chromosome {absent[0]!r}; they have {listed(grid.names)}")
    chosen = sorted({index for name in names for index in find_chromosomes(name, grid.names)}) or range(len(grid.names))
    chromosomes = [Chromosome(grid.names[index], int(grid.end[grid.offsets[index + 1] - 1])) for index in chosen]
    if len(whole := Bins.regular(chromosomes, grid.resolution)) > MOST_LOCI:
        raise InputError(
            f"a map at {format_size(grid.resolution)} has {len(whole):,} loci, and the limit is {MOST_LOCI:,}; "
            "choose a --chrom or a coarser --resolution"
        )
    return whole


def _add(specimen: Specimen, grid: Bins, total: np.ndarray, count: np.ndarray) -> None:
    """Add a cell's distances, on and above the diagonal. Chromosomes that no contact joins have none between them."""
    from scipy.spatial.distance import cdist

    points = points_on(merged_copies(specimen.structure), grid)
    for chain, beads in enumerate(grid.slices):
        for first in range(beads.start, beads.stop, _ROWS_AT_ONCE):
            rows = slice(first, min(first + _ROWS_AT_ONCE, beads.stop))
            columns = slice(first, len(grid) if specimen.is_joined else beads.stop)
            apart = np.array([[cdist(a[rows], b[columns]) for b in points] for a in points])
            distances = between_copies(apart, grid.chain[columns] == chain)
            known = distances == distances
            total[rows, columns] += np.where(known, distances, 0)
            count[rows, columns] += known


def _write(path: Path, grid: Bins, total: np.ndarray, count: np.ndarray, about: dict[str, object]) -> None:
    """cooler's own zooming would weigh a pixel of one cell like one of a thousand."""
    import h5py

    cooler = _cooler()
    total, count, kinds = np.triu(total), np.triu(count), {"count": np.float32, "pairs": np.int64}
    for _ in range(((len(grid) - 1) // TILE).bit_length() + 1):
        bins = pd.DataFrame({"chrom": np.array(grid.names)[grid.chain], "start": grid.start, "end": grid.end})
        place, pixels = f"{path}::resolutions/{grid.resolution}", _pixels(total, count)
        cooler.create_cooler(place, bins, pixels, list(kinds), kinds, about, ordered=True, mode="a", dupcheck=False)
        ends = grid.end[grid.offsets[1:] - 1].tolist()
        coarse = Bins.regular(list(map(Chromosome, grid.names, ends)), 2 * grid.resolution)
        first, grid = grid.bead_at(coarse.chain, coarse.start), coarse
        total, count = (np.add.reduceat(np.add.reduceat(sums, first, 0), first, 1) for sums in (total, count))
    with h5py.File(path, "a") as file:
        file.attrs.update({"format": "HDF5::MCOOL", "format-version": 2})


def _pixels(total: np.ndarray, count: np.ndarray) -> Iterator[pd.DataFrame]:
    for first in range(0, len(count), 4 * _ROWS_AT_ONCE):
        row, column = np.nonzero(count[first : first + 4 * _ROWS_AT_ONCE])
        pairs = count[row + first, column]
        mean = (total[row + first, column] / pairs).astype(np.float32)
        yield pd.DataFrame({"bin1_id": row + first, "bin2_id": column, "count": mean, "pairs": pairs})
