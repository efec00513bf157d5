from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class RandomChains:
    """A random walk per chain, centred on the origin, of lattice steps from 2 to the schedule's first bond long."""

    def place(self, level: lj3dkit.Level, bond: float, rng: np.random.Generator) -> np.ndarray:
        vectors = lj3dkit.lattice_vectors(int(bond))
        squares = (vectors**2).sum(axis=1)
        vectors = vectors[(squares >= 4) & (squares <= bond**2 + 1e-6)]
        xyz = np.cumsum(vectors[rng.integers(len(vectors), size=len(level.bins))], axis=0).astype(np.float64)
        for chain in level.bins.slices:
            xyz[chain] -= np.rint(xyz[chain].mean(axis=0))
        return xyz


@lj3dkit.hookimpl
def register_starts(register: lj3dkit.Register) -> None:
    register("chains", RandomChains)
