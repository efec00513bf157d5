"""What many structures of one cell say together: how often beads touch, and how far distances vary."""

import numpy as np

from lj3dkit.analysis.fit import contact_distance
from lj3dkit.contacts import Pairs
from lj3dkit.errors import InputError
from lj3dkit.structure import Ensemble

MOST_TOUCHING = 50_000_000  # pairs of beads, over all structures


def contact_probabilities(ensemble: Ensemble, within: float | None = None) -> Pairs:
    """The share of structures in which two beads lie `within` of each other; by default, 2.5 median bond lengths."""
    from scipy.spatial import KDTree

    within = contact_distance(ensemble[0]) if within is None else within
    counts = Pairs(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))
    for xyz in ensemble.xyz:
        tree, probes = KDTree(xyz), xyz[:: len(xyz) // 200 + 1]
        if (
            len(counts) + tree.query_ball_point(probes, within, return_length=True).mean() * len(xyz) / 2
            > MOST_TOUCHING
        ):
            raise InputError(
                f"over {MOST_TOUCHING:,} pairs of beads lie within {within:.4g}; choose a smaller --within"
            )
        first, second = tree.query_pairs(within, output_type="ndarray").T
        ends = np.append(counts.first, first), np.append(counts.second, second)
        counts = Pairs.summed(*ends, np.append(counts.weight, np.ones(len(first))))
    return counts.weighted(counts.weight / len(ensemble))


def locus_distances(ensemble: Ensemble, chains: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(structures, pairs) distances between loci. `chains` and `positions` are (2, pairs)."""
    ends = (
        [ensemble[model].locate(*end) for end in zip(chains, positions, strict=True)] for model in range(len(ensemble))
    )
    return np.array([np.linalg.norm(first - second, axis=1) for first, second in ends])
