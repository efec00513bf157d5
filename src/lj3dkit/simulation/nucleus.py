"""A nucleus of crumpled chromosomes in territories, grown without any contacts or folding energy.

Chromosomes start as a few touching spheres each and are repeatedly split into twice as many, smaller ones. After each
split the chain has to buckle to fill its space, which crumples it at every scale.
"""

import numpy as np

from lj3dkit.core.near import pairs_within
from lj3dkit.genome import Bins
from lj3dkit.structure import Structure

VOLUME_FRACTION = 0.55
FIRST_SPHERES = 6  # at most, on the longest chain
RELAXATION_STEPS = 40
JOSTLE = 0.5  # random displacement at each split, in sphere diameters


def grow_nucleus(bins: Bins, rng: np.random.Generator) -> Structure:
    """One sphere of diameter 1 per bin, packed into a ball."""
    beads = np.diff(bins.offsets)
    splits = max(int(np.ceil(np.log2(beads.max() / FIRST_SPHERES))), 0)
    chains = [rng.normal(size=(1, 3)) * len(beads) ** (1 / 3) / 2 for _ in beads]
    for level in range(splits, -1, -1):
        counts = -(-beads // 2**level)
        xyz = np.concatenate([_resampled(chain, count) for chain, count in zip(chains, counts, strict=True)])
        xyz *= (len(xyz) / sum(map(len, chains))) ** (1 / 3)
        xyz += rng.normal(scale=JOSTLE, size=xyz.shape)
        _relax(xyz, np.delete(np.arange(len(xyz)), counts.cumsum() - 1))
        chains = np.split(xyz, counts.cumsum()[:-1])
    return Structure(bins, xyz, "bead diameters")


def _resampled(chain: np.ndarray, count: int) -> np.ndarray:
    places = (np.arange(count) + 0.5) * len(chain) / count - 0.5
    return np.column_stack([np.interp(places, np.arange(len(chain)), axis) for axis in chain.T])


def _relax(xyz: np.ndarray, bonds: np.ndarray) -> None:
    """Push overlapping spheres apart, pull bonded ones together, and keep all inside the envelope."""
    envelope, axes = (len(xyz) / VOLUME_FRACTION) ** (1 / 3) / 2, xyz.T.copy()
    is_bonded = np.isin(np.arange(len(xyz) - 1), bonds)
    for _ in range(RELAXATION_STEPS):
        along = np.diff(axes)
        along *= 0.25 * (1 / np.where(is_bonded, _length(*along), 1) - 1)
        moves = -np.diff(along, prepend=0, append=0)
        for near in pairs_within(axes.T, 1.0, len(xyz)):
            first, second = near.first.astype(np.intp), near.second.astype(np.intp)
            apart = [axis.take(second) - axis.take(first) for axis in axes]
            excess = 0.25 * np.maximum(1 / _length(*apart) - 1, 0)
            for move, push in zip(moves, apart, strict=True):
                push *= excess
                move += np.bincount(second, push, len(xyz)) - np.bincount(first, push, len(xyz))
        axes += moves
        axes /= np.maximum(_length(*axes) / envelope, 1)
    xyz[:] = axes.T


def _length(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Several times faster than `np.linalg.norm` along rows of three."""
    return np.sqrt(x * x + y * y + z * z)
