"""Time and memory of reading contacts: `python tests/benchmarks/reading.py [--large] [--folder DIR]`.

Each figure comes from a fresh process, start-up included. `--large` adds 100 million pairs (6 GB of scratch space).
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

READ = """
import sys
from lj3dkit.genome import Bins
from lj3dkit.io.contacts import read_contacts
contacts = read_contacts(sys.argv[1], resolution=int(sys.argv[2]))
if contacts.source.format == "pairs" and contacts.bin_size is None:
    contacts = contacts.binned(Bins.regular(contacts.chromosomes, int(sys.argv[2])))
print(len(contacts))
"""


def write_pairs(path, rows):
    """Unsorted pairs on a genome of 20 x 150 Mb: a fifth trans, the rest with P(s) ~ 1/s."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import compute, csv
    from xopen import xopen

    rng, length = np.random.default_rng(0), 150_000_000
    names, strands = pa.array([f"chr{n}" for n in range(1, 21)]), pa.array(["+", "-"])
    with xopen(path, "wb", compresslevel=3, threads=0) as file:
        file.write(b"## pairs format v1.0\n")
        file.writelines(f"#chromsize: {name} {length}\n".encode() for name in names.to_pylist())
        file.write(b"#columns: readID chr1 pos1 chr2 pos2 strand1 strand2\n")
        for first in range(0, rows, step := min(rows, 1_000_000)):
            chrom, position = rng.integers(20, size=step), rng.integers(length, size=step)
            is_trans = rng.random(step) < 0.2
            distance = np.where(is_trans, rng.integers(length, size=step), 10 ** rng.uniform(3, 8, step))
            reads = compute.binary_join_element_wise("SRR1658581", pa.array(first + np.arange(step)).cast("str"), ".")
            columns = [
                reads,
                names.take(chrom),
                position + 1,
                names.take(np.where(is_trans, rng.integers(20, size=step), chrom)),
                (position + distance.astype(np.int64)) % length + 1,
                *(strands.take(rng.integers(2, size=step)) for _ in range(2)),
            ]
            options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
            csv.write_csv(pa.table(columns, names=list("abcdefg")), file, options)


def write_dense(path, bins):
    import numpy as np

    distance = np.abs(np.subtract.outer(np.arange(bins), np.arange(bins)))
    values = np.round(1000 / (1 + np.arange(bins)), 4)
    if path.suffix == ".npy":
        np.save(path, values[distance])
    else:
        words = np.array([str(value) for value in values], object)
        with path.open("w") as file:
            file.writelines("\t".join(words[row]) + "\n" for row in distance)


def made(path, writer, size):
    """Written by another process, since a child's peak memory counts that of its parent."""
    if not path.exists():
        call = f"import reading, pathlib; reading.{writer.__name__}(pathlib.Path({str(path.resolve())!r}), {size})"
        subprocess.run([sys.executable, "-B", "-c", call], cwd=Path(__file__).parent, check=True)
    return path


def measure(label, command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
    output = process.stdout.read().decode().strip()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{label:<34}{wall:7.2f} s wall {cpu:7.2f} s CPU {usage.ru_maxrss / 1000:6.0f} MB {output:>10}", flush=True)
    return wall, cpu


def read(label, path, resolution):
    return measure(label, [sys.executable, "-c", READ, path, str(resolution)])


def ratio(label, times, reference):
    print(f"  {label}: {times[0] / reference[0]:.2f} wall, {times[1] / reference[1]:.2f} CPU")


def main(folder, large):
    print("The last column is lines for zcat, and distinct pairs of bins for lj3dkit.")
    measure("import numpy", [sys.executable, "-c", "import numpy"])
    read("100,000 pairs at 100 kb", made(folder / "cell.pairs.gz", write_pairs, 100_000), 100_000)
    times = {}
    for millions in (10, 100) if large else (10,):
        path = made(folder / f"{millions}M.pairs.gz", write_pairs, millions * 10**6)
        zcat = measure(f"{millions}M pairs: zcat | wc -l", ["sh", "-c", f"zcat {shlex.quote(str(path))} | wc -l"])
        for resolution in (1_000_000, 100_000):
            times[millions, resolution] = read(f"{millions}M pairs at {resolution // 1000:,} kb", path, resolution)
            ratio("over zcat (at most 2)", times[millions, resolution], zcat)
            if millions == 100:
                ratio("over 10M (at most 11)", times[100, resolution], times[10, resolution])
    for name in ("dense.npy", "dense.txt"):
        read(f"6,000 bins from {name}", made(folder / name, write_dense, 6000), 10_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--folder", type=Path, help="keep the generated files here, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.folder or Path(scratch), arguments.large)
