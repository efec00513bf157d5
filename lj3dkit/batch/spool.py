"""Holds the cells' structures on disk between their arrival and the tables, so that memory does not grow."""

import os
import pickle
from collections.abc import Iterator, Mapping
from typing import IO

from lj3dkit.structure import Structure


class Spool(Mapping[str, Structure]):
    """Structures by cell, in order of name. `file` is a temporary one that no other process can reach."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[str, int] = {}

    def __setitem__(self, name: str, structure: Structure) -> None:
        self._offsets[name] = self._file.seek(0, os.SEEK_END)
        pickle.dump(structure, self._file)

    def __getitem__(self, name: str) -> Structure:
        self._file.seek(self._offsets[name])
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._offsets))

    def __len__(self) -> int:
        return len(self._offsets)
