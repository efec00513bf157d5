from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class Gaussian:
    """theta = sum over contacts within d0 of exp(-(di^2 + dj^2) / mu2), at most 1. Counts are taken as 0 or 1.

    From SCL (Zhu and Wang 2019), as used by the Lennard-Jones paper.
    """

    mu2: float = lj3dkit.parameter(2.0, "The larger, the further a contact spreads.", above=0, most=10_000)
    d0: int | None = lj3dkit.parameter(None, "The window, in beads; by default, until terms vanish.", least=0)

    def impute(self, level: lj3dkit.Level) -> lj3dkit.Pairs:
        return lj3dkit.gaussian_theta(level.counts, level.bins, self.mu2, self.d0)


@lj3dkit.hookimpl
def register_imputers(register: lj3dkit.Register) -> None:
    register("gaussian", Gaussian)
