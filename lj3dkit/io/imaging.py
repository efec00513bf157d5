"""FISH distances and chromatin traces."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lj3dkit.analysis.imaging import Measured
from lj3dkit.contacts import Contacts, Source
from lj3dkit.errors import InputError
from lj3dkit.genome import UNNAMED, Bins, Chromosome
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.text import Table, is_number, read_table
from lj3dkit.io.tracks import read_bed_table, table_intervals
from lj3dkit.structure import Structure

MAX_PROBES = 3_000
MAX_SPOTS = 20_000_000
TRACE_LAYOUT = "`trace segment x y z`"


@dataclass(frozen=True, eq=False)
class Traces:
    """The positions of the same probes in many imaged chromosomes."""

    path: str
    probes: Bins
    xyz: np.ndarray  # (traces, probes, 3), NaN where a probe was not found

    @property
    def found(self) -> np.ndarray:
        """Which probes each trace has."""
        return np.isfinite(self.xyz).all(axis=2)

    def structure(self, number: int) -> Structure:
        """One trace, counted from 1 in the order of the file, without its missing probes."""
        row = self._row(number)
        found, probes = self.found[row], self.probes
        if found.sum() < 3:
            raise InputError(f"trace {number} of {self.path} has only {found.sum()} positions; choose another")
        bins = Bins(probes.names, np.array([0, found.sum()]), probes.start[found], probes.end[found], probes.resolution)
        return Structure(bins, self.xyz[row, found])

    def distances(self, number: int | None = None) -> Measured:
        """The distances in one trace, or else their medians over all."""
        xyz = self.xyz if number is None else self.xyz[[self._row(number)]]
        matrix = np.empty((len(self.probes),) * 2)
        for probe, row in enumerate(matrix):
            lengths = np.ma.masked_invalid(np.linalg.norm(xyz[:, probe:] - xyz[:, probe, None], axis=2))
            row[probe:] = np.ma.median(lengths, axis=0).filled(np.nan)
        return _from_matrix(self.path, self.probes, matrix)

    def _row(self, number: int) -> int:
        if not 1 <= number <= len(self.xyz):
            raise InputError(f"{self.path} has traces 1 to {len(self.xyz):,}, and no trace {number}")
        return number - 1


def read_traces(path: str | Path, loci: str | Path) -> Traces:
    """Rows of `trace segment x y z`, with segments counted from 1; `loci` says where they lie (see `read_probes`).

    The order of the axes does not matter. Words in later columns, such as a cell-cycle phase, are part of the trace's
    name, since numbering may restart with them.
    """
    table = read_table(path)
    if max((len(row.fields) for row in table.rows), default=0) < 5:
        raise InputError(f"{path} holds no traces; expected rows of {TRACE_LAYOUT}")
    numbers: dict[tuple[str, ...], int] = {}
    labels = [(row.fields[0], *(word.lower() for word in row.fields[5:] if not is_number(word))) for row in table.rows]
    trace = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
    segment = table.integers(1)
    for row in np.flatnonzero((segment < 1) | (segment > MAX_PROBES))[:1]:
        raise table.error(row, f"segments count from 1 to at most {MAX_PROBES:,}; expected {TRACE_LAYOUT}")
    count = int(segment.max())
    if len(numbers) * count > MAX_SPOTS:
        raise InputError(f"{path} has {len(numbers):,} traces of {count:,} segments; the limit is {MAX_SPOTS:,} in all")
    first = np.unique(trace * (count + 1) + segment, return_index=True)[1]
    for row in np.setdiff1d(np.arange(len(trace)), first)[:1]:
        raise table.error(row, f"this trace has segment {segment[row]} already; expected {TRACE_LAYOUT}")
    xyz = np.full((len(numbers), count, 3), np.nan)
    xyz[trace, segment - 1] = np.column_stack([table.numbers(column) for column in (2, 3, 4)])
    return Traces(str(path), read_probes(loci, count), xyz)


def read_fish(path: str | Path, loci: str | Path | None = None) -> Measured:
    """Rows of `chrom1 pos1 chrom2 pos2 distance`; or, with `loci`, a square matrix. Empty or 0 means not measured."""
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no distances")
    if loci is None:
        return _from_list(table)
    size = len(table.rows)
    widest = max(len(row.fields) for row in table.rows)
    if widest not in (size, size - 1) or size > MAX_PROBES:  # an empty diagonal shortens a lower triangle
        raise InputError(
            f"{path} has {size:,} rows of {widest:,} fields; with --loci it must be a square matrix of at most "
            f"{MAX_PROBES:,} probes, without row or column labels"
        )
    matrix = np.column_stack([_distances(table, column) for column in range(size)])
    if (np.diag(matrix) > 0).any():
        raise InputError(f"{path} is not a matrix of distances: its diagonal is not 0")
    return _from_matrix(str(path), read_probes(loci, size), np.fmax(matrix, matrix.T))


def read_probes(loci: str | Path, count: int) -> Bins:
    """`count` probes from a region that they tile, such as chr21:28Mb-29.95Mb, or from a file with a row for each.

    The rows are `chrom start end`, or `start end`, in order along one chromosome.
    """
    if ":" in str(loci) and not Path(loci).exists() and (window := ReadOptions(region=str(loci)).window):
        edges = np.linspace(window.start, window.end, count + 1).round().astype(np.int64)
        name, start, end = window.name, edges[:-1], edges[1:]
    else:
        table = read_bed_table(loci)
        intervals = table_intervals(table, UNNAMED if table.width == 2 else None)
        if len(intervals) != count or len(intervals.names) > 1:
            raise InputError(f"{loci} has {len(intervals):,} rows; list the {count:,} probes, all on one chromosome")
        name, start, end = intervals.names[0], intervals.start, np.maximum(intervals.end, intervals.start + 1)
    if (np.diff(start) <= 0).any():
        raise InputError(f"the probes of {loci} must start at ascending positions")
    return Bins((name,), np.array([0, count]), start, end, int(np.median(end - start)))


def _from_list(table: Table) -> Measured:
    if max(len(row.fields) for row in table.rows) != 5:
        raise table.error(0, "expected `chrom1 pos1 chrom2 pos2 distance`; for a matrix, give its probes with --loci")
    names, chrom = np.unique(table.texts(0) + table.texts(2), return_inverse=True)
    position = np.stack([table.integers(1), table.integers(3)])
    return _measured(str(table.path), names.tolist(), chrom.reshape(2, -1), position, _distances(table, 4))


def _from_matrix(path: str, probes: Bins, matrix: np.ndarray) -> Measured:
    ends = np.array(np.triu_indices(len(probes), 1))
    return _measured(path, list(probes.names), probes.chain[ends], probes.centre[ends].astype(np.int64), matrix[*ends])


def _distances(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column)
    for row in np.flatnonzero((values < 0) | np.isinf(values))[:1]:
        raise table.error(row, f"column {column + 1} holds {values[row]}, which is not a distance")
    return values


def _measured(path: str, names: list[str], chrom: np.ndarray, position: np.ndarray, distance: np.ndarray) -> Measured:
    known = distance > 0
    if not known.any():
        raise InputError(f"{path} holds no distances above 0")
    chromosomes = tuple(Chromosome(name, int(position.max()) + 1) for name in names)
    loci = Contacts(chromosomes, chrom[0], position[0], chrom[1], position[1], np.ones(len(known)), source=Source(path))
    return Measured(loci[known], distance[known])
