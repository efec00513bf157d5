"""How near the loci of one chromosome lie in the nucleus, from short random walks along its chain and contacts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import lj3dkit

from ._smoothing import smoothed

BALANCING_STEPS = 10
INVERTED_WHOLE = 48  # rows


@dataclass(frozen=True, eq=False)
class Nearness:
    """K[i, j] is how often a walk from bin i visits bin j, scaled so that its mean over random ends j is 1."""

    bins: lj3dkit.Bins
    kernels: list[np.ndarray]  # K, for each chromosome
    scale: np.ndarray  # K[i, j] = scale[i] x scale[j] x the inverse of (degrees - go_on x links)
    go_on: float

    @classmethod
    def walked(
        cls, bins: lj3dkit.Bins, links: lj3dkit.Pairs, ends: np.ndarray, bond: float, steps: float
    ) -> "Nearness":
        """`links` are sorted cis pairs, and `ends` is each bin's number of ends. A walk takes `steps` on average."""
        go_on, kernels, scales = steps / (steps + 1), [], []
        starts = np.searchsorted(links.first, bins.offsets)
        for chain, start, stop in zip(bins.slices, starts[:-1], starts[1:], strict=True):
            graph, own = bond * np.eye(chain.stop - chain.start, k=1), links[start:stop]
            graph[own.first - chain.start, own.second - chain.start] += own.weight
            graph += graph.T
            visits = _inverse(np.diag(np.maximum(graph.sum(axis=1), bond)) - go_on * graph)
            share, scale = ends[chain] / ends.sum(), np.ones(len(graph))
            for _ in range(BALANCING_STEPS):
                scale = np.sqrt(scale / (visits @ (scale * share)))
            kernels.append((visits * scale * scale[:, None]).astype(np.float32))
            scales.append(scale)
        return cls(bins, kernels, np.concatenate(scales), go_on)

    @cached_property
    def _flat(self) -> tuple[np.ndarray, np.ndarray]:
        """All kernels in one array, in which K[i, j] is at place[i] + j."""
        size = np.diff(self.bins.offsets)[self.bins.chain]
        place = np.cumsum(size) - size - self.bins.offsets[self.bins.chain]
        return np.concatenate([kernel.ravel() for kernel in self.kernels]), place

    def between(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """K, which is 0 between chromosomes."""
        flat, place = self._flat
        return flat.take(place.take(one) + other, mode="clip") * (
            self.bins.chain.take(one) == self.bins.chain.take(other)
        )

    def without(self, links: lj3dkit.Pairs) -> np.ndarray:
        """K between the ends of each link, were its weight taken out of the walks (by the Sherman-Morrison formula)."""
        i, j, taken = links.first, links.second, self.go_on * links.weight
        ii, ij, jj = (self.between(a, b) / (self.scale[a] * self.scale[b]) for a, b in ((i, i), (i, j), (j, j)))
        return (ij - taken * (ii - ij) * (jj - ij) / (1 - taken * (ii + jj - 2 * ij))) * self.scale[i] * self.scale[j]

    def smoothed(self, trans: lj3dkit.Pairs, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """At each (first, second), the sum over `trans` (i, j) of weight x K[first, i] x K[second, j]."""
        return smoothed(self.kernels, self.bins.offsets, trans, first, second)


def _inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite matrix, by halves. That is twice as fast as NumPy, which cannot use the symmetry."""
    if len(matrix) <= INVERTED_WHOLE:
        return np.linalg.inv(matrix)
    half, inverse = len(matrix) // 2, np.empty_like(matrix)
    top = _inverse(matrix[:half, :half])
    coupling = top @ matrix[:half, half:]
    inverse[half:, half:] = _inverse(matrix[half:, half:] - matrix[half:, :half] @ coupling)
    inverse[:half, half:] = corner = -coupling @ inverse[half:, half:]
    inverse[half:, :half], inverse[:half, :half] = corner.T, top - corner @ coupling.T
    return inverse
