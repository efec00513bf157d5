"""Accuracy and speed of SCL's method and the bulk methods.

LJ3DKIT_DATA=FOLDER python tests/benchmarks/bulk.py [PART...], which are named at the end
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import measure
import numpy as np

import lj3dkit
from lj3dkit.analysis.theta import theta_correlation
from lj3dkit.folding.choice import classify

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from bulk_map import write_bands, write_genome_map

SCL_SECONDS = 811  # CPU time of SCL itself for one model of Th1 chrX; time it again on another machine
DENSE_BINS = 6000
REAL_GENOME = "bulk_genome/pgs_2M_sampleMatrixRaw.txt.gz"


def data(path):
    return Path(os.environ["LJ3DKIT_DATA"], "data", path)


def timed(call, *arguments, **options):
    """The result, CPU seconds and wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    result = call(*arguments, **options)
    return result, time.process_time() - cpu, time.perf_counter() - wall


def gm06990_file(number):
    return next(data("bulk_gm06990/lordg").glob(f"IFList_Chr_{number}_1mb.txt*"))


def scl():
    contacts, correlations, seconds = lj3dkit.read_contacts(data("nagano2013/Th1_Cell1_chrX.txt")), [], []
    for seed in range(5):
        result, cpu, _ = timed(lj3dkit.fold, contacts, method="scl", models=1, seed=seed)
        bins = result.ensemble.bins
        correlations.append(theta_correlation(result.structure, lj3dkit.gaussian_theta(contacts.binned(bins), bins)))
        seconds.append(cpu)
    print(f"scl: Pearson(theta, distance) {np.round(correlations, 3)} (SCL -0.345)")
    print(f"scl: median {np.median(seconds):.2f} CPU s a model, {SCL_SECONDS / np.median(seconds):,.0f} times faster")


def gm06990():
    for method in (None, "lorentzian", "stress"):
        runs = [timed(lj3dkit.fold, gm06990_file(number), method=method, resolution="1Mb") for number in range(1, 24)]
        results, cpu, wall = zip(*runs, strict=True)
        used = "/".join({result.summary["method"] for result in results})
        mean = np.mean([result.summary["spearman"] for result in results])
        print(f"GM06990, {used}: mean Spearman {mean:.3f}; {sum(cpu):.1f} CPU s, {sum(wall):.1f} s")


def mogen():
    for label, parameters in (("default", {}), ("power = 1", {"mogen.power": 1})):
        for seed in range(3):
            options = {"method": "mogen", "resolution": "1Mb", "seed": seed, "parameters": parameters}
            result, cpu, _ = timed(lj3dkit.fold, gm06990_file(1), **options)
            fit = result.summary["fit"]
            print(
                f"mogen, chr1, {label}, seed {seed}: {fit['contacts_within']:.1%} of contacts, "
                f"{fit['non_contacts_beyond']:.1%} of non-contacts; {cpu:.1f} CPU s"
            )


def fish():
    folder = data("wang2016_imr90")
    tads, plain = folder / "tads_chr21_hg19.txt", {"energy.low": 0, "energy.high": 1}
    for method, label, extra in (
        ("stress", "plain power law", plain),
        ("stress", "plain, from the unit ball", plain | {"schedule.start": "ball"}),
        ("stress", "plain, half held out", plain | {"energy.held_out": 0.5}),
        ("stress", "thresholds searched", {}),
        ("stress", "thresholds searched, half held out", {"energy.held_out": 0.5}),
        ("sammon", "thresholds searched", {}),
    ):
        parameters = {"energy.fish": folder / "fish_distances_chr21.csv", "energy.loci": tads, **extra}
        summary = lj3dkit.fold(
            folder / "hic_tads_level_5kb.txt", bins=tads, method=method, parameters=parameters
        ).summary
        figures = ", ".join(f"{name} {value:.3f}" for name, value in summary["fit"].items())
        print(f"{method}, {label}: energy {summary['energy']:.2f}, {figures}")


def dense():
    """The whole command, on Poisson counts that fall with distance in a simulated chromosome."""
    truth = lj3dkit.simulate(1, length=DENSE_BINS * 25_000, resolution=25_000, depth=1).truth
    with tempfile.TemporaryDirectory() as folder:
        matrix = np.lib.format.open_memmap(Path(folder, "map.npy"), "w+", np.float32, (DENSE_BINS, DENSE_BINS))
        rng, span = np.random.default_rng(0), lj3dkit.radius_of_gyration(truth.xyz)
        for bead, point in enumerate(truth.xyz):
            distance = np.linalg.norm(truth.xyz[bead:] - point, axis=1) / span + 0.01
            matrix[bead, bead:] = matrix[bead:, bead] = 1 + rng.poisson(30 * distance**-2)
        matrix.flush()
        del matrix
        whole_command("dense", Path(folder, "map.npy"), "25kb", truth)


