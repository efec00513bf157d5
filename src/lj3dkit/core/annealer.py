"""Drives one replica's kernel in short calls, so that progress shows and Ctrl-C is prompt."""

from collections.abc import Callable, Mapping

import numpy as np

from lj3dkit.core._kernel import BOUND, Kernel
from lj3dkit.core.tables import Tables
from lj3dkit.errors import InputError, blame
from lj3dkit.genome import Bins
from lj3dkit.moves import Proposer, Steps

WORK_PER_CALL = 10_000_000  # pair evaluations: a few hundredths of a second
SETTLING_SWEEPS = 3000


def lattice_vectors(longest: int) -> np.ndarray:
    """Every vector but zero whose components are at most `longest` in size."""
    vectors = np.indices((2 * longest + 1,) * 3).reshape(3, -1).T - longest
    return vectors[vectors.any(axis=1)]


class Annealer:
    """One replica on the lattice. `proposers` are keyed by plugin; `checkpoint` is called often, and raises to stop."""

    def __init__(
        self,
        tables: Tables,
        bins: Bins,
        xyz: np.ndarray,
        proposers: Mapping[str, Proposer],
        rng: np.random.Generator,
        checkpoint: Callable[[], None],
        bound: int = BOUND,
        watch: Callable[[np.ndarray], None] | None = None,
    ) -> None:
        bound = min(bound, BOUND)
        sites = np.clip(np.rint(xyz), -bound, bound)
        if tables.has_rules:
            sites = _settle(tables.violations(), bins, sites, rng, checkpoint, bound)
        self.kernel = Kernel(tables, bins, sites, kernel_seed(rng), bound)
        self._proposers, self._rng, self._checkpoint, self._tables = proposers, rng, checkpoint, tables
        self._watch = watch
        self._attempts = [max(1, round(proposer.share * len(bins))) for proposer in proposers.values()]
        work = 10 + 2 * tables.pair_count / len(bins) + (len(bins) / 4 if tables.soft.any() else 0)
        self._sweeps_per_call = max(1, int(WORK_PER_CALL / (work * sum(self._attempts))))

    def sweep(self, temperatures: np.ndarray, sample: bool = False, quota: int = -1) -> tuple[int, int]:
        """One sweep per temperature, or until `quota` moves are accepted. Return (attempted, accepted)."""
        attempted = accepted = 0
        for start in range(0, len(temperatures), self._sweeps_per_call):
            if accepted == quota:
                break
            self._checkpoint()
            part = np.ascontiguousarray(temperatures[start : start + self._sweeps_per_call], np.float64)
            for (owner, proposer), attempts in zip(self._proposers.items(), self._attempts, strict=True):
                with blame(owner):
                    proposer.prepare(self._rng, attempts * len(part))
            made, kept = self.kernel.run(
                list(self._proposers.values()), self._attempts, part, sample, max(-1, quota - accepted)
            )
            attempted, accepted = attempted + made, accepted + kept
            if self._watch:
                self._watch(self.positions())
        return attempted, accepted

    def energy(self) -> float:
        """The present total, from the tables."""
        return self.kernel.energy()

    def positions(self) -> np.ndarray:
        return self.kernel.positions()

    def mean_positions(self) -> np.ndarray:
        """Over the sweeps that were sampled. With rules or steep cores, which a mean may break, the last state."""
        return self.positions() if self._tables.has_rules or self._tables.is_steep else self.kernel.mean_positions()


def kernel_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _settle(
    violations: Tables,
    bins: Bins,
    sites: np.ndarray,
    rng: np.random.Generator,
    checkpoint: Callable[[], None],
    bound: int,
) -> np.ndarray:
    """Nudge beads until no forbidden distance is left."""
    kernel = Kernel(violations, bins, sites, kernel_seed(rng), bound)
    steps = [Steps(lattice_vectors(1), in_order=True)]
    for sweep in range(0, SETTLING_SWEEPS, 4):
        if kernel.energy() == 0:
            return kernel.positions()
        checkpoint()
        # Below zero only improvements pass, so beads that break no rule stay put. Warmth then frees stuck ones.
        kernel.run(steps, [len(bins)], np.full(4, -1e-6 if sweep < 40 else 0.02))
    raise InputError("no structure obeys every distance that the energies forbid; loosen the rules")
