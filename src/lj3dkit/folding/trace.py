"""The course of a run: its energy, in all and by term."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lj3dkit.result import TRACE

Row = tuple[int, float, float, float]  # of result.TRACE


class Step(NamedTuple):
    """A row whose terms are summed only if its model is selected."""

    resolution: int
    temperature: float
    energies: Callable[[], dict[str, float]]
    acceptance: float


def evaluated(trace: Sequence[Row | Step]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows, and each term's energy in each: NaN where it was not in force, or the row is a plain one."""
    rows, columns = [], dict[str, np.ndarray]()
    for index, row in enumerate(trace):
        if isinstance(row, Step):
            energies = row.energies()
            for name, energy in energies.items():
                columns.setdefault(name, np.full(len(trace), np.nan))[index] = energy
            row = (row.resolution, row.temperature, sum(energies.values()), row.acceptance)
        rows.append(row)
    return np.array(rows, TRACE), columns
