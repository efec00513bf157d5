from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import reading
from lj3dkit.reading import ContactFile, Stream
from lj3dkit_plugins.readers import _binary
from lj3dkit_plugins.readers.lists import FourColumn

# Pore-C's columns. Its haplotypes are 1 and 2, or -1 for unknown.
_PORE_C = {"chrom": "chrom", "start": "start", "end": "end", "mapping_quality": "mapq", "haplotype": "phase"}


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

        file.use_columns(_header(names), runs)
        if not reading.named_columns(file):
            needs = f"`{reading.POINTS}` or `{reading.INTERVALS}`"
            raise lj3dkit.InputError(
                f"{file.path} has the columns {reading.listed(names, 20)}; it needs rows of {needs}"
            )
        return replace(FourColumn().stream(file), format="parquet")


def _header(names: list[str]) -> list[str]:
    """Pore-C's names as plain ones. The ends of a fragment stand in for those of its alignment."""
    plain = {f"align{end}_{name}": f"{role}{end}" for name, role in _PORE_C.items() for end in "12"}
    if "align1_start" not in names:
        plain |= {f"align{end}_fragment_{edge}": f"{edge}{end}" for edge in ("start", "end") for end in "12"}
    return [plain.get(name, name) for name in names]


def _values(batch: Any, name: str) -> np.ndarray:
    values = batch.column(name).to_numpy(zero_copy_only=False)
    return np.maximum(values - 1, -1) if name in ("align1_haplotype", "align2_haplotype") else values


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    register("parquet", Parquet)
