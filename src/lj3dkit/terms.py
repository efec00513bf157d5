"""The kinds of term that an energy is made of. Terms add.

A `shape` is a vectorised NumPy function of distance, in lattice units. It may return `np.inf` to forbid a distance.
The lattice kernel, the gradient optimiser and the reported totals all derive from that one function.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lj3dkit.contacts import Pairs

Shape = Callable[..., np.ndarray]


@dataclass(frozen=True, eq=False)
class ListedPairs:
    """The sum over `pairs` of weight x shape(distance), or of weight x shape(distance, parameter)."""

    pairs: Pairs
    shape: Shape
    parameter: np.ndarray | None = None  # one per pair, such as a target distance


@dataclass(frozen=True, eq=False)
class OtherPairs:
    """The sum of shape(distance) over all pairs but `excluding`. Forbidden distances hold for those too."""

    shape: Shape
    excluding: Pairs | None = None


@dataclass(frozen=True, eq=False)
class Bonds:
    """The sum of weight x shape(distance) over neighbours along each chain."""

    shape: Shape
    weight: np.ndarray | float = 1.0  # one for all, or one per entry of `bins.bonds`


@dataclass(frozen=True, eq=False)
class Field:
    """The sum over beads of weight x shape(distance from the origin)."""

    shape: Shape
    weight: np.ndarray | float = 1.0  # one for all, or one per bead


@dataclass(frozen=True, eq=False)
class Crowding:
    """The sum over occupied cubic cells of shape(number of beads in it), on a grid that shifts every sweep."""

    shape: Shape
    side: int = 12
    size: np.ndarray | None = None  # how many beads each bead counts for, from 1/16 to 16, rounded to sixteenths


Term = ListedPairs | OtherPairs | Bonds | Field | Crowding
