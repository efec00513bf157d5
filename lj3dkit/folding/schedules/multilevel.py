"""Coarse-to-fine annealing: each level starts from the one before, so only local detail is left to find."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.folding.job import Job, Model, Problem
from lj3dkit.folding.starts import random_chains, refined
from lj3dkit.parameters import Size, parameter

FEWEST_BEADS = 16
TRACE_POINTS = 4


@dataclass(frozen=True)
class Multilevel:
    """Fold at the coarsest level, then halve the bins again and again, keeping the better half of the replicas.

    Each level cools, then averages the positions at its last temperature: the mean predicts better than any one state.
    """

    coarsest: Size = parameter(8_000_000, "Bins are doubled while they stay within this.")
    replicas: int = parameter(6, "Replicas per model at the coarsest level.", least=1, most=1000)
    first_sweeps: int = parameter(3000, "Sweeps at the coarsest level.", least=1, most=10**7)
    sweeps: int = parameter(1200, "Sweeps at each other level.", least=1, most=10**7)
    melt: float = parameter(6.0, "First temperature of the coarsest level, at four partners a bead.", above=0)
    reheat: float = parameter(1.5, "First temperature of the other levels.", above=0)
    final: float = parameter(0.4, "Last temperature of every level.", above=0)
    averaged: float = parameter(0.4, "The share of sweeps that are averaged.", least=0, most=1)

    def build(self, job: Job, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        resolutions = self._resolutions(job)
        models: list[Model] = []
        for depth, resolution in enumerate(resolutions):
            bins = job.counts(resolution).bins
            if depth == 0:
                problem = job.problem(resolution)
                start = self.melt * max(1, len(problem.level.pairs) / len(bins) / 2)
                models = [Model(bins, random_chains(bins, 4, rng), 0, []) for _ in range(self.replicas)]
                models = [self._anneal(job, problem, model, start, self.first_sweeps, rng) for model in models]
            else:
                models = sorted(models, key=lambda model: model.energy)[: max(1, len(models) // 2)]
                models = [replace(m, bins=bins, xyz=refined(m.bins, m.xyz, bins, 2 ** (1 / 3))) for m in models]
                problem = job.problem(resolution)
                models = [self._anneal(job, problem, model, self.reheat, self.sweeps, rng) for model in models]
            advance(1 / len(resolutions))
        best = min(models, key=lambda model: model.energy)
        return replace(best, energy=problem.objective.total(best.xyz))

    def _resolutions(self, job: Job) -> list[int]:
        resolutions, beads = [job.bins.resolution], len(job.bins)
        while 2 * resolutions[0] <= self.coarsest and beads >= 2 * FEWEST_BEADS:
            resolutions, beads = [2 * resolutions[0], *resolutions], beads // 2
        return resolutions

    def _anneal(
        self, job: Job, problem: Problem, model: Model, start: float, sweeps: int, rng: np.random.Generator
    ) -> Model:
        annealer, trace = job.annealer(problem, model.xyz, rng), list(model.trace)
        held = round(self.averaged * sweeps)
        cooling = np.array_split(np.geomspace(start, self.final, sweeps - held), TRACE_POINTS)
        # A mean of states may break rules that each of them obeys.
        for part, sample in [
            *((part, False) for part in cooling),
            (np.full(held, self.final), not problem.tables.has_rules),
        ]:
            if len(part):
                attempted, accepted = annealer.sweep(part, sample)
                trace.append((model.bins.resolution, part[-1], annealer.kernel.energy(), accepted / attempted))
        return Model(model.bins, annealer.kernel.mean_positions(), trace[-1][2], trace)
