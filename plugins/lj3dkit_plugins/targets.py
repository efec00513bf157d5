"""What the energies for bulk maps share: target distances from frequencies, at a size that suits the lattice."""

import numpy as np

import lj3dkit

SPACING = 8.0  # lattice units
WIDEST_RANGE = 1e-6  # the shortest target over the longest


def lattice_size(bins: lj3dkit.Bins) -> float:
    """The mean distance between beads, in lattice units. Each bead has the same room at any resolution."""
    return SPACING * float(np.cbrt(len(bins)))


def observed(pairs: lj3dkit.Pairs) -> lj3dkit.Pairs:
    """The pairs of positive frequency."""
    return pairs if (pairs.weight > 0).all() else pairs[pairs.weight > 0]


def power_law(pairs: lj3dkit.Pairs, alpha: float, mean: float) -> np.ndarray:
    """frequency^-alpha, scaled to `mean`."""
    if not len(pairs):
        return pairs.weight
    targets = pairs.weight / pairs.weight.min()
    np.maximum(np.power(targets, -alpha, out=targets), WIDEST_RANGE, out=targets)
    targets *= mean / pairs.mean(targets)
    return targets
