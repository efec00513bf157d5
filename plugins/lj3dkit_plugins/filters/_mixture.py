"""Contacts as a mixture of real ones and random pairs, told apart by one number that is greater for the real."""

from dataclasses import dataclass

import numpy as np

LEVELS = 128
SLOPES = np.geomspace(0.5, 12, 24)[:, None]  # of the log odds on the log of the support
CERTAIN = 30  # log odds


@dataclass(frozen=True, eq=False)
class Mixture:
    support: np.ndarray  # of each pixel's contacts; above 0
    count: np.ndarray
    by_chance: np.ndarray  # the support of random pairs

    @classmethod
    def of(cls, support: np.ndarray, by_chance: np.ndarray, count: np.ndarray, benefit: float) -> "Mixture":
        """All get `benefit` times the mean support of a random pair on top of their own."""
        added = benefit * max(by_chance.mean(), 1e-9)
        return cls(np.maximum(support, 0) + added, count, np.maximum(by_chance, 0) + added)

    def false_count(self, lonely: float) -> float:
        """If no real contact has as little support as the share `lonely` of random pairs, this many are false."""
        limit = np.quantile(self.by_chance, lonely)
        return float(min(self.count[self.support <= limit].sum() / (self.by_chance <= limit).mean(), self.count.sum()))

    def chances(self, false: float) -> np.ndarray:
        """Odds that are a power of the support: the one with which `false` contacts look most like the random pairs."""
        if false <= 0:
            return np.ones(len(self.support))
        seen, random = np.log(self.support), np.log(self.by_chance)
        lowest = min(seen.min(), random.min())
        width = (max(seen.max(), random.max()) - lowest) / (LEVELS - 1) or 1
        seen, random = (np.rint((values - lowest) / width).astype(np.int64) for values in (seen, random))
        contacts, pairs = np.bincount(seen, self.count, LEVELS), np.bincount(random, minlength=LEVELS)
        evidence = SLOPES * width * np.arange(LEVELS)
        low, high = np.full(SLOPES.shape, -CERTAIN), evidence[:, -1:] + CERTAIN
        for _ in range(20):
            threshold = (low + high) / 2
            doubt = 1 / (1 + np.exp(np.clip(evidence - threshold, -CERTAIN, CERTAIN)))
            too_many = (doubt * contacts).sum(axis=1, keepdims=True) > false
            low, high = np.where(too_many, low, threshold), np.where(too_many, threshold, high)
        pairs_per_contact = doubt * len(random) / false
        likelihood = pairs * np.log(pairs_per_contact) - (contacts + pairs) * np.log1p(pairs_per_contact)
        return 1 - doubt[likelihood.sum(axis=1).argmax(), seen]
