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
    terms = [row.energies() if isinstance(row, Step) else {} for row in trace]
    rows = [
        (row.resolution, row.temperature, sum(energies.values()), row.acceptance) if isinstance(row, Step) else row
        for row, energies in zip(trace, terms, strict=True)
    ]
    return np.array(rows, TRACE), by_term(terms)


def by_term(rows: Sequence[dict[str, float]]) -> dict[str, np.ndarray]:
    """A column for each term, with NaN in the rows that lack it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}
