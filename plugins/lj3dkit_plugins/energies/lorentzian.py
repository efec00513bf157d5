from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit
from lj3dkit_plugins.targets import lattice_size, observed, power_law


@dataclass(frozen=True)
class Lorentzian(lj3dkit.HasUnit):
    """E = f / mean f x (1 - c^2 / (c^2 + (d - D)^2)), with D = f^-alpha scaled to `mean`, over pairs of frequency f.

    A pair that cannot be satisfied soon stops pulling. From LorDG (Trieu and Cheng 2017).
    """

    alpha: float = lj3dkit.parameter(1.0, "The exponent that turns frequency into distance.", above=0, most=10)
    c: float = lj3dkit.parameter(5.0, "Half the width of each well, at half its depth.", above=0)
    mean: float = lj3dkit.parameter(10.0, "The mean target distance.", above=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        if len(pairs := observed(level.pairs)):
            square = (self.c * self.unit(level)[1]) ** 2
            yield lj3dkit.ListedPairs(
                pairs.weighted(pairs.weight / pairs.mean(pairs.weight)),
                lambda distance, target: 1 - square / (square + (distance - target) ** 2),
                power_law(pairs, self.alpha, lattice_size(level.bins)),
            )

    def unit(self, level: lj3dkit.Level) -> tuple[str, float]:
        return f"arbitrary: the mean target distance is {self.mean:g}", lattice_size(level.bins) / self.mean


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("lorentzian", Lorentzian)
