from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class Chain:
    """Springs between neighbours in a chain: E = stiffness x (d / 8)^2."""

    stiffness: float = lj3dkit.parameter(4.5, "The cost of a bond 8 lattice units long.", above=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        yield lj3dkit.Bonds(lambda distance: (distance / 8) ** 2, self.stiffness)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("chain", Chain)
