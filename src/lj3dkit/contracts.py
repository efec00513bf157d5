"""What each kind of plugin is given and must return. A plugin is a frozen dataclass; its fields are its parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.copies import Copies, PhasingTask
from lj3dkit.genome import Bins
from lj3dkit.memo import Memo
from lj3dkit.moves import Proposer
from lj3dkit.structure import Ensemble
from lj3dkit.terms import Term


@dataclass(frozen=True, eq=False)
class Cleaned:
    """What a filter made of the contacts."""

    contacts: Contacts
    found: Mapping[str, float | None] = field(default_factory=dict)  # goes into the summary, under `cleaning`
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Level:
    """The contacts at one resolution. Replicas share it, so never change its arrays."""

    bins: Bins
    contacts: Contacts
    counts: Pairs  # the contacts, binned
    imputed: Pairs | None = None  # what the imputer made of them, once it has
    present: np.ndarray | None = None  # the structure so far, if the imputer follows it
    reference: np.ndarray | None = None  # for a constraint: a model folded without the constraints
    once: Memo = field(default_factory=Memo)  # `once(key, make)` keeps slow work for all levels and models of a run
    finest: int | None = None  # the resolution that the fold is to end at

    @property
    def pairs(self) -> Pairs:
        """The pairs to work on: the imputed ones, or until there are any, the counts."""
        return self.counts if self.imputed is None else self.imputed

    @property
    def xyz(self) -> np.ndarray | None:
        """The structure that the plugin asked for."""
        return self.present if self.reference is None else self.reference


class Filter(Protocol):
    def clean(self, contacts: Contacts) -> Cleaned:
        """Drop, merge or weigh contacts."""


class Phaser(Protocol):
    def phase(self, task: PhasingTask) -> Copies:
        """Settle how many copies each chromosome has, and what is known of the copies that each contact joins."""


class Start(Protocol):
    def place(self, level: Level, bond: float, rng: np.random.Generator) -> np.ndarray:
        """A point for each bead, in lattice units. The schedule would like bonds up to `bond` long."""


class Imputer(Protocol):
    def impute(self, level: Level) -> Pairs:
        """Turn contacts into weighted pairs of beads."""


class Energy(Protocol):
    def terms(self, level: Level) -> Iterable[Term]:
        """The terms to add up."""


class Sampler(Protocol):
    def moves(self, level: Level) -> Proposer:
        """A new source of moves, for one replica."""


class Selector(Protocol):
    def select(self, ensemble: Ensemble, workers: int) -> int:
        """The index of the best model, found on at most `workers` cores."""
