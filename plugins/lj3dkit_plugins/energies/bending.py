from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class Bending:
    """A worm-like chain: E = stiffness x (1 - cos a) at each bead, where a is the angle between its two bonds.

    At temperature T a free chain has <cos a> = coth(k) - 1/k, with k = stiffness / T, and so a persistence length of
    -1 / log <cos a> bonds, or about k - 1/2. Coarser levels are softer in proportion, to keep that length in bases.
    """

    stiffness: float = lj3dkit.parameter(2.0, "The cost of a right angle, at the final resolution.", least=0, most=1e6)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        coarsening = level.bins.resolution / (level.finest or level.bins.resolution)
        yield lj3dkit.Angles(lambda cosine: 1 - cosine, self.stiffness / coarsening)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("bending", Bending)
