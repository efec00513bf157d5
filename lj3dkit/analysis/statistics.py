"""Correlations and rank tests that give NaN, quietly, where they are undefined."""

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
    from scipy.stats import rankdata

    return pearson(*map(rankdata, _finite(a, b)))


def mann_whitney(a: np.ndarray, b: np.ndarray) -> float:
    """The two-sided p-value."""
    from scipy.stats import mannwhitneyu

    return float(mannwhitneyu(a, b).pvalue) if len(a) and len(b) else math.nan


def _finite(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = np.isfinite(a) & np.isfinite(b)
    return a[both], b[both]
