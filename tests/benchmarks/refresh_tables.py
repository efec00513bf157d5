"""Copy the tables of finished suites into the docs: python tests/benchmarks/refresh_tables.py RESULTS..."""

import json
import sys
from pathlib import Path

for folder in map(Path, sys.argv[1:]):
    suite = Path(json.loads((folder / "bench.json").read_text())["settings"]).stem
    opening, closing = f"<!-- results of bench {suite} -->\n", "<!-- end of results -->"
    for page in (Path(__file__).parents[2] / "docs").glob("*.md"):
        before, found, rest = page.read_text().partition(opening)
        if found:
            page.write_text(f"{before}{opening}\n{(folder / 'results.md').read_text()}\n{rest[rest.index(closing) :]}")
            print(f"{page}: {suite}")
