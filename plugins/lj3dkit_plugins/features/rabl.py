from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class RablPolarity(lj3dkit.PerChain, lj3dkit.NeedsTrans):
    """Rabl polarity (1 along the other chains, 0 at random).

    A chain's direction is that in which it runs from its centromere to its telomeres, by least squares. The value is
    the cosine of its angle with the mean direction of the other chains. It needs the centromeres of two chains.
    """

    centromeres: lj3dkit.File | None = parameter(None, "A BED file; human and mouse genomes need none.")

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        bins, xyz = specimen.structure.bins, specimen.structure.xyz
        places, directions = lj3dkit.centromeres(bins, self.centromeres), np.full((len(bins.names), 3), np.nan)
        for direction, beads, centromere in zip(directions, specimen.chains, places, strict=True):
            if len(beads) > 1:
                along = np.abs(bins.centre[beads] - centromere)
                direction[:] = (along - along.mean()) @ xyz[beads]
        directions = _unit(directions)
        if np.isfinite(directions[:, 0]).sum() < 2:
            return None
        return (directions * _unit(np.nansum(directions, axis=0) - directions)).sum(axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(length > 0, length, np.nan)


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("rabl", RablPolarity)
