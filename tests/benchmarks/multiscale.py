"""The default method on the public cells: python tests/benchmarks/multiscale.py [PART]..."""

import shutil
import sys
import timeit
from dataclasses import replace
from functools import partial

import numpy as np
from measure import PUBLIC, fold, referee, timed

import lj3dkit
from lj3dkit.folding.models import solve_all
from lj3dkit.folding.recipe import make_recipe
from lj3dkit.registry import Registry
from lj3dkit.settings import Settings

ONE = "--models 1 --threads 1 --write 3dg"
CELLS = {
    "es1/train90": ("es1/test.pairs.gz", "es1/published.3dg.gz"),
    "es1/train25": ("es1/test.pairs.gz", "es1/published.3dg.gz"),
    "es1/train10": ("es1/test.pairs.gz", "es1/published.3dg.gz"),
    "es1-chrX/train": ("es1-chrX/test.pairs.gz", None),
    "gm11/train90": ("gm11/test.pairs.gz", "gm11/published.3dg.gz"),
    "gm11/train90-phased10": ("gm11/test.pairs.gz", "gm11/published.3dg.gz"),
    "sim/contacts": (None, "sim/truth.3dg.gz"),
}
ES1, GM11 = "bench/es1/train90.pairs.gz", "bench/gm11/train90.pairs.gz"


def accuracy():
    for name, files in CELLS.items():
        size, (test, reference) = "500kb" if "chrX" in name else "100kb", (file and f"bench/{file}" for file in files)
        runs = [fold(f"bench/{name}.pairs.gz", f"{ONE} -r {size} --seed {seed}") for seed in range(1, 6)]
        scores = [referee(run, test=test, reference=reference) for run in runs]
        keys = [key for key in ("near", "far", "trans", "rmsd") if key in scores[0]]
        medians = ", ".join(f"{key} {np.median([score[key] for score in scores]):.4f}" for key in keys)
        print(f"{name}: {medians}; {np.median([run.cpu for run in runs]):.2f} s of CPU", flush=True)


def traps():
    published = lj3dkit.read_structure(PUBLIC / "bench/es1/published.3dg.gz")
    for name in ("train90", "train10"):
        contacts = lj3dkit.read_contacts(PUBLIC / f"bench/es1/{name}.pairs.gz")
        models = [lj3dkit.fold(contacts, resolution="100kb", models=1, seed=seed).structure for seed in range(1, 21)]
        chain = np.array([models[0].bins.names.index(name) for name in published.bins.names])[published.bins.chain]
        errors = [
            lj3dkit.rmsd(model.locate(chain, published.bins.centre.astype(int)), published.xyz) for model in models
        ]
        between = lj3dkit.pairwise_rmsd(np.stack([model.xyz[model.values["support"] > 0] for model in models]))
        print(f"{name}, 20 seeds: RMSD to the published model {min(errors):.3f}-{max(errors):.3f}")
        print(f"  between seeds at most {between.max():.3f}; size {lj3dkit.radius_of_gyration(models[0].xyz):.2f}")


def verdict():
    run = fold(ES1, "--write 3dg")
    radial = referee(run, track="data/genomes/mm10.cpg.100k.txt.gz")["radial"]
    print(f"es1/train90: {lj3dkit.load_result(run.folder).summary['verdict']}; CpG against radius {radial}; {run}")
    contacts = lj3dkit.read_contacts(PUBLIC / ES1)
    order = np.random.default_rng(0).permutation(len(contacts))
    shuffled = run.folder / "shuffled.pairs"
    lj3dkit.write_pairs(replace(contacts, chrom2=contacts.chrom2[order], pos2=contacts.pos2[order]), shuffled)
    print("second ends shuffled:", lj3dkit.fold(shuffled).summary["verdict"])


def headline():
    """Against hickit, which must be on PATH. Ours is timed before and after it, as a machine's pace drifts."""
    ours = {"one model": f"{ONE} --ploidy 1 -r 100kb", "the default command": "--threads 1"}
    before = {name: [fold(ES1, options).cpu for _ in range(5)] for name, options in ours.items()}
    recipe = "-r1m -c1 -r10m -c5 -b4m -b1m -b200k -D5 -b100k -O {out}/model.3dg"
    peer = timed(shutil.which("hickit"), "-P1", "-i", PUBLIC / ES1, *recipe.split())
    for name, options in ours.items():
        cpu = np.median([*before[name], *(fold(ES1, options).cpu for _ in range(5))])
        print(f"{name}: {cpu:.3f} s of CPU, {peer.cpu / cpu:.0f} times as fast as hickit's {peer.cpu:.1f} s")


def speed():
    for contacts in (ES1, GM11, "bench/gm11/train90-phased10.pairs.gz"):
        print(contacts, min((fold(contacts, f"{ONE} -r 100kb") for _ in range(3)), key=lambda run: run.cpu))
        one, two = (
            min(fold(contacts, f"-r 100kb --models 4 --write 3dg --threads {n}").wall for _ in "12") for n in "12"
        )
        print(f"  four models: {one:.2f} s on one thread, {two:.2f} s on two: {one / two:.2f} times", flush=True)


def threads():
    """Building the models alone, without starting Python, reading, summarising and writing."""
    for path in (ES1, GM11):
        contacts = lj3dkit.read_contacts(PUBLIC / path)
        bins, recipe = (
            lj3dkit.Bins.regular(contacts.chromosomes, 100_000),
            make_recipe(Settings(), Registry(), "multiscale"),
        )

        def build(threads, contacts=contacts, bins=bins, recipe=recipe):
            return solve_all([lj3dkit.Problem(recipe, contacts, bins)] * 4, np.random.SeedSequence(0).spawn(4), threads)

        one, two = (min(timeit.repeat(partial(build, n), number=1, repeat=3)) for n in (1, 2))
        print(f"{path}: four models in {one:.2f} s on one thread, {two:.2f} s on two: {one / two:.2f} times")


def scale():
    for options in (f"{ONE} -r 200kb", f"{ONE} -r 20kb", "--models 1 -r 20kb", "-r 20kb"):
        print(f"gm11/train90 {options}: {fold(GM11, options)}", flush=True)


for part in sys.argv[1:] or ("accuracy", "traps", "verdict", "speed", "threads", "scale"):
    globals()[part]()
