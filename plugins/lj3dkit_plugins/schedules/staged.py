from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import Model, Problem, Size, parameter

USUAL_STAGES = 50  # only for the progress bar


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
    refine_bond: float = parameter(
        3.0, "The model is enlarged until inserted beads lie this far apart.", above=0, most=50
    )
    refine_attempts: int = parameter(5, "Attempts per bead after inserting beads.", least=0, most=10**6)
    refine_temperature: float = parameter(0.1, "The temperature of those attempts.", above=0)

    def build(self, problem: Problem, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        if self.coarse > problem.bins.resolution and len((coarse := problem.at(self.coarse)).bins.bonds):
            return self._refine(problem, self._anneal(coarse, rng, advance), rng)
        return self._anneal(problem, rng, advance)

    def _anneal(self, problem: Problem, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        bins = problem.bins
        replica = problem.lattice(problem.start(rng, self.first_bond), rng, int(self.box * len(bins) / 2))
        temperature, misses, quota, trace = self.start, 0, self.acceptances * len(bins), list[Any]()
        while misses < self.patience and temperature >= min(self.coldest, self.start):
            attempted, accepted = replica.sweep(np.full(self.attempts, temperature), quota=quota)
            trace.append(problem.step(replica.positions().astype(np.float32), temperature, accepted / attempted))
            misses = misses + 1 if accepted < quota else 0
            temperature *= self.cooling
            advance(1 / USUAL_STAGES)
        return Model(bins, replica.positions(), problem.energy(replica.positions()), trace)

    def _refine(self, problem: Problem, parent: Model, rng: np.random.Generator) -> Model:
        bins, bond = problem.bins, np.median(np.linalg.norm(np.diff(parent.xyz, axis=0)[parent.bins.bonds], axis=1))
        scale = max(1, self.refine_bond * self.coarse / bins.resolution / max(bond, 1))
        xyz = lj3dkit.refined(parent.bins, parent.xyz, bins, scale)
        problem = problem.given(xyz)
        replica = problem.lattice(xyz, rng, int(self.box * len(bins) / 2))
        attempted, accepted = replica.sweep(np.full(self.refine_attempts, self.refine_temperature))
        step = problem.step(replica.positions(), self.refine_temperature, accepted / max(attempted, 1))
        return Model(bins, replica.positions(), problem.energy(replica.positions()), [*parent.trace, step], parent)


@lj3dkit.hookimpl
def register_schedules(register: lj3dkit.Register) -> None:
    register("staged", Staged)
