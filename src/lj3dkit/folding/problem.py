"""What a schedule drives: a recipe on contacts at one resolution, with the optimisers as its methods."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, TypeVar

import numpy as np

from lj3dkit.capabilities import Constraint, Folded, HasFigures, HasUnit, SharesHaplotypes, UsesStructure, can
from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.contracts import Level
from lj3dkit.copies import has_unknown_ends
from lj3dkit.core._kernel import BOUND
from lj3dkit.core.annealer import Annealer
from lj3dkit.core.gradient import Landscape, descend, minimise
from lj3dkit.core.objective import Objective, checked_pairs, checked_points
from lj3dkit.core.slopes import Stride, differentiate, relax, relaxation_obstacle, settle
from lj3dkit.core.smoothing import CLASHING, gradient_obstacle, softened
from lj3dkit.core.tables import Tables, tabulate
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.folding.recipe import Component, Recipe
from lj3dkit.genome import Bins
from lj3dkit.memo import Memo
from lj3dkit.moves import API, Proposer
from lj3dkit.structure import Structure
from lj3dkit.terms import Term

NATIVE_UNIT = "the energy's own (lattice units when annealed)"
DIVERGED = 1e15
Value = TypeVar("Value")


class Stopped(BaseException):
    """Ends a thread's work after Ctrl-C, or after another thread failed."""


@dataclass(frozen=True, eq=False)
class Model:
    """What a schedule returns."""

    bins: Bins
    xyz: np.ndarray  # in lattice units
    energy: float
    trace: list[tuple[int, float, float, float]] = field(default_factory=list)  # rows of result.TRACE
    parent: "Model | None" = None  # the model that this one merely refines; selectors judge that one
    notes: tuple[str, ...] = ()


