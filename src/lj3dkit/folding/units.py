"""Gives models a size that does not depend on how many contacts there were."""

import numpy as np

from lj3dkit.analysis.superposition import radius_of_gyration
from lj3dkit.core.objective import cell_keys
from lj3dkit.genome import Bins

VOLUME_UNIT = "Mb^(1/3): 1 Mb of chromatin fills one unit cube"
# Density is counted in cubes of this side, in radii of gyration: wide enough to hold many beads, yet mostly inside.
PROBE = 0.5
BEADS_SAMPLED = 20_000


def volume_scale(bins: Bins, xyz: np.ndarray) -> float:
    """The factor that brings the chromatin around a typical bead to 1 Mb per unit cube."""
    side = PROBE * radius_of_gyration(xyz)
    sample = xyz[:: len(xyz) // BEADS_SAMPLED + 1] - xyz.mean(axis=0)
    if side == 0:
        return 1.0
    occupancy = []
    for shift in np.arange(4) / 4:
        cells = cell_keys(np.floor(sample / side + shift))
        count = np.unique(cells, return_counts=True)[1]
        # Squares suit evenly packed beads, and n (n - 1) random ones; chromatin lies between.
        occupancy.append((count * (count - 0.5)).sum() / len(sample) ** 2)
    megabases = (bins.end - bins.start).sum() / 1e6
    return float(np.cbrt(np.mean(occupancy) * megabases) / side)
