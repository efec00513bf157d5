from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit


@dataclass(frozen=True)
class ReferenceRMSD:
    """RMSD from a known structure at its beads, with size and handedness free: 0 is the same, 1.1-1.4 unrelated."""

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        if evidence.reference is not None:
            matched = lj3dkit.match_loci(structure, evidence.reference)
            rmsd = lj3dkit.rmsd(matched.xyz, matched.reference)
            yield lj3dkit.ScoreValue("rmsd", rmsd, "from the reference, in radii of gyration")


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("reference-rmsd", ReferenceRMSD)
