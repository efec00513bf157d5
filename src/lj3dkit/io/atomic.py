"""Outputs appear whole or not at all, and replace nothing unasked."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lj3dkit.errors import InputError, writing_to


def refuse_existing(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists; choose another name, or add --overwrite to replace it")


def require_room(folder: Path, size: int) -> None:
    """Fail now unless `size` bytes and a margin can be written. HDF5 crashes on a full disk, and quotas hide."""
    block = bytes(1 << 20)
    with tempfile.TemporaryFile(dir=folder) as trial:
        trial.writelines([block] * (size // len(block) + 2))


@contextmanager
def scratch_in(folder: Path, output: Path) -> Iterator[Path]:
    """A hidden folder in which to make `output`. It is on the same file system, so that renaming is atomic."""
    with writing_to(output):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            yield Path(scratch)


@contextmanager
def atomic_file(path: str | Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same file name; it becomes `path` if the block succeeds."""
    path = Path(path)
    refuse_existing(path, overwrite)
    with scratch_in(path.parent, path) as scratch:
        yield Path(scratch, path.name)
        refuse_existing(path, overwrite)
        Path(scratch, path.name).replace(path)
