"""The tables of docs/energies.md: python tests/benchmarks/energies.py [PART]..."""

import json
import sys
from pathlib import Path

from measure import PUBLIC, fold, referee

ENERGIES = ("contact", "lj", "scl", "lorentzian", "mie", "square", "tether")
ERRORS = ("near", "far", "trans", "rmsd")
MAIN, ONE = ("es1/train90", "200kb"), "--models 1 --write 3dg"
CELLS = [("es1/train10", "400kb"), ("es1/train25-false30", "200kb"), ("es1/train90", "1Mb"), ("es1/train90", "50kb")]
CELLS += [("gm11/train90-phased10", "400kb"), ("hires/train-phased", "400kb")]


def scored(cell, energy, options=""):
    (name, resolution), plugin = cell, Path(__file__).with_name("own_energies.py")
    run = fold(f"bench/{name}.pairs.gz", f"-r {resolution} --plugin {plugin} --energy {energy} {options}")
    folder = (PUBLIC / "bench" / name).parent
    scores = referee(run, test=folder / "test.pairs.gz", reference=next(folder.glob("published.*"), None))
    guide = json.loads((run.folder / "summary.json").read_text()).get("guide", {})
    return scores | {"cpu": run.cpu, "moved": guide.get("moved", 0)}


def row(name, *numbers):
    print(f"| {name} | {' | '.join(f'{number:.3f}' for number in numbers)} |", flush=True)


def guided():
    for energy in ENERGIES:
        scores = min((scored(MAIN, energy) for _ in "12"), key=lambda scores: scores["cpu"])
        longer, alone = (scored(MAIN, energy, f"{ONE} {x}") for x in ("--set schedule.hardening=3000", "--guide none"))
        row(energy, *map(scores.get, (*ERRORS, "moved", "cpu")), longer["far"], alone["far"], alone["rmsd"])


def cells():
    for cell in CELLS:
        row(" at ".join(cell), *(scored(cell, energy, ONE)["far"] for energy in ENERGIES))


def unfelt():
    """The most that a term of zeros, and a wall that no model touches, move any error."""
    for cell in (MAIN, CELLS[0]):
        for energy in ENERGIES[:4]:
            plain, *added = (scored(cell, energy, f"{ONE} {add}") for add in ("", "--add zero", "--add wall"))
            row(f"{cell[0]}, {energy}", *(max(abs(each[key] - plain[key]) for key in ERRORS) for each in added))


for part in sys.argv[1:] or ("guided", "cells", "unfelt"):
    globals()[part]()
