"""The kinds of term that an energy is made of. Terms add.

A `shape` is a vectorised NumPy function, mostly of distance in lattice units. It may return `np.inf` to forbid a value.
Every optimiser and the reported totals derive from that one function.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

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
class TypedPairs:
    """The sum over all pairs of strength[type of one, type of the other] x shape(distance). The shape is finite."""

    shape: Shape
    types: np.ndarray  # one whole number per bead, from 0
    strength: np.ndarray  # symmetric, with a row and a column for each type


@dataclass(frozen=True, eq=False)
class Bonds:
    """The sum of weight x shape(distance) over neighbours along each chain."""

    shape: Shape
    weight: np.ndarray | float = 1.0  # one for all, or one per entry of `bins.bonds`


@dataclass(frozen=True, eq=False)
class Angles:
    """The sum over beads of weight x shape(cosine of the angle between their bonds): 1 where a chain is straight."""

    shape: Shape
    weight: np.ndarray | float = 1.0  # one for all, or one per bead; the ends of a chain have no angle


@dataclass(frozen=True, eq=False)
class Field:
    """The sum over beads of weight x shape(distance from the origin)."""

    shape: Shape
    weight: np.ndarray | float = 1.0  # one for all, or one per bead


@dataclass(frozen=True, eq=False)
class AxialField:
    """The sum over beads of weight x shape(coordinate along `axis`), which may be negative."""

    shape: Shape
    weight: np.ndarray | float = 1.0  # one for all, or one per bead
    axis: Literal["x", "y", "z"] = "z"


@dataclass(frozen=True, eq=False)
class Crowding:
    """The sum over occupied cubic cells of shape(number of beads in it), on a grid that shifts every sweep."""

    shape: Shape
    side: int = 12
    size: np.ndarray | None = None  # how many beads each bead counts for, from 1/16 to 16, rounded to sixteenths


Term = ListedPairs | OtherPairs | TypedPairs | Bonds | Angles | Field | AxialField | Crowding
