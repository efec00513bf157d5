"""Replicas go wrong in different chromosomes. Each new one is guided by the best so far for every chromosome."""

from dataclasses import dataclass, field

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


@dataclass
class Contest:
    network: Network
    reach: float  # of a contact, in reading off its copies
    judging_reach: float
    replicas: list[np.ndarray] = field(default_factory=list)
    scores: list[np.ndarray] = field(default_factory=list)

    def enter(self, xyz: np.ndarray) -> None:
        self.replicas.append(xyz)
        self.scores.append(likelihoods(self.network, xyz, self.judging_reach))

    @property
    def winner(self) -> np.ndarray:
        return self.replicas[np.sum(self.scores, axis=1).argmax()]

    def agreement(self) -> float:
        """The share of trans ends that the two best replicas put on the same copy, whichever each calls `a`."""
        network = self.network
        ends = chromosome_of(network)[network.loci]
        weight = (network.twin[network.loci] != network.loci) * (network.weight * (ends[:, 0] != ends[:, 1]))[:, None]
        one, other = (
            np.sign(on_second_copy(network, self.replicas[best], self.reach) - 0.5)
            for best in np.argsort(np.sum(self.scores, axis=1))[-2:]
        )
        return 0.5 + np.abs(np.bincount(ends.ravel(), (weight * one * other).ravel())).sum() / (2 * weight.sum() or 1)

    def parents(self, freed: float, rng: np.random.Generator) -> np.ndarray:
        """Per chromosome the best replica, but none for a random share: those are sought anew, among the others."""
        best = np.argmax(self.scores, axis=0)
        return np.where(rng.random(len(best)) < freed, NO_PARENT, best)

    def guided(self, network: Network, parents: np.ndarray, doubt: float) -> Network:
        """`network`, of any bead size, with each end drawn to the copy that its chromosome's parent gives it."""
        parent, chance = parents[chromosome_of(network)[network.loci]], np.full(network.loci.shape, 0.5, np.float32)
        for replica in np.unique(parent[parent != NO_PARENT]):
            xyz = lj3dkit.refined(self.network.bins, self.replicas[replica], network.bins)
            chance = np.where(parent == replica, on_second_copy(network, xyz, self.reach), chance)
        first, second = (
            np.where(copy, end, 1 - end) + doubt for copy, end in zip((FIRST, SECOND), chance.T, strict=True)
        )
        odds = network.prior.T * (first * second) ** 2
        return network._replace(prior=np.ascontiguousarray((odds / odds.max(axis=0)).T, np.float32))
