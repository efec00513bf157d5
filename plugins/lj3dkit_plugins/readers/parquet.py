from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import reading
from lj3dkit.reading import ContactFile, Stream
from lj3dkit_plugins.readers import _binary
from lj3dkit_plugins.readers.lists import FourColumn

_PHASES = {"align1_haplotype": "phase1", "align2_haplotype": "phase2"}  # Pore-C's are 1 and 2, or -1 for unknown


@dataclass(frozen=True)
class Parquet:
    """A Parquet table with named columns, such as the contacts of Pore-C."""

    def sniff(self, file: ContactFile) -> float:
        return reading.BY_MARK * file.signature.startswith(b"PAR1")

    def stream(self, file: ContactFile) -> Stream:
        from pyarrow import parquet

        with _binary.explained(file, "Parquet file"):
            table = parquet.ParquetFile(file.unpacked)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level")]

        def runs(chosen: list[int]) -> Iterator[list[np.ndarray]]:
            with _binary.explained(file, "Parquet file"):
                for batch in table.iter_batches(reading.BATCH, columns=[names[column] for column in chosen]):
                    yield [_values(batch, names[column]) for column in chosen]

        file.use_columns([_PHASES.get(name, name) for name in names], runs)
        if not reading.named_columns(file):
            needs = f"`{reading.POINTS}` or `{reading.INTERVALS}`"
            raise lj3dkit.InputError(
                f"{file.path} has the columns {reading.listed(names, 20)}; it needs rows of {needs}"
            )
        return replace(FourColumn().stream(file), format="parquet")


def _values(batch: Any, name: str) -> np.ndarray:
    values = batch.column(name).to_numpy(zero_copy_only=False)
    return np.maximum(values - 1, -1) if name in _PHASES else values


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    register("parquet", Parquet)
