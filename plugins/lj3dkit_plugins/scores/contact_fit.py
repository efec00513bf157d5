from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lj3dkit


@dataclass(frozen=True)
class ContactFit:
    """How many contacts a structure can place, and how well it holds them. A collapsed structure does well here."""

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        pairs, placed = evidence.pairs, evidence.links.weight.sum()
        left_out = round(evidence.contacts.count.sum() - placed)
        satisfied = lj3dkit.contacts_satisfied(structure, pairs, evidence.within) if len(pairs) else np.nan
        spearman = lj3dkit.spearman(pairs.weight, pairs.distances(structure.xyz))
        yield lj3dkit.ScoreValue("beads", len(structure.bins))
        yield lj3dkit.ScoreValue("contacts", round(placed))
        yield lj3dkit.ScoreValue("contacts_left_out", left_out, "on chromosomes or regions that the structure lacks")
        yield lj3dkit.ScoreValue("satisfied", satisfied, "share of contacts whose beads touch")
        yield lj3dkit.ScoreValue("spearman", spearman, "count against distance, for bulk maps; -1 is best")


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("contact-fit", ContactFit)
