"""What a schedule works with: the problem at any resolution, as the recipe's plugins pose it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.contracts import Level
from lj3dkit.core._kernel import BOUND
from lj3dkit.core.annealer import Annealer
from lj3dkit.core.objective import Objective, checked_pairs
from lj3dkit.core.slopes import Slopes, differentiate
from lj3dkit.core.tables import Tables, tabulate
from lj3dkit.errors import PluginError, blame
from lj3dkit.genome import Bins
from lj3dkit.memo import Memo
from lj3dkit.moves import API, Proposer
from lj3dkit.terms import Term

if TYPE_CHECKING:
    from lj3dkit.folding.recipe import Plugged, Recipe


class Stopped(BaseException):
    """Ends a thread's work after Ctrl-C, or after another thread failed."""


@dataclass(frozen=True, eq=False)
class Problem:
    level: Level
    objective: Objective

    @cached_property
    def tables(self) -> Tables:
        return tabulate(self.objective)

    @cached_property
    def slopes(self) -> Slopes:
        return differentiate(self.tables)


@dataclass(frozen=True, eq=False)
class Model:
    bins: Bins
    xyz: np.ndarray
    energy: float
    trace: list[tuple[int, float, float, float]]  # rows of result.TRACE
    parent: "Model | None" = None  # the model that this one merely refines; selectors judge that one


class Schedule(Protocol):
    def build(self, job: "Job", rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        """One model. `advance` takes shares of the work as they are done."""


@dataclass(eq=False)
class Job:
    """Shared by the threads that build models."""

    contacts: Contacts
    bins: Bins  # at the resolution asked for
    recipe: "Recipe"
    stop: threading.Event = field(default_factory=threading.Event)
    _once: Memo = field(default_factory=Memo, init=False)
    _plugins_once: Memo = field(default_factory=Memo, init=False)  # apart, so that no level refers to itself

    @property
    def follows_structure(self) -> bool:
        """Whether the imputer's answer depends on the present structure."""
        return getattr(self.recipe["imputer"].instance, "uses_structure", False)

    def checkpoint(self) -> None:
        if self.stop.is_set():
            raise Stopped

    def counts(self, resolution: int) -> Level:
        """The contacts binned at `resolution`, before imputation."""

        def binned() -> Level:
            same = resolution == self.bins.resolution
            bins = self.bins if same else Bins.regular(self.contacts.chromosomes, resolution)
            return Level(bins, self.contacts, self.contacts.binned(bins).read_only(), once=self._plugins_once)

        return self._once(("counts", resolution), binned)

    def problem(self, resolution: int, xyz: np.ndarray | None = None) -> Problem:
        """The imputed pairs and their energy. `xyz` is the present structure on this level's beads."""
        if xyz is not None and self.follows_structure:
            return self._pose(replace(self.counts(resolution), xyz=xyz))
        return self._once(("problem", resolution), lambda: self._pose(self.counts(resolution)))

    def annealer(self, problem: Problem, xyz: np.ndarray, rng: np.random.Generator, bound: int = BOUND) -> Annealer:
        proposers = {sampler.owner: _moves(sampler, problem.level) for sampler in self.recipe.all("sampler")}
        return Annealer(problem.tables, problem.level.bins, xyz, proposers, rng, self.checkpoint, bound)

    def _pose(self, level: Level) -> Problem:
        self.checkpoint()
        imputer = self.recipe["imputer"]
        with blame(imputer.owner):
            pairs: Pairs = checked_pairs(imputer.instance.impute(level), len(level.bins), imputer.owner)
        level, objective = replace(level, pairs=pairs), Objective(level.bins)
        for energy in self.recipe.all("energy", "add"):
            constrains = getattr(energy.instance, "is_constraint", False)
            seen = replace(level, xyz=self._unconstrained(level.bins)) if constrains else level
            with blame(energy.owner):
                terms = energy.instance.terms(seen)
                for term in [terms] if isinstance(terms, Term) else terms:
                    objective.add(term, energy.owner)
        return Problem(level, objective)

    def _unconstrained(self, bins: Bins) -> np.ndarray:
        """One model of `bins` without the constraints, which take their scale from it."""
        parts = tuple(part for part in self.recipe.parts if not getattr(part.instance, "is_constraint", False))
        job = replace(self, bins=bins, recipe=replace(self.recipe, parts=parts))
        build = self.recipe["schedule"].instance.build
        return self._once(("free", bins.resolution), lambda: build(job, np.random.default_rng(0), lambda _: None).xyz)


def _moves(sampler: "Plugged", level: Level) -> Proposer:
    with blame(sampler.owner):
        proposer = sampler.instance.moves(level)
        if not isinstance(proposer, Proposer):
            raise PluginError(f"`moves` returned {type(proposer).__name__}, not lj3dkit.Steps, Shifts or a Proposer")
        if getattr(proposer, "api", None) != API:
            raise PluginError(f"it was not compiled for sampler interface {API}; set `api = SAMPLER_API` and rebuild")
    return proposer
