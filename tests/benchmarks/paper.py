"""Time the paper's experiments from scratch: python tests/benchmarks/paper.py (with LJ3DKIT_DATA set)."""

import os
import subprocess
import sys
import tempfile
import time

with tempfile.TemporaryDirectory() as folder:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "lj3dkit", "bench", "paper", "-o", folder], check=True)
    print(f"the paper suite: {time.perf_counter() - started:.0f} s, {sum(os.times()[2:4]):.0f} s of CPU")
