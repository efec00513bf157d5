"""Statistics of a structure's shape that need no contacts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lj3dkit.analysis.fit import contact_distance
from lj3dkit.analysis.loci import chains_named, covered
from lj3dkit.analysis.statistics import pearson
from lj3dkit.analysis.superposition import radius_of_gyration
from lj3dkit.errors import InputError
from lj3dkit.genome import Chromosome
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


class TrackPoints(NamedTuple):
    """Values at loci of a structure's chains."""

    chain: np.ndarray
    position: np.ndarray
    value: np.ndarray


def radial_correlation(structure: Structure, track: TrackPoints) -> float:
    """Pearson's r between a track and distance from the structure's centre, at the track's own loci."""
    radius = np.linalg.norm(structure.locate(track.chain, track.position) - structure.xyz.mean(axis=0), axis=1)
    placed = covered(structure.bins, track.chain, track.position)
    return pearson(radius[placed], track.value[placed])


def region_shape(structure: Structure, region: Chromosome) -> tuple[float, float]:
    """How folded a region is.

    Returns its radius of gyration over the median of all equally long stretches of its chain, and the distance between
    its ends over its contour length, which is 1 when it is straight.
    """
    bins = structure.bins
    chains = chains_named(region.name, [region.name], bins)
    beads = bins.slices[chains[0]] if len(chains) == 1 else slice(0)
    inside = (bins.centre[beads] >= region.start) & (bins.centre[beads] < region.end)
    if inside.sum() < 3:
        raise InputError(f"the structure needs three beads of one chain in {region.name}:{region.start}-{region.end}")
    xyz, own, length = structure.xyz[beads], structure.xyz[beads][inside], int(inside.sum())
    starts = range(0, len(xyz) - length + 1, max(length // 10, 1))
    usual = np.median([radius_of_gyration(xyz[start : start + length]) for start in starts])
    contour = np.linalg.norm(np.diff(own, axis=0), axis=1).sum()
    return float(radius_of_gyration(own) / usual), float(np.linalg.norm(own[-1] - own[0]) / contour)
