"""Correlations and rank tests that give NaN, quietly, where they are undefined.

Importing scipy.stats takes longer than evaluating a genome's contacts, and ranking is all that is needed of it.
"""

import math

import numpy as np


def pearson(a: np.ndarray, b: np.ndarray) -> float:
    """Over the entries that are finite in both."""
    a, b = _finite(a, b)
    if len(a) < 3 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return math.nan
    return float(np.corrcoef(a, b)[0, 1])


def spearman(a: np.ndarray, b: np.ndarray) -> float:
    """Over the entries that are finite in both."""
    return pearson(*(tied_ranks(values)[0] for values in _finite(a, b)))


def mann_whitney(a: np.ndarray, b: np.ndarray) -> float:
    """The two-sided p-value, from the normal approximation with corrections for ties and continuity."""
    if not len(a) or not len(b):
        return math.nan
    ranks, tied = tied_ranks(np.concatenate([a, b]))
    total = len(ranks)
    excess = abs(ranks[: len(a)].sum() - len(a) * (total + 1) / 2)
    variance = len(a) * len(b) / 12 * (total + 1 - (tied**3 - tied).sum() / (total * (total - 1)))
    return min(math.erfc((excess - 0.5) / math.sqrt(2 * variance)), 1.0) if variance > 0 else 1.0


def tied_ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ranks from 1, with ties sharing their mean, and the size of each group of ties."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[group], sizes.astype(np.float64)


def _finite(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = np.isfinite(a) & np.isfinite(b)
    return a[both], b[both]
