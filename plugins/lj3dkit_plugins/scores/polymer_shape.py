from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class PolymerShape:
    """Bond length, size, and the log-log slope of the probability of touching against genomic separation."""

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        curve = lj3dkit.contact_probability(structure, evidence.within)
        shortest = 3 * structure.bins.resolution  # closer beads always touch
        yield lj3dkit.ScoreValue("bond_length", lj3dkit.bond_length(structure))
        yield lj3dkit.ScoreValue("radius_of_gyration", lj3dkit.radius_of_gyration(structure.xyz))
        yield lj3dkit.ScoreValue(
            "contact_slope", curve.slope(shortest), "-1 in a fractal globule, -1.5 in an ideal chain"
        )
        yield lj3dkit.ScoreValue("contact_slope_under_10mb", curve.slope(shortest, 10e6))
        yield lj3dkit.ScoreValue("contact_slope_20_40mb", curve.slope(20e6, 40e6))


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("polymer-shape", PolymerShape)
