"""Time and memory of splitting a barcoded file, beside `zcat | wc -l`. Linux only.

python tests/benchmarks/barcodes.py FOLDER [--rows 5000000 50000000]

Each file is gzipped and unsorted, with 2,000 cells among 100,000 barcodes. It is kept in FOLDER for the next run.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

CELLS, BARCODES, IN_CELLS = 2_000, 100_000, 0.8
SIZES = np.linspace(195e6, 61e6, 20).astype(int)
SPLIT = """
import sys, pathlib, lj3dkit.io.contacts.split as split, lj3dkit.io.contacts as contacts
split.write_split(contacts.open_stream(sys.argv[1]), pathlib.Path(sys.argv[2], "split"))
"""


def write_file(path, rows):
    rng = np.random.default_rng(0)
    barcodes = pl.Series(["".join(bases) for bases in rng.choice(list("ACGT"), (BARCODES, 16))])
    names = pl.Series([f"chr{number + 1}" for number in range(len(SIZES))])
    with xopen(partial := path.with_name(f"partial-{path.name}"), "wb", compresslevel=2, threads=0) as file:
        sizes = "".join(f"#chromsize: {name} {size}\n" for name, size in zip(names, SIZES, strict=True))
        columns = "readID chrom1 pos1 chrom2 pos2 strand1 strand2 pair_type barcode"
        file.write(f"## pairs format v1.0\n{sizes}#columns: {columns}\n".encode())
        for first in range(0, rows, 500_000):
            count = min(500_000, rows - first)
            in_cell, is_cis = rng.random(count) < IN_CELLS, rng.random(count) < 0.8
            cell = np.where(in_cell, rng.integers(CELLS, size=count), rng.integers(CELLS, BARCODES, count))
            chrom = rng.choice(len(SIZES), (2, count), p=SIZES / SIZES.sum())
            chrom[1, is_cis] = chrom[0, is_cis]
            position = rng.integers(1, SIZES[chrom])
            near = (position[0] + 10 ** rng.uniform(3, 7.5, count)).astype(int) % SIZES[chrom[0]] + 1
            position[1, is_cis] = near[is_cis]
            strands = [pl.Series(["+", "-"]).gather(rng.integers(2, size=count)) for _ in range(2)]
            table = ["SRR0000001." + pl.Series(np.arange(first, first + count)).cast(str)]
            table += [names.gather(chrom[0]), position[0], names.gather(chrom[1]), position[1], *strands]
            table += [pl.repeat("UU", count, eager=True), barcodes.gather(cell)]
            frame = pl.DataFrame(dict(zip(columns.split(), table, strict=True)))
            file.write(frame.write_csv(separator="\t", include_header=False).encode())
    partial.rename(path)


def cost(*command):
    """Wall seconds, CPU seconds and peak MB."""
    began = time.perf_counter()
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def measure(path):
    base = cost("sh", "-c", 'zcat "$0" | wc -l', path)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        wall, cpu, peak = cost(sys.executable, "-c", SPLIT, path, scratch)
        written = sum(file.stat().st_size for file in Path(scratch).rglob("*")) / 1e6
    print(
        f"{path.name} ({path.stat().st_size / 1e6:.0f} MB): zcat {base[0]:.1f} s wall, {base[1]:.1f} s CPU; "
        f"split {wall:.1f} s wall ({wall / base[0]:.2f}x), {cpu:.1f} s CPU ({cpu / base[1]:.2f}x), "
        f"peak {peak:.0f} MB, {written:.0f} MB written",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000_000, 50_000_000])
    parser.add_argument("--write", action="store_true", help="only write the files")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    for rows in arguments.rows:
        path = arguments.folder / f"{rows}.pairs.gz"
        if arguments.write:
            write_file(path, rows)
            continue
        if not path.exists():  # in a process of its own, since children inherit the peak memory of this one
            cost(sys.executable, __file__, arguments.folder, "--write", "--rows", str(rows))
        measure(path)
