"""Runs `lj3dkit fold` as users do, and scores the result with the public data's referee."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PUBLIC = Path(os.environ["LJ3DKIT_DATA"])
SCRATCH = tempfile.TemporaryDirectory()


class Run(NamedTuple):
    folder: Path
    cpu: float
    wall: float
    peak_mb: float

    def __str__(self):
        return f"{self.wall:.2f} s, {self.cpu:.2f} s of CPU, {self.peak_mb:.0f} MB"


def timed(*words):
    folder, started = Path(tempfile.mkdtemp(dir=SCRATCH.name)), time.perf_counter()
    process = subprocess.Popen([str(word).format(out=folder) for word in words], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, words
    return Run(folder, used.ru_utime + used.ru_stime, time.perf_counter() - started, used.ru_maxrss / 1024)


def fold(contacts, options):
    return timed(sys.executable, "-m", "lj3dkit", "fold", PUBLIC / contacts, "-o", "{out}", *options.split())


def referee(run, **files):
    words = [word for name, path in files.items() if path for word in (f"--{name}", PUBLIC / path)]
    return json.loads(
        subprocess.check_output([sys.executable, PUBLIC / "tools/score.py", run.folder / "model.3dg", *words])
    )
