"""Where annealing starts: random chains, or a coarser model."""

import numpy as np

from lj3dkit.core.annealer import lattice_vectors
from lj3dkit.genome import Bins


def random_chains(bins: Bins, longest_bond: float, rng: np.random.Generator) -> np.ndarray:
    """A random walk per chain, centred on the origin, of lattice steps from 2 to `longest_bond` long."""
    vectors = lattice_vectors(int(longest_bond))
    squares = (vectors**2).sum(axis=1)
    vectors = vectors[(squares >= 4) & (squares <= longest_bond**2 + 1e-6)]
    xyz = np.cumsum(vectors[rng.integers(len(vectors), size=len(bins))], axis=0).astype(np.float64)
    for chain in bins.slices:
        xyz[chain] -= np.rint(xyz[chain].mean(axis=0))
    return xyz


def refined(coarse: Bins, xyz: np.ndarray, fine: Bins, scale: float) -> np.ndarray:
    """A coarse model's chains with finer beads spread along them, centred and enlarged."""
    return coarse.interpolate((xyz - xyz.mean(axis=0)) * scale, fine.chain, fine.centre.astype(np.int64))
