"""What a schedule drives: a recipe on contacts at one resolution, with the optimisers as its methods."""

import math
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Protocol, TypeVar

import numpy as np

from lj3dkit.capabilities import (
    Condenses,
    Constraint,
    Folded,
    HasFigures,
    HasUnit,
    Resumes,
    SharesHaplotypes,
    UsesStructure,
    can,
)
from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.contracts import Level
from lj3dkit.copies import has_unknown_ends
from lj3dkit.core._kernel import BOUND
from lj3dkit.core.annealer import Annealer
from lj3dkit.core.curves import turned_to_fit
from lj3dkit.core.gradient import Landscape, descend, minimise
from lj3dkit.core.objective import Objective, checked_pairs, checked_points
from lj3dkit.core.slopes import Slopes, Stride, differentiate, relax, relaxation_obstacle, settle, with_springs_of
from lj3dkit.core.smoothing import CLASHING, gradient_obstacle, softened
from lj3dkit.core.softening import is_rough, with_slopes_limited
from lj3dkit.core.tables import Tables, tabulate
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.folding.guidance import Guidance, Well, match, rescaled, wells_of
from lj3dkit.folding.named_terms import NamedTerm, energies_of, objective_of, terms_of
from lj3dkit.folding.recipe import Component, Recipe
from lj3dkit.folding.sizing import at_best_size
from lj3dkit.folding.trace import Row, Step
from lj3dkit.genome import Bins
from lj3dkit.memo import Memo
from lj3dkit.moves import API, Proposer
from lj3dkit.structure import Structure

NATIVE_UNIT = "the energy's own (lattice units when annealed)"
DIVERGED = 1e15
FEWEST_UNBROKEN = 1 / 3  # of the pairs: a dense map has most pairs far apart, and none of them is false
Value = TypeVar("Value")


class Stopped(BaseException):
    """Ends a thread's work after Ctrl-C, or after another thread failed."""


