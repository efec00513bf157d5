from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter


@dataclass(frozen=True)
class Compaction(lj3dkit.Quick):
    """Compaction (Mb per unit length).

    The chromatin of the stretch around a bead, over the length of a straight rod with that radius of gyration.
    """

    flank: int = parameter(2, "Beads of the stretch on each side.", least=1, most=500)

    def measure(self, specimen: lj3dkit.Specimen) -> np.ndarray:
        bins, width = specimen.structure.bins, 2 * self.flank + 1
        xyz = np.where(specimen.mapped[:, None], specimen.structure.xyz, np.nan)
        first = np.arange(max(len(bins) - width + 1, 0))
        offsets = (xyz[shift : shift + len(first)] - xyz[: len(first)] for shift in range(width))
        total, squares = np.zeros((2, len(first), 3))
        for offset in offsets:
            total += offset
            squares += offset**2
        gyration = np.sqrt(np.maximum(squares / width - (total / width) ** 2, 0).sum(axis=1))
        rod = gyration * np.sqrt(12 / (width**2 - 1)) * (width - 1)
        is_whole = (bins.chain[first] == bins.chain[first + width - 1]) & (rod > 0)
        megabases = (bins.centre[first + width - 1] - bins.centre[first]) / 1e6
        found = np.full(len(bins), np.nan)
        found[first + self.flank] = megabases / np.where(is_whole, rod, np.nan)
        return found


@lj3dkit.hookimpl
def register_features(register: lj3dkit.Register) -> None:
    register("compaction", Compaction)
