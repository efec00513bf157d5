from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class Chain:
    """Springs between neighbours in a chain: E = stiffness x (1 + tighten x (1 - c)) x (d / 8)^2 at 100 kb.

    c is the two beads' number of contacts over the mean, at most 2. Stretches that few contacts hold stay close.
    Wider bins can fold within themselves, so their bonds are softer, by (100 kb / bin size)^soften.
    """

    stiffness: float = lj3dkit.parameter(3.8, "The cost of a usual bond that is 8 lattice units long.", above=0)
    tighten: float = lj3dkit.parameter(0.45, "How much stiffer a bond without contacts is.", least=0, most=0.9)
    soften: float = lj3dkit.parameter(0.2, "How fast bonds soften with the bin size.", least=0, most=1)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        contacts, bonds = level.pairs.per_bead(len(level.bins)), level.bins.bonds
        held = np.minimum((contacts[bonds] + contacts[bonds + 1]) / (2 * contacts.mean() or 1), 2)
        stiffness = self.stiffness * min(1, 100_000 / level.bins.resolution) ** self.soften
        yield lj3dkit.Bonds(lambda distance: (distance / 8) ** 2, stiffness * (1 + self.tighten * (1 - held)))


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("chain", Chain)
