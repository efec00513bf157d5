"""What each kind of plugin is given and must return. A plugin is a frozen dataclass; its fields are its parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.genome import Bins
from lj3dkit.memo import Memo
from lj3dkit.moves import Proposer
from lj3dkit.structure import Ensemble
from lj3dkit.terms import Term


@dataclass(frozen=True, eq=False)
class Level:
    """The problem at one resolution. Replicas share it, so never change its arrays."""

    bins: Bins
    contacts: Contacts
    pairs: Pairs  # for an imputer, the binned counts; for the others, what the imputer made of them
    # For an imputer with `uses_structure = True`, the present structure. For an energy with `is_constraint = True`, a
    # model folded without the constraints.
    xyz: np.ndarray | None = None
    once: Memo = field(default_factory=Memo)  # `once(key, make)` keeps slow work for all levels and models of a run


class Imputer(Protocol):
    """One that has `haplotypes(level) -> (contacts, 4) chances` is given diploid contacts with their unknown ends."""

    def impute(self, level: Level) -> Pairs:
        """Turn contacts into weighted pairs of beads."""


class Energy(Protocol):
    """The energy for contacts may also have either of these methods:

    `unit(level) -> (name, lattice units in one)`: models are written in that unit.
    `figures(level, structure) -> {name: number}`: they go in the summary, and a `Scan` can maximise one.
    """

    def terms(self, level: Level) -> Iterable[Term]:
        """The terms to add up."""


class Sampler(Protocol):
    def moves(self, level: Level) -> Proposer:
        """A new source of moves, for one replica."""


class Selector(Protocol):
    def select(self, ensemble: Ensemble, workers: int) -> int:
        """The index of the best model, found on at most `workers` cores."""


@dataclass(frozen=True)
class Part:
    """A registered name, and the parameters that differ from its defaults."""

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Scan:
    """Values to try for a parameter, such as `stress.alpha`, unless the user sets it. The first wins a tie."""

    parameter: str
    values: tuple[Any, ...]
    maximise: str | None = None  # one of the energy's `figures`; None asks for the most negative Spearman correlation
    only_with: str | None = None  # scan only if this other parameter has a value...
    only_without: str | None = None  # ...or has none


@dataclass(frozen=True)
class Method:
    """A named recipe. Users can swap any part of it."""

    description: str
    imputer: Part
    energy: Part
    schedule: Part
    add: tuple[Part, ...] = ()  # energies that stay when `energy` is swapped: the chain, excluded volume
    sampler: tuple[Part, ...] = (Part("step"),)
    selector: Part = field(default=Part("energy"))
    models: int = 1
    resolution: int | None = None  # None: what the contacts support
    unit: Literal["native", "volume"] = "native"  # "volume" rescales models so that 1 Mb fills a unit cube
    check_halves: bool = False  # with several models, also fold two halves of the contacts, to judge the error
    scans: tuple[Scan, ...] = ()  # run in order, each with the winners so far
    while_scanning: Mapping[str, Any] = field(default_factory=dict)  # quicker settings for a scan's trials
    consensus: bool = False  # the method is for bulk maps, so a model stands for a population
