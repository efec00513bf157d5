from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class LocalDensity(lj3dkit.Quick):
    """Local density (Mb per unit volume).

    The chromatin of a bead's nearest neighbours, less the last, over the volume of the ball that reaches the last.
    At the surface, half of that ball is empty.
    """

    neighbours: int = parameter(20, "Beads that count.", least=2, most=500)

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray:
        bins, near = specimen.structure.bins, specimen.neighbours(self.neighbours)
        megabases = near.mean((bins.end - bins.start) / 1e6) * (self.neighbours - 1)
        radius = near.distance[:, -1]
        return megabases / (4 / 3 * np.pi * np.where((radius > 0) & (radius < np.inf), radius, np.nan) ** 3)


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("density", LocalDensity)
