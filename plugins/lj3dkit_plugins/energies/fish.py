import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

import lj3dkit
from lj3dkit_plugins.energies.nucleus import SLACK, free_radius, mean_partners

FEWEST_TO_SCALE = 3


@dataclass(frozen=True)
class MeasuredDistances(lj3dkit.Constraint):
    """Holds pairs of loci at distances measured by FISH: E = strength x partners x (error / a tenth of the radius)^2.

    A pair within a chromosome holds on both homologues; one between chromosomes, on the copies that lie closest.
    """

    distances: lj3dkit.File = lj3dkit.parameter(
        ...,
        "Rows of `chrom1 pos1 chrom2 pos2 distance`, or a square matrix.",
        example="chr1 1000000 chr1 9000000 1.2\nchr1 1000000 chr1 19000000 2.0\nchr1 9000000 chrX 5000000 2.6",
    )
    loci: str | None = lj3dkit.parameter(None, "For a matrix: a BED file of its probes, or the region that they tile.")
    diameter: float | None = lj3dkit.parameter(
        None, "Width of all that is folded, in the file's unit. By default the mean distance sets the scale.", above=0
    )
    strength: float = lj3dkit.parameter(5.0, "The higher, the more the contacts give way.", above=0, most=1000)

    def __post_init__(self) -> None:
        if self.loci and os.path.isfile(self.loci):  # so that run.toml repeats the run from any folder
            object.__setattr__(self, "loci", os.path.abspath(self.loci))

    def terms(self, level: lj3dkit.Level) -> Iterator[lj3dkit.Term]:
        assert level.reference is not None
        links, radius = self._links(lj3dkit.Structure(level.bins, level.reference)), free_radius(level)
        if self.diameter is None:
            scale = links.distances().sum() / links.weight.sum()
        else:
            scale = 2 * radius / self.diameter
            if links.weight.max() > 2 * self.diameter:
                raise lj3dkit.InputError(
                    f"{self.distances} has a distance of {links.weight.max():g}, but the diameter is "
                    f"{self.diameter:g}; give both in one unit"
                )
        # A locus lies between the centres of two beads, so both are held.
        for offset in (-level.bins.resolution // 2, (level.bins.resolution - 1) // 2):
            beside = replace(links, position=np.maximum(links.position + offset, 0))
            # At a coarse level, several measurements may fall on one pair of beads.
            summed, counted = beside.pairs(), replace(beside, weight=np.ones(len(links))).pairs()
            yield lj3dkit.ListedPairs(
                summed.weighted(self.strength * mean_partners(level) / 2),
                lambda distance, target: ((distance - target) / (SLACK * radius)) ** 2,
                scale * summed.weight / counted.weight,
            )

    def _links(self, model: lj3dkit.Structure) -> lj3dkit.Links:
        """Each measurement on each haplotype, weighted by its distance."""
        measured, bins = lj3dkit.read_fish(self.distances, self.loci), model.bins
        haplotype, row = np.divmod(np.arange(2 * len(measured.distance)), len(measured.distance))
        loci = replace(measured.loci, count=measured.distance)[row]
        phase = np.where(loci.chrom1 == loci.chrom2, haplotype, -1)
        links = lj3dkit.Links.of(model, replace(loci, phase1=phase, phase2=phase))
        bead = bins.bead_at(links.homes[links.home, 0], links.position)
        links = links[((bins.start[bead] <= links.position) & (links.position < bins.end[bead])).all(axis=0)]
        if not len(links):
            raise lj3dkit.InputError(f"no pair of {self.distances} lies in what is folded; check assembly and region")
        if self.diameter is None and len(links) < 2 * FEWEST_TO_SCALE:
            raise lj3dkit.InputError(
                f"{self.distances} has too few pairs in what is folded to set the scale by themselves; "
                "give the width of the nucleus in the same unit, as in --set fish.diameter=10"
            )
        return links


@lj3dkit.hookimpl
def register_energies(register: lj3dkit.Register) -> None:
    register("fish", MeasuredDistances)
