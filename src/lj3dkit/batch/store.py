"""Where a study keeps its cells. Workers build results in scratch; only the run itself moves them into place."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lj3dkit.io.inputs import checksum
from lj3dkit.jobs import Record

RECORD = "cell.json"
SPLITS = "split-cells"
TABLES = ("index.html", "cells.csv", "radial.csv", "distances.csv", "similarity.csv")


@dataclass(frozen=True)
class Store:
    root: Path

    def current(self, folder: str) -> Path:
        return self.root / "cells" / folder

    def superseded(self, folder: str) -> Path:
        return self.root / "superseded" / folder

    def folders(self) -> list[str]:
        return sorted(record.parent.name for record in self.root.glob(f"cells/*/{RECORD}"))

    def find(self, folder: str, settings: str, source: str) -> tuple[Path, Record] | None:
        """A whole result that was made from this input with these settings, and its record."""
        for place in (self.current(folder), *sorted(self.superseded(folder).glob("*"))):
            record = Record.read(place / RECORD, settings)
            if record and record.input == source and record.files.items() <= files_of(place).items():
                return place, record
        return None

    def publish(self, folder: str, result: Path) -> None:
        if result != self.current(folder):
            self.retire(folder)
            self.current(folder).parent.mkdir(exist_ok=True)
            result.rename(self.current(folder))
            with suppress(OSError):
                self.superseded(folder).rmdir()

    def retire(self, folder: str) -> None:
        """Move whatever is in a cell's place out of the way. Nothing is deleted."""
        if os.path.lexists(self.current(folder)):
            home = self.superseded(folder)
            home.mkdir(parents=True, exist_ok=True)
            number = 1 + max((int(path.name) for path in home.iterdir() if path.name.isdecimal()), default=0)
            self.current(folder).rename(home / str(number))

    def discard_superseded(self, folder: str) -> None:
        """Delete a cell's earlier results, but no file that the user put beside them."""
        home = self.superseded(folder)
        earlier = {place: Record.read(place / RECORD) for place in home.glob("*") if not place.is_symlink()}
        for place, record in earlier.items():
            for path in [path for path in place.iterdir() if path.name in (*record.files, RECORD)] if record else ():
                path.unlink()
        for place in (*earlier, home, home.parent):
            with suppress(OSError):
                place.rmdir()


def files_of(result: Path) -> dict[str, str | None]:
    """`lj3dkit report` may redraw the page and the viewers' scripts, so they get no checksum."""
    files = (path for path in sorted(result.iterdir()) if path.is_file())
    return {path.name: None if path.suffix in (".html", ".pml", ".cxc") else checksum(path) for path in files}
