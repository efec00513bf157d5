"""The sampling error of a score, kept contact by contact so that scores can be averaged and subtracted."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lj3dkit.analysis.loci import Links
from lj3dkit.genome import name_key, split_copies

FEWEST_CONTACTS = 30  # errors are skewed, so the spread of fewer says little
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Influence:
    """How far each test contact moves a score. The squares add up to the variance that resampling contacts gives.

    A contact is known by its loci, so it is the same one in any structure and in any split that holds it.
    """

    contacts: np.ndarray  # uint64, sorted and distinct
    values: np.ndarray

    @classmethod
    def of(cls, links: Links, values: np.ndarray) -> "Influence":
        """For a mean of x over n links, `values` is (x - mean) / n. Repeats of a link count as one draw."""
        names = (name_key(chromosome) for chromosome, _ in split_copies(links.structure.bins.names))
        chromosome = np.array([zlib.crc32(name.encode()) for name in names], np.uint64)[links.homes[links.home, 0]]
        first, second = (chromosome * _ODD + links.position.astype(np.uint64)) * _ODD
        return cls._summed((first ^ first >> np.uint64(32)) * _ODD + second, values)

    @classmethod
    def combined(cls, terms: Iterable[tuple[float, "Influence"]]) -> "Influence":
        """That of a weighted sum of scores."""
        contacts, values = zip(*((each.contacts, weight * each.values) for weight, each in terms), strict=True)
        return cls._summed(np.concatenate(contacts), np.concatenate(values))

    @classmethod
    def _summed(cls, contacts: np.ndarray, values: np.ndarray) -> "Influence":
        distinct, slot = np.unique(contacts, return_inverse=True)
        return cls(distinct, np.bincount(slot, values, len(distinct)))

    @property
    def variance(self) -> float:
        """NaN if there are too few contacts to tell."""
        count = len(self.values)
        return float(self.values @ self.values) * count / (count - 1) if count >= FEWEST_CONTACTS else math.nan
