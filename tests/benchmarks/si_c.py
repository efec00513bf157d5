#!/usr/bin/env python
"""Give Si-C the command line that the suite `peers` calls: si_c.py CONTACTS.pairs KILOBASES SEED OUTPUT.3dg

SI_C names the folder `modeling` of github.com/TheMengLab/Si-C. Its get3Dstructure.sh has its input written into it and
needs MySQL's `replace`, so this takes the same steps, with Si-C's own scripts and programs, for one replica.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import combinations_with_replacement
from pathlib import Path


def read_pairs(path: str) -> tuple[dict[str, int], dict[tuple[int, int], list[str]]]:
    """Chromosome lengths, and rows of positions for each pair of chromosomes, which Si-C numbers from 1."""
    lines = [line.split() for line in Path(path).read_text().splitlines()]
    lengths = {words[1]: int(words[2]) for words in lines if words[0] == "#chromsize:"}
    lines = [words for words in lines if not words[0].startswith("#")]
    used = {name for words in lines for name in (words[1], words[3])}
    lengths = {name: length for name, length in lengths.items() if name in used}  # Si-C takes 20 at most
    number, rows = {name: n for n, name in enumerate(lengths, 1)}, defaultdict(list)
    for words in lines:
        (i, first), (j, second) = sorted([(number[words[1]], int(words[2])), (number[words[3]], int(words[4]))])
        rows[i, j].append(f"{first} {second}\n")
    return lengths, rows


def allow_one_chromosome(binned: Path, start: Path) -> None:
    """Si-C needs a list of trans contacts, and first arranges the chromosomes as points, which fails for one point."""
    (binned / "contactall/interlist.dat").mkdir()  # reads as empty, and outlives the script's `rm`
    (start / "runMD_Morse_list_block_all_noghost_prob_list_cell_v34_continue.o").write_text("#!/bin/sh\n")
    for attempt in range(1, 11):
        (start / f"output{attempt}.dat").write_text("0 0 0\n")


def main(contacts: str, kilobases: int, seed: int, output: str, work: Path) -> None:
    source, (lengths, rows) = Path(os.environ["SI_C"]), read_pairs(contacts)
    prepared, binned, replica = work / "contact/1kb_prepare", work / f"contact/{kilobases}kb_target", work / "md/all/1"
    prepared.mkdir(parents=True)
    shutil.copy(source / "contact/1kb_prepare/gettargetcontact.o", prepared)
    shutil.copytree(source / "contact/target_bk", binned, ignore=shutil.ignore_patterns("*.dat"))
    shutil.copytree(source / "MD_simulation/replica/bk", replica, ignore=shutil.ignore_patterns("*.dat"))
    for program in work.rglob("*.o"):
        program.chmod(0o755)
    if len(lengths) == 1:
        allow_one_chromosome(binned, replica / "startpoint")

    def run(folder: Path, *words: object, answers: str = "") -> None:
        subprocess.run(list(map(str, words)), cwd=folder, input=answers, text=True, stdout=subprocess.DEVNULL)

    for i, j in combinations_with_replacement(range(1, len(lengths) + 1), 2):
        (prepared / "rows.dat").write_text("".join(rows[i, j]))
        kept = f"intra_{i}_1kb.dat" if i == j else f"inter_{i}_{j}_1kb.dat"
        run(prepared, "./gettargetcontact.o", answers=f"rows.dat\n{kept}\n")
    (work / "lengths.dat").write_text("".join(f"{n} {length}\n" for n, length in enumerate(lengths.values(), 1)))
    run(binned, "bash", "doall.sh", len(lengths), kilobases, work / "lengths.dat")
    run(binned / "contactall", "bash", "do.sh", len(lengths))
    run(replica, "bash", "doall.sh", len(lengths), kilobases, seed)

    # These are the coordinates of its genome.pdb. Bead k of a chromosome starts at k bins.
    beads = [(name, start) for name, length in lengths.items() for start in range(0, length + 1, 1000 * kilobases)]
    places = zip(beads, (replica / "outputcoor.dat").read_text().splitlines(), strict=True)
    Path(output).write_text(
        "".join("\t".join([name, str(start), *xyz.split()]) + "\n" for (name, start), xyz in places)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], Path(folder))
