from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

import lj3dkit
from lj3dkit import Model, Problem, parameter


@dataclass(frozen=True)
class Gradient:
    """Minimise with L-BFGS, first on a few large beads and then on four times as many, until the bins are reached.

    Forbidden distances become soft walls, and crowding becomes a repulsion between pairs. No sampler is used.
    """

    start: Literal["coarse", "ball"] = parameter(
        "coarse", "`ball` starts every bead at a random point of the unit ball, with no coarser levels."
    )
    coarsest: int = parameter(80, "Beads are merged until there are at most this many.", least=8)
    per_chain: int = parameter(3, "But a chain keeps about this many.", least=1)
    coarsening: int = parameter(4, "Beads that merge into one at each coarser level.", least=2, most=100)
    first_bond: float = parameter(8.0, "The longest bond of the start.", least=2, most=50)
    jitter: float = parameter(0.3, "Shakes new beads, which would never leave one point or line.", least=0, most=100)
    replicas: int = parameter(4, "Random starts per model, of which the best goes on...", least=1, most=1000)
    replicated: int = parameter(400, "...if the first level has at most this many beads.", least=0)
    kicks: int = parameter(0, "Times to shake a model and minimise again...", least=0, most=10**5)
    kicked: int = parameter(80, "...if it has at most this many beads.", least=0)
    steps: int = parameter(2000, "The most steps at each level.", least=1, most=10**7)
    tolerance: float = parameter(1e-5, "Stop when a step gains less than this share of the energy.", least=0, most=1)
    rate: float | None = parameter(
        None, "Take plain gradient steps at this learning rate, in place of L-BFGS.", above=0
    )

    def unused_roles(self) -> tuple[str, ...]:
        return ("sampler", "start") if self.start == "ball" else ("sampler",)

    def build(self, problem: Problem, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        first, *finer = levels = self._levels(problem)
        shares = [1 / level.bins.resolution**2 for level in levels]
        replicas = self.replicas if len(first.bins) <= self.replicated else 1
        models = [self._minimise(first, self._start(first, rng), []) for _ in range(replicas)]
        model = min(models, key=lambda model: model.energy)
        for _ in range(self.kicks if len(problem.bins) <= self.kicked and self.start == "coarse" else 0):
            xyz = _shaken(model.xyz, rng)
            shaken = self._minimise(first.given(xyz), xyz, [])
            if shaken.energy < model.energy:
                model = replace(shaken, trace=[*model.trace, shaken.trace[-1]])
        for level, share in zip(finer, shares, strict=False):
            advance(share / sum(shares))
            xyz = lj3dkit.refined(model.bins, model.xyz, level.bins, np.cbrt(len(level.bins) / len(model.bins)))
            xyz += rng.normal(0, self.jitter, xyz.shape)
            model = self._minimise(level.given(xyz), xyz, model.trace)
        return model

    def _levels(self, problem: Problem) -> list[Problem]:
        levels, most = [problem], max(self.coarsest, self.coarsening * self.per_chain * len(problem.bins.names))
        while self.start == "coarse" and len(problem.bins) / self.coarsening ** (len(levels) - 1) > most:
            levels.insert(0, problem.at(self.coarsening * levels[0].bins.resolution))
        if resumption := problem.resumption:
            return [level for level in levels[:-1] if level.bins.resolution <= resumption[0]] + levels[-1:]
        return levels

    def _start(self, problem: Problem, rng: np.random.Generator) -> np.ndarray:
        directions = rng.normal(size=(len(problem.bins), 3))
        ball = directions * (np.cbrt(rng.random(len(directions))) / np.linalg.norm(directions, axis=1))[:, None]
        return ball * problem.unit[1] if self.start == "ball" else problem.start(rng, self.first_bond) + ball

    def _minimise(self, problem: Problem, xyz: np.ndarray, trace: list) -> Model:
        rate = self.rate and self.rate * problem.unit[1] ** 2
        xyz, energies = problem.minimise(xyz, self.steps, self.tolerance, rate)
        return Model(problem.bins, xyz, energies[-1], [*trace, *((problem.bins.resolution, 0, e, 1) for e in energies)])


def _shaken(xyz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few beads in a row are thrown back to the middle, from where they may settle on another side."""
    length = rng.integers(1, max(2, len(xyz) // 4))
    start, shaken = rng.integers(len(xyz) - length + 1), xyz.copy()
    shaken[start : start + length] = xyz.mean(axis=0) + rng.normal(0, 0.5 * xyz.std(axis=0).mean(), (length, 3))
    return shaken


@lj3dkit.hookimpl
def register_schedules(register: lj3dkit.Register) -> None:
    register("gradient", Gradient)
