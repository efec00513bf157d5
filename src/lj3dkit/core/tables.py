"""An objective evaluated once at every lattice distance, for the kernel to look up."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lj3dkit.core._partners import partner_lists
from lj3dkit.core.curves import Curve
from lj3dkit.core.objective import DISTANCES, HIGHEST, SIZE_STEPS, SQUARES, Objective, faded, owner_of
from lj3dkit.errors import InputError
from lj3dkit.terms import Crowding, ListedPairs, Shape

FORBIDDEN = 1e30  # stands for infinity in a table, where differences must not be NaN
CLASSES = 1024  # for a continuous pair parameter; keeps the total within 0.1% of the exact one
CLASSES_AT_ONCE = 4  # so that a plugin's temporaries stay in the cache
NEGLIGIBLE = 1e-5  # of its range: where the energy between all pairs has faded enough to stop looking
FULLEST_CELL = 2048  # beads; a cell that holds more costs no more
STEEP = 1e3  # the change of energy over one unit of squared distance that marks a hard core or wall
WHOLE_LATTICE = 46340**2


class PairList(NamedTuple):
    first: np.ndarray
    second: np.ndarray  # bead number `beads` is the origin
    table: np.ndarray  # a row of `shapes`
    weight: np.ndarray


class CrowdingTable(NamedTuple):
    side: int
    size: np.ndarray  # per bead, in steps of 1 / SIZE_STEPS
    energy: np.ndarray  # of a cell, by the total size in it


class CurveTable(NamedTuple):
    axis: int
    weight: np.ndarray  # per bead
    places: np.ndarray
    energy: np.ndarray  # at each of `places`


@dataclass(frozen=True, eq=False)
class Tables:
    """E = sum of weight x shapes[class, d^2] over listed pairs + sum of soft[types, d^2] over all pairs + the rest."""

    beads: int
    lists: list[PairList]
    shapes: np.ndarray
    soft: np.ndarray  # by the types of two beads, and d^2
    hard: np.ndarray  # 1 at distances that no two beads may have
    crowding: CrowdingTable | None
    types: np.ndarray  # per bead
    curves: list[CurveTable]
    forbidding: list[str]  # the owners of the terms that have forbidden values

    @cached_property
    def partners(self) -> tuple[np.ndarray, np.ndarray]:
        """`(starts, partners)`: bead b has partners[starts[b]:starts[b + 1]]."""
        return partner_lists(self.beads, self.lists)

    @property
    def pair_count(self) -> int:
        return sum(len(pairs.first) for pairs in self.lists)

    @property
    def level_from(self) -> int:
        return _last_square((self.shapes != self.shapes[:, -1:]).any(axis=0)) + 1

    @property
    def soft_limit(self) -> int:
        return _last_square(np.count_nonzero(self.soft, axis=(0, 1)))

    @property
    def hard_limit(self) -> int:
        return _last_square(self.hard)

    @property
    def has_rules(self) -> bool:
        return bool(self.forbidding)

    @cached_property
    def is_steep(self) -> bool:
        """Whether a small move can cost so much that positions may be neither averaged nor thrown."""
        by_distance = any(is_steep(table) for table in (self.shapes, self.soft))
        return by_distance or any(np.abs(np.diff(curve.energy, 2)).max() > STEEP for curve in self.curves)

    def violations(self) -> "Tables":
        """Tables that are zero exactly where no rule is broken, and slope toward such a state elsewhere."""
        shapes = np.array(
            [_distance_to_allowed(row == np.float32(FORBIDDEN), DISTANCES) for row in self.shapes], np.float32
        )
        ruled = shapes.max(axis=1) > 0
        lists = [pairs._replace(weight=np.ones(len(pairs.first))) for pairs in self.lists if ruled[pairs.table].any()]
        soft = _distance_to_allowed(self.hard > 0, DISTANCES).astype(np.float32)
        curves = [
            CurveTable(axis, np.sign(weight), places, _distance_to_allowed(energy == FORBIDDEN, places))
            for axis, weight, places, energy in self.curves
        ]
        alike = np.zeros_like(self.types)
        return Tables(self.beads, lists, shapes, soft[None, None], np.zeros_like(soft), None, alike, curves, [])


def is_steep(table: np.ndarray) -> bool:
    return bool((np.abs(np.diff(table)) > STEEP * np.diff(SQUARES)).any())


def tabulate(objective: Objective) -> Tables:
    """A term that is zero throughout is left out, so that it changes nothing, not even the rounding."""
    shapes, lists, rows = [], [], 0
    forbidding = [shape for shape in objective.all_pairs if np.isinf(shape(DISTANCES)).any()]
    for term in objective.listed:
        (table, classes), pairs = _tabulate_listed(term), term.pairs
        if not table.any():
            continue
        if table.max() == np.float32(FORBIDDEN):
            forbidding.append(term.shape)
        lists.append(PairList(pairs.first, pairs.second, np.broadcast_to(classes + rows, len(pairs)), pairs.weight))
        shapes.append(table)
        rows += len(table)
    between_all = objective.between_all(DISTANCES)
    hard = np.isinf(between_all)
    soft, types = _tabulate_between_all(np.where(hard, 0, between_all), objective)
    curves = [_tabulate_curve(curve, len(objective.bins)) for curve in objective.curves]
    forbidding += [
        term.shape for term, table in zip(objective.curves, curves, strict=True) if FORBIDDEN in table.energy
    ]
    return Tables(
        len(objective.bins),
        lists,
        np.vstack(shapes or [np.zeros(len(SQUARES), np.float32)]),
        soft,
        hard.astype(np.float32),
        _tabulate_crowding(objective.crowding) if objective.crowding else None,
        types,
        [curve for curve in curves if curve.energy.any()],
        [*map(owner_of, forbidding)],
    )


def _last_square(table: np.ndarray) -> int:
    """The largest squared distance at which `table` is not zero, or -1."""
    used = np.flatnonzero(table)
    return int(min(SQUARES[min(used[-1] + 1, len(table) - 1)] - 1, WHOLE_LATTICE)) if len(used) else -1


def _tabulate_crowding(terms: list[Crowding]) -> CrowdingTable:
    size = (np.asarray(terms[0].size) * SIZE_STEPS).astype(np.int32)
    counts = np.arange(1, min(size.sum(), FULLEST_CELL * SIZE_STEPS) + 3 * SIZE_STEPS) / SIZE_STEPS
    energy = np.clip(sum(term.shape(counts) for term in terms), -HIGHEST, HIGHEST)
    return CrowdingTable(terms[0].side, size, np.append(0, energy))


def _tabulate_listed(term: ListedPairs) -> tuple[np.ndarray, np.ndarray]:
    """A table per class of pairs, and the class of each pair."""
    if term.parameter is None:
        table = _finite(term.shape(DISTANCES), term.pairs.weight, term.shape).astype(np.float32)
        return table[None], np.zeros(1, np.int32)
    parameters, classes = _round_to_classes(term.parameter, np.abs(term.pairs.weight))
    table, lightest = np.empty((len(parameters), len(DISTANCES)), np.float32), term.pairs.weight.min(keepdims=True)
    for start in range(0, len(parameters), CLASSES_AT_ONCE):
        part = slice(start, start + CLASSES_AT_ONCE)
        table[part] = _finite(term.shape(*np.broadcast_arrays(DISTANCES, parameters[part, None])), lightest, term.shape)
    return table, classes


def _tabulate_curve(curve: Curve, beads: int) -> CurveTable:
    energy = _finite(curve.shape(curve.places), curve.weight, curve.shape)
    return CurveTable(curve.axis, np.bincount(curve.beads, curve.weight, beads), curve.places, energy)


def _tabulate_between_all(alike: np.ndarray, objective: Objective) -> tuple[np.ndarray, np.ndarray]:
    """A table for each pair of types, less its limit far away, which no move changes; and each bead's type."""
    soft, types = faded(alike, NEGLIGIBLE)[0][None, None], np.zeros(len(objective.bins), np.int32)
    for term in objective.typed:
        if term.strength.any() and (values := faded(term.shape(DISTANCES), NEGLIGIBLE)[0]).any():
            types = objective.joint_types()
            own = term.types[np.unique(types, return_index=True)[1]]
            soft = soft + term.strength[np.ix_(own, own)][:, :, None] * values
    return np.clip(soft, -HIGHEST, HIGHEST).astype(np.float32), types


