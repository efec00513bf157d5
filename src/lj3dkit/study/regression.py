"""The difference between two groups of cells in many columns at once, each with its own missing cells."""

from typing import NamedTuple

import numpy as np

FEWEST = 3  # cells of each group with a value
_ENTRIES_AT_ONCE = 1 << 20
_TINY = 1e-8


class GroupEffect(NamedTuple):
    """Per column; NaN where the groups cannot be told from the covariates."""

    difference: np.ndarray
    error: np.ndarray  # the standard error
    freedom: np.ndarray  # its degrees of freedom


def adjusted_difference(values: np.ndarray, in_group: np.ndarray, covariates: np.ndarray) -> GroupEffect:
    """The group's coefficient by least squares on `covariates`, (cells, any), for each column of `values`.

    Its error allows each cell its own variance (HC2), as a shallow cell is noisier. Without covariates this is Welch's
    test. Library routines fit one column at a time, or take no missing values.
    """
    spread = covariates.std(axis=0)
    scaled = (covariates - covariates.mean(axis=0))[:, spread > 0] / spread[spread > 0]
    design = np.column_stack([in_group, np.ones(len(values)), scaled])
    step = max(_ENTRIES_AT_ONCE // design.size, 1)
    parts = [_fit(values[:, first : first + step], design) for first in range(0, values.shape[1], step)]
    return GroupEffect(*np.concatenate(parts, axis=1))


def _fit(values: np.ndarray, design: np.ndarray) -> np.ndarray:
    known = np.isfinite(values.T)
    values, rows = np.where(known, values.T, 0).astype(float), known[:, :, None] * design  # a column, a cell, a term
    moments = rows.transpose(0, 2, 1) @ rows
    inverse = np.linalg.pinv(moments, rcond=1e-10, hermitian=True)
    influence = rows @ inverse
    coefficients = np.einsum("lct,lc->lt", influence, values)
    residuals = (values - coefficients @ design.T) * known
    leverage = (influence * rows).sum(axis=2)
    shares = (influence[:, :, 0] * residuals) ** 2 / np.maximum(1 - leverage, _TINY)
    sides = np.column_stack([design[:, 0], 1 - design[:, 0]])
    variances, counts = shares @ sides, known @ sides
    variance, left = variances.sum(axis=1), counts.sum(axis=1) - leverage.sum(axis=1)
    is_told = np.abs((inverse @ moments)[:, 0, 0] - 1) < 1e-6
    varies = variance > (_TINY * np.abs(values).max(axis=1)) ** 2
    is_sound = is_told & (counts.min(axis=1) >= FEWEST) & (left > 0.5)
    with np.errstate(invalid="ignore", divide="ignore"):
        freedom = np.minimum(variance**2 / (variances**2 / (counts - 1)).sum(axis=1), left)
    return np.where(is_sound, [coefficients[:, 0], np.where(varies, np.sqrt(variance), np.nan), freedom], np.nan)
