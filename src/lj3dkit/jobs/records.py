"""What a finished job leaves beside its result, by which a later run knows it."""

import json
from pathlib import Path
from typing import Any, Literal

import msgspec

from lj3dkit import Lj3dkitError
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.stored_paths import without_folders


class Record(msgspec.Struct, kw_only=True):
    format_version: Literal[1] = 1
    settings: str  # the digest of a fingerprint
    input: str = ""  # that of the input, where it has its own
    files: dict[str, str | None] = {}  # the result's, with a checksum unless they need only be there
    row: dict[str, Any]  # its part of the table

    @staticmethod
    def read(path: Path, settings: str | None = None) -> "Record | None":
        """None if the file is absent, damaged, of another format, or made with other `settings`."""
        try:
            record = msgspec.convert(json.loads(path.read_bytes()), Record)
        except (OSError, ValueError):
            return None
        return record if settings in (None, record.settings) else None

    def write(self, path: Path) -> None:
        with atomic_file(path, overwrite=True) as scratch:
            scratch.write_text(json.dumps(msgspec.structs.asdict(self)) + "\n", encoding="utf-8")


def reason(error: Exception, paths: list[str]) -> str:
    """Why a job failed, fit for a table that may be published. `paths` are the job's files."""
    if isinstance(error, MemoryError):
        return "out of memory; try a coarser resolution, fewer models or fewer --workers"
    text = str(error) if isinstance(error, Lj3dkitError | OSError) else f"{type(error).__name__}: {error}"
    return " ".join(without_folders(text, paths).split())
