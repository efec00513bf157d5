"""What is particular to a model of a bulk map, which stands for a population and for no one cell."""

import math
from typing import Any

import numpy as np

from lj3dkit.analysis.statistics import spearman
from lj3dkit.contacts import Pairs
from lj3dkit.genome import Bins

MOST_RANKED = 1_000_000
_MEANINGS = {
    "well determined": "so the fit is reproducible",
    "partly determined": "so trust its outline, and details only where uncertainty is low",
    "poorly determined": "so many shapes fit the map about as well, and this is only one of them",
}


def frequency_spearman(counts: Pairs, xyz: np.ndarray) -> float:
    """Between the frequency and the distance of the pairs that have contacts; of a seeded million if there are more."""
    if len(counts) > MOST_RANKED:
        counts = counts[np.sort(np.random.default_rng(0).choice(len(counts), MOST_RANKED))]
    return spearman(counts.weight, counts.distances(xyz))


def place_unmapped(bins: Bins, xyz: np.ndarray, mapped: np.ndarray) -> np.ndarray:
    """Put beads that no pair holds, such as a centromere's, on the line between their nearest mapped neighbours."""
    placed = xyz.copy()
    for chain in bins.slices:
        centre, known = bins.centre[chain], mapped[chain]
        if known.any():
            placed[chain] = np.column_stack([np.interp(centre, centre[known], axis[known]) for axis in xyz[chain].T])
        elif mapped.any():
            placed[chain] = xyz[mapped].mean(axis=0)
    return placed


def describe_consensus(figures: dict[str, Any], counts: Pairs, xyz: np.ndarray, notes: list[str]) -> dict[str, Any]:
    """The summary's `figures` as they apply to a population."""
    correlation = frequency_spearman(counts, xyz)
    notes.append(
        "This model is a population consensus: it sums up many cells, and no one cell need have its shape."
        + ("" if math.isnan(correlation) else f" Spearman(frequency, distance) is {correlation:.3f}.")
    )
    changes: dict[str, Any] = {"consensus": True, "spearman": None if math.isnan(correlation) else correlation}
    if meaning := _MEANINGS.get(figures["verdict"]):
        error = figures.get("sampling_error")
        noise = "" if error is None else f", and folding each half of the contacts puts the error near {error:.2f}"
        changes["verdict_reason"] = (
            f"independent fits of the population consensus differ by {figures['replicate_rmsd']:.2f} radii of "
            f"gyration{noise}, {meaning}; this says nothing of how much cells differ"
        )
    return figures | changes