class Schedule(Protocol):
    def build(self, problem: "Problem", rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        """One model on `problem.bins`. `advance` takes shares of the work as they are done."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Threads share it. Its pairs, terms and tables are made when first needed, and only once."""

    recipe: Recipe
    contacts: Contacts
    bins: Bins
    stop: threading.Event = field(default_factory=threading.Event)
    _present: np.ndarray | None = None
    _shared: Memo = field(default_factory=Memo)  # by all resolutions; it holds no Problem, so that it is freed at once
    _own: Memo = field(default_factory=Memo)  # what depends on `_present`
    _plugins_once: Memo = field(default_factory=Memo)

    def __post_init__(self) -> None:
        self._shared(("bins", self.bins.resolution), lambda: self.bins)
        self._shared("first bins", lambda: self.bins)

    def at(self, resolution: int) -> "Problem":
        """The same on beads of another size."""
        bins = self._shared(("bins", resolution), lambda: Bins.regular(self.contacts.chromosomes, resolution))
        return replace(self, bins=bins, _present=None)

    def given(self, xyz: np.ndarray) -> "Problem":
        """The same, imputed again in the light of a structure if the imputer follows one."""
        return replace(self, _present=xyz, _own=Memo()) if self.follows_structure else self

    @property
    def follows_structure(self) -> bool:
        imputer = self.recipe["imputer"].plugin
        shares = can(imputer, SharesHaplotypes) and self._shared("unknown", lambda: has_unknown_ends(self.contacts))
        return shares or can(imputer, UsesStructure)

    @property
    def counts(self) -> Pairs:
        """The contacts, binned."""
        return self._shared(("counts", self.bins.resolution), lambda: self.contacts.binned(self.bins).read_only())

    @property
    def unimputed(self) -> Level:
        """What the imputer is given."""
        finest = self._shared("first bins", lambda: self.bins).resolution
        return Level(
            self.bins, self.contacts, self.counts, present=self._present, once=self._plugins_once, finest=finest
        )

    @property
    def level(self) -> Level:
        """What the energies are given."""
        return self._kept("level", self._impute)

    @property
    def unit(self) -> tuple[str, float]:
        """The name of the energy's unit, and the lattice units in one."""
        if not can((energy := self.recipe["energy"]).plugin, HasUnit):
            return NATIVE_UNIT, 1.0
        level = self.level
        with blame(energy.owner):
            name, length = energy.plugin.unit(level)
            if not 0 < length < math.inf:
                raise PluginError(f"its unit is {length} lattice units long")
        return str(name), float(length)

    def figures(self, xyz: np.ndarray) -> dict[str, float]:
        """The energy's own measures of fit, less those that are undefined."""
        if not can((energy := self.recipe["energy"]).plugin, HasFigures):
            return {}
        level = self.level
        with blame(energy.owner):
            figures = energy.plugin.figures(level, Structure(self.bins, xyz))
            return {str(name): float(value) for name, value in figures.items() if math.isfinite(value)}

    def energy(self, xyz: np.ndarray) -> float:
        """The exact total, from the plugins' own functions."""
        return self.objective.total(xyz)

    @property
    def starts_folded(self) -> bool:
        return can(self._needed("start")[0].plugin, Folded)

    @property
    def is_constrained(self) -> bool:
        return any(can(part.plugin, Constraint) for part in self.recipe.components)

    def start(self, rng: np.random.Generator, bond: float = 8) -> np.ndarray:
        """First positions from the recipe's start, with bonds up to about `bond` long."""
        start, level = self._needed("start")[0], self.level
        with blame(start.owner):
            return checked_points(start.plugin.place(level, bond, rng), len(self.bins))

    def obstacle(self, optimiser: Literal["lattice", "relax", "minimise"]) -> str | None:
        """Why that method cannot handle these terms, if it cannot. The lattice handles all."""
        finders = {"relax": lambda: relaxation_obstacle(self.objective, self._tables)}
        finders |= {"minimise": lambda: gradient_obstacle(self.objective), "lattice": lambda: None}
        return self._kept(optimiser, finders[optimiser])

    def lattice(self, xyz: np.ndarray, rng: np.random.Generator, bound: int = BOUND) -> Annealer:
        """A replica on the lattice, moved by the recipe's samplers within `bound` of the origin."""
        proposers = {sampler.owner: _moves(sampler, self.level) for sampler in self._needed("sampler")}
        return Annealer(self._tables, self.bins, xyz, proposers, rng, self.checkpoint, bound)

    def relax(
        self, xyz: np.ndarray, rng: np.random.Generator, pressures: np.ndarray, averaged: int = 0, **stride: float
    ) -> np.ndarray:
        """Slide down the slopes, a step for each of `pressures`, which scale crowding; the last few are `averaged`.

        `stride` may set `rate`, `momentum` and `longest_step`. A steep energy then settles, and never ends above `xyz`.
        """
        if obstacle := self.obstacle("relax"):
            raise InputError(f"{obstacle}, so it cannot be relaxed; choose another --schedule")
        slopes = self._kept("slopes", lambda: differentiate(self._tables))
        relaxed = relax(slopes, xyz, pressures, averaged, rng, self.checkpoint, Stride(**stride))
        if not self._tables.is_steep:
            return relaxed
        return min(settle(slopes, relaxed, rng, self.checkpoint, Stride(**stride)), xyz, key=self.energy)

    def minimise(
        self, xyz: np.ndarray, steps: int = 2000, tolerance: float = 1e-5, rate: float | None = None
    ) -> tuple[np.ndarray, list[float]]:
        """By L-BFGS, or by plain gradient steps at `rate`. Returns the points and each step's energy."""
        landscape = Landscape(self.objective, self.checkpoint)
        if landscape(xyz)[0] > CLASHING:
            xyz = minimise(Landscape(softened(self.objective), self.checkpoint), xyz, steps, tolerance)[0]
        if rate is None:
            return minimise(landscape, xyz, steps, tolerance)
        return descend(landscape, xyz, steps, tolerance, rate)

    def solve(self, rng: np.random.Generator, advance: Callable[[float], None] = lambda _: None) -> Model:
        """One model, by the recipe's schedule."""
        schedule = self.recipe["schedule"]
        with blame(schedule.owner):
            model = schedule.plugin.build(self, rng, advance)
            if not isinstance(model, Model):
                raise PluginError(f"`build` returned {type(model).__name__}, not an lj3dkit.Model")
            model = replace(model, xyz=checked_points(model.xyz, len(self.bins)), energy=float(model.energy))
        if not model.energy < DIVERGED:
            shares = self.objective.shares(model.xyz)
            raise InputError(
                f"the {schedule.owner} ended at an energy of {model.energy:.3g}, most of it from "
                f"{max(shares, key=shares.__getitem__)}; soften that energy, or choose another --schedule"
            )
        return model

    def checkpoint(self) -> None:
        """Raises once the run is to stop. The optimisers call it; a schedule's own long loops should too."""
        if self.stop.is_set():
            raise Stopped

    @property
    def objective(self) -> Objective:
        return self._kept("objective", self._gather_terms)

    @property
    def _tables(self) -> Tables:
        return self._kept("tables", lambda: tabulate(self.objective))

    def _kept(self, name: str, make: Callable[[], Value]) -> Value:
        return (self._shared if self._present is None else self._own)((name, self.bins.resolution), make)

    def _needed(self, role: str) -> list[Component]:
        if not (parts := self.recipe.all(role)):
            raise PluginError(f"it uses a {role}, though `unused_roles` says that it does not")
        return parts

    def _impute(self) -> Level:
        self.checkpoint()
        imputer, level = self.recipe["imputer"], self.unimputed
        with blame(imputer.owner):
            return replace(level, imputed=checked_pairs(imputer.plugin.impute(level), len(self.bins), imputer.owner))

    def _gather_terms(self) -> Objective:
        level, objective = self.level, Objective(self.bins)
        for energy in self.recipe.all("energy", "add"):
            seen = replace(level, reference=self._unconstrained()) if can(energy.plugin, Constraint) else level
            with blame(energy.owner):
                terms = energy.plugin.terms(seen)
                for term in [terms] if isinstance(terms, Term) else terms:
                    objective.add(term, energy.owner)
        return objective

    def _unconstrained(self) -> np.ndarray:
        """One model without the constraints, which take their scale from it."""
        free = tuple(part for part in self.recipe.components if not can(part.plugin, Constraint))
        problem = Problem(replace(self.recipe, components=free), self.contacts, self.bins, self.stop)
        return self._shared(("free", self.bins.resolution), lambda: problem.solve(np.random.default_rng(0)).xyz)


def _moves(sampler: Component, level: Level) -> Proposer:
    with blame(sampler.owner):
        proposer = sampler.plugin.moves(level)
        if not isinstance(proposer, Proposer):
            raise PluginError(f"`moves` returned {type(proposer).__name__}, not lj3dkit.Steps, Shifts or a Proposer")
        if getattr(proposer, "api", None) != API:
            raise PluginError(f"it was not compiled for sampler interface {API}; set `api = SAMPLER_API` and rebuild")
    return proposer
