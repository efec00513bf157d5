"""Rank SCL's 50 stored models by mean TM-score, thinned and not: python tests/benchmarks/tm_ranking.py [WORKERS]."""

import os
import sys
import time
from pathlib import Path

import numpy as np

from lj3dkit.analysis.tmscore import ENSEMBLE_BEADS, pairwise_tm_scores

workers = int(sys.argv[1]) if len(sys.argv) > 1 else 2
folder = Path(os.environ["LJ3DKIT_DATA"], "data/scl_models/ES_cell/chr1/500k")
models = np.array([np.loadtxt(path) for path in sorted(folder.glob("*model*.txt"))])
means = []
for beads in (ENSEMBLE_BEADS, models.shape[1]):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    means.append(pairwise_tm_scores(models, beads, workers).mean(axis=1))
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
    print(f"{len(models)} models, {beads} beads, {workers} workers: {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)
thinned, full = means
print(f"the thinned choice ranks {1 + (full > full[thinned.argmax()]).sum()} without thinning")
print(f"the mean scores correlate at {np.corrcoef(thinned, full)[0, 1]:.4f}")
