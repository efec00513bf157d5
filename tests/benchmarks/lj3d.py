"""The paper's method on the paper's cell: python tests/benchmarks/lj3d.py"""

import sys
from dataclasses import replace

import numpy as np
from measure import PUBLIC, fold, timed

import lj3dkit
from lj3dkit.analysis.theta import theta_correlation

CELL = "data/nagano2013/Th1_Cell1_chrX.txt"


def closed(result):
    """The share of contacting pairs, three or more beads apart, that end within the range of the wells."""
    pairs = result.contacts.binned(result.ensemble.bins)
    return np.mean([pairs[pairs.second - pairs.first >= 3].distances(xyz) <= 16 for xyz in result.ensemble.xyz])


print("--help:", min((timed(sys.executable, "-m", "lj3dkit", "--help") for _ in range(5)), key=lambda run: run.wall))
runs = [fold(CELL, f"--chrom chrX --method lj3d --resolution {size}") for size in ("500kb", "50kb")]
coarse, fine = (lj3dkit.load_result(run.folder) for run in runs)
print(f"500 kb: {runs[0]}\n50 kb: {runs[1]}")
for method in ("lj3d", "scl"):
    few, many = (
        fold(CELL, f"--method {method} --selector energy --threads 1 --write none --models {n}") for n in (2, 42)
    )
    print(f"one model of {method}: {(many.cpu - few.cpu) / 40:.3f} s of CPU")

bins, contacts = coarse.ensemble.bins, coarse.contacts
theta = lj3dkit.gaussian_theta(contacts.binned(bins), bins)
print(f"Pearson(theta, distance): {theta_correlation(coarse.structure, theta):.3f}")
print(f"contacts within 16: {closed(coarse):.1%}")
rng, end, span = np.random.default_rng(0), contacts.chromosomes[0].end, contacts.pos2 - contacts.pos1
start = rng.integers(end - span)
moved = {
    "anywhere": np.sort(rng.integers(end, size=(2, len(span))), axis=0),
    "keeping their span": (start, start + span),
}
for name, (pos1, pos2) in moved.items():
    control = lj3dkit.fold(replace(contacts, pos1=pos1, pos2=pos2), method="lj3d", selector="energy")
    real = closed(replace(control, contacts=contacts))
    print(f"  folded on contacts moved {name}: {closed(control):.1%} of those, {real:.1%} of the real ones")
refined = fine.structure.locate(bins.chain, bins.centre.astype(int))
print(f"50 kb from its parent: RMSD {lj3dkit.rmsd(refined, coarse.structure.xyz):.3f}")
whole = lj3dkit.fold(PUBLIC / "data/nagano2013/GSM1173493_cell-1.txt.gz", chrom="X", method="lj3d")
print("the same from the whole cell's file:", np.array_equal(whole.structure.xyz, coarse.structure.xyz))
scores = lj3dkit.pairwise_tm_scores(coarse.ensemble.xyz, None, 2).sum(axis=1) if "rank" in sys.argv else None
if scores is not None:
    print("rank of the selected model without thinning:", 1 + (scores > scores[coarse.selected]).sum())
