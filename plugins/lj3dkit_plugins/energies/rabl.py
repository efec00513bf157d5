from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit
from lj3dkit import parameter
from lj3dkit_plugins.energies.nucleus import free_radius, mean_partners


@dataclass(frozen=True)
class Rabl(lj3dkit.Constraint):
    """Points all chromosomes one way, centromeres down: E = -strength x partners x (s - its chain's mean) x z / R.

    s is a bead's distance from its centromere, as a share of the longer arm, and R the radius of the nucleus. The
    forces on a chain add up to nothing, so they turn and stretch it but do not move it. They end at z = -R and R.
    """

    centromeres: lj3dkit.File | None = parameter(
        None, "A BED file; whole human and mouse genomes need none.", example="chr1 0 1000000\nchrX 5000000 6000000"
    )
    strength: float = parameter(0.7, "How hard the two ends are pulled apart.", least=0, most=1000)

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        bins, radius = level.bins, free_radius(level)
        places = lj3dkit.centromeres(bins, self.centromeres)
        if np.isnan(places).all():
            raise lj3dkit.InputError("the centromeres of this genome are unknown; give --set rabl.centromeres=FILE.bed")
        along = np.nan_to_num(np.abs(bins.centre - places[bins.chain]))
        for chain in bins.slices:
            along[chain] = (along[chain] - along[chain].mean()) / max(along[chain].max(), 1)
        strength = self.strength * mean_partners(level)
        yield lj3dkit.AxialField(lambda z: -np.clip(z / radius, -1, 1), strength * along)


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("rabl", Rabl)
