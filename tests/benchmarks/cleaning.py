"""The filters `duplicates` and `credibility`: python tests/benchmarks/cleaning.py [PART]..."""

import resource
import sys
import time
from pathlib import Path

import numpy as np
from measure import PUBLIC, SCRATCH, fold, referee
from scipy.spatial import ConvexHull
from scipy.stats import mannwhitneyu

import lj3dkit
from lj3dkit.simulation.sampling import add_duplicates, add_false_contacts
from lj3dkit_plugins.filters.credibility import Credibility
from lj3dkit_plugins.filters.duplicates import Duplicates

ES1 = {"test": "bench/es1/test.pairs.gz", "reference": "bench/es1/published.3dg.gz"}
REAL = (
    "bench/es1/train90.pairs.gz",
    "bench/hires/train-phased.pairs.gz",
    "data/nagano2013/GSM1173493_cell-1.txt.gz",
    "data/nagano2017/1CDX1.12.txt.gz",
    "data/lee2019/GSM3748316.txt.gz",
    "data/lee2019/GSM3748247.cool",
    "data/ulianov2021/Cell1.10000.cool",
)


def read(path):
    return lj3dkit.read_contacts(PUBLIC / path)


def keys(contacts):
    return lj3dkit.pair_keys(contacts.pos1, contacts.pos2)


def medians(contacts, options=""):
    options += " --models 1 --threads 1 --write 3dg -r 100kb --seed"
    scores = [referee(fold(contacts, f"{options} {seed}"), **ES1) for seed in range(1, 6)]
    return " / ".join(f"{np.median([score[key] for score in scores]):.4f}" for key in ("near", "far", "trans", "rmsd"))


def accuracy():
    copied = Path(SCRATCH.name, "ten-copies.pairs")
    lj3dkit.write_pairs(add_duplicates(read("bench/es1/train25.pairs.gz"), 10, np.random.default_rng(0)), copied)
    listed = [f"bench/es1/{name}.pairs.gz" for name in ("train25", "train25-false30", "train25-false100")]
    for contacts in (*listed, copied):
        print(
            f"{Path(contacts).name}: {medians(contacts)}; unfiltered {medians(contacts, '--filter none --ploidy 1')}",
            flush=True,
        )


def estimates():
    cells = {name: read(f"bench/{name}.pairs.gz") for name in ("es1/train90", "es1/train10", "es1-chrX/test")}
    cells["nagano2013"], cells["nagano2017"] = read(REAL[2]), read(REAL[3])
    cells["simulated"] = lj3dkit.simulate(10, resolution="200kb", depth=30_000, uneven=0.5).contacts
    cells["simulated diploid"] = lj3dkit.simulate(10, resolution="200kb", depth=30_000, ploidy=2, phased=0).contacts
    for name, contacts in cells.items():
        real, found = Duplicates().clean(contacts).contacts, []
        for added in (0, 0.25, 1):
            cleaned = Credibility().clean(noisy := add_false_contacts(real, added))
            found.append(f"{cleaned.found['false_share']:.3f}")
            far = (noisy.chrom1 != noisy.chrom2) | (noisy.pos2 - noisy.pos1 > 5e6)
            chance, original = cleaned.contacts.weight[far], np.isin(keys(noisy), keys(real))[far]
            if added:
                wins = mannwhitneyu(chance[original], chance[~original]).statistic
                found[-1] += f" (AUC {wins / original.sum() / (~original).sum():.2f})"
        print(f"{name}, {len(real):,} contacts, with 0, 20% and 50% false ones added: {', '.join(found)}", flush=True)


def real():
    for path in REAL:
        merged = Duplicates().clean(read(path))
        weighed = Credibility().clean(merged.contacts)
        print(f"{path}: {merged.found | weighed.found}", flush=True)


def detection():
    def volumes(contacts, parameters):
        options = {"resolution": "100kb", "models": 1, "ploidy": 1, "parameters": parameters}
        models = [lj3dkit.fold(contacts, seed=seed, **options).structure for seed in range(1, 6)]
        chains = [model.xyz[model.bins.slices[model.bins.names.index("chrX")]] for model in models]
        return np.median([(lj3dkit.radius_of_gyration(xyz) ** 3, ConvexHull(xyz).volume) for xyz in chains], axis=0)

    contacts = read(REAL[0])
    ends = np.sum(np.array([contacts.chrom1, contacts.chrom2]) == contacts.names.index("chrX"), axis=0)
    thinned = contacts[np.random.default_rng(0).random(len(contacts)) < 0.5**ends]
    for parameters in ({}, {"crowding.detection": 0}):
        cube, hull = volumes(thinned, parameters) / volumes(contacts, parameters)
        print(f"chrX half as well seen, {parameters}: Rg^3 x {cube:.2f}, convex hull x {hull:.2f}", flush=True)


def speed():
    truth = lj3dkit.simulate(assembly="mm10", resolution="200kb", depth=1).truth
    for depth in (30_000, 100_000, 1_000_000, 10_000_000):
        contacts, seconds = lj3dkit.draw_contacts(truth, depth, false_rate=0.1), []
        for step in (Duplicates(), Credibility()):
            started = time.process_time()
            contacts = step.clean(contacts).contacts
            seconds.append(f"{time.process_time() - started:.3f} s")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{depth:,} contacts: {' and '.join(seconds)} of CPU; {peak:.0f} MB in all", flush=True)


for part in sys.argv[1:] or ("accuracy", "estimates", "real", "detection", "speed"):
    globals()[part]()
