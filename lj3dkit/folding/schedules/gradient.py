"""Gradient steps off the lattice, from coarse to fine or from a random start in the unit ball."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lj3dkit.core.gradient import Landscape, descend, minimise
from lj3dkit.folding.figures import own_unit
from lj3dkit.folding.job import Job, Model
from lj3dkit.folding.starts import random_chains, refined
from lj3dkit.parameters import parameter

COARSENING = 4
FEWEST_PER_CHAIN = 3
MOST_KICKED = 80  # beads
MOST_REPLICATED = 400  # beads; a larger first level gets one replica


@dataclass(frozen=True)
class Gradient:
    """Minimise with L-BFGS, first on a few large beads and then on four times as many, until the bins are reached.

    Forbidden distances become soft walls, and crowding becomes a repulsion between pairs. No sampler is used.
    """

    start: Literal["coarse", "ball"] = parameter(
        "coarse", "`ball` starts every bead at a random point of the unit ball, with no coarser levels."
    )
    coarsest: int = parameter(80, "Beads are merged until there are at most this many.", least=8)
    replicas: int = parameter(4, "Random starts per model, of which the best goes on.", least=1, most=1000)
    kicks: int = parameter(0, "On up to 80 beads, times to shake it and minimise again.", least=0, most=10**5)
    steps: int = parameter(2000, "The most steps at each level.", least=1, most=10**7)
    tolerance: float = parameter(1e-5, "Stop when a step gains less than this share of the energy.", least=0, most=1)
    rate: float | None = parameter(
        None, "Take plain gradient steps at this learning rate, in place of L-BFGS.", above=0
    )

    def build(self, job: Job, rng: np.random.Generator, advance: Callable[[float], None]) -> Model:
        first, *finer = resolutions = self._resolutions(job)
        shares = [1 / resolution**2 for resolution in resolutions]
        bins = job.counts(first).bins
        replicas = self.replicas if len(bins) <= MOST_REPLICATED else 1
        models = [self._relax(job, Model(bins, self._start(job, first, rng), 0, []), False) for _ in range(replicas)]
        model = min(models, key=lambda model: model.energy)
        for _ in range(self.kicks if len(job.bins) <= MOST_KICKED and self.start == "coarse" else 0):
            shaken = self._relax(job, replace(model, xyz=_shaken(model.xyz, rng), trace=[]), True)
            if shaken.energy < model.energy:
                model = replace(shaken, trace=[*model.trace, shaken.trace[-1]])
        for resolution, share in zip(finer, shares, strict=False):
            advance(share / sum(shares))
            bins = job.counts(resolution).bins
            xyz = refined(model.bins, model.xyz, bins, np.cbrt(len(bins) / len(model.bins)))
            xyz += rng.normal(0, 0.3, xyz.shape)  # beads on one point, or on one line, would never leave it
            model = self._relax(job, replace(model, bins=bins, xyz=xyz), True)
        return model

    def _resolutions(self, job: Job) -> list[int]:
        resolutions, most = (
            [job.bins.resolution],
            max(self.coarsest, COARSENING * FEWEST_PER_CHAIN * len(job.bins.names)),
        )
        while self.start == "coarse" and len(job.bins) / COARSENING ** (len(resolutions) - 1) > most:
            resolutions.insert(0, COARSENING * resolutions[0])
        return resolutions

    def _start(self, job: Job, resolution: int, rng: np.random.Generator) -> np.ndarray:
        bins = job.counts(resolution).bins
        directions = rng.normal(size=(len(bins), 3))
        ball = directions * (np.cbrt(rng.random(len(bins))) / np.linalg.norm(directions, axis=1))[:, None]
        return ball * own_unit(job, resolution)[1] if self.start == "ball" else random_chains(bins, 8, rng) + ball

    def _relax(self, job: Job, model: Model, is_folded: bool) -> Model:
        resolution = model.bins.resolution
        landscape = Landscape(job.problem(resolution, model.xyz if is_folded else None).objective, job.checkpoint)
        if self.rate is None:
            xyz, energies = minimise(landscape, model.xyz, self.steps, self.tolerance)
        else:
            rate = self.rate * own_unit(job, resolution)[1] ** 2
            xyz, energies = descend(landscape, model.xyz, self.steps, self.tolerance, rate)
        return Model(model.bins, xyz, energies[-1], [*model.trace, *((resolution, 0, e, 1) for e in energies)])


def _shaken(xyz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few beads in a row are thrown back to the middle, from where they may settle on another side."""
    length = rng.integers(1, max(2, len(xyz) // 4))
    start, shaken = rng.integers(len(xyz) - length + 1), xyz.copy()
    shaken[start : start + length] = xyz.mean(axis=0) + rng.normal(0, 0.5 * xyz.std(axis=0).mean(), (length, 3))
    return shaken
