"""Cells as points: the principal components of features along the genome."""

from typing import NamedTuple

import numpy as np

from lj3dkit.analysis.statistics import tied_ranks
from lj3dkit.genome import Bins, name_key, named_copies

COMPONENTS = 10  # later ones are mostly single cells' noise, which misleads clustering
FEWEST_CELLS = 3
_SEX = ("x", "y", "z", "w")


class Embedding(NamedTuple):
    points: np.ndarray  # (cells, components)
    variance_ratio: np.ndarray


def standardise(matrix: np.ndarray, grid: Bins) -> np.ndarray:
    """Make a feature of cells by loci fit to embed, in place. Returns which loci count; the others become 0.

    A cell's values become ranks, since their scale follows its depth and quality. Each locus is then centred and
    scaled, a missing value being its mean. Last, each cell gets length 1: shallow cells are noisier, and would
    otherwise lie far out and take components for themselves.
    """
    is_sex = np.array([name_key(name) in _SEX for name, _ in named_copies(grid.names)])[grid.chain]
    count = np.zeros(len(grid))
    for row in matrix:
        count += np.isfinite(row)
    used = count >= max(count.max() / 2, 2)
    if (used & ~is_sex).any():  # or donors would part by sex
        used &= ~is_sex
    total, squares = np.zeros((2, len(grid)))
    for row in matrix:
        row[~used] = np.nan
        known = np.flatnonzero(np.isfinite(row))
        row[known] = (tied_ranks(row[known])[0] - 0.5) / max(len(known), 1)
        total[known] += row[known]
        squares[known] += row[known].astype(float) ** 2
    mean = total / np.maximum(count, 1)
    spread = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
    used &= spread > 1e-6
    for row in matrix:
        row[:] = np.where(used & np.isfinite(row), row - mean, 0) / np.where(used, spread, 1)
        row /= np.linalg.norm(row) or 1
    return used


def embed(matrix: np.ndarray) -> Embedding | None:
    """The principal components of cells by columns, which are centred in place. None for too few cells or columns."""
    matrix -= matrix.mean(axis=0)
    count, total = min(COMPONENTS, len(matrix) - 1, matrix.shape[1]), float(np.einsum("ij,ij->i", matrix, matrix).sum())
    if len(matrix) < FEWEST_CELLS or count < 2 or total == 0:
        return None
    if min(matrix.shape) <= 5 * COMPONENTS:
        left, sizes, _ = np.linalg.svd(matrix, full_matrices=False)
    else:
        from scipy.sparse.linalg import svds

        left, sizes, _ = svds(matrix, count, v0=np.random.default_rng(0).normal(size=min(matrix.shape)))
    order = np.argsort(-sizes)[:count]
    points = left[:, order] * sizes[order]
    points *= np.where(points.max(axis=0) < -points.min(axis=0), -1, 1)  # the sign is otherwise the solver's choice
    return Embedding(np.ascontiguousarray(points), sizes[order] ** 2 / total)
