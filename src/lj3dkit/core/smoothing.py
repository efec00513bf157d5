"""Stand-ins with a slope for the two things in an objective that have none: forbidden distances, and crowding."""

from dataclasses import replace

import numpy as np

from lj3dkit.core.objective import CLOSEST, DISTANCES, Objective, owner_of
from lj3dkit.errors import InputError
from lj3dkit.terms import Crowding, ListedPairs, Shape

WALL = 10.0  # the cost of reaching one lattice unit into a forbidden range; it grows with the square
NARROWEST = 0.01  # a forbidden range narrower than this, such as exactly sqrt(8), means nothing off the lattice
CLASHING, SOFT = 1e12, 100.0  # a start above the first has beads within steep cores, which soften past the second
PROBES = np.append(np.arange(CLOSEST, 100, NARROWEST), DISTANCES[DISTANCES > 100])
USE_LATTICE = "choose a --schedule that anneals on the lattice"


def smoothed(objective: Objective) -> Objective:
    """`objective` with soft walls for forbidden distances, and a repulsion between pairs for crowding."""
    return Objective(
        objective.bins,
        [_walled_pairs(term) for term in objective.listed],
        [*map(_walled, objective.all_pairs), *(_repulsion(term, len(objective.bins)) for term in objective.crowding)],
        typed=objective.typed,
        curves=[replace(curve, shape=_walled(curve.shape, curve.places)) for curve in objective.curves],
    )


def softened(objective: Objective) -> Objective:
    """`objective` with high energies of a pair growing only as their logarithm, so that a few clashes hide nothing."""

    def soft(shape: Shape) -> Shape:
        return lambda *arguments: SOFT * np.arcsinh(shape(*arguments) / SOFT)

    listed = [replace(term, shape=soft(term.shape)) for term in objective.listed]
    return replace(objective, listed=listed, all_pairs=[*map(soft, objective.all_pairs)])


def gradient_obstacle(objective: Objective) -> str | None:
    try:
        smoothed(objective)
    except InputError as error:
        return str(error).removesuffix(f"; {USE_LATTICE}")
    return None


def _walled_pairs(term: ListedPairs) -> ListedPairs:
    if term.parameter is None:
        return replace(term, shape=_walled(term.shape))
    extremes = np.array([[term.parameter.min()], [term.parameter.max()]])
    if np.isinf(term.shape(*np.broadcast_arrays(DISTANCES[::16], extremes))).any():
        raise InputError(
            f"{owner_of(term.shape)} forbids other distances for each pair, which has no gradient; {USE_LATTICE}"
        )
    return term


def _walled(shape: Shape, probes: np.ndarray = PROBES) -> Shape:
    forbidden = np.isinf(shape(probes))
    if not forbidden.any():
        return shape
    allowed = probes[~forbidden]
    if not len(allowed):
        raise InputError(f"{owner_of(shape)} allows only single distances, which has no gradient; {USE_LATTICE}")

    def walled(distance: np.ndarray) -> np.ndarray:
        values = np.array(shape(distance))
        inside = np.isinf(values)
        if inside.any():
            broken = distance[inside]
            above = np.minimum(np.searchsorted(allowed, broken), len(allowed) - 1)
            high, low = allowed[above], allowed[np.maximum(above - 1, 0)]
            edge = np.where(np.abs(high - broken) < np.abs(low - broken), high, low)
            values[inside] = shape(edge) + WALL * np.maximum(np.abs(broken - edge) - NARROWEST, 0) ** 2
        return values

    return walled


def _repulsion(crowding: Crowding, beads: int) -> Shape:
    """What two beads of mean size pay for sharing a cell, times the chance that they do if cells are balls."""
    costs = np.diff(np.append(0, crowding.shape(np.arange(1.0, min(beads, 64) + 2))), 2)
    if not (np.isfinite(costs).all() and np.allclose(costs, costs[0])):
        raise InputError(
            f"{owner_of(crowding.shape)} is not a cost per pair of beads, so it has no gradient; {USE_LATTICE}"
        )
    cost = costs[0] * (1 if crowding.size is None else crowding.size.mean() ** 2)
    diameter = crowding.side * np.cbrt(6 / np.pi)

    def repulsion(distance: np.ndarray) -> np.ndarray:
        apart = np.minimum(distance / diameter, 1)
        return cost * (1 - apart) ** 2 * (1 + apart / 2)

    return repulsion
