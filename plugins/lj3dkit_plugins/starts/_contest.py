"""Replicas go wrong in different chromosomes. Each new one is guided by the best so far for every chromosome."""

from dataclasses import dataclass, field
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


class Entry(NamedTuple):
    xyz: np.ndarray
    score: np.ndarray  # per chromosome
    sides: np.ndarray  # (doubtful pair, end): from -1 for copy 0 to 1 for copy 1
    unguided: np.ndarray  # per chromosome


@dataclass
class Contest:
    network: Network
    reach: float  # of a contact, in reading off its copies
    judging_reach: float
    entries: list[Entry] = field(default_factory=list)

    def enter(self, xyz: np.ndarray, parents: np.ndarray) -> None:
        sides = 2 * on_second_copy(self.network, xyz, self.reach) - 1
        self.entries.append(Entry(xyz, likelihoods(self.network, xyz, self.judging_reach), sides, parents == NO_PARENT))

    @property
    def winner(self) -> np.ndarray:
        return max(self.entries, key=lambda entry: entry.score.sum()).xyz

    @property
    def best(self) -> np.ndarray:
        """Per chromosome, the number of its likeliest entry."""
        return np.argmax([entry.score for entry in self.entries], axis=0)

    def confirmation(self) -> np.ndarray:
        """Per chromosome, how well two unguided entries both agree with its best one, as a correlation of the ends.

        Wrong answers differ each time, so an answer that was found twice is probably right.
        """
        network, count = self.network, len(self.network.bins.names)
        if len(self.entries) < 2:
            return np.zeros(count)
        ends, sides = chromosome_of(network)[network.loci], np.array([entry.sides for entry in self.entries])
        weight = (network.twin[network.loci] != network.loci) * network.weight[:, None]
        best = np.take_along_axis(sides, self.best[ends][None], axis=0)[0]

        def dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return np.bincount(ends.ravel(), (weight * one * other).ravel(), count) + 1e-9

        alike = np.abs([dot(each, best) / np.sqrt(dot(each, each)) for each in sides]) / np.sqrt(dot(best, best))
        return np.sort(alike * [entry.unguided for entry in self.entries], axis=0)[-2]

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
