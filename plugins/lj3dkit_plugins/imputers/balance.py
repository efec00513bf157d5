from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class Balance:
    """Matrix balancing: F = C x b_i x b_j, with b such that every bead has the same total. The grand total is kept."""

    least: float = lj3dkit.parameter(
        0.1, "Beads with less than this share of the median total lose their contacts.", least=0, most=1
    )
    rounds: int = lj3dkit.parameter(
        200, "The most rounds; a sparse map may have no exact balance.", least=1, most=10**4
    )
    tolerance: float = lj3dkit.parameter(1e-4, "Stop when every total is this close to the mean.", least=0, most=1)

    def impute(self, level: lj3dkit.Level) -> lj3dkit.Pairs:
        from scipy.sparse import coo_array

        pairs, beads = level.counts, len(level.bins)
        if not len(pairs):
            return pairs
        totals = pairs.per_bead(beads)
        covered = totals >= self.least * np.median(totals[totals > 0])
        kept = covered[pairs.first] & covered[pairs.second]
        pairs = pairs if kept.all() or not kept.any() else pairs[kept]
        upper = coo_array((pairs.weight, (pairs.first, pairs.second)), (beads, beads))
        lower, used, bias = upper.T, pairs.per_bead(beads) > 0, np.ones(beads)
        for _ in range(self.rounds):
            totals = (bias * (upper @ bias + lower @ bias))[used]
            totals /= totals.mean()
            if np.abs(totals - 1).max() <= self.tolerance:
                break
            bias[used] = np.clip(bias[used] / np.sqrt(totals), 1e-6, 1e6)
        frequency = pairs.weight * bias[pairs.first]
        frequency *= bias[pairs.second]
        frequency *= pairs.weight.sum() / frequency.sum()
        return pairs.weighted(frequency)


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("balance", Balance)
