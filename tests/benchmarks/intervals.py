"""How often bench's 95% intervals cover the truth: python tests/benchmarks/intervals.py [DRAWS]

Two methods fold one simulated cell. Test contacts are drawn again and again, and the truth is the mean of all draws.
"""

import sys

import numpy as np

import lj3dkit
from lj3dkit.analysis.scores import apply_scores, every_score
from lj3dkit.harness.intervals import Runs, RunScore
from lj3dkit.registry import Registry

DRAWS, TEST = int(sys.argv[1]) if len(sys.argv) > 1 else 300, 2000
truth, train = lj3dkit.simulate(4, depth=5000, false_rate=0.05, seed=1)
folds = [
    lj3dkit.fold(train, resolution="100kb", models=1, threads=1, parameters=parameters).structure
    for parameters in ({}, {"chain.stiffness": 12})
]
scores = {name: score for name, score in every_score(Registry(), {}).items() if name in ("held-out", "banded-auc")}
found = []
for draw in range(DRAWS):
    test = lj3dkit.draw_contacts(truth, TEST, false_rate=0.05, seed=100 + draw)
    one, other = (
        {
            each.name: Runs([(0, RunScore(each.value, each.influence))])
            for each in apply_scores(scores, lj3dkit.Evidence(fold, train, test))
            if each.influence
        }
        for fold in folds
    )
    found.append([[one[name].interval(), other[name].minus(one[name])] for name in one])
mean, low, high = np.moveaxis(found, -1, 0)
covered = ((low < mean.mean(axis=0)) & (mean.mean(axis=0) < high)).mean(axis=0)
for name, (own, difference) in zip(one, covered, strict=True):
    print(f"{name:<12} covered: the score {own:.1%}, the paired difference {difference:.1%}")
