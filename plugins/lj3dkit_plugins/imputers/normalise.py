from dataclasses import dataclass

import lj3dkit
from lj3dkit_plugins.targets import observed


@dataclass(frozen=True)
class Normalise:
    """F = C x total / (row sum i x row sum j), which takes out each bead's coverage in one step. From MOGEN."""

    def impute(self, level: lj3dkit.Level) -> lj3dkit.Pairs:
        pairs = observed(level.counts)
        rows = pairs.per_bead(len(level.bins))
        frequency = pairs.weight * pairs.weight.sum()
        frequency /= rows[pairs.first]
        frequency /= rows[pairs.second]
        return pairs.weighted(frequency)


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("normalise", Normalise)
