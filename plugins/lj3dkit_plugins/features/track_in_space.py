from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class TrackInSpace(lj3dkit.Quick):
    """The track's mean over neighbours in space.

    With CpG density it is a single cell's A/B value, after Tan et al. 2018. The bead itself does not count. It needs a
    track.
    """

    neighbours: int = parameter(20, "Nearest beads that count.", least=1, most=500)

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        return None if specimen.track is None else specimen.neighbours(self.neighbours).mean(specimen.track)


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("track_in_space", TrackInSpace)
