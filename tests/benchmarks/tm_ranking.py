"""Rank SCL's 50 stored models by mean TM-score, thinned and not: python tests/benchmarks/tm_ranking.py [WORKERS]."""

import os
import sys
import time
from pathlib import Path

import numpy as np

from lj3dkit.analysis.tmscore import most_typical, pairwise_tm_scores

workers = int(sys.argv[1]) if len(sys.argv) > 1 else 2
folder = Path(os.environ["LJ3DKIT_DATA"], "data/scl_models/ES_cell/chr1/500k")
models = np.array([np.loadtxt(path) for path in sorted(folder.glob("*model*.txt"))])


def timed(label, function, **options):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    result = function(models, workers=workers, **options)
    wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
    print(f"{label}, {len(models)} models, {workers} workers: {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)
    return result


chosen = timed("selection", most_typical)
full = timed("without thinning", pairwise_tm_scores, max_beads=None).mean(axis=1)
print(f"the chosen model ranks {1 + (full > full[chosen]).sum()} without thinning")
