import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit_plugins.targets import lattice_size, observed

USUAL_DISTANCE = 0.8  # the mean distance between beads, in contact distances


@dataclass(frozen=True)
class Mogen(lj3dkit.HasUnit, lj3dkit.HasFigures):
    """With s = d^2, minimises minus the sum of W1 F tanh(dc2 - s) + W2 tanh(s - dmin2) over contacts,
    W1 Fmax tanh(damax2 - s) + W2 tanh(s - dmin2) over bonds, and W3 tanh(dmax2 - s) + W4 tanh(s - dc2) over the rest.

    F is (frequency / the contacts' median)^power. From MOGEN (Trieu and Cheng 2016).
    """

    share: float = lj3dkit.parameter(0.8, "At most this share of all pairs count as contacts.", above=0, most=1)
    w1: float = lj3dkit.parameter(1.0, "Holds contacts within dc.", least=0)
    power: float = lj3dkit.parameter(1.0, "Below 1, rare contacts weigh more against frequent ones.", least=0, most=4)
    w2: float = lj3dkit.parameter(0.001, "Keeps contacts beyond dmin.", least=0)
    w3: float = lj3dkit.parameter(0.001, "Holds other pairs within dmax.", least=0)
    w4: float = lj3dkit.parameter(2.8, "Keeps other pairs beyond dc.", least=0)
    dmin2: float = lj3dkit.parameter(0.2, "The square of the shortest distance.", least=0)
    damax2: float = lj3dkit.parameter(1.5, "The square of the longest bond.", above=0)
    dc2: float = lj3dkit.parameter(6.0, "The square of the contact distance.", above=0)
    dmax2: float = lj3dkit.parameter(30.0, "The square of the longest distance.", above=0)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        contacts, others = self._classes(level)
        if not len(contacts):
            return
        area = self.unit(level)[1] ** 2
        frequency = (contacts.weight / np.median(contacts.weight)) ** self.power
        apart = ~_bonded(contacts, level.bins)

        def nearer(distance: np.ndarray, square: float) -> np.ndarray:
            return np.tanh(distance**2 / area - square)

        yield lj3dkit.ListedPairs(contacts.weighted(self.w1 * frequency)[apart], lambda d: nearer(d, self.dc2))
        yield lj3dkit.ListedPairs(contacts[apart].weighted(self.w2), lambda d: -nearer(d, self.dmin2))
        yield lj3dkit.Bonds(lambda d: nearer(d, self.damax2), self.w1 * frequency.max())
        yield lj3dkit.Bonds(lambda d: -nearer(d, self.dmin2), self.w2)
        yield lj3dkit.ListedPairs(others, lambda d: self.w3 * nearer(d, self.dmax2) - self.w4 * nearer(d, self.dc2))

    def unit(self, level: lj3dkit.Level) -> tuple[str, float]:
        name = f"arbitrary: the contact distance is {self.dc2**0.5:.3g}"
        return name, lattice_size(level.bins) / (USUAL_DISTANCE * self.dc2**0.5)

    def figures(self, level: lj3dkit.Level, structure: lj3dkit.Structure) -> dict[str, float]:
        limit = self.dc2**0.5 * self.unit(level)[1]
        contacts, others = (pairs.distances(structure.xyz) <= limit for pairs in self._classes(level))
        shares = {"contacts_within": contacts, "non_contacts_beyond": ~others}
        figures = {name: float(met.mean()) for name, met in shares.items() if len(met)}
        return figures | {
            "satisfied": math.prod(figures.values()) ** (1 / max(len(figures), 1))
        }  # their geometric mean

    def _classes(self, level: lj3dkit.Level) -> tuple[lj3dkit.Pairs, lj3dkit.Pairs]:
        """The contacts; and the other pairs, but not bonds, and not those of a bead that nothing was mapped to."""
        lj3dkit.check_dense(level.bins, "the energy 'mogen'")
        pairs = observed(level.pairs)
        mapped = pairs.per_bead(len(level.bins)) > 0
        surplus = len(pairs) - math.ceil(self.share * math.comb(int(mapped.sum()), 2))
        contacts = pairs[pairs.weight >= np.partition(pairs.weight, surplus)[surplus]] if surplus > 0 else pairs
        other = np.triu(np.outer(mapped, mapped), 1)
        other[contacts.first, contacts.second] = other[level.bins.bonds, level.bins.bonds + 1] = False
        first, second = (ends.astype(np.int32) for ends in np.nonzero(other))
        return contacts, lj3dkit.Pairs(first, second, first).weighted(1)


def _bonded(pairs: lj3dkit.Pairs, bins: lj3dkit.Bins) -> np.ndarray:
    return (pairs.second - pairs.first == 1) & (bins.chain[pairs.first] == bins.chain[pairs.second])


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("mogen", Mogen)
