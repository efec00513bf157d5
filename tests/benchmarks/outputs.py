"""Time, size and memory of the files that show a result. Run: python tests/benchmarks/outputs.py

Each figure comes from a fresh process, and includes importing the libraries that the file needs.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

CASES = [(20, 1_300, 100_000), (46, 1_305, 100_000), (46, 6_522, 20_000)]  # chains, beads in each, resolution
TARGETS = {(60_030, "report"): "under 3 s and 12 MB", (300_012, "report"): "under 20 MB"}


def measure(folder: Path, kind: str) -> None:
    from lj3dkit import report
    from lj3dkit.io.results import load_result
    from lj3dkit.io.structures import pdb_obstacle, write_structure

    result = load_result(folder)
    if kind == "pdb" and pdb_obstacle(result.ensemble.bins):
        return
    path, start = folder / f"model.{kind}", time.process_time()
    if kind == "report":
        path = report.write_report(result, folder)
    else:
        write_structure(result.structure, path)
    seconds, beads = time.process_time() - start, len(result.ensemble.bins)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = path.stat().st_size / 1e6
    print(f"{beads:>8,} {kind:>7} {seconds:7.3f} {size:8.1f} {peak:8.0f}  {TARGETS.get((beads, kind), '')}")


def main() -> None:
    from made_up import made_up

    from lj3dkit.io.results import write_result

    print("   beads    file   CPU s  size MB  peak MB  target", flush=True)
    for chains, beads, resolution in CASES:
        result = made_up([f"chr{n + 1}" for n in range(chains)], beads, 4, resolution, contacts=250_000)
        with tempfile.TemporaryDirectory() as folder:
            write_result(result, Path(folder), ())
            for kind in ("3dg", "cif", "pdb", "report"):
                subprocess.run([sys.executable, __file__, folder, kind], check=True)


if __name__ == "__main__":
    measure(Path(sys.argv[1]), sys.argv[2]) if len(sys.argv) > 1 else main()
