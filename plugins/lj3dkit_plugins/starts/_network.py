"""Contacts as the springs that the kernel reads."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import lj3dkit
from lj3dkit_plugins.homologues import CROSSED, FIRST, SECOND, LocusPairs

if TYPE_CHECKING:
    from .hyperspace import Hyperspace

HELD = 10  # the stiffness of all of a bead's contacts, on average: the unit of every other force
SHUFFLE = 61  # springs in a row should not share a bead, or each waits for the last one's sum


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

    @property
    def loci(self) -> np.ndarray:
        """(doubtful pair, end): the bead on copy 0."""
        return self.ends[: self.prior.size : 4]

    def odds(self, xyz: np.ndarray, reach: float) -> np.ndarray:
        """(doubtful pair, state): prior / (1 + d^2 / reach^2)^3."""
        first, second = self.ends[: self.prior.size].T.astype(np.intp, order="C")
        axes = np.array(xyz.T / reach, np.float32, order="C")
        stretch = 1 + np.square(axes.take(first, axis=1) - axes.take(second, axis=1)).sum(axis=0).reshape(-1, 4)
        return self.prior / (stretch * stretch * stretch)


def weave(pairs: LocusPairs, per_blob: int, cis_power: float, rules: "Hyperspace") -> Network:
    bins, weight = pairs.bins, _stiffness(pairs, cis_power, rules)
    rows, states = np.flatnonzero(weight > rules.faintest), pairs.allowed.sum(axis=0)
    rows = rows[np.argsort(np.arange(len(rows)) % SHUFFLE, kind="stable")]
    doubtful, sure = rows[states[rows] > 1], rows[states[rows] == 1]
    beads = np.stack(pairs.beads, axis=2)
    ends = [beads[:, doubtful].swapaxes(0, 1).reshape(-1, 2), beads[pairs.allowed[:, sure].argmax(axis=0), sure]]
    even = (states == 4) * rules.evenly * np.exp(-pairs.span / rules.diagonal)
    joined = np.append(bins.chain[1:] == bins.chain[:-1], False)
    within = np.arange(len(bins)) - bins.offsets[bins.chain]
    cuts = [(within == 0) | ((within + cut) % per_blob == 0) for cut in range(per_blob)]
    return Network(
        bins,
        ends=np.concatenate(ends),
        sure=np.append(((weight * even / 2)[doubtful] * ~CROSSED).T, weight[sure]).astype(np.float32),
        weight=(weight * (1 - even))[doubtful].astype(np.float32),
        prior=np.ascontiguousarray(_prior(pairs, rules)[:, doubtful].T, np.float32),
        bond=(rules.bond * joined).astype(np.float32),
        link=(np.exp(-bins.resolution / rules.balanced_over) * joined).astype(np.float32),
        size=_sizes(pairs, rules.visibility).astype(np.float32),
        twin=pairs.twin,
        blob=np.cumsum(cuts, axis=1, dtype=np.int32) - 1,
    )


def _stiffness(pairs: LocusPairs, cis_power: float, rules: "Hyperspace") -> np.ndarray:
    """Repeated contacts count for less, and neither cis nor trans contacts drown the others."""
    total = np.maximum(pairs.in_pixel(pairs.count), 1)
    weight = pairs.count * total ** (np.where(pairs.cis, cis_power, rules.power) - 1)
    weight *= np.select([pairs.span == 0, pairs.span == pairs.bins.resolution], [0, rules.adjacent], 1)
    cis, trans = weight[pairs.cis].sum(), weight[~pairs.cis].sum()
    if cis and trans:
        weight[pairs.cis] *= rules.cis * (trans / cis) ** rules.levelling
    return weight * (HELD / 2 * len(pairs.bins) / (weight.sum() or 1))


def _prior(pairs: LocusPairs, rules: "Hyperspace") -> np.ndarray:
    """A pixel of one cell's map mostly has one state, so each known end speaks for all of its contacts."""
    odds = pairs.allowed * np.where(pairs.cis & CROSSED, rules.homologues, 1.0)
    for phase, copy in ((pairs.phase1, FIRST), (pairs.phase2, SECOND)):
        zero, one = (pairs.in_pixel(pairs.count * (phase == known)) for known in (0, 1))
        odds *= np.where(copy, one, zero) + rules.unheard
    return odds / odds.max(axis=0)


def _sizes(pairs: LocusPairs, visibility: float) -> np.ndarray:
    """Where contacts are easily seen, their absence is stronger evidence of distance."""
    seen = np.bincount(np.append(pairs.first, pairs.second), np.tile(pairs.count, 2), len(pairs.bins))
    seen = (seen + seen[pairs.twin]) / 2
    return 1 + visibility * (np.minimum(seen / (seen.mean() or 1), 2) - 1)
