from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class RadialTrack:
    """Pearson's r between a track and distance from the structure's centre, at the track's own loci."""

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        if evidence.track is not None:
            correlation = lj3dkit.radial_correlation(structure, evidence.track)
            yield lj3dkit.ScoreValue("radial", correlation, "Pearson of the track with distance from the centre")


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("radial-track", RadialTrack)
