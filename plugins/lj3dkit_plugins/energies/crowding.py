from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit_plugins.detection import chain_detection

GAP_SIZE = 1 / 16  # with its full size, an unmappable stretch is squeezed far out of the nucleus
LARGEST = 16


@dataclass(frozen=True)
class ExcludedVolume:
    """Soft excluded volume: a cubic cell with n beads costs k n (n - 1) / 2, k = cost x (1 + per_contact x mean c).

    c is a bead's sum of count^power over its partners, and the bead counts for 1 + visibility x (c / mean c - 1) beads:
    where contacts are easily seen, their absence is stronger evidence of distance. For the same reason the beads of a
    poorly detected chain are smaller, or it would swell for want of contacts.
    """

    cost: float = lj3dkit.parameter(0.45, "Cost of sharing a cell.", least=0)
    per_contact: float = lj3dkit.parameter(0.2, "More contacts pull harder, so the cost grows with them.", least=0)
    visibility: float = lj3dkit.parameter(0.35, "How far a bead's size follows its contacts.", least=0, most=0.9)
    power: float = lj3dkit.parameter(0.7, "As in the energy `contact`.", least=0, most=1)
    side: int = lj3dkit.parameter(8, "Side of a cell, in lattice units.", least=1, most=1000)
    detection: float = lj3dkit.parameter(0.0, "A chain's size follows its detection to this power.", least=0, most=4)
    shortest: float = lj3dkit.parameter(0.3, "The share of cis contacts that measure detection.", above=0, most=1)
    usual: float = lj3dkit.parameter(20.0, "So many more are taken as seen at the usual rate.", above=0)
    tolerance: float = lj3dkit.parameter(0.1, "This much of the log of a chain's detection is ignored.", least=0)
    fewest: int = lj3dkit.parameter(0, "Fewer beads cost more in proportion, or contacts would crush them.", least=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        count = np.abs(level.pairs.weight)
        seen = level.pairs.weighted(np.minimum(count, count**self.power)).per_bead(len(level.bins))
        k = self.cost * (1 + self.per_contact * seen.mean()) * max(1, self.fewest / len(level.bins))
        size = 1 + self.visibility * (np.minimum(seen / (seen.mean() or 1), 4) - 1)
        if self.detection:
            key = ("detection", self.shortest, self.usual)
            detected = level.once(key, lambda: chain_detection(level.contacts, self.shortest, self.usual))
            excess = np.log(detected) - np.clip(np.log(detected), -self.tolerance, self.tolerance)
            size = np.clip(size * np.exp(self.detection * excess)[level.bins.chain], GAP_SIZE, LARGEST)
        size[lj3dkit.unmapped_bins(level.bins, seen)] = GAP_SIZE
        yield lj3dkit.Crowding(lambda beads: k * beads * (beads - 1) / 2, self.side, size)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("crowding", ExcludedVolume)
