"""The figures of docs/study.md: `python tests/benchmarks/studies.py FOLDER [types|nulls|planted|cost|memory]...`

Folds are kept in FOLDER, and a later run uses them as they are.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import PUBLIC, timed
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import lj3dkit
from lj3dkit.io.structures.archive import write_archive
from lj3dkit.study import differences, study

ROOT = Path(sys.argv[1])
LEE, CPG = PUBLIC / "data/lee2019/cis_1mb", PUBLIC / "data/genomes/hg19.cpg.1m.txt"
LABELS = pd.read_csv(PUBLIC / "data/lee2019/cis_1mb_labels.tsv", sep="\t")
SHARES = (1, 0.3, 0.1)
RUNS = 40
rng = np.random.default_rng(0)


def command(*words):
    return timed(sys.executable, "-m", "lj3dkit", *words)


def fold(cells, name, *options):
    if not (ROOT / name / "cells.csv").exists():
        quick = ["--models", "1", "--write", "none", "--workers", "1"]
        print(f"batch {name}:", command("batch", cells, "-o", ROOT / name, *quick, *options), flush=True)
    return ROOT / name


def lee(share):
    """The folded cells, with each contact kept by that chance."""
    cells = LEE if share == 1 else ROOT / f"thinned-{share}"
    if not cells.exists():
        cells.mkdir(parents=True)
        for path in sorted(LEE.iterdir()):
            rows = pd.read_csv(path, sep="\t", header=None)
            rows[4] = rng.binomial(rows[4], share)
            rows[rows[4] > 0].to_csv(cells / path.stem, sep="\t", header=False, index=False)
    return fold(cells, f"lee-{share}", "-r", "1Mb")


def gathered(name, shares):
    """One batch of those cells. `shares` has a row for each of their copies, and a column for each cell."""
    tables = {share: pd.read_csv(lee(share) / "cells.csv").set_index("cell", drop=False) for share in SHARES}
    rows = [
        {**tables[share].loc[cell], "cell": f"{cell}@{share}", "folder": f"../lee-{share}/cells/{cell}", "type": kind}
        for row in shares
        for cell, kind, share in zip(LABELS["cell"], LABELS["type"], row, strict=True)
    ]
    (ROOT / name).mkdir(exist_ok=True)
    pd.DataFrame(rows).to_csv(ROOT / name / "cells.csv", index=False)
    return ROOT / name


def types():
    depths = {str(share): [share] * len(LABELS) for share in SHARES}
    depths["mixed"] = [SHARES[index] for index in rng.integers(len(SHARES), size=len(LABELS))]
    for names in ((), "contact_span", "track_in_contacts", "track_in_space", "compaction", "density"):
        scores = {}
        for depth, shares in depths.items():
            data = study(gathered("types", [shares]), track=CPG, names=names, workers=1, overwrite=True).load()
            clusters = KMeans(4, n_init=10, random_state=0).fit_predict(data.obsm["X_pca"])
            scores[depth] = round(adjusted_rand_score(data.obs["type"], clusters), 2)
        print(names or "default", scores, flush=True)


def nulls():
    made = study(gathered("nulls", [[share] * len(LABELS) for share in SHARES]), track=CPG, workers=1, overwrite=True)
    data, count = made.load(), len(LABELS)
    kinds = [np.flatnonzero(LABELS["type"] == kind) for kind in LABELS["type"].unique()]
    designs = {
        "shuffled, 25 and 25": [np.split(rng.permutation(count)[:50], 2) for _ in range(RUNS)],
        "shuffled, 25 and 75": [np.split(rng.permutation(count), [25]) for _ in range(RUNS)],
    }
    for copy, share in list(enumerate(SHARES))[1:]:
        orders = (rng.permutation(kinds[run % len(kinds)]) for run in range(RUNS))
        designs[f"12 and 13 others at {share}"] = [(each[:12], each[12:] + copy * count) for each in orders]
    for design, runs in designs.items():
        for run, (first, second) in enumerate(runs):
            cell = np.arange(len(data))
            data.obs[f"{design} {run}"] = np.select([np.isin(cell, first), np.isin(cell, second)], [1, 2], np.nan)
    data.write_h5ad(made.path)
    starts = rng.integers(5, 60, (100, 2)) + np.array([0, 65])
    pairs = [(f"chr{n % 10 + 1}:{a}Mb", f"chr{n % 10 + 1}:{b}Mb") for n, (a, b) in enumerate(starts)]
    for design in designs:
        for what, options in {
            "default": {},
            "every feature": {"names": made.features},
            "pairs": {"pairs": pairs},
        }.items():
            found = [len(differences(made.path, f"{design} {run}", **options).significant) for run in range(RUNS)]
            print(f"{design}, {what}: {np.count_nonzero(found)} of {RUNS} runs report a difference", flush=True)


def planted():
    """Groups are the 25 of 80 random nuclei with the least and the most of something, so its size is known."""
    truths = {}
    for seed, depth in enumerate(np.geomspace(5_000, 20_000, 80).astype(int)):
        truth, contacts = lj3dkit.simulate(6, length="80Mb", depth=depth, false_rate=0.02, seed=seed)
        if not (path := ROOT / f"simulated/{seed}.pairs").exists():
            lj3dkit.write_pairs(contacts, path)
        xyz = truth.xyz - truth.xyz.mean(axis=0)
        xyz /= np.linalg.norm(xyz, axis=1).mean()
        a, b, c = (
            xyz[truth.bins.slices[chain]][bead : bead + 10].mean(axis=0)
            for chain, bead in ((0, 200), (0, 600), (1, 300))
        )
        gyration = lj3dkit.radius_of_gyration(xyz[truth.bins.slices[2]])
        lengths = np.linalg.norm([c, a - b, a - c], axis=1)
        truths[f"{seed}"] = dict(zip(("radial", "cis", "trans", "gyration"), (*lengths, gyration), strict=True))
    truths = pd.DataFrame(truths).T
    groups = truths.rank().map(lambda rank: "low" if rank <= 25 else "high" if rank > 55 else None).add_suffix(" group")
    groups.to_csv(ROOT / "planted.csv", index_label="cell")
    for name, options in (("planted", ()), ("planted-1Mb", ("-r", "1Mb"))):
        folder = fold(ROOT / "simulated", name, "--ploidy", "1", *options)
        path = study(folder, sheet=ROOT / "planted.csv", resolution="1Mb", workers=1, overwrite=True).path
        for what, asked, row in (
            ("radial", {"names": "radial"}, "chrom == 'chr2' and start == 30_000_000"),
            ("cis", {"pairs": [("chr1:20.5Mb", "chr1:60.5Mb")]}, "feature == 'distance'"),
            ("trans", {"pairs": [("chr1:20.5Mb", "chr2:30.5Mb")]}, "feature == 'distance'"),
            ("gyration", {"names": "territory_gyration"}, "chrom == 'chr3'"),
        ):
            true = truths[what].groupby(groups[f"{what} group"]).mean().diff()["low"]
            found = differences(path, f"{what} group", "low", **asked).table.query(row).iloc[0]
            print(f"{name}, {what}: true {true:.3f}, found {found['difference']:.3f}, q {found['q']:.1g}")


def cost():
    print("study:", command("study", lee(1), "--track", CPG, "--overwrite"))


def memory():
    """One nucleus of 3,000 beads, with trans contacts, under 10,000 names."""
    cell = lj3dkit.simulate(assembly="hg19", resolution="1Mb", depth=100_000)
    shutil.rmtree(root := ROOT / "large", ignore_errors=True)
    bins, kinds = cell.truth.bins, 20
    for kind in range(kinds):
        own = cell.contacts.split(0.5, rng)[0]
        values = {"support": own.binned(bins).per_bead(len(bins)), "uncertainty": rng.random(len(bins))}
        ensemble = lj3dkit.Ensemble(
            bins, cell.truth.xyz[None] + rng.normal(0, 0.3, (len(bins), 3)), np.zeros(1), values=values
        )
        (root / f"cells/{kind}").mkdir(parents=True)
        write_archive(lj3dkit.Result(ensemble, 0, own, np.zeros(0), {}, {}), root / f"cells/{kind}/ensemble.npz")
    number = np.arange(10_000)
    for each in number[kinds:]:
        (root / f"cells/{each}").symlink_to(str(each % kinds))
    columns = {"cell": number, "folder": [f"cells/{each}" for each in number], "input": "x", "group": number % 2}
    pd.DataFrame(columns | {"contacts": 20_000 + number, "resolution": 10**6}).to_csv(root / "cells.csv", index=False)
    print("study:", command("study", root, "--track", CPG, "--workers", 1), flush=True)
    print("differences:", command("differences", root, "--group-by", "group"))
    shutil.rmtree(root)


for part in sys.argv[2:] or ("types", "nulls", "planted", "cost", "memory"):
    globals()[part]()
