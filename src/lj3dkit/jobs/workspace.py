"""The output folder of a run: one writer at a time, and scratch space that is cleared however the run ends."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lj3dkit import InputError, Lj3dkitError
from lj3dkit.errors import writing_to
from lj3dkit.io.results import check_folder
from lj3dkit.jobs.executor import Executor, open_executor


def private_folder(root: Path, command: str) -> Path:
    """It holds the lock and the scratch space, and marks `root` as the command's own."""
    return root / f".lj3dkit-{command}"


@contextmanager
def open_workspace(private: Path, workers: int | None, scheduler: str | None) -> Iterator[Executor]:
    """Take the folder above `private` for one run, and yield what runs its jobs."""
    check_folder(root := private.parent)
    temporary = private / "scratch"
    with writing_to(root), open_executor(workers, scheduler, str(temporary)) as executor, locked(private, root):
        _clear(private)  # what a killed run left
        temporary.mkdir()
        try:
            yield executor
        finally:
            executor.close()  # first, so that no worker writes again
            _clear(private)


@contextmanager
def locked(private: Path, output: Path) -> Iterator[None]:
    """Make the folder `private` and keep other runs out of it."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(private / "lock", blocking=False):
            yield
    except Timeout:
        raise InputError(f"another run is writing to {output}; wait for it, or choose another output") from None


def _clear(private: Path) -> None:
    for leftover in (*private.glob("scratch*"), *private.parent.glob(".partial-*")):
        if leftover.is_file():
            leftover.unlink(missing_ok=True)
        shutil.rmtree(leftover, ignore_errors=True)


def new_scratch(private: Path) -> Path:
    """A free path for one attempt at a job; Dask may run a job on two workers at once."""
    if not private.is_dir():
        raise Lj3dkitError(f"a worker cannot see {private.parent}; it must be on shared storage, under the same path")
    return private / f"scratch-{uuid.uuid4().hex}"
