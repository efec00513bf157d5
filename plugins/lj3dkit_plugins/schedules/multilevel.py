from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import lj3dkit
from lj3dkit import Model, Problem, Size, parameter
from lj3dkit_plugins.homologues import phased_share
from lj3dkit_plugins.islands import islands, side_by_side

COOLING_STAGES = 6  # points of the trace


@dataclass(frozen=True)
class Multilevel:
    """Fold at the coarsest level, then halve the bins again and again, keeping the better half of the replicas.

    The coarsest level swells, unless the start is folded already, and is annealed on the lattice.
    Every level is then relaxed off the lattice, on the slopes of the same tables. An energy that forbids distances or
    acts between all pairs has no such slopes, and is annealed at every level instead; the result says so.
    """

    coarsest: Size = parameter(8_000_000, "Bins are doubled while they stay within this...")
    fewest: int = parameter(16, "...and leave this many beads.", least=1)
    resume: Size = parameter(1_000_000, "Coarser levels would blur the copies that a folded start has sorted...")
    phased: float = parameter(0.03, "...so they are skipped, unless this share of ends has a phase.", least=0, most=1)
    replicas: int = parameter(1, "Replicas per model at the coarsest level.", least=1, most=1000)
    first_bond: float = parameter(4.0, "The longest bond of the start.", least=2, most=50)
    slack: float = parameter(0.05, "The share of crowding at which the start begins to swell.", above=0, most=1)
    swelling: int = parameter(6, "The swelling takes this many times `steps`.", least=0, most=1000)
    sweeps: int = parameter(500, "Sweeps at each level that is annealed.", least=1, most=10**7)
    start: float = parameter(3.0, "The first temperature.", above=0)
    final: float = parameter(0.4, "The last temperature.", above=0)
    annealed: int = parameter(1, "How many of the coarsest levels are annealed before they are relaxed.", least=0)
    steps: int = parameter(100, "Relaxation steps at the finest level; 0 only anneals.", least=0, most=10**6)
    effort: float = parameter(
        1.3, "Each coarser level takes this many times the steps: they are cheap.", least=1, most=2
    )
    growth: float = parameter(1.33, "Each level is enlarged by this: a little over 2^(1/3).", least=1, most=2)
    averaged: float = parameter(0.5, "The last share of a level, over which positions are averaged.", least=0, most=1)
    rounds: int = parameter(2, "Imputations per level, for an imputer that uses the structure.", least=1, most=1000)
    round_steps: float = parameter(0.4, "The share of a level's steps after each further imputation.", least=0, most=10)
    rate: float = parameter(1.3, "A step, over that which would balance a bead's forces.", above=0, most=2)
    momentum: float = parameter(0.87, "The share of a step that carries over to the next.", least=0, most=0.999)
    longest_step: float = parameter(4.0, "In lattice units; keeps steep walls from throwing beads.", above=0, most=100)
    gather: bool = parameter(False, "Chains that no contact joins end side by side, unless a constraint places them.")

    def build(self, problem: Problem, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        levels, skipped = self._levels(problem), 0
        if problem.starts_folded and problem.follows_structure and phased_share(problem.contacts) < self.phased:
            skipped = sum(level.bins.resolution > self.resume for level in levels[:-1])
            levels = levels[skipped:]
        efforts = self.effort ** np.arange(len(levels))[::-1]
        shares = efforts * 2.0 ** np.arange(len(levels))
        models = [self._begin(levels[0], rng) for _ in range(self.replicas)]
        for depth, level in enumerate(levels):
            bins, steps = level.bins, round(self.steps * efforts[depth])
            if depth:
                models = sorted(models, key=lambda model: model.energy)[: max(1, len(models) // 2)]
                models = [replace(m, bins=bins, xyz=lj3dkit.refined(m.bins, m.xyz, bins, self.growth)) for m in models]
            models = [self._fold(level, model, skipped + depth < self.annealed, steps, rng) for model in models]
            for _ in range(self.rounds - 1 if problem.follows_structure else 0):
                models = [self._fold(level, model, False, round(self.round_steps * steps), rng) for model in models]
            advance(shares[depth] / shares.sum())
        best = min(models, key=lambda model: model.energy)
        if 0 < self.annealed <= skipped and self.steps and not best.notes and _has_own_samplers(problem):
            unused = f"The samplers were not used; --set schedule.annealed={skipped + 1} anneals a level with them."
            return replace(best, notes=(unused,))
        return best

    def _levels(self, problem: Problem) -> list[Problem]:
        levels, beads = [problem], len(problem.bins)
        while 2 * levels[0].bins.resolution <= self.coarsest and beads >= 2 * self.fewest:
            levels, beads = [problem.at(2 * levels[0].bins.resolution), *levels], beads // 2
        return levels

    def _begin(self, problem: Problem, rng: np.random.Generator) -> Model:
        """With little crowding the chains shrink until only their slowest modes are left; those then grow first."""
        xyz = problem.start(rng, self.first_bond)
        if self.steps and not problem.starts_folded and not problem.obstacle("relax"):
            xyz = self._relax(problem, xyz, np.geomspace(self.slack, 1, self.swelling * self.steps), 0, rng)
        return Model(problem.bins, xyz, 0)

    def _fold(self, level: Problem, model: Model, anneal: bool, steps: int, rng: np.random.Generator) -> Model:
        problem = level.given(model.xyz)
        if obstacle := self.steps and problem.obstacle("relax"):
            model = replace(model, notes=(f"Every level was annealed on the lattice, and none relaxed: {obstacle}.",))
        if anneal or obstacle or not self.steps:
            model = self._anneal(problem, model, rng)
        xyz = model.xyz
        if self.steps and not obstacle:
            xyz = self._relax(problem, xyz, np.ones(steps), round(self.averaged * steps), rng)
        if self.gather and level.bins.resolution == problem.unimputed.finest and not problem.is_constrained:
            xyz = side_by_side(xyz, islands(level.bins, problem.level.pairs))
        energy = problem.energy(xyz)
        return replace(model, xyz=xyz, energy=energy, trace=[*model.trace, (model.bins.resolution, 0, energy, 1)])

    def _relax(
        self, problem: Problem, xyz: np.ndarray, pressures: np.ndarray, averaged: int, rng: np.random.Generator
    ) -> np.ndarray:
        stride = {"rate": self.rate, "momentum": self.momentum, "longest_step": self.longest_step}
        return problem.relax(xyz, rng, pressures, averaged, **stride)

    def _anneal(self, problem: Problem, model: Model, rng: np.random.Generator) -> Model:
        replica, trace = problem.lattice(model.xyz, rng), list(model.trace)
        held = round(self.averaged * self.sweeps)
        cooling = np.array_split(np.geomspace(self.start, self.final, self.sweeps - held), COOLING_STAGES)
        for temperatures, sample in (*((stage, False) for stage in cooling), (np.full(held, self.final), True)):
            if len(temperatures):
                attempted, accepted = replica.sweep(temperatures, sample)
                trace.append((model.bins.resolution, temperatures[-1], replica.energy(), accepted / attempted))
        return replace(model, xyz=replica.mean_positions(), trace=trace)


def _has_own_samplers(problem: Problem) -> bool:
    """Whether the user chose or tuned them."""
    samplers, usual = problem.recipe.all("sampler"), problem.recipe.method.sampler or ()
    return [each.entry.name for each in samplers] != [part.name for part in usual] or any(
        each.given for each in samplers
    )


@lj3dkit.hookimpl
def register_schedules(register: lj3dkit.Register) -> None:
    register("multilevel", Multilevel)
