"""`compartments` and `rabl` on sparse cells, and how `scl` scales: python tests/benchmarks/terms.py [PART]..."""

import sys
from pathlib import Path

import numpy as np
from measure import PUBLIC, SCRATCH, fold

import lj3dkit

SEEDS = range(11, 19)
CPG = {name: PUBLIC / f"data/genomes/{name}.cpg.100k.txt.gz" for name in ("mm10", "hg19")}
LAMIN = PUBLIC / "data/tracks/GSE181693_padamid_LaminB1_E14_25kb_E14.bw"


def thinned(contacts, count):
    return contacts.split(count / contacts.count.sum(), np.random.default_rng(0))


def cells():
    """Name, contacts to fold and to test, a reference, options, and the energies to try."""
    for name, assembly, counts in (("es1", "mm10", (3_000, 10_000)), ("gm11", "hg19", (20_000,))):
        train, test = (lj3dkit.read_contacts(PUBLIC / f"bench/{name}/{part}.pairs.gz") for part in ("train90", "test"))
        reference = lj3dkit.read_structure(PUBLIC / f"bench/{name}/published.3dg.gz")
        tracks = {"CpG": CPG[assembly]} | ({"lamin": LAMIN} if name == "es1" else {})
        added = {f"`compartments`, {what}": {"name": "compartments", "track": path} for what, path in tracks.items()}
        options = {"resolution": "200kb", "ploidy": 1} if name == "es1" else {"resolution": "400kb"}
        for count in counts:
            yield f"{name}, {count:,}", thinned(train, count)[0], test, reference, options, added | {"`rabl`": "rabl"}
    fly = lj3dkit.read_contacts(PUBLIC / "data/ulianov2021/Cell1.10000.cool")
    at = {c.name: c.end - 1 if c.name in ("chr2L", "chr3L", "chrX") else 0 for c in fly.chromosomes}
    (bed := Path(SCRATCH.name, "fly.bed")).write_text("".join(f"{name}\t{x}\t{x + 1}\n" for name, x in at.items()))
    added = {"`rabl`": {"name": "rabl", "centromeres": bed}}
    yield (
        "fly, 10,000",
        *thinned(fly, 10_000),
        None,
        {"resolution": "100kb", "ploidy": 1, "method": "multiscale"},
        added,
    )


def scores(structure, test, reference):
    errors, rmsd = lj3dkit.held_out_error(lj3dkit.Links.of(structure, test)), np.nan
    if reference is not None:
        matched = lj3dkit.match_loci(structure, reference)
        rmsd = lj3dkit.rmsd(matched.xyz, matched.reference)
    return [errors["near"], errors["far"], errors["trans"], rmsd]


def accuracy():
    """The mean over seeds of the plain fold, and then each energy's change of it with its standard error."""
    for name, train, test, reference, options, added in cells():
        for label, part in {"none": None, **added}.items():
            given = options | {"models": 1, "threads": 1, "add": [part] if part else []}
            found = np.array([scores(lj3dkit.fold(train, seed=s, **given).structure, test, reference) for s in SEEDS])
            if part is None:
                plain, shown = found, [f"{mean:.3f}" for mean in found.mean(axis=0)]
            else:
                change, error = (found - plain).mean(axis=0), (found - plain).std(axis=0, ddof=1) / np.sqrt(len(SEEDS))
                shown = [f"{mean:+.3f} ± {spread:.3f}" for mean, spread in zip(change, error, strict=True)]
            print(f"| {name} | {label} | {' | '.join(shown)} |", flush=True)


def cost():
    for models in ("--models 1 --write 3dg", ""):
        for added in ("", "--add bending", f"--add compartments --set compartments.track={CPG['mm10']}", "--add rabl"):
            options = f"-r 100kb --ploidy 1 --threads 1 {models} {added}"
            print(options, min((fold("bench/es1/train90.pairs.gz", options) for _ in "123"), key=lambda run: run.cpu))


def scaling():
    for beads in (100, 1_000, 10_000):
        cell = lj3dkit.simulate(1, length=beads * 200_000, resolution="200kb", depth=3 * beads, seed=12)
        lj3dkit.write_pairs(cell.contacts, path := Path(SCRATCH.name, f"{beads}.pairs"))
        for options in ("--models 2 --write 3dg", "")[: 1 + (beads <= 1_000)]:
            print(beads, options, fold(path, f"-m scl -r 200kb --set schedule.coarse=200kb --threads 1 {options}"))


for part in sys.argv[1:] or ("accuracy", "cost", "scaling"):
    globals()[part]()
