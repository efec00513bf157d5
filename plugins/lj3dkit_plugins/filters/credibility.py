from dataclasses import dataclass, replace

import numpy as np

import lj3dkit

from ._plane import APART, BLOCK, in_plane, spans
from ._support import Neighbours, calibrated
from ._tree import Tree

FEWEST_PAIRS, MOST_PAIRS = 4_000, 50_000  # between these, as many random pairs are drawn as there are contacts to weigh
NOTABLE = 0.05


@dataclass(frozen=True)
class Credibility:
    """Weighs each contact by its chance of being real. Real ones have neighbours in the map; false ones fall anywhere.

    A contact's support is the sum of its neighbours' chances / ((1 + dx / a) (1 + dy / a)), and its odds are
    proportional to support^sharpness. The number of false contacts comes from how many are as lonely as random pairs.
    """

    near: lj3dkit.Size = lj3dkit.parameter(2_000_000, "Cis contacts of a shorter span keep their whole weight.")
    fewest: int = lj3dkit.parameter(100, "With fewer contacts of a longer span, none is weighed.", least=2)
    neighbours: int = lj3dkit.parameter(16, "How many neighbours support a contact.", least=1, most=100)
    scale: float = lj3dkit.parameter(
        0.035, "a, over the spacing of those contacts if spread evenly.", least=1e-3, most=1
    )
    sharpness: float = lj3dkit.parameter(1.3, "How steeply the odds follow the support.", above=0, most=10)
    benefit: float = lj3dkit.parameter(0.001, "The support of a contact without neighbours.", least=1e-9)
    rounds: int = lj3dkit.parameter(5, "How often chances are renewed from the neighbours' own.", least=1, most=100)
    lonely: float = lj3dkit.parameter(0.4, "The share of random pairs that count as lonely.", least=0.01, most=0.9)
    caution: float = lj3dkit.parameter(2.0, "Of n contacts alike in span, this times √n count as real.", least=0)

    def clean(self, contacts: lj3dkit.Contacts) -> lj3dkit.Cleaned:
        xy = in_plane(contacts)
        far = np.flatnonzero(spans(xy) >= self.near)
        if (contacts.count % 1).any():
            return _unweighed(contacts, "the counts are not whole numbers")
        if len(far) < self.fewest:
            return _unweighed(contacts, f"fewer than {self.fewest} contacts span {self.near:,} bases")
        pairs = _random_pairs(xy, contacts.count, int(np.clip(len(far), FEWEST_PAIRS, MOST_PAIRS)))
        if (spans(pairs) >= self.near).sum() < self.fewest:
            return _unweighed(contacts, f"hardly any loci lie {self.near:,} bases apart")
        chance = np.ones(len(xy))
        chance[far], false = self._chances(xy[far], contacts.count[far], pairs)
        weighed = replace(contacts, weight=chance if contacts.weight is None else chance * contacts.weight)
        share = min(false / contacts.count.sum(), 1)
        notes = [f"About {share:.0%} of the contacts are false; each counts as its chance of being real."]
        notes *= bool(share >= NOTABLE)
        if spans(xy).max() < APART:
            notes.append(
                f"Without trans contacts, the share of false ones ({share:.1%}) is estimated from the longest cis "
                "contacts, and is less sure."
            )
        return lj3dkit.Cleaned(weighed, {"false_share": share}, tuple(notes))

    def _chances(self, xy: np.ndarray, count: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, float]:
        """The chances of the contacts that span at least `near`, and the number of false ones at any span."""
        span, pair_span = spans(xy), spans(pairs)
        outer = np.quantile(pair_span[pair_span >= self.near], 0.5, method="lower")  # in a whole genome, trans
        width = self.scale * np.sqrt(_area(pairs) / count.sum())
        xy, probes = xy / width, pairs[pair_span >= outer] / width
        tree = Tree(xy)
        neighbours = Neighbours.find(tree, xy, self.neighbours, APART / width)
        support = neighbours.support(count) + (count - 1)
        by_chance = Neighbours.find(tree, xy, self.neighbours, APART / width, probes).support(count)
        limit = np.quantile(by_chance, self.lonely)
        lonely = count[(span >= outer) & (support <= limit)].sum() / (by_chance <= limit).mean()
        false = min(lonely, count[span >= outer].sum()) * len(pairs) / len(probes)

        band, pair_band = self._bands(span), self._bands(pair_span[pair_span >= self.near])
        seen = np.bincount(band, count)
        expected = false * np.bincount(pair_band, minlength=len(seen))[: len(seen)] / len(pairs)
        expected = np.minimum(expected, seen - self.caution * np.sqrt(seen))
        for _ in range(self.rounds):
            chance = calibrated(self.sharpness * np.log(support + self.benefit), count, band, expected)
            support = neighbours.support(count * chance) + (count - 1) * chance
        return chance, float(false)

    def _bands(self, span: np.ndarray) -> np.ndarray:
        """0 for trans, then one for each fourfold span."""
        return np.where(span < APART, 1 + np.log2(span / self.near).astype(np.int64) // 2, 0)


def _unweighed(contacts: lj3dkit.Contacts, reason: str) -> lj3dkit.Cleaned:
    note = f"False contacts cannot be told from real ones here: {reason}."
    return lj3dkit.Cleaned(contacts, {"false_share": None}, (note,))


def _random_pairs(xy: np.ndarray, count: np.ndarray, number: int) -> np.ndarray:
    """Where false contacts would fall. If there are no trans contacts, they were removed, so the pairs are cis too."""
    rng = np.random.default_rng(0)
    rows = np.searchsorted(count.cumsum(), np.sort(rng.random(2 * number)) * count.sum())
    ends = rng.permutation(xy[rows, rng.integers(0, 2, len(rows))])
    if spans(xy).max() == APART:
        return np.sort(ends.reshape(-1, 2))
    pairs = ends[np.argsort(ends // BLOCK, kind="stable")].reshape(-1, 2)
    return np.sort(pairs[spans(pairs) < APART])


def _area(pairs: np.ndarray) -> float:
    """Of the part of the map in which random pairs fall."""
    ends = np.sort(pairs.ravel())
    steps = np.diff(ends)
    lengths = np.bincount((ends[1:] // BLOCK).astype(np.int64), np.where(steps < APART, steps, 0))
    return max(lengths.sum() ** 2 if spans(pairs).max() == APART else (lengths**2).sum(), 1) / 2


@lj3dkit.hookimpl
def register_filters(register: lj3dkit.Register) -> None:
    register("credibility", Credibility)
