"""Time `evaluate` on a genome of 60,000 beads, and set it beside the referee: python tests/benchmarks/evaluation.py."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

bench = Path(os.environ["LJ3DKIT_DATA"], "bench")
LJ3DKIT = [sys.executable, "-m", "lj3dkit"]


def evaluate(label, structure, contacts, *options):
    started = time.perf_counter()
    with subprocess.Popen(
        [*LJ3DKIT, "evaluate", structure, contacts, *options, "--json"], stdout=subprocess.PIPE
    ) as run:
        scores = json.load(run.stdout)
        usage = os.wait4(run.pid, 0)[2]
    print(
        f"{label}: {scores['beads']:,} beads, {scores['contacts']:,} contacts: {time.perf_counter() - started:.2f} s, "
        f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"
    )
    return scores


with tempfile.TemporaryDirectory() as folder:
    cell = ["--assembly=hg19", "--ploidy=2", "--depth=250000", "--false-rate=0.05"]
    subprocess.run([*LJ3DKIT, "simulate", "-o", folder, *cell], check=True, stdout=subprocess.DEVNULL)
    evaluate("simulated, a tenth phased", Path(folder, "cell.truth.3dg.gz"), Path(folder, "cell.pairs.gz"))

for name, assembly in (("es1", "mm10"), ("gm11", "hg19")):
    structure, track = bench / name / "published.3dg.gz", bench.parent / f"data/genomes/{assembly}.cpg.1m.txt"
    options = ["--test", bench / name / "test.pairs.gz", "--track", track]
    # The referee reads every position as a start.
    ours = evaluate(name, structure, bench / name / "train90.pairs.gz", *options, "--positions=starts")
    referee = json.loads(
        subprocess.check_output([sys.executable, bench.parent / "tools/score.py", structure, *options])
    )
    print("  ours / the referee's:", ", ".join(f"{key} {ours[key]:.5g} / {value}" for key, value in referee.items()))
