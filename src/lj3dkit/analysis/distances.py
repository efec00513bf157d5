"""Distances between all pairs of beads, sampled when there are too many to list."""

import numpy as np

from lj3dkit.contacts import Pairs, pair_keys

MAX_PAIRS, SAMPLED_PAIRS = 1_000_000, 300_000


def pair_count(beads: int) -> int:
    return beads * (beads - 1) // 2


def all_pairs(beads: int, most: int = MAX_PAIRS) -> Pairs:
    """Every pair or, of more than `most`, a seeded sample. The weight is how many pairs each one stands for."""
    if pair_count(beads) <= most:
        first, second = np.triu_indices(beads, 1)
        return Pairs(first.astype(np.int32), second.astype(np.int32), np.ones(len(first)))
    first, second = np.random.default_rng(0).integers(0, beads, (2, min(most, SAMPLED_PAIRS)))
    drawn = Pairs.summed(first, second, np.ones(len(first)))
    return drawn.weighted(pair_count(beads) / len(drawn))


def weights_at(pairs: Pairs, wanted: Pairs) -> np.ndarray:
    """The weight in `pairs` (which are sorted) of each wanted pair, or 0 where it is not listed."""
    if not len(pairs):
        return np.zeros(len(wanted))
    listed, sought = (pair_keys(each.first, each.second) for each in (pairs, wanted))
    slot = np.minimum(np.searchsorted(listed, sought), len(listed) - 1)
    return np.where(listed[slot] == sought, pairs.weight[slot], 0.0)