def _finite(values: np.ndarray, weight: np.ndarray, shape: Shape) -> np.ndarray:
    forbidden = np.isinf(values)
    if not forbidden.any():
        return values
    if weight.min() < 0:
        raise InputError(f"{owner_of(shape)} gives a negative weight to a term that has a forbidden distance")
    return np.where(forbidden, FORBIDDEN, values)


def _round_to_classes(parameter: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's parameter and each pair's class. A class takes its members' mean, so errors mostly cancel."""
    sample = np.unique(parameter[:: max(1, len(parameter) // 100_000)])
    if len(sample) > CLASSES or not np.isin(parameter, sample).all():
        # Half of the edges follow the bulk of the values and half their range, so no class is crowded or wide.
        by_rank = np.quantile(sample, np.linspace(0, 1, CLASSES // 2))
        sample = np.union1d(by_rank, np.linspace(parameter.min(), parameter.max(), CLASSES // 2))
    classes = np.searchsorted(sample, parameter)
    weights = np.bincount(classes, weight)
    used = weights > 0
    means = np.bincount(classes, weight * parameter)[used] / weights[used]
    return means, (np.cumsum(used, dtype=np.int32) - 1)[classes]


def _distance_to_allowed(forbidden: np.ndarray, places: np.ndarray) -> np.ndarray:
    allowed = places[~forbidden]
    if not len(allowed):
        raise InputError("an energy forbids every distance")
    above = np.minimum(np.searchsorted(allowed, places), len(allowed) - 1)
    gap = np.minimum(np.abs(allowed[above] - places), np.abs(allowed[np.maximum(above - 1, 0)] - places))
    return np.where(forbidden, 1 + gap**2, 0)
