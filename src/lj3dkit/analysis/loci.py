"""Finding loci, and pairs of them, in a structure that was made elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.errors import InputError
from lj3dkit.genome import UNNAMED, Bins, find_chromosomes, split_copies
from lj3dkit.structure import Structure

NEARLY_ALL = 0.9


def chains_named(name: str, names: Sequence[str], bins: Bins) -> list[int]:
    """The chains of `bins` for `name`, which is one of `names`.

    A lone unnamed chromosome matches a lone named one, and a chromosome that was folded as one copy stands for both.
    """
    if len(names) == len(bins.names) == 1 and UNNAMED in (name, *bins.names):
        return [0]
    return find_chromosomes(name, bins.names) or find_chromosomes(_copies(tuple(names))[name][0], bins.names)


def home_of(name: str, names: Sequence[str], bins: Bins) -> tuple[int, int] | None:
    """The chains of copies a and b among `chains_named`, or a lone chain twice."""
    chains = sorted(chains_named(name, names, bins), key=lambda chain: _copies(bins.names)[bins.names[chain]][1])
    return (chains[0], chains[-1]) if chains else None


@lru_cache(maxsize=8)
def _copies(names: tuple[str, ...]) -> dict[str, tuple[str, int]]:
    return dict(zip(names, split_copies(names), strict=True))


def covered(bins: Bins, chain: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Which loci a structure can place. Several rows of loci must all be placeable.

    Programs trim the ends of chromosomes differently, so a few loci past a chain's end are placed at that end.
    When more than a tenth lie outside, the structure is of a region, and only those inside it count.
    """
    inside = (position >= bins.start[bins.offsets[:-1]][chain]) & (position < bins.end[bins.offsets[1:] - 1][chain])
    placed = np.asarray(np.atleast_2d(inside).all(axis=0))
    return placed | (placed.sum() >= NEARLY_ALL * len(placed))


def nothing_shared(what: str, names: Sequence[str], bins: Bins) -> InputError:
    theirs, ours = (", ".join(each[:6]) + (", ..." if len(each) > 6 else "") for each in (names, bins.names))
    return InputError(f"{what} ({theirs}) and the structure ({ours}) have no loci in common; check names and regions")


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of loci on one structure. An end of unknown haplotype lies on whichever copy makes the pair closest."""

    structure: Structure
    homes: np.ndarray  # (homes, 2): the two chains that an end may be on, or one chain twice
    home: np.ndarray  # (2, links) index into `homes`
    position: np.ndarray  # (2, links)
    weight: np.ndarray

    @classmethod
    def of(cls, structure: Structure, contacts: Contacts) -> "Links":
        """The contacts that `structure` can place, weighted by their counts."""
        homes: dict[tuple[int, int, int], int] = {}  # with the copy that a name gives, as two may share a chain
        lookup = np.full((len(contacts.names), 3), -1, np.int32)  # by haplotype 0, 1 and -1
        for chrom, (name, (_, copy)) in enumerate(_copies(contacts.names).items()):
            if chains := home_of(name, contacts.names, structure.bins):
                a, b = chains
                lookup[chrom] = [homes.setdefault((*home, copy), len(homes)) for home in ((a, a), (b, b), (a, b))]
        ends = (contacts.chrom1, contacts.phase1), (contacts.chrom2, contacts.phase2)
        home = np.stack([lookup[chrom, -1 if phase is None else phase] for chrom, phase in ends])
        table = np.array(list(homes), np.int32).reshape(-1, 3)[:, :2]
        links = cls(structure, table, home, np.stack([contacts.pos1, contacts.pos2]), contacts.count)
        links = links[(home[0] >= 0) & (home[1] >= 0)]
        links = links[covered(structure.bins, table[links.home, 0], links.position)]
        if not len(links):
            raise nothing_shared(contacts.source.path or "the contacts", contacts.names, structure.bins)
        return links

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, chosen: np.ndarray) -> "Links":
        return Links(self.structure, self.homes, self.home[:, chosen], self.position[:, chosen], self.weight[chosen])

    @property
    def is_cis(self) -> np.ndarray:
        """Whether the two ends are, or may be, on one chain."""
        first, second = self.homes[self.home]
        # Two homes on the very same chains are the two copies of a chromosome that was folded as one.
        return (first == second).any(axis=1) & ((self.home[0] == self.home[1]) | (first != second).any(axis=1))

    def distances(self) -> np.ndarray:
        return self._closest()[0]

    def chains(self) -> np.ndarray:
        """The chain of each end: (2, links)."""
        return self._closest()[1]

    def pairs(self) -> Pairs:
        """Summed weights between different beads."""
        beads = (self.structure.bins.bead_at(*end) for end in zip(self.chains(), self.position, strict=True))
        return Pairs.summed(next(beads), next(beads), self.weight)

    def _closest(self) -> tuple[np.ndarray, np.ndarray]:
        """The length of each link, and the chains of its ends."""
        choices = []
        for chains, position in zip(self.homes[self.home], self.position, strict=True):
            copies = chains.T if (chains[:, 0] != chains[:, 1]).any() else chains.T[:1]
            choices.append([(chain, self.structure.locate(chain, position)) for chain in copies])
        best, chosen = np.full(len(self), np.inf), np.zeros((2, len(self)), np.int32)
        for (chain1, point1), (chain2, point2) in product(*choices):
            apart = point1 - point2
            squared = np.einsum("ij,ij->i", apart, apart)
            best, chosen = np.minimum(best, squared), np.where(squared < best, [chain1, chain2], chosen)
        return np.sqrt(best), chosen
