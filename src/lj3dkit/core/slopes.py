"""Relaxation off the lattice, on the slopes of the same tables that the lattice kernel reads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lj3dkit.core._kernel import BOUND
from lj3dkit.core._relaxation import SPRING, Relaxation, slope_edges
from lj3dkit.core.annealer import WORK_PER_CALL, kernel_seed
from lj3dkit.core.objective import DISTANCES, SIZE_STEPS, SQUARES, Objective, owner_of
from lj3dkit.core.tables import FORBIDDEN, Tables

EDGES = slope_edges()
SETTLING, SETTLING_STEPS = 0.5 ** np.arange(2, 8), 20  # shares of the longest step, and the steps at each


class Stride(NamedTuple):
    rate: float = 1.3  # times the step that would balance a bead's forces if the others stood still
    momentum: float = 0.87
    longest_step: float = 4.0  # lattice units


class Slopes(NamedTuple):
    springs: np.ndarray
    pairs: np.ndarray  # (class, interval of d^2, (pull, rise, stiffness))
    size: np.ndarray
    curvature: np.ndarray
    side: int  # 0 without crowding


def relaxation_obstacle(objective: Objective, tables: Tables) -> str | None:
    """Forbidden distances have no slope, and only the lattice kernel finds neighbours."""
    if tables.soft.any() or tables.hard.any():
        shape = max(objective.all_pairs, key=lambda shape: np.count_nonzero(shape(DISTANCES)))
        return f"{owner_of(shape)} acts between all pairs of beads"
    ruled = (tables.shapes == np.float32(FORBIDDEN)).any(axis=1)
    for term, pairs in zip(objective.listed, tables.lists, strict=True) if ruled.any() else ():
        if ruled[pairs.table].any():
            return f"{owner_of(term.shape)} forbids distances"
    return None


def differentiate(tables: Tables) -> Slopes:
    between = (SQUARES[1:] + SQUARES[:-1]) / 2
    pull = np.array([np.interp(EDGES, between, 2 * np.diff(row) / np.diff(SQUARES)) for row in tables.shapes])
    # Within an entry the pull is linear in 1 + d^2: on a staircase, stiff springs would never come to rest.
    rise = np.diff(pull) / np.diff(EDGES)
    stiffness = np.maximum(np.abs(pull[:, :-1]), pull[:, :-1] + 2 * EDGES[:-1] * rise)
    springs, start = np.zeros(tables.pair_count + 1, SPRING), 0
    for pairs in tables.lists:
        for name, column in pairs._asdict().items():
            springs[name][start : start + len(column)] = column
        start += len(pairs.first)
    size, curvature, side = np.ones(tables.beads), np.zeros(1), 0
    if crowding := tables.crowding:
        size, curvature, side = crowding.size / SIZE_STEPS, np.diff(crowding.energy[::SIZE_STEPS], 2), crowding.side
    slopes = np.stack([pull[:, :-1] - rise * (1 + EDGES[:-1]), rise, stiffness], axis=2, dtype=np.float32)
    return Slopes(springs, slopes, size.astype(np.float32), curvature.astype(np.float32), side)


def relax(
    slopes: Slopes,
    xyz: np.ndarray,
    pressures: np.ndarray,
    averaged: int,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
    stride: Stride = Stride(),  # noqa: B008
) -> np.ndarray:
    """Take a step for each of `pressures`, which scale crowding, and return the mean of the last `averaged`."""
    state = Relaxation(slopes, np.clip(xyz, -BOUND, BOUND), kernel_seed(rng), BOUND)
    at_once = max(1, WORK_PER_CALL // (len(slopes.springs) + 5 * len(xyz)))
    for sample, phase in enumerate(np.split(pressures, [len(pressures) - averaged])):
        for start in range(0, len(phase), at_once):
            checkpoint()
            state.run(phase[start : start + at_once], *stride, bool(sample))
    return state.mean_positions()


def settle(
    slopes: Slopes, xyz: np.ndarray, rng: np.random.Generator, checkpoint: Callable[[], None], stride: Stride
) -> np.ndarray:
    """Ever shorter steps, which leave no bead within a steep core: long ones leap into it."""
    for longest in stride.longest_step * SETTLING:
        xyz = relax(slopes, xyz, np.ones(SETTLING_STEPS), 0, rng, checkpoint, stride._replace(longest_step=longest))
    return xyz
