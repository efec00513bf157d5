"""Diploid cells without phases: python tests/benchmarks/unphased.py [table|rivals|replicates|limits|speed]..."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from measure import PUBLIC, SCRATCH, fold

import lj3dkit
from lj3dkit.simulation.sampling import add_false_contacts

ONE = "--models 1 --threads 1 --write 3dg"
CELLS = ["gm11/train90-unphased", "gm11/train25-unphased-false10", "hires/train-unphased"]


def scored(contacts, cell, options="", seeds=range(1, 6), relabel=True):
    """Medians over the seeds, and each seed's share of ends on the right copy."""
    bench, scores = PUBLIC / "bench" / cell, []
    words = ["--test", bench / "test.pairs.gz", *["--relabel"] * relabel]
    words += ["--reference", bench / "published.3dg.gz"] * (bench / "published.3dg.gz").exists()
    for seed in seeds:
        run = fold(contacts, f"{ONE} -r 100kb --seed {seed} {options}")
        printed = subprocess.check_output([sys.executable, PUBLIC / "tools/score.py", run.folder / "model.3dg", *words])
        scores.append(json.loads(printed) | {"cpu": run.cpu})
    keys = [key for key in ("near", "far", "trans", "rmsd", "copies", "cpu") if key in scores[0]]
    medians = ", ".join(f"{key} {np.median([score[key] for score in scores]):.3f}" for key in keys)
    return f"{medians}; copies by seed {[score.get('copies') for score in scores]}"


def written(contacts):
    path = Path(SCRATCH.name, f"{len(contacts)}.pairs")
    lj3dkit.write_pairs(contacts, path, overwrite=True)
    return path


def table():
    for name in CELLS:
        print(f"{name}: {scored(f'bench/{name}.pairs.gz', name.split('/')[0])}", flush=True)


def rivals():
    """The blend, and the same cells with their phases."""
    cases = [(name, "--ploidy 1") for name in CELLS] + [("gm11/train90-phased10", ""), ("hires/train-phased", "")]
    for name, options in cases:
        print(
            f"{name} {options}: {scored(f'bench/{name}.pairs.gz', name.split('/')[0], options, (1, 2, 3))}", flush=True
        )


def replicates():
    for name in ("hires/train-phased", "es1/train10"):
        for start in ("chains", "hyperspace"):
            ensemble = lj3dkit.fold(PUBLIC / f"bench/{name}.pairs.gz", resolution="400kb", start=start).ensemble
            between = lj3dkit.pairwise_rmsd(
                ensemble.xyz[:, ensemble.values["support"].reshape(-1, len(ensemble.bins))[0] > 0]
            )
            print(
                f"{name}, --start {start}: mean RMSD of four models {between[np.triu_indices(4, 1)].mean():.3f}",
                flush=True,
            )


def limits():
    """Thinnings of one real cell, with false contacts."""
    whole = lj3dkit.read_contacts(PUBLIC / f"bench/{CELLS[0]}.pairs.gz")
    for depth, false in [(5, 0), (10, 0), (20, 0), (40, 0), (20, 0.5), (40, 0.5), (40, 0.8)]:
        contacts = whole.split(1000 * depth / len(whole), np.random.default_rng(depth))[0]
        contacts = add_false_contacts(contacts, false / (1 - false)) if false else contacts
        found = scored(written(contacts), "gm11", "--ploidy 2 --single-copy none", (1, 2, 3))
        print(f"{depth},000 real contacts, {false:.0%} of all false: {found}", flush=True)


def speed():
    whole = lj3dkit.read_contacts(PUBLIC / f"bench/{CELLS[0]}.pairs.gz")
    small = written(whole.split(30_000 / len(whole), np.random.default_rng(0))[0])
    for contacts, size in ((f"bench/{CELLS[0]}.pairs.gz", "100kb"), (small, "1Mb")):
        print(f"{size}: {min((fold(contacts, f'{ONE} -r {size}') for _ in range(3)), key=lambda run: run.cpu)}")


for part in sys.argv[1:] or ("table", "rivals", "replicates", "limits", "speed"):
    globals()[part]()
