"""A user's copy of the Lennard-Jones energy against the built-in: the same structure, and the ratio of CPU times."""

import tempfile
import time
from pathlib import Path

import numpy as np

import lj3dkit
from lj3dkit_plugins.energies import lj

ROUNDS = 7


def timed(contacts, **options):
    start = time.process_time()
    result = lj3dkit.fold(contacts, method="lj3d", models=6, selector="energy", threads=1, **options)
    return time.process_time() - start, result.ensemble.xyz


if __name__ == "__main__":
    contacts = lj3dkit.simulate(1, length="166Mb", depth=600).contacts
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.py")
        copy.write_text(Path(lj.__file__).read_text().replace('"lj"', '"copy"'))
        runs = [(timed(contacts), timed(contacts, plugins=copy, energy="copy")) for _ in range(ROUNDS)]
    built_in, copied = (min(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
    print(f"built-in {built_in:.3f} s, copy {copied:.3f} s, ratio {copied / built_in:.3f} (target: at most 1.1)")
    print("same structures:", all(np.array_equal(ours[1], theirs[1]) for ours, theirs in runs))
