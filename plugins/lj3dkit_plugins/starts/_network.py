"""Contacts as the springs that the kernel reads."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import lj3dkit
from lj3dkit_plugins.homologues import CROSSED, LocusPairs

if TYPE_CHECKING:
    from .hyperspace import Hyperspace

HELD = 10  # the stiffness of all of a bead's contacts, on average: the unit of every other force


class Network(NamedTuple):
    bins: lj3dkit.Bins
    ends: np.ndarray  # (spring, 2): the four states of each doubtful pair of loci, then the pairs that have one state
    sure: np.ndarray  # per spring: the stiffness that it has whatever the structure
    weight: np.ndarray  # per doubtful pair: the stiffness to share among its states
    prior: np.ndarray  # (doubtful pair, state)
    bond: np.ndarray  # per bead: the stiffness of its bond to the next
    link: np.ndarray  # per bead: how far the next one's contacts count in balancing it against its twin
    size: np.ndarray  # per bead
    twin: np.ndarray
    blob: np.ndarray  # (cut, bead): the runs of beads that repel as one, for each way of cutting the chains into them


def weave(
    pairs: LocusPairs, per_blob: int, power: float, cis_power: float, bond: float, rules: "Hyperspace"
) -> Network:
    bins, beads = pairs.bins, len(pairs.bins)
    weight = _stiffness(pairs, power, cis_power, rules)
    states = pairs.allowed.sum(axis=0)
    # Neighbours in the list should not share a bead, or each spring waits for the last one's sum.
    rows = np.argsort(np.arange(len(weight)) % 61, kind="stable")
    rows = rows[weight[rows] > rules.faintest]
    doubtful, sure = rows[states[rows] > 1], rows[states[rows] == 1]
    ends = np.stack(pairs.beads, axis=2)
    even = (states == 4) * rules.evenly * np.exp(-pairs.span / rules.diagonal)
    joined = np.append(bins.chain[1:] == bins.chain[:-1], False)
    seen = np.bincount(pairs.first, pairs.count, beads) + np.bincount(pairs.second, pairs.count, beads)
    seen = (seen + seen[pairs.twin]) / 2
    within = np.arange(beads) - bins.offsets[bins.chain]
    return Network(
        bins,
        np.concatenate(
            [ends[:, doubtful].swapaxes(0, 1).reshape(-1, 2), ends[pairs.allowed[:, sure].argmax(axis=0), sure]]
        ),
        np.append(((weight * even / 2)[doubtful] * ~CROSSED).T, weight[sure]).astype(np.float32),
        (weight * (1 - even))[doubtful].astype(np.float32),
        np.ascontiguousarray(pairs.prior(rules.homologues)[:, doubtful].T, np.float32),
        (bond * joined).astype(np.float32),
        (np.exp(-bins.resolution / rules.balanced_over) * joined).astype(np.float32),
        (1 + rules.visibility * (np.minimum(seen / (seen.mean() or 1), 2) - 1)).astype(np.float32),
        pairs.twin,
        np.array(
            [np.cumsum((within == 0) | ((within + cut) % per_blob == 0)) - 1 for cut in range(per_blob)], np.int32
        ),
    )


def _stiffness(pairs: LocusPairs, power: float, cis_power: float, rules: "Hyperspace") -> np.ndarray:
    """Repeated contacts count for less, and a cell rich in trans contacts does not lose its chains' shape to them."""
    pixel = np.cumsum(np.diff(lj3dkit.pair_keys(pairs.first, pairs.second), prepend=-1) != 0) - 1
    total = np.maximum(np.bincount(pixel, pairs.count)[pixel], 1)
    weight = pairs.count * total ** (np.where(pairs.cis, cis_power, power) - 1)
    weight *= np.select([pairs.span == 0, pairs.span == pairs.bins.resolution], [0, rules.adjacent], 1)
    cis, trans = weight[pairs.cis].sum(), weight[~pairs.cis].sum()
    if cis and trans:
        weight[pairs.cis] *= rules.cis * (trans / cis) ** rules.levelling
    return weight * (HELD / 2 * len(pairs.bins) / (weight.sum() or 1))
