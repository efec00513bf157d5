"""The correlation between every two rows of a matrix on disk, a few rows at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

BLOCK = 64  # rows
FEWEST_SHARED = 3


def correlations(path: Path, rows: int, columns: int) -> Iterator[np.ndarray]:
    """Yield the rows of Pearson's r, each pair over the columns that are not NaN in either. The file is float32."""

    def block(first: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        height = min(BLOCK, rows - first)
        stored = np.fromfile(path, np.float32, height * columns, offset=4 * first * columns).reshape(height, columns)
        present = stored == stored
        values = np.where(present, stored, 0)
        # Centred rows keep the sums below accurate in single precision.
        values -= present * (values.sum(axis=1) / np.maximum(present.sum(axis=1, dtype=np.float32), 1))[:, None]
        return present.astype(np.float32), values, values**2

    for first in range(0, rows, BLOCK):
        has_a, a, aa = block(first)
        strip = []
        for has_b, b, bb in map(block, range(0, rows, BLOCK)):
            shared, sum_a, sum_b = has_a @ has_b.T, a @ has_b.T, has_a @ b.T
            spreads = (shared * (aa @ has_b.T) - sum_a**2) * (shared * (has_a @ bb.T) - sum_b**2)
            spreads[(spreads <= 0) | (shared < FEWEST_SHARED)] = np.nan
            strip.append((shared * (a @ b.T) - sum_a * sum_b) / np.sqrt(spreads))
        yield from np.clip(np.hstack(strip), -1, 1)
