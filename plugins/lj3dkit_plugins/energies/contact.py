from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class Contact:
    """E = strength x count^power x [log u - log(1 + (u / U)^2) / 2], with u = 1 + (d / reach)^2 and U = u at `release`.

    It pulls from afar, but lets go of a contact that the others keep far apart, which is then most likely false.
    """

    strength: float = lj3dkit.parameter(7.0, "Weight of a single contact.", above=0)
    power: float = lj3dkit.parameter(0.7, "Below 1, repeated contacts count for less.", least=0, most=1)
    reach: float = lj3dkit.parameter(9.0, "Distance of the strongest pull, in lattice units.", least=0.1)
    release: float = lj3dkit.parameter(42.0, "Distance at which the pull is halved, and past which it fades.", above=0)
    adjacent: float = lj3dkit.parameter(0.85, "Factor for beads one or two apart, which touch anyway.", least=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        pairs = level.pairs
        counted = np.minimum(pairs.weight, pairs.weight**self.power)  # a share of a contact counts as that share
        weight = self.strength * counted * np.where(pairs.second - pairs.first <= 2, self.adjacent, 1)
        yield lj3dkit.ListedPairs(pairs.weighted(weight), self.well)

    def well(self, distance: np.ndarray) -> np.ndarray:
        stretch, released = 1 + (distance / self.reach) ** 2, 1 + (self.release / self.reach) ** 2
        return np.log(stretch) - np.log1p((stretch / released) ** 2) / 2


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("contact", Contact)
