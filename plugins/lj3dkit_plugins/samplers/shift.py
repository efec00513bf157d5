from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class SegmentShift:
    """A random run of beads moves as one, by a step to any of the 26 neighbouring sites. Keeps detailed balance.

    A run has n beads or more with a chance of about 1 / n.
    """

    longest: int = lj3dkit.parameter(32, "Most beads that move at once.", least=1, most=4096)
    share: float = lj3dkit.parameter(1.0, "Attempts per bead in a sweep.", above=0, most=1000)

    def moves(self, level: lj3dkit.Level) -> lj3dkit.Proposer:
        steps = lj3dkit.lattice_vectors(1).astype(np.int16)

        def draw(rng: np.random.Generator, attempts: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            first = rng.integers(len(level.bins), size=attempts)
            count = self.longest // rng.integers(1, self.longest + 1, attempts)
            return first, count, steps.take(rng.integers(len(steps), size=attempts), axis=0)

        return lj3dkit.Shifts(draw, self.share)


@lj3dkit.hookimpl
def register_samplers(register: lj3dkit.Register) -> None:
    register("shift", SegmentShift)
