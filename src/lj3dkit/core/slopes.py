"""Relaxation off the lattice, on the slopes of the same tables that the lattice kernel reads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lj3dkit.core._kernel import BOUND
from lj3dkit.core._relaxation import Relaxation, slope_edges
from lj3dkit.core.annealer import WORK_PER_CALL, kernel_seed
from lj3dkit.core.objective import SIZE_STEPS, SQUARES, Objective
from lj3dkit.core.tables import CurveTable, PairList, Tables, is_steep

EDGES = slope_edges()
NO_SPRINGS = PairList(*(np.empty(0, kind) for kind in (np.int32, np.int32, np.int32, np.float32)))
SETTLING, SETTLING_STEPS = 0.5 ** np.arange(2, 8), 20  # shares of the longest step, and the steps at each
FAINT = 1e-3  # of the strongest force between all pairs: neighbours are not sought where it is weaker
LONGEST_KEPT = 10  # steps for which soft forces between all pairs may stand


class Stride(NamedTuple):
    rate: float = 1.3  # times the step that would balance a bead's forces if the others stood still
    momentum: float = 0.87
    longest_step: float = 4.0  # lattice units


class NearSlopes(NamedTuple):
    """Of the energy between all pairs."""

    pairs: np.ndarray  # as `Slopes.pairs`, with a class for each pair of types
    types: np.ndarray
    type_count: int
    members: np.ndarray  # the beads that feel it
    reach: float
    longest_kept: int


class Slopes(NamedTuple):
    springs: PairList
    pairs: np.ndarray  # (class, interval of d^2, (pull, rise, stiffness, 0))
    size: np.ndarray
    curvature: np.ndarray
    side: int  # 0 without crowding
    near: NearSlopes | None
    curves: list[tuple[int, np.ndarray, np.ndarray]]  # axis, weight per bead, and the slope at each place


def relaxation_obstacle(objective: Objective, tables: Tables) -> str | None:
    """Forbidden distances have no slope."""
    return f"{tables.forbidding[0]} forbids distances" if tables.forbidding else None


def differentiate(tables: Tables) -> Slopes:
    columns = zip(NO_SPRINGS, *tables.lists, strict=True)
    springs = PairList(*(np.concatenate(parts, dtype=parts[0].dtype) for parts in columns))
    size, curvature, side = np.ones(tables.beads), np.zeros(1), 0
    if crowding := tables.crowding:
        size, curvature, side = crowding.size / SIZE_STEPS, np.diff(crowding.energy[::SIZE_STEPS], 2), crowding.side
    crowded = size.astype(np.float32), curvature.astype(np.float32), side
    curves = [_curve_slopes(curve) for curve in tables.curves]
    return Slopes(springs, _pair_slopes(tables.shapes), *crowded, _near_slopes(tables), curves)


def _pair_slopes(shapes: np.ndarray) -> np.ndarray:
    between = (SQUARES[1:] + SQUARES[:-1]) / 2
    pull = np.array([np.interp(EDGES, between, 2 * np.diff(row) / np.diff(SQUARES)) for row in shapes])
    # Within an entry the pull is linear in 1 + d^2: on a staircase, stiff springs would never come to rest.
    rise = np.diff(pull) / np.diff(EDGES)
    stiffness = np.maximum(np.abs(pull[:, :-1]), pull[:, :-1] + 2 * EDGES[:-1] * rise)
    return np.stack([pull[:, :-1] - rise * (1 + EDGES[:-1]), rise, stiffness, 0 * rise], axis=2, dtype=np.float32)


def _near_slopes(tables: Tables) -> NearSlopes | None:
    if not tables.soft.any():
        return None
    slopes = _pair_slopes(tables.soft.reshape(-1, len(SQUARES)))
    force = np.abs(slopes[..., 0] + slopes[..., 1] * (1 + EDGES[:-1])).max(axis=0) * np.sqrt(EDGES[1:])
    last = np.flatnonzero(force >= FAINT * min(1, force.max()))[-1]
    members = np.flatnonzero(np.count_nonzero(tables.soft, axis=(1, 2))[tables.types]).astype(np.int32)
    longest_kept = 1 if is_steep(tables.soft) else LONGEST_KEPT
    return NearSlopes(slopes, tables.types, len(tables.soft), members, np.sqrt(EDGES[last + 1]), longest_kept)


def _curve_slopes(curve: CurveTable) -> tuple[int, np.ndarray, np.ndarray]:
    slope = np.gradient(curve.energy, curve.places[1] - curve.places[0])
    return curve.axis, curve.weight, np.pad(slope, (0, 1), "edge")


def with_springs_of(slopes: Slopes, other: Slopes, share: float) -> Slopes:
    """`slopes`, and beside them the listed pairs of `other` at a `share` of their weight."""
    added = other.springs._replace(table=other.springs.table + len(slopes.pairs), weight=share * other.springs.weight)
    springs = PairList(
        *(np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(slopes.springs, added, strict=True))
    )
    return slopes._replace(springs=springs, pairs=np.vstack([slopes.pairs, other.pairs]))


def relax(
    slopes: Slopes,
    xyz: np.ndarray,
    pressures: np.ndarray,
    averaged: int,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
    stride: Stride = Stride(),  # noqa: B008
    watch: Callable[[np.ndarray], None] | None = None,
) -> np.ndarray:
    """Take a step for each of `pressures`, which scale crowding, and return the mean of the last `averaged`."""
    state = Relaxation(slopes, np.clip(xyz, -BOUND, BOUND), kernel_seed(rng), BOUND)
    at_once = max(1, WORK_PER_CALL // (len(slopes.springs.first) + 5 * len(xyz)))
    at_once = 1 if slopes.near or watch else at_once
    for sample, phase in enumerate(np.split(pressures, [len(pressures) - averaged])):
        for start in range(0, len(phase), at_once):
            checkpoint()
            state.run(phase[start : start + at_once], *stride, bool(sample))
            if watch:
                watch(state.mean_positions())
    return state.mean_positions()


def settle(
    slopes: Slopes, xyz: np.ndarray, rng: np.random.Generator, checkpoint: Callable[[], None], stride: Stride
) -> np.ndarray:
    """Ever shorter steps, which leave no bead within a steep core: long ones leap into it."""
    for longest in stride.longest_step * SETTLING:
        xyz = relax(slopes, xyz, np.ones(SETTLING_STEPS), 0, rng, checkpoint, stride._replace(longest_step=longest))
    return xyz
