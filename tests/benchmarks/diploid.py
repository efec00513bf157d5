"""Haplotypes of a real cell, beside hickit if on PATH, and of simulated ones: python tests/benchmarks/diploid.py"""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import PUBLIC, SCRATCH

import lj3dkit


def recovered(path, contacts, hidden):
    """The share of hidden phases that a file of phase probabilities gets right; no answer is half right."""
    rows = [line.split() for line in Path(path).read_text().splitlines() if line[0] != "#"]
    chances = {(row[1], int(row[2]), row[3], int(row[4])): np.array(row[-4:], float) for row in rows}
    right = []
    for end, k in zip(*np.nonzero(hidden), strict=True):
        key = (
            contacts.names[contacts.chrom1[k]],
            contacts.pos1[k] + 1,
            contacts.names[contacts.chrom2[k]],
            contacts.pos2[k] + 1,
        )
        by_copy = chances.get(key, np.ones(4)).reshape(2, 2).sum(axis=1 - end)
        phase = (contacts.phase1, contacts.phase2)[end][k]
        right.append((np.sign(by_copy[phase] - by_copy[1 - phase]) + 1) / 2)
    return f"{np.mean(right):.1%} ({len(chances):,} contacts written)"


real = lj3dkit.read_contacts(
    PUBLIC / "data/tan2018/gm12878_11.clean.chr21_22.con.txt.gz", chrom="21,22", assembly="hg19"
)
for split in range(3):
    phases = np.array([real.phase1, real.phase2])
    hidden = (phases >= 0) & (np.random.default_rng(split).random(phases.shape) < 0.1)
    phase1, phase2 = np.where(hidden, np.int8(-1), phases)
    given, ours, theirs = (Path(SCRATCH.name, f"{name}{split}.pairs") for name in ("given", "ours", "hickit"))
    lj3dkit.write_pairs(replace(real, phase1=phase1, phase2=phase2), given)
    result = lj3dkit.fold(given)
    lj3dkit.write_pairs(result.haplotypes.contacts, ours, phase_probabilities=result.haplotypes.chances)
    print(
        f"{', '.join(result.summary['chains'])}; {hidden.sum()} hidden phases: lj3dkit {recovered(ours, real, hidden)}",
        end="",
    )
    if shutil.which("hickit"):
        subprocess.run(["hickit", "-i", given, "-u", "-o", theirs], check=True, stderr=subprocess.DEVNULL)
        print(f", hickit {recovered(theirs, real, hidden)}", end="")
    print(flush=True)

for sex in ("female", "male"):
    for share in (0.05, 0.1, 0.5):
        errors, copies_right = [], True
        for seed in range(3):
            truth, contacts = lj3dkit.simulate(
                6, depth=60_000, false_rate=0.01, ploidy=2, sex=sex, phased=share, seed=seed
            )
            model = lj3dkit.fold(contacts, resolution="100kb", models=1).structure
            copies_right &= model.bins.names == truth.bins.names
            errors.append(lj3dkit.rmsd(model.xyz, truth.xyz))
        print(f"{sex}, {share:.0%} phased: copies right {copies_right}; RMSD {np.round(sorted(errors), 3)}", flush=True)
