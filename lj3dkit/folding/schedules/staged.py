"""The cooling schedule of the Lennard-Jones paper and of SCL."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lj3dkit.folding.job import Job, Model
from lj3dkit.folding.starts import random_chains, refined
from lj3dkit.parameters import Size, parameter

USUAL_STAGES = 50  # only for the progress bar
REFINED_BOND = 3.0  # leaves most inserted beads clear of the shortest distance that the lattice rules allow


@dataclass(frozen=True)
class Staged:
    """Grow random chains and cool in stages, T = start x cooling^stage, until few moves are accepted.

    A resolution finer than `coarse` is folded at `coarse`; beads are then inserted and relaxed briefly.
    """

    start: float = parameter(10.0, "The first temperature.", above=0)
    cooling: float = parameter(0.9, "The temperature is multiplied by this after each stage.", above=0, most=0.9999)
    attempts: int = parameter(100, "A stage ends after this many attempts per bead...", least=1, most=10**6)
    acceptances: int = parameter(10, "...or this many acceptances per bead.", least=1, most=10**6)
    patience: int = parameter(3, "Stop after this many stages in a row short of acceptances.", least=1)
    coldest: float = parameter(1e-3, "Or stop here: beads that nothing holds never stop moving.", above=0)
    first_bond: float = parameter(10.0, "The longest bond of the random start.", least=2, most=50)
    box: float = parameter(5.0, "The side of the lattice, per bead.", least=3)
    coarse: Size = parameter(500_000, "The finest resolution that is annealed in full.")
    refine_attempts: int = parameter(5, "Attempts per bead after inserting beads.", least=0, most=10**6)
    refine_temperature: float = parameter(0.1, "The temperature of those attempts.", above=0)

    def build(self, job: Job, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        coarse = self.coarse > job.bins.resolution and len(job.counts(self.coarse).bins.bonds) > 0
        model = self._anneal(job, self.coarse if coarse else job.bins.resolution, rng, advance)
        return self._refine(job, model, rng) if coarse else model

    def _anneal(self, job: Job, resolution: int, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        problem = job.problem(resolution)
        bins = problem.level.bins
        annealer = job.annealer(problem, random_chains(bins, self.first_bond, rng), rng, self._bound(len(bins)))
        temperature, misses, quota, trace = self.start, 0, self.acceptances * len(bins), []
        while misses < self.patience and temperature >= min(self.coldest, self.start):
            attempted, accepted = annealer.sweep(np.full(self.attempts, temperature), quota=quota)
            trace.append((resolution, temperature, annealer.kernel.energy(), accepted / attempted))
            misses = misses + 1 if accepted < quota else 0
            temperature *= self.cooling
            advance(1 / USUAL_STAGES)
        xyz = annealer.kernel.positions()
        return Model(bins, xyz, problem.objective.total(xyz), trace)

    def _refine(self, job: Job, parent: Model, rng: np.random.Generator) -> Model:
        bond = np.median(np.linalg.norm(np.diff(parent.xyz, axis=0)[parent.bins.bonds], axis=1))
        scale = max(1, REFINED_BOND * self.coarse / job.bins.resolution / max(bond, 1))
        xyz = refined(parent.bins, parent.xyz, job.bins, scale)
        problem = job.problem(job.bins.resolution, xyz)
        annealer = job.annealer(problem, xyz, rng, self._bound(len(job.bins)))
        attempted, accepted = annealer.sweep(np.full(self.refine_attempts, self.refine_temperature))
        step = (job.bins.resolution, self.refine_temperature, annealer.kernel.energy(), accepted / max(attempted, 1))
        xyz = annealer.kernel.positions()
        return Model(job.bins, xyz, problem.objective.total(xyz), [*parent.trace, step], parent)

    def _bound(self, beads: int) -> int:
        return int(self.box * beads / 2)
