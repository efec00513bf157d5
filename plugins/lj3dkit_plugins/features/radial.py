from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class RadialPosition(lj3dkit.AlwaysShown, lj3dkit.NeedsTrans):
    """Radial position (mean = 1).

    The distance from the structure's centre, over the mean of those distances.
    """

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray:
        return lj3dkit.radial_position(specimen.structure)


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("radial", RadialPosition)
