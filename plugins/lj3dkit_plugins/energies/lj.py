from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class LennardJones:
    """E = beta x theta^n x [(rm/d)^12 - 2 (rm/d)^6] up to the cutoff, where theta is the weight, up to 1.

    From "Inferring single-cell 3D chromosomal structures based on the Lennard-Jones potential".
    """

    beta: float = lj3dkit.parameter(10.0, "Depth of the well at theta = 1.", above=0)
    n: float = lj3dkit.parameter(2.0, "Power of theta; the higher, the less imputed pairs count.", least=0, most=16)
    rm: float = lj3dkit.parameter(8.0, "Distance of lowest energy, in lattice units.", above=0, most=1000)
    cutoff: float = lj3dkit.parameter(16.0, "Pairs further apart than this feel nothing.", above=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        yield lj3dkit.ListedPairs(
            level.pairs.weighted(self.beta * np.minimum(level.pairs.weight, 1) ** self.n), self.well
        )

    def well(self, distance: np.ndarray) -> np.ndarray:
        sixth = (self.rm / distance) ** 6
        return np.where(distance <= self.cutoff, sixth**2 - 2 * sixth, 0)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("lj", LennardJones)
