"""What has been measured in each cell. It waits on disk, so that memory does not grow and a stopped study resumes."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import DecodeError, msgpack

from lj3dkit import Bins, Structure
from lj3dkit.errors import DiskFull, writing_to
from lj3dkit.io.structures.archive import ARCHIVE
from lj3dkit.jobs.workspace import locked


class Measures(NamedTuple):
    """Of one cell."""

    structure: Structure  # without coordinates; its values are the features of beads
    chains: dict[str, np.ndarray]
    figures: dict[str, Any]  # for its row among the cells


class MeasureStore:
    """A file for each cell, whose name covers the settings and the state of the cell's result."""

    def __init__(self, scratch: Path, root: Path, settings: str) -> None:
        self.scratch, self._root, self._settings = scratch, root, settings
        self._paths: dict[str, Path] = {}

    def has(self, folder: str) -> bool:
        """False also for a file that a kill cut short."""
        try:
            self.read(folder)
        except (FileNotFoundError, DecodeError):
            return False
        return True

    def write(self, folder: str, measures: Measures) -> None:
        structure, chains, figures = measures
        parts = asdict(structure.bins), structure.unit, structure.values, structure.arbitrary_copies, chains, figures
        self._path(folder).write_bytes(msgpack.encode(parts, enc_hook=_packed))

    def read(self, folder: str) -> Measures:
        bins, unit, values, arbitrary, chains, figures = msgpack.decode(
            self._path(folder).read_bytes(), ext_hook=_array
        )
        bins = Bins(**bins | {"names": tuple(bins["names"])})
        return Measures(Structure(bins, np.empty((0, 3)), unit, values, tuple(arbitrary)), chains, figures)

    def _path(self, folder: str) -> Path:
        if folder not in self._paths:
            state = (archive := self._root / folder / ARCHIVE).is_file() and archive.stat()
            key = self._settings, folder, state and (state.st_ino, state.st_size, state.st_mtime_ns)
            self._paths[folder] = self.scratch / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        return self._paths[folder]


@contextmanager
def open_store(output: Path, root: Path, settings: str) -> Iterator[MeasureStore]:
    """In a hidden folder beside `output`, which stays only if the run is stopped from outside or runs out of room."""
    scratch = output.with_name(f".{output.name}.unfinished")
    with writing_to(output), locked(scratch, output):
        try:
            yield MeasureStore(scratch, root, settings)
        except Exception as error:
            if not DiskFull.code_of(error):
                shutil.rmtree(scratch, ignore_errors=True)
            raise
        shutil.rmtree(scratch, ignore_errors=True)


def _packed(array: np.ndarray) -> msgpack.Ext:
    return msgpack.Ext(ord(array.dtype.char), array.tobytes())


def _array(code: int, data: memoryview) -> np.ndarray:
    return np.frombuffer(data, chr(code)).copy()
