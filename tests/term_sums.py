"""Terms of every kind, and their energy summed the slow way."""

import numpy as np

import lj3dkit
from lj3dkit import Angles, AxialField, Bonds, Crowding, Field, ListedPairs, OtherPairs, Pairs, TypedPairs
from lj3dkit.core.objective import Objective


def chains(*lengths):
    return lj3dkit.Bins.regular([lj3dkit.Chromosome(f"chr{n}", length) for n, length in enumerate(lengths)], 1)


def objective_of(bins, terms):
    objective = Objective(bins)
    for term in terms:
        objective.add(term, "test")
    return objective


def brute_force(bins, terms, xyz):
    apart = np.maximum(np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in xyz.T)), 1e-3)
    total = 0.0
    for term in terms:
        match term:
            case ListedPairs(pairs, shape, parameter):
                extra = () if parameter is None else (parameter,)
                total += (pairs.weight * shape(apart[pairs.first, pairs.second], *extra)).sum()
            case OtherPairs(shape, excluding):
                counted = np.triu(np.ones(apart.shape, bool), 1)
                if excluding is not None:
                    counted[excluding.first, excluding.second] = False
                total += shape(apart[counted]).sum()
            case TypedPairs(shape, types, strength):
                total += np.triu(strength[np.ix_(types + 0, types + 0)] * shape(apart), 1).sum()
            case Angles(shape, weight):
                for bead in np.flatnonzero(bins.chain[:-2] == bins.chain[2:]) + 1:
                    product = (xyz[bead] - xyz[bead - 1]) @ (xyz[bead + 1] - xyz[bead])
                    cosine = np.clip(product / (apart[bead - 1, bead] * apart[bead, bead + 1]), -1, 1)
                    total += np.broadcast_to(weight, len(bins))[bead] * shape(cosine)
            case AxialField(shape, weight, axis):
                total += (weight * shape(xyz[:, "xyz".index(axis)].astype(float))).sum()
            case Bonds(shape, weight):
                total += (weight * shape(np.diag(apart, 1)[np.diff(bins.chain) == 0])).sum()
            case Field(shape, weight):
                total += (weight * shape(np.maximum(np.linalg.norm(xyz, axis=1), 1e-3))).sum()
            case Crowding(shape, side, size):
                cell = np.unique(xyz // side, axis=0, return_inverse=True)[1]
                total += shape(np.bincount(cell, size).astype(float)).sum()
    return total


def random_pairs(rng, beads, count):
    return Pairs.summed(*rng.integers(beads, size=(2, count)), rng.uniform(0.5, 2, count))


def bump(distance):
    return np.maximum(1 - distance / 6, 0) ** 2 * 5


def terms_of(kind, bins, rng):
    beads, pairs = len(bins), random_pairs(rng, len(bins), 3 * len(bins))
    kinds = {
        "listed": ListedPairs(pairs, lambda d: np.log1p(d**2 / 50)),
        "cut off": ListedPairs(pairs, lambda d: np.where(d < 15, np.cos(d), 0)),
        "classes": ListedPairs(pairs, lambda d, t: np.abs(d - t) / 4, rng.integers(1, 9, len(pairs)).astype(float)),
        "short range": OtherPairs(bump),
        "long range": OtherPairs(lambda d: 3 / (1 + d)),
        "excluding": OtherPairs(bump, pairs),
        "bonds": Bonds(lambda d: (d - 3) ** 2 / 20, rng.uniform(1, 2, len(bins.bonds))),
        "field": Field(np.sqrt, rng.normal(size=beads)),
        "typed": TypedPairs(bump, rng.integers(3, size=beads), np.array([[-1, 0, 0.5], [0, 0, 0], [0.5, 0, 2]])),
        "angles": Angles(lambda c: (c - 0.3) ** 2, rng.uniform(-1, 3, beads)),
        "axial": AxialField(lambda x: x + 5 * np.sin(x / 9), rng.normal(size=beads), "xyz"[rng.integers(3)]),
        "crowding": Crowding(lambda n: n**2.5, 7),
        "sized crowding": Crowding(lambda n: n**2, 7, rng.integers(4, 40, beads) / 16),
    }
    wide = TypedPairs(lambda d: 1 + np.exp(-(d**2) / 30), rng.random(beads) < 0.5, np.array([[1, -2], [-2, 0]]) / 4)
    if kind == "twice typed":
        return [kinds["typed"], wide, kinds["short range"]]
    if kind == "all":
        return [term for name, term in kinds.items() if name != "sized crowding"]
    return [kinds[kind]]
