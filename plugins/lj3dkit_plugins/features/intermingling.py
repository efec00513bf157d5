from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class Intermingling(lj3dkit.NeedsTrans, lj3dkit.Quick):
    """Intermingling (share of neighbours on other chains).

    The homologue counts as another chain. It needs two chains.
    """

    neighbours: int = parameter(20, "Nearest beads that count.", least=1, most=500)

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray | None:
        bins, near = specimen.structure.bins, specimen.neighbours(self.neighbours).bead
        if len(bins.names) < 2:
            return None
        count = (near >= 0).sum(axis=1)
        foreign = (near >= 0) & (bins.chain[near] != bins.chain[:, None])
        return foreign.sum(axis=1) / np.where(count > 0, count, np.nan)


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("intermingling", Intermingling)
