"""Where homologues without phases meet, every fold may trade their tails alike: either way fits the contacts."""

from collections.abc import Collection

import numpy as np

from lj3dkit.analysis.copy_labels import paired_chains
from lj3dkit.genome import Bins

STRETCH = 1_000_000  # over which the distance between homologues is averaged
MEETING = 2  # times the side of the cube that a stretch fills: the reach of a contact
BALL = 0.48  # the radius of gyration of a ball of volume 1


def if_traded(bins: Bins, model: np.ndarray, unphased: Collection[str]) -> np.ndarray:
    """Each bead's squared move in the costliest trade of its chromosome. `model` has a radius of gyration of 1."""
    moves, beads = np.zeros(len(bins)), max(1, STRETCH // bins.resolution)
    reach = MEETING * (STRETCH / (bins.end - bins.start).sum()) ** (1 / 3) / BALL
    for name, (a, b) in paired_chains(bins.names).items():
        one, other = bins.slices[a], bins.slices[b]
        if name not in unphased or one.stop - one.start != other.stop - other.start:
            continue
        apart = ((model[one] - model[other]) ** 2).sum(axis=1)
        before = apart.cumsum()
        meets = np.convolve(apart, np.ones(beads) / beads)[beads // 2 :][: len(apart)] < reach**2
        if meets.any():
            cut = np.argmax(np.minimum(before, before[-1] - before) * meets)
            moves[one] = moves[other] = apart * ((np.arange(len(apart)) <= cut) == (2 * before[cut] < before[-1]))
    return moves
