"""Simulated cells on disk."""

from pathlib import Path

from lj3dkit.io.atomic import atomic_file, refuse_existing
from lj3dkit.io.contacts import write_pairs
from lj3dkit.io.structures import write_structure
from lj3dkit.simulation import Cell


def cell_paths(folder: str | Path, name: str, overwrite: bool = False) -> tuple[Path, Path]:
    """Where a cell's contacts and true structure go."""
    paths = Path(folder, f"{name}.pairs.gz"), Path(folder, f"{name}.truth.3dg.gz")
    for path in paths:
        refuse_existing(path, overwrite)
    return paths


def write_cell(cell: Cell, folder: str | Path, name: str = "cell", overwrite: bool = False) -> None:
    """Write both files before either appears, so that contacts never lie beside another cell's truth."""
    pairs, truth = cell_paths(folder, name, overwrite)
    with atomic_file(pairs, overwrite) as new_pairs, atomic_file(truth, overwrite) as new_truth:
        write_pairs(cell.contacts, new_pairs)
        write_structure(cell.truth, new_truth)
