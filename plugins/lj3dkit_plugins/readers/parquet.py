import os
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import reading
from lj3dkit.reading import ContactFile, Stream
from lj3dkit_plugins.readers import _binary
from lj3dkit_plugins.readers.lists import FourColumn

_MARK = b"PAR1"  # at both ends of the file
_PHASES = {"align1_haplotype": "phase1", "align2_haplotype": "phase2"}  # Pore-C's are 1 and 2, or -1 for unknown


@dataclass(frozen=True)
class Parquet:
    """A Parquet table with named columns, such as the contacts of Pore-C."""

    def sniff(self, file: ContactFile) -> float:
        return reading.BY_MARK * file.signature.startswith(_MARK)

    def stream(self, file: ContactFile) -> Stream:
        from arro3.io import read_parquet

        with _explained(file):
            names = [name for name in read_parquet(file.unpacked).schema.names if not name.startswith("__index_level")]

        def runs(chosen: list[int]) -> Iterator[list[np.ndarray]]:
            with _explained(file):
                for batch in read_parquet(file.unpacked, batch_size=reading.BATCH):
                    yield [_values(batch, names[column]) for column in chosen]

        file.use_columns([_PHASES.get(name, name) for name in names], runs)
        if not file.head.rows:
            raise lj3dkit.InputError(f"{file.path} has no rows")
        if not reading.named_columns(file):
            needs = f"`{reading.POINTS}` or `{reading.INTERVALS}`"
            raise lj3dkit.InputError(
                f"{file.path} has the columns {reading.listed(names, 20)}; it needs rows of {needs}"
            )
        return replace(FourColumn().stream(file), format="parquet")


@contextmanager
def _explained(file: ContactFile) -> Iterator[None]:
    """arro3 raises a bare Exception for damaged rows. For a damaged footer it panics, which also prints."""
    with _binary.explained(file, "Parquet file"):
        with file.unpacked.open("rb") as stored:
            stored.seek(-len(_MARK), os.SEEK_END)
            if stored.read() != _MARK:
                raise ValueError("its footer is missing")
        try:
            yield
        except BaseException as error:
            if type(error).__name__ in ("Exception", "PanicException"):
                raise ValueError(textwrap.shorten(str(error), 150)) from error  # it may list every byte
            raise


def _values(batch: Any, name: str) -> np.ndarray:
    from arro3.core import DataType

    column = batch.column(name)
    if DataType.is_numeric(column.type):
        values = np.array(column.to_pylist(), float) if column.null_count else column.to_numpy()
    else:
        values = np.array(column.to_pylist(), object)
    return np.maximum(values - 1, -1) if name in _PHASES else values


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    register("parquet", Parquet)
