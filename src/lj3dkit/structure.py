"""Coordinates of beads: one structure, or an ensemble of them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from lj3dkit.genome import Bins, named_copies

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class Structure:
    """One point per bead. Contacts fix neither its size nor its handedness."""

    bins: Bins
    xyz: np.ndarray  # float64, (beads, 3), finite
    unit: str = "arbitrary"
    values: dict[str, np.ndarray] = field(default_factory=dict)  # per bead, such as "support" and "uncertainty"
    arbitrary_copies: tuple[str, ...] = ()  # chromosomes for which no phase says which copy is `a` and which `b`
    single_copy_haplotypes: dict[str, int] = field(default_factory=dict)  # 0 or 1, for lone chromosomes, if known
    # What the positions in its file were: "starts" or "ends" of beads, or "unknown" and read as starts.
    positions: str = "starts"

    def locate(self, chain: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The points of any loci, interpolated between bead centres."""
        return self.bins.interpolate(self.xyz, chain, position)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each bead: `chrom`, `start`, `end`, its `chain` (the copy), `x`, `y`, `z` and the values."""
        import pandas

        bins, chromosomes = self.bins, [name for name, _ in named_copies(self.bins.names)]
        loci = {"chrom": np.array(chromosomes)[bins.chain], "start": bins.start, "end": bins.end}
        points = {"chain": np.array(bins.names)[bins.chain]} | dict(zip("xyz", self.xyz.T, strict=True))
        return pandas.DataFrame(loci | points | self.values)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Independent models of the same beads."""

    bins: Bins
    xyz: np.ndarray  # float64, (models, beads, 3), finite
    energies: np.ndarray  # float64 per model
    unit: str = "arbitrary"
    values: dict[str, np.ndarray] = field(default_factory=dict)
    arbitrary_copies: tuple[str, ...] = ()
    single_copy_haplotypes: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.xyz)

    def __getitem__(self, model: int) -> Structure:
        return Structure(
            self.bins, self.xyz[model], self.unit, self.values, self.arbitrary_copies, self.single_copy_haplotypes
        )


def refined(coarse: Bins, xyz: np.ndarray, fine: Bins, scale: float = 1) -> np.ndarray:
    """A model's chains with other beads spread along them, centred and enlarged by `scale`."""
    return coarse.interpolate((xyz - xyz.mean(axis=0)) * scale, fine.chain, fine.centre.astype(np.int64))