def genome():
    """The same for a human genome at 250 kb, in which a third of the pairs have a contact."""
    with tempfile.TemporaryDirectory() as folder:
        whole_command("genome", Path(folder, "map.cool"), "250kb", write_genome_map(f"{folder}/map.cool"))


def sampled():
    """Whether `blocks` costs accuracy: part of a real genome's map is folded, and judged on the rest."""
    whole = lj3dkit.read_contacts(data(REAL_GENOME))
    forced = {"blocks.most": 0, "blocks.most_filled": 0, "blocks.fewest": 0}
    for depth in (100_000_000, 600_000):
        train, test = whole.split(depth / whole.count.sum(), np.random.default_rng(0))
        for name, parameters in (("every pixel", {}), ("a sample", forced)):
            structure = lj3dkit.fold(train, method="sammon", threads=1, parameters=parameters).structure
            print(f"{depth:,} contacts, {name}: {held_out(structure, test)}", flush=True)


def refined():
    """The whole command on that map, with a fifth of its contacts spread over bins of 250 kb."""
    with tempfile.TemporaryDirectory() as folder:
        test = write_refined(f"{folder}/map.cool")
        run = default_fold(f"{folder}/map.cool", "250kb")
        print(f"refined: {run}; {held_out(lj3dkit.read_structure(run.folder), test)}")


def write_refined(path, width=250_000):
    """Within a chromosome, contacts fall as 1 / separation, which also fills the diagonal. Returns those left out."""
    train, test = lj3dkit.read_contacts(data(REAL_GENOME)).split(0.2, rng := np.random.default_rng(0))
    coarse, bins = (lj3dkit.Bins.regular(train.chromosomes, each) for each in (train.bin_size, width))
    matrix, parent = train.matrix(coarse), coarse.bead_at(bins.chain, bins.centre)
    parts = train.bin_size // width
    beside = np.append(np.diag(matrix, 1), 0)
    matrix += np.diag(np.maximum(beside, np.roll(beside, 1)) * (matrix.sum(axis=1) > 0))

    def pixels():
        for top in range(0, len(bins), 256):
            first, second = np.arange(top, min(top + 256, len(bins)))[:, None], np.arange(top, len(bins))
            usual = parts * np.maximum(parent[second] - parent[first], 1) / np.maximum(second - first, 1)
            share = np.where(bins.chain[first] == bins.chain[second], usual, 1) / parts**2
            yield top, rng.poisson(matrix[parent[first], parent[second]] * share)

    write_bands(path, bins, pixels())
    return test


def held_out(structure, test):
    """Spearman between frequency and distance. A pixel's distance is that between the centres of its bins."""
    from scipy.stats import spearmanr

    gaps = structure.locate(test.chrom1, test.pos1) - structure.locate(test.chrom2, test.pos2)
    distance, is_cis = np.linalg.norm(gaps, axis=1), test.chrom1 == test.chrom2
    cis, trans = (spearmanr(test.count[rows], distance[rows])[0] for rows in (is_cis, ~is_cis))
    return f"held-out Spearman {cis:.3f} in cis, {trans:.3f} in trans"


def default_fold(path, resolution):
    return measure.timed(sys.executable, "-m", "lj3dkit", "fold", path, "-r", resolution, "--threads", 1, "-o", "{out}")


def whole_command(name, path, resolution, truth):
    run = default_fold(path, resolution)
    result = lj3dkit.load_result(run.folder)
    summary, rmsd = result.summary, lj3dkit.rmsd(result.structure.xyz, truth.xyz)
    print(
        f"{name}, {summary['beads']:,} bins, {summary['bead_pairs']:,} pairs, {summary['method']}: {run}; "
        f"Spearman {summary['spearman']:.4f}, RMSD to the truth {rmsd:.3f}"
    )


def choice():
    contacts = lj3dkit.read_contacts(data("stevens2017/Cell_1_contacts.ncc.gz"))
    finding, cpu, _ = timed(classify, contacts)
    print(f"choice: {finding.kind} for {len(contacts):,} contacts in {cpu:.3f} CPU s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("scl", "gm06990", "mogen", "fish", "dense", "genome", "sampled", "refined", "choice"):
        globals()[name]()
