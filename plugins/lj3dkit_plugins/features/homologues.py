from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class HomologueDistance(lj3dkit.NeedsTrans, lj3dkit.Quick):
    """Distance to the same locus on the homologue.

    It needs a chromosome with two copies.
    """

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        xyz, twins = specimen.structure.xyz, _twins(specimen)
        distance = np.full(len(xyz), np.nan)
        for a, b in twins.values():
            distance[a] = distance[b] = np.linalg.norm(xyz[a] - xyz[b], axis=1)
        return distance if twins else None


@dataclass(frozen=True)
class HomologueLikeness(lj3dkit.PerChain):
    """Likeness to the homologue (1 same shape, 0 unrelated).

    Pearson's r between the two copies' distance maps, each over its mean at every separation, since distance grows
    along any chain. Size and handedness do not count. It needs a chromosome with two copies.
    """

    loci: int = parameter(100, "The most loci of a chromosome, evenly spread.", least=5, most=2000)

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        from scipy.spatial.distance import pdist

        xyz, twins = specimen.structure.xyz, _twins(specimen)
        likeness = np.full(len(specimen.chains), np.nan)
        for chains, copies in twins.items():
            step = len(copies[0]) // (self.loci + 1) + 1
            first, second = np.triu_indices(len(copies[0][::step]), 1)
            apart, maps = second - first - 1, []
            for distance in (pdist(xyz[beads[::step]]) for beads in copies):
                usual = (np.bincount(apart, distance) / np.bincount(apart))[apart]
                maps.append(np.divide(distance, usual, out=np.ones(len(usual)), where=usual > 0) - 1)
            if (spread := np.linalg.norm(maps[0]) * np.linalg.norm(maps[1])) > 1e-9:
                likeness[list(chains)] = maps[0] @ maps[1] / spread
        return likeness if twins else None


def _twins(specimen: lj3dkit.Specimen) -> dict[tuple[int, int], tuple[np.ndarray, np.ndarray]]:
    """By the two chains of a chromosome, their beads at the loci that both have."""
    bins, twins = specimen.structure.bins, {}
    for a, b in lj3dkit.paired_chains(bins.names).values():
        first, second = specimen.chains[a], specimen.chains[b]
        _, in_first, in_second = np.intersect1d(bins.start[first], bins.start[second], return_indices=True)
        twins[a, b] = first[in_first], second[in_second]
    return twins


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("homologue_distance", HomologueDistance)
    register("homologue_likeness", HomologueLikeness)
