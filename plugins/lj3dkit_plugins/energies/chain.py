from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class Chain:
    """Springs between neighbours in a chain: E = stiffness x (1 + tighten x (1 - c)) x (d / 8)^2.

    c is the two beads' number of contacts over the mean, at most 2. Stretches that few contacts hold stay close.
    """

    stiffness: float = lj3dkit.parameter(3.8, "The cost of a usual bond that is 8 lattice units long.", above=0)
    tighten: float = lj3dkit.parameter(0.33, "How much stiffer a bond without contacts is.", least=0, most=0.9)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        contacts, bonds = level.pairs.per_bead(len(level.bins)), level.bins.bonds
        held = np.minimum((contacts[bonds] + contacts[bonds + 1]) / (2 * contacts.mean() or 1), 2)
        yield lj3dkit.Bonds(lambda distance: (distance / 8) ** 2, self.stiffness * (1 + self.tighten * (1 - held)))


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("chain", Chain)
