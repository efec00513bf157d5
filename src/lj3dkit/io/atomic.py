"""Outputs appear whole or not at all, and replace nothing unasked."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lj3dkit.errors import InputError


def refuse_existing(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists; choose another name, or add --overwrite to replace it")


@contextmanager
def atomic_file(path: str | Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same file name; it becomes `path` if the block succeeds."""
    path = Path(path)
    refuse_existing(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        refuse_existing(path, overwrite)
        Path(scratch, path.name).replace(path)
