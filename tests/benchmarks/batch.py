"""Speed, scaling and memory of `lj3dkit batch`, and its recovery from kill -9. Linux only.

python tests/benchmarks/batch.py speed [--cells 500]
python tests/benchmarks/batch.py library [--cells 1000]
python tests/benchmarks/batch.py kills [--kills 20]

Further options go to `lj3dkit batch`.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import lj3dkit
from lj3dkit.simulation import draw_contacts, simulate

NUCLEI = 10  # of 2.7 Gb, like a mouse's; each gives many cells, with contacts drawn afresh
OPTIONS = ("--resolution", "1Mb", "--models", "1", "--write", "3dg")


def make_cells(folder, count):
    folder.mkdir()
    nuclei = [simulate(20, length="180Mb", resolution="200kb", seed=seed).truth for seed in range(min(NUCLEI, count))]
    paths = [folder / f"cell{index:04}.pairs.gz" for index in range(count)]
    for index, path in enumerate(paths):
        lj3dkit.write_pairs(draw_contacts(nuclei[index % NUCLEI], 20_000, seed=index), path)
    return paths


def make_library(path, count):
    """Unphased diploid human cells of 30,000 contacts, 2% of them false, in one file. Returns the nuclei, in turn."""
    from arro3.core import Array, DataType, Table
    from arro3.io import write_csv
    from xopen import xopen

    nuclei = [simulate(assembly="hg38", resolution="250kb", ploidy=2, depth=1, seed=seed).truth for seed in range(4)]
    with xopen(path, "wb", compresslevel=1, threads=0) as file:
        for index in range(count):
            cell = draw_contacts(nuclei[index % len(nuclei)], 30_000, phased=0, false_rate=0.02, seed=index)
            if not index:
                file.write(b"## pairs format v1.0\n")
                file.writelines(f"#chromsize: {each.name} {each.end}\n".encode() for each in cell.chromosomes)
                file.write(b"#columns: readID chrom1 pos1 chrom2 pos2 cell\n")
            words = Array([*cell.names, ".", f"cell{index:04}"], DataType.string())
            dot, barcode = (np.full(len(cell), len(cell.names) + k) for k in range(2))
            dot, chrom1, chrom2, barcode = (words.take(Array(k)) for k in (dot, cell.chrom1, cell.chrom2, barcode))
            columns = [dot, chrom1, Array(cell.pos1 + 1), chrom2, Array(cell.pos2 + 1), barcode]
            write_csv(Table.from_arrays(columns, names=list("123456")), file, header=False, delimiter="\t")
    return nuclei


def library(folder, count, options):
    """From that file to a study, with every output."""
    nuclei = make_library(folder / "library.pairs.gz", count)
    batch = ["batch", folder / "library.pairs.gz", "-o", folder / "study", "-r", "1Mb", "--models", "1", *options]
    for words in (batch, ["study", folder / "study"]):
        before = os.times()
        subprocess.run([sys.executable, "-m", "lj3dkit", *words], check=True)
        print(f"{words[0]}, {count} cells: {sum(os.times()[2:4]) - sum(before[2:4]):.1f} s of CPU", flush=True)
    print(pd.read_csv(folder / "study/cells.csv").value_counts(["status", "ploidy", "beads"]))
    against_truth(folder / "study", nuclei)


def against_truth(folder, nuclei):
    """Each model's RMSD from its nucleus, and whether the study gives each cell its nucleus's radial profile."""
    import anndata

    from lj3dkit.analysis.comparison import match_loci

    data = anndata.read_h5ad(folder / "study.h5ad")
    own = np.array([int(name.removeprefix("cell")) % len(nuclei) for name in data.obs_names])
    matches = (
        match_loci(lj3dkit.read_structure(folder / cell), nuclei[index])
        for cell, index in zip(data.obs["folder"], own, strict=True)
    )
    errors = [lj3dkit.rmsd(each.xyz, each.reference) for each in matches]
    print("RMSD, least, median, 99th percentile, most:", np.percentile(errors, [0, 50, 99, 100]).round(3))

    def radial(truth, copy):
        chain = np.array([truth.bins.names.index(name + copy) for name in data.var["chrom"]])
        xyz = truth.locate(chain, ((data.var["start"] + data.var["end"]) // 2).to_numpy())
        return np.linalg.norm(xyz - truth.xyz.mean(axis=0), axis=1)

    true = pd.DataFrame([radial(truth, "a") + radial(truth, "b") for truth in nuclei])
    likeness = np.array([true.corrwith(pd.Series(row), axis=1) for row in data.layers["radial"]])
    with_own = likeness[np.arange(len(own)), own]
    print(f"Pearson with the true radial profile: median {np.median(with_own):.3f}, least {with_own.min():.3f}")
    print(f"{np.sum(likeness.argmax(axis=1) == own)} of {len(own)} cells are most like their own nucleus")


def start(cells, output, options, cores=2, stderr=None):
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    return psutil.Popen(
        [sys.executable, "-m", "lj3dkit", "batch", *cells, "-o", output, *OPTIONS, *options],
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )


def measure(cells, output, options, cores):
    """Wall and CPU seconds, and the peak memory in MB of the command and of its largest worker."""
    before, process, peaks = os.times(), start(cells, output, options, cores), {}
    while process.poll() is None:
        with suppress(psutil.Error, OSError, IndexError):
            for each in (process, *process.children()):
                peaks[each.pid] = int(Path(f"/proc/{each.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        time.sleep(0.1)
    assert process.returncode == 0
    after, own = os.times(), peaks.pop(process.pid)
    wall, cpu = after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])
    print(
        f"{len(cells):4} cells, {cores} core(s): {wall:6.1f} s wall, {cpu:6.1f} s CPU; "
        f"peak {own:.0f} MB in the command, {max(peaks.values()):.0f} MB in a worker",
        flush=True,
    )
    return wall


def speed(folder, count, options):
    cells = make_cells(folder / "cells", count)
    measure(cells[: max(2, count // 5)], folder / "few", options, 2)
    two = measure(cells, folder / "two", options, 2)
    one = measure(cells, folder / "one", options, 1)
    print(f"two cores are {one / two:.2f} times as fast as one\nwith every cell finished already:")
    measure(cells, folder / "two", options, 2)


def models(output):
    """Every result in place. One that is not whole fails here."""
    found = {}
    for cell in sorted(output.glob("cells/*")):
        json.loads((cell / "cell.json").read_text())
        found[cell.name] = lj3dkit.load_result(cell).ensemble.xyz.tobytes(), (cell / "model.3dg").read_bytes()
    return found


def assert_same(output, reference):
    assert models(output) == models(reference)
    for name in ("radial.csv", "similarity.csv"):
        assert (output / name).read_bytes() == (reference / name).read_bytes()
    pd.testing.assert_frame_equal(
        *(pd.read_csv(each / "cells.csv").drop(columns="seconds") for each in (output, reference))
    )
    assert not list(output.rglob(".partial-*"))


def kills(folder, count, moments, options):
    """Each kill falls on a fresh run, anywhere in its course, and is followed by a run to the end."""
    cells, reference, output = make_cells(folder / "cells", count), folder / "reference", folder / "killed"
    duration, expected = measure(cells, reference, options, 2), models(reference)
    rng, finished = random.Random(0), []
    while len(finished) < moments:
        shutil.rmtree(output, ignore_errors=True)
        process = start(cells, output, options, stderr=subprocess.DEVNULL)  # loky reports what it clears up
        time.sleep(rng.uniform(0, duration))
        if process.poll() is not None:
            continue
        process.kill()
        process.wait()
        left = models(output)
        assert left.items() <= expected.items()
        finished.append(len(left))
        assert start(cells, output, options).wait() == 0
        assert_same(output, reference)
        print(f"kill {len(finished)}: {len(left)} cells were in place; resumed to the same results", flush=True)
    print(
        f"{moments} kills, with {np.sort(finished).tolist()} of {count} cells in place: every resumed run is identical"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("topic", choices=["speed", "library", "kills"])
    parser.add_argument("--cells", type=int)
    parser.add_argument("--kills", type=int, default=20)
    arguments, extra = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.topic == "speed":
            speed(Path(scratch), arguments.cells or 500, extra)
        elif arguments.topic == "library":
            library(Path(scratch), arguments.cells or 1000, extra)
        else:
            kills(Path(scratch), arguments.cells or 12, arguments.kills, extra)
