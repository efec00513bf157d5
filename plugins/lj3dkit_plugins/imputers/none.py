from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class NoImputation:
    """The binned counts as they are."""

    def impute(self, level: lj3dkit.Level) -> lj3dkit.Pairs:
        return level.counts


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("none", NoImputation)
