from dataclasses import dataclass
from typing import Any

import numpy as np

import lj3dkit

BEADS_AT_ONCE = 2000
MOST_PAIRS = 100_000_000


@dataclass(frozen=True)
class RandomWalk:
    """Q = restart x sum over k of ((1 - restart) P)^k, where P steps along contacts and bonds in proportion to counts.

    A pair's weight is Q_ij + Q_ji over the geometric mean of its two beads' largest, so like theta it is at most 1.
    After scHiCluster (Zhou et al. 2019).
    """

    restart: float = lj3dkit.parameter(0.5, "The chance of going back to the start at each step.", least=0.05, most=1)
    bond: float = lj3dkit.parameter(1.0, "A bond counts as this many contacts.", least=0)
    least: float = lj3dkit.parameter(0.05, "Imputed pairs of lower weight are dropped.", least=0, most=1)
    negligible: float = lj3dkit.parameter(1e-3, "A walk less likely than this goes no further.", least=1e-9, most=1)

    def impute(self, level: lj3dkit.Level) -> lj3dkit.Pairs:
        from scipy import sparse

        pairs, bonds, beads = level.counts, level.bins.bonds, len(level.bins)
        contacts = sparse.csr_array((pairs.weight, (pairs.first, pairs.second)), (beads, beads))
        links = contacts + sparse.csr_array((np.full(len(bonds), self.bond), (bonds, bonds + 1)), (beads, beads))
        links = links + links.T
        totals = links.sum(axis=1)
        step = sparse.diags_array(1 / np.where(totals > 0, totals, 1)) @ links
        blocks, size = [], 0
        for start in range(0, beads, BEADS_AT_ONCE):
            blocks.append(self._visits(step[start : start + BEADS_AT_ONCE], step))
            if (size := size + blocks[-1].nnz) > MOST_PAIRS:
                raise lj3dkit.InputError(
                    f"the random walk reaches over {MOST_PAIRS:,} pairs; choose a coarser --resolution, or a larger "
                    "--set random-walk.negligible"
                )
        visits = sparse.vstack(blocks)
        both = sparse.triu(visits + visits.T, 1, "csr")
        both.sort_indices()
        first, second = (ends.astype(np.int32) for ends in both.tocoo().coords)
        largest = np.maximum(both.max(axis=0).toarray().ravel(), both.max(axis=1).toarray().ravel())
        walked = lj3dkit.Pairs(first, second, np.minimum(both.data / np.sqrt(largest[first] * largest[second]), 1))
        return walked[(walked.weight >= self.least) | (lj3dkit.weights_at(pairs, walked) > 0)]

    def _visits(self, first_step: Any, step: Any) -> Any:
        """Rows of Q, less the start itself and a constant factor."""
        visits, walking = first_step, first_step.copy()
        while walking.nnz:
            walking.data[walking.data < self.negligible] = 0
            walking.eliminate_zeros()
            walking = (walking * (1 - self.restart)) @ step
            visits = visits + walking
        return visits


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("random-walk", RandomWalk)
