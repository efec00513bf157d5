from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import lj3dkit
from lj3dkit_plugins.homologues import FIRST, SECOND, phased_share

from ._votes import normalised, prior, spans, votes

SAME_BEAD = 2**62


class Tally(NamedTuple):
    """Contacts with the same two bins and the same known ends, as one group. The wide arrays are (state, group)."""

    group: np.ndarray  # per contact
    size: np.ndarray  # contacts per group
    prior: np.ndarray
    votes: np.ndarray
    before: np.ndarray  # the odds without a structure
    even: np.ndarray  # how far those stand whatever the structure
    pairs: lj3dkit.Pairs
    pair: np.ndarray  # index into `pairs`; one past the end for a bead with itself


@dataclass(frozen=True)
class HaplotypeShares(lj3dkit.SharesHaplotypes):
    """Shares each contact of a diploid cell among the copies that it may join.

    chance(state) ~ prior x votes^trust x (1 + d^2 / reach^2)^-3, where the votes come from phased contacts nearby in
    the map and d from the present structure. Until there is a structure, the votes alone decide; without phases, the
    structure alone. Contacts without unknown ends are left as they are.
    """

    homologues: float = lj3dkit.parameter(0.003, "Prior odds of a contact between two homologues.", least=1e-9, most=1)
    tile: lj3dkit.Size = lj3dkit.parameter(1_000_000, "Side of the smallest tile of the map whose contacts vote.")
    trust: float = lj3dkit.parameter(0.5, "Weight of the votes beside the structure.", least=0, most=4)
    reach: float = lj3dkit.parameter(2.5, "Range of a contact, in root mean square bond lengths.", least=0.1)
    sure: float = lj3dkit.parameter(0.6, "Without a structure, only likelier states are used.", least=0, most=0.99)
    coarsest: lj3dkit.Size = lj3dkit.parameter(2_000_000, "Coarser structures are too blurred to be consulted...")
    phased: float = lj3dkit.parameter(
        0.0, "...if at least this share of ends has a phase to vote with.", least=0, most=1
    )
    finest: bool = lj3dkit.parameter(False, "The finest level consults its structure, however coarse.")
    evenly: float = lj3dkit.parameter(0.0, "If not, how far short contacts ignore the structure...", least=0, most=1)
    diagonal: lj3dkit.Size = lj3dkit.parameter(20_000_000, "...which fades over this span.")
    sharpening: float = lj3dkit.parameter(0.0, "Reach shrinks by (100 kb / bin size) to this power.", least=0, most=1)
    smoothing: int = lj3dkit.parameter(
        0, "Passes that smooth the chains, and so a contact's own pull.", least=0, most=99
    )
    faintest: float = lj3dkit.parameter(0.05, "Less likely states are not worth a spring.", least=0, most=0.2)

    def impute(self, level: lj3dkit.Level) -> lj3dkit.Pairs:
        if level.contacts.phase1 is None:
            return level.counts
        tally = self._tally(level)
        coarsest = max(self.coarsest, self.finest * (level.finest or level.bins.resolution))
        is_blurred = level.bins.resolution > coarsest and phased_share(level.contacts) >= self.phased
        if level.present is None or is_blurred:
            chance = normalised(tally.prior * tally.votes**1.5)
            chance[chance < self.sure] = 0
        else:
            chance = self._chances(tally, level.bins, level.present)
            chance[chance < self.faintest] = 0
        weight = np.bincount(tally.pair.ravel(), (chance * tally.size).ravel(), len(tally.pairs) + 1)[:-1]
        return tally.pairs.weighted(weight)[weight > 0]

    def haplotypes(self, level: lj3dkit.Level) -> np.ndarray:
        """Per contact, the chances of the states 00, 01, 10 and 11 in the structure `level.present`."""
        assert level.present is not None
        tally = self._tally(level)
        return self._chances(tally, level.bins, level.present).T[tally.group]

    def _chances(self, tally: Tally, bins: lj3dkit.Bins, xyz: np.ndarray) -> np.ndarray:
        bond = ((xyz[bins.bonds + 1] - xyz[bins.bonds]) ** 2).sum() / max(len(bins.bonds), 1) or 1
        for _ in range(self.smoothing):
            pull = np.diff(xyz, axis=0) * (np.diff(bins.chain) == 0)[:, None] / 4
            xyz = xyz + np.diff(pull, axis=0, prepend=0, append=0)
        reach = self.reach * min(1, 100_000 / bins.resolution) ** self.sharpening
        stretch = 1 + tally.pairs.distances(xyz) ** 2 / (reach**2 * bond)
        chance = normalised(tally.before * np.append(stretch**-3, 1)[tally.pair])
        return chance + tally.even * (normalised(tally.before) - chance) if tally.even.any() else chance

    def _tally(self, level: lj3dkit.Level) -> Tally:
        return level.once((self, level.bins.resolution), lambda: self._count(level))

    def _count(self, level: lj3dkit.Level) -> Tally:
        contacts, bins = level.contacts, level.bins
        first, second = contacts.beads(bins)
        open1, open2 = contacts.phase1 == -1, contacts.phase2 == -1
        key = (first.astype(np.int64) * len(bins) + second) * 4 + 2 * open1 + open2
        _, leader, group = np.unique(key, return_index=True, return_inverse=True)
        count = np.bincount(group, contacts.weighted_count)
        voted = level.once(self, lambda: votes(contacts, self.homologues, self.tile) * contacts.weighted_count)
        to_next_copy = np.diff(bins.offsets)[bins.chain]
        one = first[leader] + FIRST * (open1 * to_next_copy[first])[leader]
        other = second[leader] + SECOND * (open2 * to_next_copy[second])[leader]
        key = np.where(one == other, SAME_BEAD, lj3dkit.pair_keys(np.minimum(one, other), np.maximum(one, other)))
        key, pair = np.unique(np.append(key, SAME_BEAD), return_inverse=True)
        pairs = lj3dkit.Pairs(*lj3dkit.key_ends(key[:-1]), np.ones(len(key) - 1))
        mean_votes = np.array([np.bincount(group, row) for row in voted]) / np.maximum(count, 1e-300)
        leaders = contacts[leader]
        evenly = self.evenly * (phased_share(contacts) < self.phased)
        odds, even = prior(leaders, self.homologues), evenly * np.exp(-spans(leaders) / self.diagonal)
        before = odds * mean_votes**self.trust
        return Tally(group, count, odds, mean_votes, before, even, pairs, pair[:-1].reshape(4, -1))


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("haplotype", HaplotypeShares)
