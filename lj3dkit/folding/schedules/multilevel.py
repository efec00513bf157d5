"""Coarse-to-fine folding: each level starts from the one before, so only local detail is left to find."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.core.slopes import can_relax, relax
from lj3dkit.folding.job import Job, Model, Problem
from lj3dkit.folding.starts import random_chains, refined
from lj3dkit.parameters import Size, parameter

FEWEST_BEADS = 16
TRACE_POINTS = 4
GROWTH = 1.33
SLACK = 0.02
EFFORT = 1.3


@dataclass(frozen=True)
class Multilevel:
    """Fold at the coarsest level, then halve the bins again and again, keeping the better half of the replicas.

    The coarse levels, which decide the overall fold, are annealed on the lattice. Every level is then relaxed off the
    lattice, on the slopes of the same tables. With `steps = 0`, or an energy that forbids distances or acts between
    all pairs, every level is annealed instead.
    """

    coarsest: Size = parameter(8_000_000, "Bins are doubled while they stay within this.")
    replicas: int = parameter(1, "Replicas per model at the coarsest level.", least=1, most=1000)
    annealed: int = parameter(1, "How many of the coarsest levels are annealed before they are relaxed.", least=0)
    sweeps: int = parameter(300, "Sweeps at each level that is annealed.", least=1, most=10**7)
    start: float = parameter(3.0, "The first temperature.", above=0)
    final: float = parameter(0.4, "The last temperature.", above=0)
    steps: int = parameter(70, "Relaxation steps at the finest level; coarser ones take more.", least=0, most=10**6)
    averaged: float = parameter(0.3, "The last share of a level, over which positions are averaged.", least=0, most=1)

    def build(self, job: Job, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        resolutions = self._resolutions(job)
        problem = job.problem(resolutions[0])
        models = [self._first(job, problem, len(resolutions), rng) for _ in range(self.replicas)]
        for depth, resolution in enumerate(resolutions):
            bins = job.counts(resolution).bins
            if depth:
                models = sorted(models, key=lambda model: model.energy)[: max(1, len(models) // 2)]
                models = [replace(m, bins=bins, xyz=refined(m.bins, m.xyz, bins, GROWTH)) for m in models]
            steps = round(self.steps * EFFORT ** (len(resolutions) - 1 - depth))
            models = [self._fold(job, model, depth < self.annealed, steps, rng) for model in models]
            advance(1 / len(resolutions))
        return min(models, key=lambda model: model.energy)

    def _resolutions(self, job: Job) -> list[int]:
        resolutions, beads = [job.bins.resolution], len(job.bins)
        while 2 * resolutions[0] <= self.coarsest and beads >= 2 * FEWEST_BEADS:
            resolutions, beads = [2 * resolutions[0], *resolutions], beads // 2
        return resolutions

    def _relaxes(self, problem: Problem) -> bool:
        return self.steps > 0 and can_relax(problem.tables)

    def _first(self, job: Job, problem: Problem, levels: int, rng: np.random.Generator) -> Model:
        xyz = random_chains(problem.level.bins, 4, rng)
        if self._relaxes(problem):
            xyz = relax(problem.slopes, xyz, np.geomspace(SLACK, 1, 6 * self.steps), 0, rng, job.checkpoint)
        return Model(problem.level.bins, xyz, 0, [])

    def _fold(self, job: Job, model: Model, anneal: bool, steps: int, rng: np.random.Generator) -> Model:
        problem = job.problem(model.bins.resolution, model.xyz)
        xyz, trace = model.xyz, list(model.trace)
        if anneal or not self._relaxes(problem):
            annealer, held = job.annealer(problem, xyz, rng), round(self.averaged * self.sweeps)
            cooling = np.array_split(np.geomspace(self.start, self.final, self.sweeps - held), TRACE_POINTS)
            for stage, temperatures in enumerate([*cooling, np.full(held, self.final)]):
                if len(temperatures):
                    # A mean of states may break rules that each of them obeys.
                    attempted, accepted = annealer.sweep(temperatures, stage == TRACE_POINTS and not problem.tables.has_rules)
                    trace.append((model.bins.resolution, temperatures[-1], annealer.kernel.energy(), accepted / attempted))
            xyz = annealer.kernel.mean_positions()
        if self._relaxes(problem):
            xyz = relax(problem.slopes, xyz, np.ones(steps), round(self.averaged * steps), rng, job.checkpoint)
        energy = problem.objective.total(xyz)
        return Model(model.bins, xyz, energy, [*trace, (model.bins.resolution, 0, energy, 1)])
