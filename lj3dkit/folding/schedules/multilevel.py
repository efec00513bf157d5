"""Coarse-to-fine folding: each level starts from the one before, so only local detail is left to find."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.core.slopes import can_relax, relax
from lj3dkit.folding.job import Job, Model, Problem
from lj3dkit.folding.starts import random_chains, refined
from lj3dkit.parameters import Size, parameter

FEWEST_BEADS = 16
COOLING_STAGES = 6  # points of the trace
GROWTH = 1.33  # twice the beads would give 2^(1/3); they also have fewer contacts each, and swell a little more
EFFORT = 1.3  # a level with half the beads takes this many times the steps: they are cheap, and set the overall shape
SLACK = 0.05  # the share of crowding at which the first level starts to swell
SWELLING = 6  # times `steps`
ROUND_STEPS = 0.4  # of a level's steps, after each further imputation


@dataclass(frozen=True)
class Multilevel:
    """Fold at the coarsest level, then halve the bins again and again, keeping the better half of the replicas.

    The coarsest level swells from a compact start, which leaves no domain mirrored, and is annealed on the lattice.
    Every level is then relaxed off the lattice, on the slopes of the same tables. An energy that forbids distances or
    acts between all pairs has no such slopes, and is annealed at every level instead.
    """

    coarsest: Size = parameter(8_000_000, "Bins are doubled while they stay within this.")
    replicas: int = parameter(1, "Replicas per model at the coarsest level.", least=1, most=1000)
    sweeps: int = parameter(500, "Sweeps at each level that is annealed.", least=1, most=10**7)
    start: float = parameter(3.0, "The first temperature.", above=0)
    final: float = parameter(0.4, "The last temperature.", above=0)
    annealed: int = parameter(1, "How many of the coarsest levels are annealed before they are relaxed.", least=0)
    steps: int = parameter(100, "Relaxation steps at the finest level; 0 only anneals.", least=0, most=10**6)
    averaged: float = parameter(0.5, "The last share of a level, over which positions are averaged.", least=0, most=1)
    rounds: int = parameter(2, "Imputations per level, for an imputer that uses the structure.", least=1, most=1000)

    def build(self, job: Job, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        resolutions = self._resolutions(job)
        efforts = EFFORT ** np.arange(len(resolutions))[::-1]
        shares = efforts * 2.0 ** np.arange(len(resolutions))
        models = [self._swell(job, job.problem(resolutions[0]), rng) for _ in range(self.replicas)]
        for depth, resolution in enumerate(resolutions):
            bins, steps = job.counts(resolution).bins, round(self.steps * efforts[depth])
            if depth:
                models = sorted(models, key=lambda model: model.energy)[: max(1, len(models) // 2)]
                models = [replace(m, bins=bins, xyz=refined(m.bins, m.xyz, bins, GROWTH)) for m in models]
            models = [self._fold(job, model, depth < self.annealed, steps, rng) for model in models]
            for _ in range(self.rounds - 1 if job.follows_structure else 0):
                models = [self._fold(job, model, False, round(ROUND_STEPS * steps), rng) for model in models]
            advance(shares[depth] / shares.sum())
        return min(models, key=lambda model: model.energy)

    def _resolutions(self, job: Job) -> list[int]:
        resolutions, beads = [job.bins.resolution], len(job.bins)
        while 2 * resolutions[0] <= self.coarsest and beads >= 2 * FEWEST_BEADS:
            resolutions, beads = [2 * resolutions[0], *resolutions], beads // 2
        return resolutions

    def _relaxes(self, problem: Problem) -> bool:
        return self.steps > 0 and can_relax(problem.tables)

    def _swell(self, job: Job, problem: Problem, rng: np.random.Generator) -> Model:
        """With little crowding the chains shrink until only their slowest modes are left; those then grow first."""
        xyz = random_chains(problem.level.bins, 4, rng)
        if self._relaxes(problem):
            xyz = relax(problem.slopes, xyz, np.geomspace(SLACK, 1, SWELLING * self.steps), 0, rng, job.checkpoint)
        return Model(problem.level.bins, xyz, 0, [])

    def _fold(self, job: Job, model: Model, anneal: bool, steps: int, rng: np.random.Generator) -> Model:
        problem = job.problem(model.bins.resolution, model.xyz)
        if anneal or not self._relaxes(problem):
            model = self._anneal(job, problem, model, rng)
        xyz = model.xyz
        if self._relaxes(problem):
            xyz = relax(problem.slopes, xyz, np.ones(steps), round(self.averaged * steps), rng, job.checkpoint)
        energy = problem.objective.total(xyz)
        return Model(model.bins, xyz, energy, [*model.trace, (model.bins.resolution, 0, energy, 1)])

    def _anneal(self, job: Job, problem: Problem, model: Model, rng: np.random.Generator) -> Model:
        annealer, trace = job.annealer(problem, model.xyz, rng), list(model.trace)
        held = round(self.averaged * self.sweeps)
        cooling = np.array_split(np.geomspace(self.start, self.final, self.sweeps - held), COOLING_STAGES)
        # A mean of states may break rules that each of them obeys.
        stages = [*((stage, False) for stage in cooling), (np.full(held, self.final), not problem.tables.has_rules)]
        for temperatures, sample in stages:
            if len(temperatures):
                attempted, accepted = annealer.sweep(temperatures, sample)
                trace.append((model.bins.resolution, temperatures[-1], annealer.kernel.energy(), accepted / attempted))
        return replace(model, xyz=annealer.kernel.mean_positions(), trace=trace)
