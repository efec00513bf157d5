"""Replicas go wrong in different chromosomes. Each new one is guided by the best so far for every chromosome."""

from typing import NamedTuple

import numpy as np

import lj3dkit
from lj3dkit_plugins.homologues import FIRST, SECOND

from ._cloud import DIMENSIONS, Cloud
from ._network import Network

NO_PARENT = -1


def chromosome_of(network: Network) -> np.ndarray:
    """Per bead, a number that the two copies of a chromosome share."""
    return np.minimum(network.bins.chain, network.bins.chain[network.twin])


def on_second_copy(network: Network, xyz: np.ndarray, reach: float) -> np.ndarray:
    """(doubtful pair, end): the chance that the end is on copy 1."""
    odds = network.odds(xyz, reach).T
    return np.column_stack([odds[2] + odds[3], odds[1] + odds[3]]) / (odds.sum(axis=0)[:, None] + 1e-30)


def likelihoods(network: Network, xyz: np.ndarray, reach: float) -> np.ndarray:
    """Per chromosome, the log-likelihood that its doubtful contacts, of all the pairs it could make, are those seen.

    Without the pairs that it could make, the most tangled replica would win: there every contact is short.
    """
    chromosome, chains = chromosome_of(network), len(network.bins.names)
    points = np.pad(xyz / reach, ((0, 0), (0, DIMENSIONS - 3)))
    crowding = Cloud(network, points, 0, np.random.default_rng(0)).crowding()
    possible = np.bincount(chromosome, network.size * np.maximum(crowding, 0), chains) + 1e-9
    ends = chromosome[network.loci]
    seen = network.odds(xyz, reach).sum(axis=1, dtype=float) + 1e-30
    return np.bincount(ends.ravel(), (network.weight[:, None] * np.log(seen[:, None] / possible[ends])).ravel(), chains)


class Entrant(NamedTuple):
    xyz: np.ndarray
    score: np.ndarray  # per chromosome
    unguided: np.ndarray  # per chromosome
    sides: np.ndarray  # (trans pair, end): from -1 for copy 0 to 1 for copy 1, scaled to length 1 per chromosome


class Contest:
    def __init__(self, network: Network, reach: float, judging_reach: float) -> None:
        self.network, self.reach, self.judging_reach = network, reach, judging_reach
        ends = chromosome_of(network)[network.loci]
        trans = ends[:, 0] != ends[:, 1]
        # Cis contacts near the diagonal agree under any answer, so they count only if there is nothing else.
        self._telling = trans if trans.any() else ~trans
        self._ends = ends[self._telling]
        self._weight = ((network.twin[network.loci] != network.loci) * network.weight[:, None])[self._telling]
        self.entries: list[Entrant] = []
        self._alike = np.zeros((0, 0, len(network.bins.names)))  # (entry, entry, chromosome)

    def enter(self, xyz: np.ndarray, parents: np.ndarray) -> None:
        sides = 2 * on_second_copy(self.network, xyz, self.reach)[self._telling] - 1
        sides = sides / np.sqrt(self._dot(sides, sides) + 1e-30)[self._ends]
        self.entries.append(
            Entrant(xyz, likelihoods(self.network, xyz, self.judging_reach), parents == NO_PARENT, sides)
        )
        self._alike = np.pad(self._alike, ((0, 1), (0, 1), (0, 0)))
        self._alike[-1] = self._alike[:, -1] = [np.abs(self._dot(sides, entry.sides)) for entry in self.entries]

    @property
    def winner(self) -> np.ndarray:
        return max(self.entries, key=lambda entry: entry.score.sum()).xyz

    @property
    def best(self) -> np.ndarray:
        """Per chromosome, the number of its likeliest entry."""
        return np.argmax([entry.score for entry in self.entries], axis=0)

    def confirmation(self) -> np.ndarray:
        """Per chromosome, the correlation with its best entry that two unguided ones reach.

        Wrong answers differ each time, so an answer that was found twice is probably right.
        """
        chromosomes = np.arange(self._alike.shape[2])
        if len(self.entries) < 2:
            return np.zeros(len(chromosomes))
        alike = self._alike[self.best, :, chromosomes].T * [entry.unguided for entry in self.entries]
        return np.where(
            np.bincount(self._ends.ravel(), self._weight.ravel(), len(chromosomes)), np.sort(alike, 0)[-2], 1
        )

    def _dot(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.bincount(self._ends.ravel(), (self._weight * one * other).ravel(), self._alike.shape[2])

    def guided(self, network: Network, parents: np.ndarray, leeway: float) -> Network:
        """`network`, of any bead size, with each end drawn to the copy that its chromosome's parent gives it."""
        parent, chance = parents[chromosome_of(network)[network.loci]], np.full(network.loci.shape, 0.5, np.float32)
        for replica in np.unique(parent[parent != NO_PARENT]):
            xyz = lj3dkit.refined(self.network.bins, self.entries[replica].xyz, network.bins)
            chance = np.where(parent == replica, on_second_copy(network, xyz, self.reach), chance)
        first, second = (
            np.where(copy, end, 1 - end) + leeway for copy, end in zip((FIRST, SECOND), chance.T, strict=True)
        )
        odds = network.prior.T * (first * second) ** 2
        return network._replace(prior=np.ascontiguousarray((odds / odds.max(axis=0)).T, np.float32))
