"""The output folder. Workers build results in scratch; only the process that holds the lock moves them into place."""

import errno
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lj3dkit.errors import InputError, Lj3dkitError
from lj3dkit.io.inputs import checksum
from lj3dkit.io.results import check_destination

RECORD, VERSION = "cell.json", 1
TABLES = ("index.html", "cells.csv", "radial.csv", "distances.csv", "similarity.csv")
_LOCK = ".lj3dkit-batch"  # also marks the folder as one that batch wrote


@dataclass(frozen=True)
class Store:
    root: Path
    scratch: Path

    def current(self, folder: str) -> Path:
        return self.root / "cells" / folder

    def superseded(self, folder: str) -> Path:
        return self.root / "superseded" / folder

    def folders(self) -> list[str]:
        return sorted(path.name for path in (self.root / "cells").iterdir() if (path / RECORD).exists())

    def find(self, folder: str, fingerprints: Mapping[str, str], source: str) -> tuple[Path, dict[str, Any]] | None:
        """A whole result that was made from this input with these settings, and its record."""
        for place in (self.current(folder), *sorted(self.superseded(folder).glob("*"))):
            record = read_record(place)
            if has_settings(record, fingerprints) and record["input"] == source and _is_whole(place, record):
                return place, record
        return None

    def publish(self, folder: str, result: Path) -> None:
        if result != self.current(folder):
            self.retire(folder)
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
        earlier = [path for path in self.superseded(folder).glob("*") if not path.is_symlink() and read_record(path)]
        for place in earlier:
            own = {*read_record(place)["files"], RECORD}
            for path in [path for path in place.iterdir() if path.name in own]:
                path.unlink()
        for place in (*earlier, self.superseded(folder), self.superseded(folder).parent):
            with suppress(OSError):
                place.rmdir()


def check_output(root: Path, overwrite: bool) -> None:
    check_destination(root, overwrite=True)
    if not overwrite and not (root / _LOCK).exists():
        for name in (name for name in (*TABLES, "cells", "superseded") if os.path.lexists(root / name)):
            raise InputError(f"{root / name} was not written by batch; choose another folder, or add --overwrite")


@contextmanager
def open_store(root: Path) -> Iterator[Store]:
    """Take the folder for one run, and clear away what a killed run left."""
    from filelock import FileLock, Timeout

    with _explained_if_full(root):
        (root / _LOCK).mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / _LOCK / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another batch is writing to {root}; wait for it, or choose another folder") from None
        scratch = root / _LOCK / "scratch"
        try:
            for leftover in (scratch, *root.glob(".partial-*")):
                shutil.rmtree(leftover, ignore_errors=True)
            for name in TABLES:  # they describe the last run, and this one may not live to replace them
                (root / name).unlink(missing_ok=True)
            store = Store(root, scratch / uuid.uuid4().hex)
            store.scratch.mkdir(parents=True)
            (root / "cells").mkdir(exist_ok=True)
            yield store
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.release()


@contextmanager
def _explained_if_full(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise Lj3dkitError(
            f"cannot write to {root}: the disk is full or a quota is reached ({error.strerror}). "
            "Finished cells are kept; free some space and repeat the command to resume"
        ) from error


def write_record(result: Path, settings: str, source: str, row: dict[str, Any]) -> None:
    # `lj3dkit report` may redraw the page and the viewers' scripts, so they need only be there.
    files = {
        path.name: None if path.suffix in (".html", ".pml", ".cxc") else checksum(path)
        for path in sorted(result.iterdir())
    }
    record = {"format_version": VERSION, "settings": settings, "input": source, "files": files}
    (result / RECORD).write_text(json.dumps(record | {"row": row}) + "\n", encoding="utf-8")


def read_record(result: Path) -> dict[str, Any]:
    """Empty unless there is a record that this version can use."""
    try:
        record = json.loads((result / RECORD).read_bytes())
    except (OSError, ValueError):
        return {}
    is_ours = isinstance(record, dict) and record.keys() >= {"settings", "input", "files", "row"}
    return record if is_ours and record.get("format_version") == VERSION else {}


def has_settings(record: dict[str, Any], fingerprints: Mapping[str, str]) -> bool:
    return record.get("settings") in fingerprints.values()


def _is_whole(result: Path, record: dict[str, Any]) -> bool:
    return all(
        (result / name).is_file() and (expected is None or checksum(result / name) == expected)
        for name, expected in record["files"].items()
    )
