"""Spots: the points of chromatin traces, each with its locus, as FOF-CT and Spacewalk hold them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, Bins
from lj3dkit.io.columns import refuse_rows
from lj3dkit.io.structures.atoms import FARTHEST
from lj3dkit.io.structures.labels import label_items, with_labels, word
from lj3dkit.io.text import Table
from lj3dkit.io.tracks import CHAIN_SHIFT, Intervals
from lj3dkit.structure import Structure


@dataclass(frozen=True, eq=False)
class Spots:
    """A trace lies on one chromosome. Traces and cells are numbered from 0 in the order of the file."""

    loci: Intervals
    xyz: np.ndarray  # NaN where a probe was not found
    trace: np.ndarray
    cell: np.ndarray | None = None
    unit: str = "arbitrary"
    items: dict[str, list[str]] = field(default_factory=dict)  # `structure_items`, if the traces are one structure

    def structure(self, model: int) -> Structure:
        """A trace, counted from 1; or a cell, if the file has cells and several chromosomes."""
        if "trace_names" in self.items:
            _check_model(self.loci.path, "structure", model, 1)
            if len(names := list(map(unquote, self.items["trace_names"]))) != self.trace.max() + 1:
                raise InputError(f"{self.loci.path} names {len(names):,} traces in its header, but has others")
            return with_labels(self._of_traces(dict(enumerate(names))), self.items)
        by_cell = self.cell is not None and len(self.loci.names) > 1
        number = self.cell if self.cell is not None and by_cell else self.trace
        _check_model(self.loci.path, "cell" if by_cell else "trace", model, number.max() + 1)
        rows = (number == model - 1) & np.isfinite(self.xyz).all(axis=1)
        if not rows.any():
            raise InputError(f"model {model} of {self.loci.path} has no positions; choose another with --model")
        names_of_traces, paired = self._copies(rows)
        return with_labels(self._of_traces(names_of_traces), {"arbitrary_copies": list(map(word, paired))})

    def _copies(self, rows: np.ndarray) -> tuple[dict[int, str], list[str]]:
        """A name for each trace, and the chromosomes with two copies. Further traces of one are `chr1#3` and so on."""
        found: dict[str, list[int]] = {}
        sizes = Counter(zip(self.loci.chrom[rows].tolist(), self.trace[rows].tolist(), strict=True))
        for chrom, trace in sorted(sizes, key=lambda key: (key[0], -sizes[key])):
            found.setdefault(self.loci.names[chrom], []).append(trace)
        names = {
            trace: name if len(traces) == 1 else name + (COPY_SUFFIXES[copy] if copy < 2 else f"#{copy + 1}")
            for name, traces in found.items()
            for copy, trace in enumerate(traces)
        }
        return names, [name for name, traces in found.items() if len(traces) > 1]

    def _of_traces(self, names: dict[int, str]) -> Structure:
        chain = np.full(self.trace.max() + 1, -1)
        chain[list(names)] = range(len(names))
        rows = (chain[self.trace] >= 0) & np.isfinite(self.xyz).all(axis=1)
        bins, bead = probe_bins([*names.values()], chain[self.trace[rows]], self.loci.start[rows], self.loci.end[rows])
        return Structure(bins, mean_points(bead, self.xyz[rows], len(bins)), self.unit)


def _check_model(path: str, what: str, model: int, count: int) -> None:
    if not 1 <= model <= count:
        raise InputError(f"{path} has no {what} {model}; choose one from 1 to {count:,}")


def table_spots(table: Table, columns: Sequence[int], traces: Iterable[Hashable]) -> Spots:
    """From the `columns` of chromosome, start, end, x, y and z, and each row's label of its trace."""
    if not table.rows:
        raise InputError(f"{table.path} holds no spots")
    names, start, end = table.texts(columns[0]), table.integers(columns[1]), table.integers(columns[2])
    refuse_rows(table, end < start, "this locus ends before it starts")
    xyz = np.column_stack([table.numbers(column) for column in columns[3:]])
    refuse_rows(table, (np.abs(xyz) >= FARTHEST).any(axis=1), "a coordinate is infinite or absurdly large")
    loci = Intervals.named(table.path, names, start, np.maximum(end, start + 1))
    return Spots(loci, xyz, numbered(zip(traces, names, strict=True)))


def numbered(labels: Iterable[Hashable]) -> np.ndarray:
    """From 0, in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)


def probe_bins(names: Sequence[str], chain: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[Bins, np.ndarray]:
    """A bin for each distinct start on each chain that has any, and the bin of each spot."""
    _, first, bead = np.unique((chain << CHAIN_SHIFT) + start, return_index=True, return_inverse=True)
    present, offsets = np.unique(chain[first], return_index=True)
    start, end = start[first], end[first]
    widths, times = np.unique(end - start, return_counts=True)
    kept = tuple(names[each] for each in present)
    return Bins(kept, np.append(offsets, len(first)), start, end, int(widths[times.argmax()])), bead


def mean_points(slot: np.ndarray, xyz: np.ndarray, slots: int) -> np.ndarray:
    """Several spots of one probe stand at their centre; none gives NaN."""
    total = np.column_stack([np.bincount(slot, axis, slots) for axis in xyz.T])
    count = np.bincount(slot, minlength=slots)[:, None]
    return np.divide(total, count, out=np.full((slots, 3), np.nan), where=count > 0)


def structure_items(structure: Structure) -> dict[str, list[str]]:
    """What makes a file's traces one structure again."""
    return {"trace_names": list(map(word, structure.bins.names)), **label_items(structure)}
