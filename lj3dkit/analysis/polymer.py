"""Statistics of a structure's shape that need no contacts."""

from dataclasses import dataclass

import numpy as np

from lj3dkit.analysis.fit import contact_distance
from lj3dkit.structure import Structure

SEPARATIONS = 80  # sampled along the chain, evenly in the logarithm


@dataclass(frozen=True, eq=False)
class ContactProbability:
    """The share of bead pairs that touch, against their genomic separation."""

    separation: np.ndarray  # base pairs
    probability: np.ndarray

    def slope(self, shortest: float = 0, longest: float = np.inf) -> float:
        """The log-log slope: -1 in a fractal globule, -1.5 in an ideal chain. NaN with fewer than three points."""
        used = (self.separation >= shortest) & (self.separation <= longest) & (self.probability > 0)
        if used.sum() < 3:
            return float("nan")
        return float(np.polyfit(np.log(self.separation[used]), np.log(self.probability[used]), 1)[0])


def contact_probability(structure: Structure, within: float | None = None) -> ContactProbability:
    """P(s) over all chains, up to half of the longest. `within` defaults to 2.5 median bond lengths."""
    bins, xyz = structure.bins, structure.xyz
    within = contact_distance(structure) if within is None else within
    longest = max(int(np.diff(bins.offsets).max()) // 2, 1)
    separation, probability = [], []
    for step in np.unique(np.geomspace(1, longest, SEPARATIONS).round().astype(int)):
        same = bins.chain[step:] == bins.chain[:-step]
        if same.any():
            apart = xyz[step:] - xyz[:-step]
            probability.append(np.mean(np.einsum("ij,ij->i", apart, apart)[same] <= within**2))
            separation.append(np.median((bins.start[step:] - bins.start[:-step])[same]))
    return ContactProbability(np.array(separation), np.array(probability))


def radial_position(structure: Structure) -> np.ndarray:
    """Each bead's distance from the structure's centre, over the mean of those distances."""
    radius = np.linalg.norm(structure.xyz - structure.xyz.mean(axis=0), axis=1)
    return radius / (radius.mean() or 1.0)
