from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class ExcludedVolume:
    """Soft excluded volume: every two beads in one cubic cell cost k = cost x (1 + per_partner x mean partners)."""

    cost: float = lj3dkit.parameter(0.7, "Cost of sharing a cell.", least=0)
    per_partner: float = lj3dkit.parameter(0.1, "More contacts pull harder, so the cost grows with them.", least=0)
    side: int = lj3dkit.parameter(8, "Side of a cell, in lattice units.", least=1, most=1000)

    visibility: float = lj3dkit.parameter(0.45, "How far a bead's size follows its contacts.", least=0, most=0.9)
    power: float = 0.7

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        k = self.cost * (1 + self.per_partner * 2 * len(level.pairs) / len(level.bins))
        seen = level.pairs.weighted(level.pairs.weight**self.power).per_bead(len(level.bins))
        size = 1 + self.visibility * (np.minimum(seen / (seen.mean() or 1), 4) - 1)
        yield lj3dkit.Crowding(lambda beads: k * beads * (beads - 1) / 2, self.side, size)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("crowding", ExcludedVolume)
