"""Sets of chains that no contact joins to the rest. Nothing holds them together, so they drift apart as they fold."""

import numpy as np

from lj3dkit import Bins, Pairs, radius_of_gyration

BALL = (5 / 3) ** 0.5  # the radius of an even ball, in radii of gyration
JOINED = 0.5  # the least weight between two chains; unlikely haplotypes and false contacts have less
DIRECTIONS = 64
MOST_OBSTACLES = 200  # later islands are scraps, which may overlap each other


def islands(bins: Bins, pairs: Pairs) -> list[np.ndarray]:
    """The beads of each set of chains that the pairs of beads join, largest first."""
    links = Pairs.summed(bins.chain[pairs.first], bins.chain[pairs.second], np.abs(pairs.weight))
    one, other = links.first[links.weight >= JOINED], links.second[links.weight >= JOINED]
    label = np.arange(len(bins.names))
    # SciPy's graph routines take longer to import than a small cell takes to fold.
    while (label[one] != label[other]).any():
        np.minimum.at(label, one, label[other])
        np.minimum.at(label, other, label[one])
    order = np.argsort(label[bins.chain], kind="stable")
    return sorted(np.split(order, np.flatnonzero(np.diff(label[bins.chain][order])) + 1), key=len, reverse=True)


def side_by_side(xyz: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    """Move each island, as a ball, from outside towards the first until it touches one that is there already."""
    if len(groups) == 1:
        return xyz
    rays = np.random.default_rng(0).normal(size=(DIRECTIONS, 3))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    radii, centres = np.array([BALL * radius_of_gyration(xyz[beads]) for beads in groups]), np.zeros((len(groups), 3))
    moved = xyz.copy()
    for index, beads in enumerate(groups):
        placed = slice(min(index, MOST_OBSTACLES))
        along = rays @ centres[placed].T
        chord = along**2 - (centres[placed] ** 2).sum(axis=1) + (radii[placed] + radii[index]) ** 2
        stops = np.where(chord > 0, along + np.sqrt(np.abs(chord)), 0).max(axis=1, initial=0)
        centres[index] = rays[stops.argmin()] * stops.min()
        moved[beads] += centres[index] - xyz[beads].mean(axis=0)
    return moved
