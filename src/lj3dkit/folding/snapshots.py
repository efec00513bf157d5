"""The selected model's fold, watched. A model depends on its seed alone, so it is folded again, and no other pays."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lj3dkit.analysis.copy_labels import match_copies
from lj3dkit.analysis.superposition import radius_of_gyration, turned_onto
from lj3dkit.folding.problem import Problem
from lj3dkit.folding.trace import by_term
from lj3dkit.genome import Bins
from lj3dkit.result import Trajectory
from lj3dkit.structure import Structure, refined

MOST_FRAMES, FEWEST_FRAMES, MOST_POINTS = 160, 20, 5_000_000


class Frame(NamedTuple):
    bins: Bins
    xyz: np.ndarray
    energies: Callable[[np.ndarray], dict[str, float]]


@dataclass
class Camera:
    """Keeps evenly spaced frames of a run of unknown length, by dropping every second one whenever it is full."""

    most: int
    frames: list[Frame] = field(default_factory=list)
    seen: int = 0
    every: int = 1
    last: Frame | None = None

    def __call__(self, problem: Problem, xyz: np.ndarray) -> None:
        self.last = Frame(problem.bins, np.array(xyz), problem.energies)
        if self.seen % self.every == 0:
            self.frames.append(self.last)
        self.seen += 1
        if len(self.frames) >= self.most:
            self.frames, self.every = self.frames[::2], 2 * self.every


def watch_again(problem: Problem, selected: int, structure: Structure, arbitrary: tuple[str, ...]) -> Trajectory:
    """Frames on the beads of `structure`, which is what became of model `selected`, in its frame and unit."""
    bins = problem.bins
    camera = Camera(int(np.clip(MOST_POINTS // len(bins), FEWEST_FRAMES, MOST_FRAMES)))
    seed = np.random.SeedSequence(problem.recipe.settings.seed).spawn(selected + 1)[selected]
    model = problem.watched(camera).solve(np.random.default_rng(seed))
    final = camera.last.energies if camera.last and camera.last.bins is bins else problem.energies
    frames = [*camera.frames, Frame(bins, model.xyz, final)]
    order = match_copies(model.xyz, structure.xyz, bins, arbitrary) if arbitrary else slice(None)
    scale = radius_of_gyration(structure.xyz) / (radius_of_gyration(model.xyz) or 1)
    points = np.empty((len(frames), len(bins), 3), np.float32)
    points[-1] = structure.xyz
    for index, frame in reversed([*enumerate(frames[:-1])]):
        growth = np.cbrt(len(bins) / len(frame.bins))  # fewer beads fill less of the lattice
        enlarged = refined(frame.bins, frame.xyz, bins, scale * growth)[order]
        points[index] = turned_onto(enlarged, points[index + 1])  # relaxation lets the whole model spin
    energies = by_term([frame.energies(frame.xyz) for frame in frames])
    return Trajectory(points, np.array([frame.bins.resolution for frame in frames]), energies)