@dataclass(frozen=True, eq=False)
class Model:
    """What a schedule returns."""

    bins: Bins
    xyz: np.ndarray  # in lattice units
    energy: float
    trace: list[Row | Step] = field(default_factory=list)  # from `Problem.step`, or plain rows of result.TRACE
    parent: "Model | None" = None  # the model that this one merely refines; selectors judge that one
    notes: tuple[str, ...] = ()
    guidance: Guidance | None = None  # that of the problem that it ended on...
    guided: np.ndarray | None = None  # ...and the points that the guide left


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
    _own: Memo = field(default_factory=Memo)  # what depends on `_present` or `_unbroken`
    _plugins_once: Memo = field(default_factory=Memo)
    guidance: Guidance | None = None
    _unbroken: np.ndarray | None = None  # per pair of the level, whether the energy is given it
    _slope: float | None = None
    _watch: Callable[["Problem", np.ndarray], None] | None = None

    def __post_init__(self) -> None:
        self._shared(("bins", self.bins.resolution), lambda: self.bins)
        self._shared("first bins", lambda: self.bins)

    def at(self, resolution: int) -> "Problem":
        """The same on beads of another size."""
        bins = self._shared(("bins", resolution), lambda: Bins.regular(self.contacts.chromosomes, resolution))
        return replace(self, bins=bins, _present=None, guidance=None, _unbroken=None)

    def given(self, xyz: np.ndarray) -> "Problem":
        """The same, imputed again in the light of a structure if the imputer follows one."""
        return replace(self, _present=xyz, _own=Memo(), _unbroken=None) if self.follows_structure else self

    def softened(self, slope: float) -> "Problem":
        """The same, but `relax` and `lattice` meet no force above `slope` at a wall, a steep core or a jump."""
        return replace(self, _slope=slope) if self.is_rough else self

    def watched(self, watch: Callable[["Problem", np.ndarray], None]) -> "Problem":
        """The same, but its optimisers show `watch` their points as they go."""
        return replace(self, _watch=watch)

    @property
    def guide(self) -> "Problem | None":
        """The same with the guide for the energy. None without a guide, or if the energy pulls no pairs together."""
        if not self.recipe.all("guide") or not self._kept("attracts", self._attracts):
            return None
        return replace(self, recipe=self.recipe.with_guide_as_energy(), guidance=None, _unbroken=None)

    def taking_over(
        self, xyz: np.ndarray, weight: float | None = None, length: float | None = None, screen: bool = True
    ) -> "Problem":
        """The same, with the energy fitted to go on from the guide's model `xyz`. Factors that are None are measured.

        An energy that never lets go of a pair is spared those that `xyz` leaves broken, unless `screen` is false.
        """
        energy, guide = self.recipe["energy"], self.recipe["guide"]
        if not (guiding := self._wells(guide)) or math.isinf(guiding[0].reach):
            raise InputError(f"the {guide.owner} cannot guide: its pull has no range; choose another --guide")
        wells, untuned = self._wells(energy), []
        with suppress(InputError):  # the defaults clash with another parameter
            untuned = wells_of(terms_of(energy.untuned, self.level), self.bins) if energy.untuned != energy else wells
        guidance = match(guide.entry.name, guiding[0], wells or guiding, untuned, weight, length)
        return self.guided_as(guidance if screen else replace(guidance, broken=None), xyz)

    def guided_as(self, guidance: Guidance, xyz: np.ndarray) -> "Problem":
        """The same with the energy's factors given, and the pairs that are broken in `xyz` left out."""
        level = self.level
        unbroken = level.pairs.distances(xyz) <= (guidance.broken or math.inf)
        if unbroken.all() or unbroken.mean() < FEWEST_UNBROKEN:
            return replace(self, guidance=replace(guidance, broken=None, left_out=0))
        own, guidance = Memo(), replace(guidance, left_out=int((~unbroken).sum()))
        own(("level", self.bins.resolution), lambda: level)
        return replace(self, guidance=guidance, _unbroken=unbroken, _own=own)

    @property
    def follows_structure(self) -> bool:
        imputer = self.recipe["imputer"].plugin
        shares = can(imputer, SharesHaplotypes) and self._shared("unknown", lambda: has_unknown_ends(self.contacts))
        return shares or can(imputer, UsesStructure)

    @property
    def counts(self) -> Pairs:
        """The contacts, binned."""
        return self._shared(("counts", self.bins.resolution), self._bin)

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
        return self._memo(("level", self.bins.resolution), self._impute)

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

    def energies(self, xyz: np.ndarray) -> dict[str, float]:
        """The same by term."""
        return energies_of(self._terms, self.bins, xyz)

    @property
    def term_names(self) -> list[str]:
        return [named.name for named in self._terms]

    def step(self, xyz: np.ndarray, temperature: float = 0, acceptance: float = 1) -> Step:
        """A row for a model's trace."""
        energies: Callable[[], dict[str, float]] = partial(energies_of, self._terms, self.bins, xyz)
        if self._present is not None:  # each model would keep its own pairs of every round
            energies = energies().copy
        return Step(self.bins.resolution, temperature, energies, acceptance)

    @property
    def is_rough(self) -> bool:
        """Whether a term forbids values, is steep, or jumps."""
        return self._kept("rough", lambda: is_rough(self._exact_tables))

    def is_rough_at(self, xyz: np.ndarray) -> bool:
        """Whether such a term has any energy in `xyz`: a wall that nothing touches has none."""
        if not self.is_rough:
            return False
        objectives = (objective_of([named], self.bins) for named in self._terms)
        rough = self._kept("rough terms", lambda: [each for each in objectives if is_rough(tabulate(each))])
        return any(objective.total(xyz) for objective in rough)

    @property
    def acts_between_all(self) -> bool:
        """Whether an `OtherPairs` term has any force."""
        return bool(self.objective.all_pairs) and bool(self._exact_tables.soft.any())

    @property
    def starts_folded(self) -> bool:
        return can(self._needed("start")[0].plugin, Folded)

    @property
    def resumption(self) -> tuple[int, str] | None:
        """If the start is a structure from elsewhere, the bead size down to which it holds, and a note."""
        if not (starts := [part for part in self.recipe.all("start") if can(part.plugin, Resumes)]):
            return None
        level = self.unimputed
        with blame(starts[0].owner):
            resolution, note = self._kept("resumption", lambda: starts[0].plugin.resumption(level))
            return int(resolution), str(note)

    @property
    def is_constrained(self) -> bool:
        return any(can(part.plugin, Constraint) for part in self.recipe.components)

    def start(self, rng: np.random.Generator, bond: float = 8) -> np.ndarray:
        """First positions from the recipe's start, with bonds up to about `bond` long."""
        start, level = self._needed("start")[0], self.level
        with blame(start.owner):
            xyz = checked_points(start.plugin.place(level, bond, rng), len(self.bins))
        if can(start.plugin, Resumes):
            xyz = at_best_size(xyz, (objective_of([named], self.bins) for named in self.given(xyz)._terms))
        xyz = turned_to_fit(xyz, self.objective.curves)
        if self._watch:
            self._watch(self, xyz)
        return xyz

    def obstacle(self, optimiser: Literal["lattice", "relax", "minimise"]) -> str | None:
        """Why that method cannot handle these terms, if it cannot. The lattice handles all."""
        finders = {"relax": lambda: relaxation_obstacle(self.objective, self._tables)}
        finders |= {"minimise": lambda: gradient_obstacle(self.objective), "lattice": lambda: None}
        return self._kept((optimiser, self._slope), finders[optimiser])

    def lattice(self, xyz: np.ndarray, rng: np.random.Generator, bound: int = BOUND) -> Annealer:
        """A replica on the lattice, moved by the recipe's samplers within `bound` of the origin."""
        proposers = {sampler.owner: _moves(sampler, self.level) for sampler in self._needed("sampler")}
        return Annealer(self._tables, self.bins, xyz, proposers, rng, self.checkpoint, bound, self._watcher)

    def relax(
        self,
        xyz: np.ndarray,
        rng: np.random.Generator,
        pressures: np.ndarray,
        averaged: int = 0,
        guided: float = 0,
        **stride: float,
    ) -> np.ndarray:
        """Slide down the slopes, a step for each of `pressures`, which scale crowding; the last few are `averaged`.

        The guide pulls too, with the share `guided` of its strength. `stride` may set `rate`, `momentum` and
        `longest_step`. A steep energy then settles, and never ends above `xyz`.
        """
        if obstacle := self.obstacle("relax"):
            raise InputError(f"{obstacle}, so it cannot be relaxed; choose another --schedule")
        slopes = self._kept(("slopes", self._slope), lambda: differentiate(self._tables))
        if guided:
            slopes = with_springs_of(slopes, self._kept("guide's slopes", self._guiding_slopes), guided)
        relaxed = relax(slopes, xyz, pressures, averaged, rng, self.checkpoint, Stride(**stride), self._watcher)
        if not self._tables.is_steep:
            return relaxed
        return min(settle(slopes, relaxed, rng, self.checkpoint, Stride(**stride)), xyz, key=self.energy)

    def minimise(
        self, xyz: np.ndarray, steps: int = 2000, tolerance: float = 1e-5, rate: float | None = None
    ) -> tuple[np.ndarray, list[float]]:
        """By L-BFGS, or by plain gradient steps at `rate`. Returns the points and each step's energy."""
        landscape = Landscape(self.objective, self.checkpoint, self._watcher)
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
        return self._kept("objective", lambda: objective_of(self._terms, self.bins))

    @property
    def _terms(self) -> list[NamedTerm]:
        return self._kept("terms", lambda: [t for e in self.recipe.all("energy", "add") for t in self._terms_of(e)])

    @property
    def _exact_tables(self) -> Tables:
        return self._kept("tables", lambda: tabulate(self.objective))

    @property
    def _tables(self) -> Tables:
        if (slope := self._slope) is None:
            return self._exact_tables
        return self._kept(("tables", slope), lambda: with_slopes_limited(self._exact_tables, slope))

    @property
    def _watcher(self) -> Callable[[np.ndarray], None] | None:
        return partial(self._watch, self) if self._watch else None

    @property
    def _memo(self) -> Memo:
        return self._shared if self._present is None and self._unbroken is None else self._own

    def _kept(self, name: Hashable, make: Callable[[], Value]) -> Value:
        return self._memo((name, self.bins.resolution, self.recipe["energy"].entry.name, self.guidance), make)

    def _needed(self, role: str) -> list[Component]:
        if not (parts := self.recipe.all(role)):
            raise PluginError(f"it uses a {role}, though `unused_roles` says that it does not")
        return parts

    def _bin(self) -> Pairs:
        if not can((imputer := self.recipe["imputer"]).plugin, Condenses):
            return self.contacts.binned(self.bins).read_only()
        with blame(imputer.owner):
            pairs = imputer.plugin.condensed(self.contacts, self.bins, self._shared("first bins", lambda: self.bins))
            return checked_pairs(pairs, len(self.bins), imputer.owner)

    def _impute(self) -> Level:
        self.checkpoint()
        imputer, level = self.recipe["imputer"], self.unimputed
        with blame(imputer.owner):
            return replace(level, imputed=checked_pairs(imputer.plugin.impute(level), len(self.bins), imputer.owner))

    def _terms_of(self, energy: Component) -> list[NamedTerm]:
        level = self.level
        if can(energy.plugin, Constraint):
            return terms_of(energy, replace(level, reference=self._unconstrained()))
        if energy.role != "energy" or (guidance := self.guidance) is None:
            return terms_of(energy, level)
        if self._unbroken is not None:
            level = replace(level, imputed=level.pairs[self._unbroken].read_only())
        return [named._replace(term=rescaled(named.term, guidance)) for named in terms_of(energy, level)]

    def _attracts(self) -> bool:
        """Judged on the counts: until there is a structure, an imputer that follows one may give no pairs."""
        return bool(wells_of(terms_of(self.recipe["energy"], self.unimputed), self.bins))

    def _wells(self, energy: Component) -> list[Well]:
        return self._kept(("wells", energy.role), lambda: wells_of(terms_of(energy, self.level), self.bins))

    def _guiding_slopes(self) -> Slopes:
        return differentiate(tabulate(objective_of(self._terms_of(self.recipe["guide"]), self.bins)))

    def _unconstrained(self) -> np.ndarray:
        """One model without the constraints, which take their scale from it."""
        free = tuple(part for part in self.recipe.components if not can(part.plugin, Constraint))
        problem = Problem(replace(self.recipe, components=free), self.contacts, self.bins, self.stop)
        key = ("free", self.bins.resolution, self.recipe["energy"].entry.name)
        return self._shared(key, lambda: problem.solve(np.random.default_rng(0)).xyz)


def _moves(sampler: Component, level: Level) -> Proposer:
    with blame(sampler.owner):
        proposer = sampler.plugin.moves(level)
        if not isinstance(proposer, Proposer):
            raise PluginError(f"`moves` returned {type(proposer).__name__}, not lj3dkit.Steps, Shifts or a Proposer")
        if getattr(proposer, "api", None) != API:
            raise PluginError(f"it was not compiled for sampler interface {API}; set `api = SAMPLER_API` and rebuild")
    return proposer
