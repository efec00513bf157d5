from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class LatticeRules:
    """Forbids any two beads to be closer than `closest` or exactly sqrt(8) apart, and bonds beyond `longest_bond`."""

    closest: float = lj3dkit.parameter(2.0, "Shortest distance between any two beads.", least=0, most=20)
    longest_bond: float = lj3dkit.parameter(10.0, "Longest distance between neighbours in a chain.", least=1, most=60)
    banned_square: int = lj3dkit.parameter(
        8, "A squared distance that no pair may have; 0 for none.", least=0, most=400
    )

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        yield lj3dkit.Bonds(lambda distance: np.where(distance > self.longest_bond, np.inf, 0))
        yield lj3dkit.OtherPairs(self.too_close)

    def too_close(self, distance: np.ndarray) -> np.ndarray:
        return np.where((distance < self.closest) | np.isclose(distance**2, self.banned_square), np.inf, 0)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("lattice-rules", LatticeRules)
