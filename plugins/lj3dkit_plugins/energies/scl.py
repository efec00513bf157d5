from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class SingleCellLattice:
    """E = (d - d0)^2 / d0^2 where theta = 1; beta x (1 - exp(-(d - d0 / theta^(1/3))^2 / mu1)) where theta is above
    the threshold; and tau x (1 - 1 / (1 + exp(-(d - (d1 - rho))) / phi)) for all other pairs.

    Here d1 = d0 / threshold^(1/3). From SCL (Zhu and Wang 2019).
    """

    d0: float = lj3dkit.parameter(8.0, "Distance of a contact, in lattice units.", above=0, most=1000)
    threshold: float = lj3dkit.parameter(0.7, "Pairs with theta up to this are pushed apart.", above=0, most=0.999)
    beta: float = lj3dkit.parameter(1.0, "Depth of the well of a likely contact.", least=0)
    mu1: float = lj3dkit.parameter(20.0, "Squared width of that well.", above=0)
    tau: float = lj3dkit.parameter(1.0, "Cost of two beads that are close without a contact.", least=0)
    rho: float = lj3dkit.parameter(1.0, "Moves the edge of that cost inward.")
    phi: float = lj3dkit.parameter(0.1, "Divides the exponential; the smaller, the further out the edge.", above=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        held = level.pairs[level.pairs.weight > self.threshold]
        likely = held[held.weight < 1]
        yield lj3dkit.ListedPairs(held[held.weight >= 1].weighted(1), lambda distance: (distance / self.d0 - 1) ** 2)
        yield lj3dkit.ListedPairs(likely.weighted(self.beta), self.well, self.d0 / np.cbrt(likely.weight))
        yield lj3dkit.OtherPairs(self.repulsion, excluding=held)

    def well(self, distance: np.ndarray, target: np.ndarray) -> np.ndarray:
        return 1 - np.exp(-((distance - target) ** 2) / self.mu1)

    def repulsion(self, distance: np.ndarray) -> np.ndarray:
        edge = self.d0 / np.cbrt(self.threshold) - self.rho
        return self.tau * (1 - 1 / (1 + np.exp(edge - distance) / self.phi))


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("scl", SingleCellLattice)
