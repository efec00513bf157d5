"""Time and memory of every command and of its Python function, on simulated inputs of three sizes.

    python tests/benchmarks/commands.py [WORD...] [--size usual] [--keep DIR]

A WORD limits the run to the rows whose name contains it. A command is a fresh process, so its figures include start-up.
A function runs where the libraries are loaded already, as in a notebook, and its memory is what the call adds.
The readers and writers of each format are timed by reading.py and outputs.py.
"""

import argparse
import json
import multiprocessing
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import lj3dkit

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))


class Size(NamedTuple):
    genome: tuple[int, str, int, int]  # chromosomes, length of the longest, resolution, contacts
    chain: int  # beads of one chromosome at 500 kb
    bulk: int  # beads of a dense map, whose size is their square
    cells: int
    jobs: int


SIZES = {
    "small": Size((4, "80Mb", 100_000, 10_000), chain=30, bulk=80, cells=1, jobs=1),
    "usual": Size((20, "175Mb", 200_000, 50_000), chain=100, bulk=250, cells=4, jobs=1),
    "large": Size((20, "175Mb", 20_000, 500_000), chain=1_000, bulk=790, cells=40, jobs=10),
}


class Case(NamedTuple):
    """Both forms run in the folder of one size's inputs, and write into `out`."""

    input: str
    command: str
    call: str


def folding(method: str, input: str, file: str, resolution: str, **more: int) -> Case:
    options = "".join(f" --{name} {value}" for name, value in more.items())
    return Case(
        input,
        f"fold {file} -m {method} -r {resolution} --write 3dg -o out/fold{options}",
        f"fold('{file}', 'out/fold', method='{method}', resolution='{resolution}', write='3dg', **{more})",
    )


CASES = {
    "simulate": Case(
        "random",
        "simulate -o out --name genome --chromosomes {chromosomes} --length {length} -r {resolution} --depth {depth}",
        "write_cell(simulate({chromosomes}, length='{length}', resolution={resolution}, depth={depth}), 'out')",
    ),
    "fold multiscale": folding("multiscale", "genome", "genome.pairs.gz", "{resolution}"),
    **{f"fold {name}": folding(name, "chain", "chain.pairs.gz", "500kb", models=2) for name in ("lj3d", "scl")},
    **{
        f"fold {name}": folding(name, "bulk", "bulk.cool", "100kb")
        for name in ("sammon", "stress", "lorentzian", "mogen")
    },
    "inspect": Case("genome", "inspect genome.pairs.gz", "inspect('genome.pairs.gz')"),
    "evaluate": Case(
        "result",
        "evaluate result genome.pairs.gz --reference genome.truth.3dg.gz",
        "evaluate(read_structure('result'), seen := read_contacts('genome.pairs.gz'), test=seen,"
        " reference=read_structure('genome.truth.3dg.gz'))",
    ),
    "compare": Case(
        "result",
        "compare result genome.truth.3dg.gz",
        "compare(read_structure('result'), read_structure('genome.truth.3dg.gz'))",
    ),
    "report": Case("result", "report result -o out/report.html", "report.write_report(load_result('result'), 'out')"),
    "plot": Case("result", "plot result -o out", "report.save_figures(load_result('result'), 'out')"),
    "picture": Case(
        "result", "picture result out/a.png", "report.write_picture(read_structure('result'), 'out/a.png')"
    ),
    "convert": Case("result", "convert result out/a.cif", "write_structure(read_structure('result'), 'out/a.cif')"),
    "export": Case(
        "result",
        "export result radial out/a.bedGraph",
        "write_bedgraph(read_structure('result'), 'radial', 'out/a.bedGraph')",
    ),
    "locate": Case("result", "locate result chr2:10Mb", "find_residues(read_structure('result').bins, 'chr2:10Mb')"),
    "features": Case("result", "features result -o out", "features('result', 'out')"),
    "sample": Case("result", "sample result --samples 4 -o out", "sample('result', 4)"),
    "batch": Case(
        "cells",
        "batch cells -r 1Mb --write 3dg -o out/study",
        "batch.batch('cells', 'out/study', resolution='1Mb', write='3dg')",
    ),
    "study": Case("batch", "study batch -o out/study.h5ad", "study.study('batch', 'out/study.h5ad')"),
    "differences": Case(
        "batch",
        "differences batch --group-by group -o out/a.csv",
        "study.differences('batch', 'group', output='out/a.csv')",
    ),
    "maps": Case("batch", "maps batch -o out", "study.distance_maps('batch', output='out')"),
    "bench": Case("suite", "bench suite.toml -o out/bench", "bench('suite.toml', 'out/bench')"),
    "plugins list": Case("nothing", "plugins list", ""),
    "plugins check": Case("nothing", "plugins check lj", ""),
}
# What these commands write is the input of later ones, which saves making it again.
REUSED = {
    "simulate": {name: name for name in ("genome.pairs.gz", "genome.truth.3dg.gz")},
    "fold multiscale": {"fold": "result"},
}
LOADED = """h5py arro3.io scipy.optimize scipy.spatial scipy.stats tmtools Bio.PDB
lj3dkit.pipeline lj3dkit.inspection lj3dkit.batch lj3dkit.harness.bench lj3dkit.study anndata cooler lj3dkit.simulation
lj3dkit.report.page lj3dkit.report.picture"""


