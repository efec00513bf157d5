"""Gives models a size that does not depend on how many contacts there were."""

import numpy as np

from lj3dkit.analysis.superposition import radius_of_gyration
from lj3dkit.core.objective import cell_keys
from lj3dkit.folding.islands import side_by_side
from lj3dkit.genome import Bins

VOLUME_UNIT = "Mb^(1/3): 1 Mb of chromatin fills one unit cube"
# Density is counted in cubes of this side, in radii of gyration: wide enough to hold many beads, yet mostly inside.
PROBE = 0.5
BEADS_SAMPLED = 20_000


def in_volume_unit(bins: Bins, xyz: np.ndarray, islands: list[np.ndarray]) -> np.ndarray:
    """The model centred and scaled. The space between islands is an accident, so it is closed and does not count."""
    megabases = np.array([(bins.end - bins.start)[beads].sum() / 1e6 for beads in islands])
    scales = [volume_scale(size, xyz[beads]) for size, beads in zip(megabases, islands, strict=True)]
    if len(islands) > 1:
        xyz = side_by_side(xyz, islands)
    return (xyz - xyz.mean(axis=0)) * np.quantile(scales, 0.5, weights=megabases, method="inverted_cdf")


def volume_scale(megabases: float, xyz: np.ndarray) -> float:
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
    return float(np.cbrt(np.mean(occupancy) * megabases) / side)
