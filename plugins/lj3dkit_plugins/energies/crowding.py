from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class ExcludedVolume:
    """Soft excluded volume: every two beads in one cubic cell cost k = cost x (1 + per_partner x mean partners)."""

    cost: float = lj3dkit.parameter(0.3, "Cost of sharing a cell.", least=0)
    per_partner: float = lj3dkit.parameter(0.2, "More contacts pull harder, so the cost grows with them.", least=0)
    side: int = lj3dkit.parameter(12, "Side of a cell, in lattice units.", least=1, most=1000)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        k = self.cost * (1 + self.per_partner * 2 * len(level.pairs) / len(level.bins))
        yield lj3dkit.Crowding(lambda beads: k * beads * (beads - 1) / 2, self.side)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("crowding", ExcludedVolume)
