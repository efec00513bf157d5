from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class RightCopies:
    """For a cell folded without phases: the share of phased trans ends that lie on the right copy; 0.6 is chance.

    Each test contact between two chromosomes is put on the nearest pair of copies, and each chromosome takes the
    labels that agree better with the phases. A chromosome that was folded as one copy stands for both.
    """

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        if evidence.relabelled and evidence.test and (votes := lj3dkit.phase_votes(structure, evidence.test)):
            table = np.array(list(votes.values()))
            meaning = "share of trans ends on the right copy; about 0.6 is chance"
            yield lj3dkit.ScoreValue("copies", table.max(axis=1).sum() / table.sum(), meaning)


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("right-copies", RightCopies)
