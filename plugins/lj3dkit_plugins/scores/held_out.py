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
        for each in lj3dkit.held_out_scores(evidence.test_links) if evidence.test_links else ():
            yield each._replace(meaning=MEANINGS.get(each.name, ""))


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("held-out", HeldOutError)