def prepare(input: str, size: Size) -> str:
    """Make an input in the current folder, unless it is there, and describe it."""
    chromosomes, length, resolution, depth = size.genome
    match input:
        case "random":
            return f"{depth:,} contacts"
        case "genome" | "result":
            if not Path("genome.pairs.gz").exists():
                cell = lj3dkit.simulate(chromosomes, length=length, resolution=resolution, depth=depth)
                lj3dkit.write_cell(cell, ".", "genome")
            if input == "result" and not Path("result").exists():
                lj3dkit.fold("genome.pairs.gz", "result", method="multiscale", resolution=resolution, write="3dg")
            beads = len(lj3dkit.read_structure("genome.truth.3dg.gz").bins)
            return f"{beads:,} beads, {depth:,} contacts"
        case "chain":
            cell = lj3dkit.simulate(1, length=size.chain * 500_000, resolution="250kb", depth=3 * size.chain, seed=12)
            lj3dkit.write_cell(cell, ".", "chain", overwrite=True)
            return f"{size.chain:,} beads, 2 models"
        case "bulk":
            from bulk_map import write_bulk_map

            return f"{size.bulk:,} beads, {write_bulk_map('bulk.cool', size.bulk, 100_000):,} pixels"
        case "cells":
            for number in range(size.cells):
                if not (path := Path(f"cells/{number}.pairs.gz")).exists():
                    lj3dkit.write_pairs(lj3dkit.simulate(resolution="500kb", depth=5_000, seed=number).contacts, path)
            return f"{size.cells} × 240 beads"  # noqa: RUF001
        case "batch":
            if not Path("batch/study.h5ad").exists():
                many_cells(Path("batch"), 10 * size.cells)
            return f"{10 * size.cells} × 240 beads"  # noqa: RUF001
        case "suite":
            dataset = '[datasets.cell]\nsimulate = { depth = 5000, resolution = "500kb" }\nresolution = "1Mb"'
            Path("suite.toml").write_text(f"seeds = {size.jobs}\n{dataset}\n[methods.multiscale]\n")
            return f"{size.jobs} × 240 beads"  # noqa: RUF001
    return ""


def many_cells(root: Path, count: int, kinds: int = 5) -> None:
    """A batch and its study, in which a few folded cells stand under many names."""
    import pandas as pd

    from lj3dkit.study import study

    for number in range(count):
        if number < kinds:
            contacts = lj3dkit.simulate(resolution="500kb", depth=5_000, seed=number).contacts
            lj3dkit.fold(contacts, root / f"cells/{number}", resolution="1Mb", models=1, ploidy=1, write="none")
        else:
            (root / f"cells/{number}").symlink_to(str(number % kinds))
    cells = pd.DataFrame({"cell": range(count), "input": "x", "resolution": 10**6})
    columns = {
        "folder": "cells/" + cells["cell"].astype(str),
        "contacts": 5_000 + cells.index,
        "group": cells.index % 2,
    }
    cells.assign(**columns).to_csv(root / "cells.csv", index=False)
    study(root)


def time_command(words: str) -> list[float]:
    meter = [sys.executable, "-I", "-S", str(files("lj3dkit.harness") / "_meter.py"), "600"]
    listening, held = os.pipe()  # the meter ends the command when this closes
    with open(listening, "rb") as pipe, open(held, "wb"):
        command = [*meter, sys.executable, "-m", "lj3dkit", *shlex.split(words)]
        ended = subprocess.run(command, stdin=pipe, capture_output=True, text=True)
    cost = json.loads(ended.stdout)
    if cost["exit"]:
        sys.exit(f"lj3dkit {words} failed:\n{ended.stderr}")
    return [cost["wall_seconds"], cost["cpu_seconds"], cost["peak_mb"]]


def time_call(call: str) -> list[float]:
    def used() -> tuple[float, float, float]:
        own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        peak = own.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        return time.perf_counter(), own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime, peak

    names = {name: getattr(lj3dkit, name) for name in lj3dkit.__all__} | {"study": import_module("lj3dkit.study")}
    before = used()
    eval(call, names)
    return [now - then for now, then in zip(used(), before, strict=True)]


def apart(function, *arguments):
    """Call in a copy of a process that has only loaded the libraries, so that no run warms or bloats the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def row(name: str, size: str, described: str) -> str:
    case = CASES[name]
    blanks = dict(zip(("chromosomes", "length", "resolution", "depth"), SIZES[size].genome, strict=True))
    cells = [f"`{name}`", size if described else "", described]
    for measure, text in ((time_command, case.command), (lambda call: apart(time_call, call), case.call)):
        for blank, value in blanks.items():
            text = text.replace(f"{{{blank}}}", str(value))
        with tempfile.TemporaryDirectory(dir=".") as scratch:
            Path("out").unlink(missing_ok=True)
            Path("out").symlink_to(scratch)
            cells += map(format, measure(text), (".2f", ".2f", ",.0f")) if text else ["", "", ""]
            for made, kept in REUSED.get(name, {}).items():
                if not Path(kept).exists():
                    Path("out", made).rename(kept)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--size", choices=SIZES, action="append", help="only this size; repeatable")
    parser.add_argument("--keep", metavar="DIR", help="keep the inputs here, for the next run or for a profiler")
    options = parser.parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does
    multiprocessing.set_forkserver_preload(LOADED.split())
    print("| Command | Size | Input | Wall s | CPU s | Peak MB | Function: wall s | CPU s | Added MB |")
    print("|---|---|---|" + "--:|" * 6, flush=True)
    described = {}
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(options.keep or scratch).resolve()
        for name, case in CASES.items():
            if options.words and not any(word in name for word in options.words):
                continue
            for size in ["small"] if case.input == "nothing" else options.size or SIZES:
                (root / size).mkdir(parents=True, exist_ok=True)
                os.chdir(root / size)
                if (case.input, size) not in described:
                    described[case.input, size] = apart(prepare, case.input, SIZES[size])
                print(row(name, size, described[case.input, size]), flush=True)


if __name__ == "__main__":
    main()
