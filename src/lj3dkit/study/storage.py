"""study.h5ad, written and read one matrix at a time, so that memory does not grow with the number of features."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import h5py
import numpy as np

from lj3dkit import InputError, Lj3dkitError

FILE = "study.h5ad"


def from_extra(name: str, purpose: str) -> ModuleType:
    """A library that only the `study` extra installs."""
    try:
        return import_module(name)
    except ImportError:
        raise Lj3dkitError(f"{purpose} needs {name}; install it with: pip install 'lj3dkit[study]'") from None


def anndata() -> ModuleType:
    return from_extra("anndata", FILE)


def write_study(path: Path, layers: Iterable[tuple[str, np.ndarray]], **parts: Any) -> None:
    """`parts` are the other arguments of AnnData."""
    library = anndata()
    with library.settings.override(allow_write_nullable_strings=True):  # the text of pandas 3
        library.AnnData(**parts).write_h5ad(path)
    del parts
    with h5py.File(path, "a") as file:
        for name, matrix in layers:
            library.io.write_elem(file["layers"], name, matrix)


class StoredStudy:
    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self.about, self.obs, self.var = map(self.read, ("uns/lj3dkit", "obs", "var"))
        self.chain_features = [name for name in self.about["chain_features"] if name in file["obsm"]]
        self.bead_features = list(file["layers"])

    def read(self, key: str) -> Any:
        return anndata().io.read_elem(self._file[key])


@contextmanager
def open_study(path: Path) -> Iterator[StoredStudy]:
    anndata()
    if not path.is_file():
        raise InputError(f"there is no {path}; write it with `lj3dkit study`")
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise InputError(f"{path} is damaged, or is not AnnData: {error}") from None
    with file:
        if "uns/lj3dkit" not in file:
            raise InputError(f"{path} was not written by `lj3dkit study`")
        yield StoredStudy(file)
