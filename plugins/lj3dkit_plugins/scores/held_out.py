from collections.abc import Iterator
from dataclasses import dataclass

import lj3dkit

MEANINGS = {
    "near": "held-out error, 0.3-2 Mb apart; 0.5 is chance and 0 is best",
    "far": "held-out error, over 2 Mb apart",
    "trans": "held-out error, between chromosomes",
}


@dataclass(frozen=True)
class HeldOutError:
    """How often a decoy pair of loci lies closer than a test contact (1 - AUC), for near, far and trans contacts."""

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        if evidence.test is None:
            return
        links = evidence.links if evidence.test is evidence.contacts else lj3dkit.Links.of(structure, evidence.test)
        for name, value in lj3dkit.held_out_error(links).items():
            yield lj3dkit.ScoreValue(name, value, MEANINGS.get(name, ""))


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("held-out", HeldOutError)
