from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

import lj3dkit

# Theta is for single cells. Past the first number of pairs it drops terms below 0.0004; past the second it is skipped.
EXACT_PAIRS, MAX_PAIRS = 20_000, 2_000_000
MEDIANS = {"high": "distance of pairs with theta = 1", "middle": "0.7 < theta < 1", "low": "theta <= 0.7"}


@dataclass(frozen=True)
class ThetaFit:
    """The Lennard-Jones paper's criteria: distance against theta, the contact map after Gaussian smoothing."""

    def score(self, structure: lj3dkit.Structure, evidence: lj3dkit.Evidence) -> Iterator[lj3dkit.ScoreValue]:
        pairs = evidence.pairs
        if len(pairs) > MAX_PAIRS:
            return
        correlation, classes = lj3dkit.theta_fit(structure, pairs, None if len(pairs) <= EXACT_PAIRS else 3)
        yield lj3dkit.ScoreValue(
            "theta_pearson", correlation, "theta against distance; a straight line gets about -0.2"
        )
        for name, found in classes.items():
            yield lj3dkit.ScoreValue(f"theta_{name}_median", np.median(found) if len(found) else np.nan, MEDIANS[name])
        for a, b in combinations(classes, 2):
            yield lj3dkit.ScoreValue(f"theta_{a}_{b}_p", lj3dkit.mann_whitney(classes[a], classes[b]), "Mann-Whitney")


@lj3dkit.hookimpl
def register_scores(register: lj3dkit.Register) -> None:
    register("theta-fit", ThetaFit)
