from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class Contact:
    """E = strength x count^power x log(1 + d^2 / reach^2).

    It pulls from any distance, yet a false contact costs little.
    """

    strength: float = lj3dkit.parameter(6.0, "Weight of a single contact.", above=0)
    power: float = lj3dkit.parameter(0.7, "Below 1, repeated contacts count for less.", least=0, most=4)
    reach: float = lj3dkit.parameter(8.0, "Distance of the strongest pull, in lattice units.", above=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        pairs = level.pairs.weighted(self.strength * level.pairs.weight**self.power)
        yield lj3dkit.ListedPairs(pairs, lambda distance: np.log1p((distance / self.reach) ** 2))


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("contact", Contact)
