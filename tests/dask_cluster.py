"""A real Dask scheduler and workers, each a process of its own, on loopback."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


@contextmanager
def dask_cluster(folder, workers=2):
    note = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", note]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *words, *shared], stderr=subprocess.DEVNULL, cwd=folder)
        for words in (["scheduler", "--port", "0"], *[worker] * workers)
    ]
    try:
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()
