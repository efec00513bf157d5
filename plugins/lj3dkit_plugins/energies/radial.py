from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit_plugins.energies.nucleus import envelope, free_radius, mean_partners


@dataclass(frozen=True)
class RadialPull(lj3dkit.Constraint):
    bed: lj3dkit.File = lj3dkit.parameter(..., "A BED file of the loci.", example="chr1 4000000 9000000")
    strength: float = lj3dkit.parameter(5.0, "1 only biases the loci; 20 overrides the contacts.", above=0, most=1000)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        covered, radius = lj3dkit.bed_coverage(self.bed, level.bins), free_radius(level)
        if not covered.any():
            raise lj3dkit.InputError(f"no interval of {self.bed} lies in what is folded; check the assembly and region")
        yield lj3dkit.Field(
            lambda distance: self.cost(distance / radius), self.strength * mean_partners(level) * covered
        )
        # Without an envelope the whole model would slide until the loci were in place.
        yield envelope(radius, self.strength * mean_partners(level))

    def cost(self, radial_position: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(frozen=True)
class Periphery(RadialPull):
    """Draws loci to the nuclear envelope: E = strength x partners x share of the bead covered x max(1 - r / R, 0).

    r is the distance from the centre. It brings an envelope of radius R, as `nucleus` does at size 1.
    """

    def cost(self, radial_position: np.ndarray) -> np.ndarray:
        return np.maximum(1 - radial_position, 0)


@dataclass(frozen=True)
class Centre(RadialPull):
    """Draws loci to the centre of the nucleus: E = strength x partners x share of the bead covered x r / R.

    r is the distance from the centre. It brings an envelope of radius R, as `nucleus` does at size 1.
    """

    def cost(self, radial_position: np.ndarray) -> np.ndarray:
        return radial_position


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("periphery", Periphery)
    register("centre", Centre)
