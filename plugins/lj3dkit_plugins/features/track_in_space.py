from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class TrackInSpace:
    """The track's mean over neighbours in space.

    With CpG density it is a single cell's A/B value, after Tan et al. 2018. The bead itself does not count. It needs a
    track.
    """

    neighbours: int = parameter(20, "Nearest beads that count.", least=1, most=500)

    def measure(self, nucleus: lj3dkit.Nucleus) -> np.ndarray | None:
        return None if nucleus.track is None else nucleus.neighbours(self.neighbours).mean(nucleus.track)


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("track_in_space", TrackInSpace)
