"""Stretches that reads do not map to, such as centromeres. Only bonds place them, so their shape means nothing."""

import numpy as np

from lj3dkit.genome import Bins
from lj3dkit.structure import Structure

SHORTEST = 2_000_000
EXPECTED, SHARE = 50, 0.02  # a stretch is long enough to expect 50 contacts, so that chance cannot leave it this bare


def unmapped_beads(structure: Structure) -> np.ndarray:
    """Whether each bead lies in a long stretch with under 2% of the usual contacts. None does without `support`."""
    return unmapped_bins(structure.bins, structure.values.get("support"))


def unmapped_bins(bins: Bins, support: np.ndarray | None) -> np.ndarray:
    """`unmapped_beads`, from each bin's number of contacts."""
    unmapped = np.zeros(len(bins), bool)
    if support is None or not support.any():
        return unmapped
    # Counts are capped, or a deep map's poorly covered beads would be taken for bare ones.
    support = np.minimum(support, EXPECTED)
    width = int(np.ceil(max(SHORTEST / bins.resolution, EXPECTED / support.mean())))
    total = np.append(0, np.cumsum(support))
    first = np.flatnonzero(total[width:] - total[:-width] < SHARE * width * support.mean())
    first = first[bins.chain[first] == bins.chain[first + width - 1]]
    edges = np.bincount(first, minlength=len(bins) + 1) - np.bincount(first + width, minlength=len(bins) + 1)
    unmapped = np.cumsum(edges)[:-1] > 0
    return unmapped & ~unmapped.all()
