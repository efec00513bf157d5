"""Terms that are a function of one number for each bead: the cosine of its bend, or its coordinate along an axis."""

from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from lj3dkit.core._kernel import BEND_AXIS, BOUND, COSINE_ENTRIES
from lj3dkit.terms import Shape

SHORTEST = 1e-3  # a bond of no length has no direction, and makes a cosine of 0
TURNS = 300  # enough to point an axis to within a few degrees
NUDGE = 1e-6  # slopes are measured over twice this


@cache
def _places(is_bend: bool) -> np.ndarray:
    return np.linspace(-1, 1, COSINE_ENTRIES) if is_bend else np.arange(-BOUND, BOUND + 1.0)


@dataclass(frozen=True, eq=False)
class Curve:
    """The sum over `beads` of weight x shape(coordinate on `axis`), or of weight x shape(cosine) for `BEND_AXIS`."""

    shape: Shape
    axis: int
    beads: np.ndarray
    weight: np.ndarray

    @property
    def places(self) -> np.ndarray:
        """Where its table holds the shape."""
        return _places(self.axis == BEND_AXIS)

    def energy(self, xyz: np.ndarray) -> float:
        return float((self.weight * self.shape(self._measured(xyz))).sum())

    def add_gradient(self, xyz: np.ndarray, gradient: np.ndarray) -> float:
        """Returns the energy."""
        here, limit = self._measured(xyz), 1 if self.axis == BEND_AXIS else np.inf
        nudge = NUDGE * np.maximum(np.abs(here), 1)
        low, high = np.maximum(here - nudge, -limit), np.minimum(here + nudge, limit)
        slope = self.weight * (self.shape(high) - self.shape(low)) / (high - low)
        if self.axis == BEND_AXIS:
            (before, after), lengths = self._bonds(xyz)
            by_bond = np.stack([after - here[:, None] * before, before - here[:, None] * after])
            by_before, by_after = slope[:, None] * by_bond / lengths
            gradient[self.beads - 1] -= by_before
            gradient[self.beads] += by_before - by_after
            gradient[self.beads + 1] += by_after
        else:
            gradient[self.beads, self.axis] += slope
        return float((self.weight * self.shape(here)).sum())

    def _measured(self, xyz: np.ndarray) -> np.ndarray:
        if self.axis == BEND_AXIS:
            return np.clip(np.einsum("ij,ij->i", *self._bonds(xyz)[0]), -1, 1)
        return xyz[self.beads, self.axis].astype(np.float64)

    def _bonds(self, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The directions of the bonds into and out of each bead, and their lengths."""
        bonds = np.diff(xyz, axis=0)[[self.beads - 1, self.beads]]
        lengths = np.maximum(np.linalg.norm(bonds, axis=2, keepdims=True), SHORTEST)
        return bonds / lengths, lengths


def turned_to_fit(xyz: np.ndarray, curves: list[Curve]) -> np.ndarray:
    """`xyz`, turned about the origin to suit the axial fields. An optimiser would sooner turn it inside out."""
    if not (fields := [curve for curve in curves if curve.axis != BEND_AXIS]):
        return xyz
    first, other = np.random.default_rng(0).normal(size=(2, TURNS, 3))
    turns = np.stack([first, second := np.cross(first, other), np.cross(first, second)], axis=2)
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    return min(chain([xyz], (xyz @ turn for turn in turns)), key=lambda turned: sum(f.energy(turned) for f in fields))
