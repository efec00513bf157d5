"""Intervals along the genome: BED masks, and tracks of values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lj3dkit.analysis.polymer import TrackPoints
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, find_chromosomes
from lj3dkit.io.bigwig import is_bigwig, read_bigwig
from lj3dkit.io.columns import CHROM, END, START, refuse_rows, table_columns, value_column
from lj3dkit.io.text import Table, existing_file, numbered_lines, quoted

CHAIN_SHIFT = 41  # chain << CHAIN_SHIFT | position lays all chromosomes along one axis
_VALUE = ("value", "datavalue", "signal", "score")


@dataclass(frozen=True, eq=False)
class Intervals:
    """0-based, half-open intervals in the order of their file."""

    path: str
    names: tuple[str, ...]
    chrom: np.ndarray  # index into `names`
    start: np.ndarray  # int64
    end: np.ndarray  # int64

    @classmethod
    def named(cls, path: str | Path, chrom: Sequence[str], start: np.ndarray, end: np.ndarray) -> "Intervals":
        index = {name: number for number, name in enumerate(dict.fromkeys(chrom))}
        return cls(str(path), tuple(index), np.array([index[name] for name in chrom], np.int64), start, end)

    def __len__(self) -> int:
        return len(self.start)

    def require_shared(self, names: Sequence[str]) -> None:
        if not any(find_chromosomes(name, names) for name in self.names):
            raise InputError(
                f"{self.path} shares no chromosome with the data: it has {listed(self.names)}, "
                f"and the data has {listed(names)}; rename them to match"
            )

    def along(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Row, start and end on the one axis of `names`. An interval on `chr1` lies on both `chr1a` and `chr1b`."""
        order, names = np.argsort(self.chrom, kind="stable"), tuple(names)
        edges = np.searchsorted(self.chrom[order], np.arange(len(self.names) + 1))
        found = [
            (order[edges[chrom] : edges[chrom + 1]], chain)
            for chrom, name in enumerate(self.names)
            for chain in find_chromosomes(name, names)
        ]
        row = np.concatenate([np.empty(0, np.int64), *(rows for rows, _ in found)])
        origin = np.repeat(np.array([chain for _, chain in found], np.int64), [len(rows) for rows, _ in found])
        origin <<= CHAIN_SHIFT
        return row, origin + self.start[row], origin + self.end[row]


class Cover:
    """How much of any stretch of the chromosomes `names` lies in some interval."""

    def __init__(self, intervals: Intervals, names: Sequence[str]) -> None:
        _, start, end = intervals.along(names)
        order = np.argsort(start)
        # Trimming each interval to what lies past the earlier ones removes overlaps.
        self._end = np.maximum.accumulate(np.append(0, end[order]))
        self._start = np.append(0, np.maximum(start[order], self._end[:-1]))
        self._total = np.cumsum(self._end - self._start)

    def length(self, chain: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        origin = chain.astype(np.int64) << CHAIN_SHIFT
        return self._before(origin + end) - self._before(origin + start)

    def _before(self, locus: np.ndarray) -> np.ndarray:
        last = np.searchsorted(self._start, locus, "right") - 1
        return self._total[last] - np.maximum(self._end[last] - locus, 0)


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message."""
    shown = ", ".join(name if name.isprintable() and len(name) < 200 else quoted(name) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def read_bed_table(path: str | Path) -> Table:
    """The rows of a BED-like file, without the lines meant for a genome browser."""
    lines = numbered_lines(path)
    table = Table.parse(path, (line for line in lines if not line[1].lower().startswith(("track", "browser"))))
    if not table.rows:
        raise InputError(f"{path} holds no intervals; expected rows of `chrom start end`")
    return table


def table_intervals(table: Table, chrom: str | None = None) -> Intervals:
    """The intervals in rows of `chrom start end`, or of `start end` on the chromosome given."""
    names = [chrom] * len(table.rows) if chrom else table.texts(0)
    start, end = (table.integers(column - bool(chrom)) for column in (1, 2))
    if (end < start).any():
        row = int(np.argmax(end < start))
        raise table.error(row, f"the interval ends ({end[row]}) before it starts ({start[row]})")
    return Intervals.named(table.path, names, start, end)


def read_bed(path: str | Path) -> Intervals:
    """The first three columns of a BED file."""
    if ".reg" in Path(path).suffixes:
        raise InputError(f"{path} is a Dip-C region file (`chrom haplotype start end`); give BED: `chrom start end`")
    return table_intervals(read_bed_table(path))


def bed_coverage(path: str | Path, bins: Bins) -> np.ndarray:
    """The share of each bead that the intervals of a BED file cover."""
    intervals = read_bed(path)
    intervals.require_shared(bins.names)
    return Cover(intervals, bins.names).length(bins.chain, bins.start, bins.end) / (bins.end - bins.start)


@dataclass(frozen=True, eq=False)
class Track:
    """Values along a genome, as read from a file."""

    intervals: Intervals
    centre: np.ndarray  # of each interval, or as the file gives it
    values: np.ndarray  # NaN where missing

    def per_bead(self, bins: Bins) -> np.ndarray:
        """The mean over each bead, weighted by overlap; NaN where the track has no value."""
        self.intervals.require_shared(bins.names)
        rows, start, end = self.intervals.along(bins.names)
        known = np.isfinite(self.values[rows])
        return mean_by_overlap(start[known], np.maximum(end, start + 1)[known], self.values[rows][known], bins)

    def points(self, bins: Bins) -> TrackPoints:
        """The values at the centres of the track's own windows, on every copy of their chromosomes."""
        self.intervals.require_shared(bins.names)
        rows, start, _ = self.intervals.along(bins.names)
        return TrackPoints(start >> CHAIN_SHIFT, self.centre[rows], self.values[rows])


def load_track(path: str | Path) -> Track:
    """Read a bigWig, a bedGraph, or rows of `chrom centre value` for windows of one width."""
    if is_bigwig(file := existing_file(path)):
        found = read_bigwig(file)
        start, end, values = np.concatenate([np.empty((0, 3)), *found.values()]).T
        if not len(values):
            raise InputError(f"{path} holds no values")
        chrom = np.repeat(np.arange(len(found)), [len(rows) for rows in found.values()])
        intervals = Intervals(str(path), tuple(found), chrom, start.astype(np.int64), end.astype(np.int64))
        return Track(intervals, (intervals.start + intervals.end) // 2, values)
    table = read_bed_table(path)
    if columns := table_columns(table, {"chrom": CHROM, "start": START, "end": END}, {"value": _VALUE}):
        start, end = table.integers(columns["start"]), table.integers(columns["end"])
        refuse_rows(table, end < start, "the interval ends before it starts")
        intervals = Intervals.named(path, table.texts(columns["chrom"]), start, end)
        return Track(intervals, (start + end) // 2, _values(table, value_column(table, columns, "value")))
    # A bedGraph's missing values may be empty fields, so one full row settles the width.
    width = max(len(row.fields) for row in table.rows) if table.width == 3 else table.width
    if width not in (3, 4):
        raise table.error(0, f"expected `chrom start end value` or `chrom centre value`, but found {width} columns")
    refuse_rows(table, np.array([len(row.fields) > width for row in table.rows]), f"expected only {width} columns")
    if width == 3:
        return _windows(table)
    intervals = table_intervals(table)
    return Track(intervals, (intervals.start + intervals.end) // 2, _values(table, 3))


def _values(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column)
    return np.where(np.abs(values) < 1e290, values, np.nan)  # some programs write the largest float for infinity


def read_track(path: str | Path, bins: Bins) -> np.ndarray:
    """The mean of a track's file over each bead: `load_track(path).per_bead(bins)`."""
    return load_track(path).per_bead(bins)


def _windows(table: Table) -> Track:
    centre, values = table.integers(1), _values(table, 2)
    if (values > centre).all():
        raise table.error(0, "these are BED intervals with no value; a track needs `chrom start end value`")
    centres = Intervals.named(table.path, table.texts(0), centre, centre)
    steps = np.diff(np.unique((centres.chrom << CHAIN_SHIFT) + centre))
    steps, times = np.unique(steps[steps < 1 << CHAIN_SHIFT - 1], return_counts=True)
    width = steps[times.argmax()] if len(steps) else 1
    start = centre - width // 2
    return Track(replace(centres, start=np.maximum(start, 0), end=start + width), centre, values)


def mean_by_overlap(start: np.ndarray, end: np.ndarray, values: np.ndarray, bins: Bins) -> np.ndarray:
    """Per bead, of intervals on the one axis of `CHAIN_SHIFT`."""
    origin = bins.chain.astype(np.int64) << CHAIN_SHIFT
    bead_start, bead_end = origin + bins.start, origin + bins.end
    first = np.searchsorted(bead_end, start, "right")
    touched = np.maximum(np.searchsorted(bead_start, end) - first, 0)
    row = np.repeat(np.arange(len(start)), touched)
    bead = np.arange(len(row)) + (first - np.cumsum(touched) + touched)[row]
    overlap = np.minimum(end[row], bead_end[bead]) - np.maximum(start[row], bead_start[bead])
    total, length = (np.bincount(bead, weight, len(bins)) for weight in (overlap * values[row], overlap))
    return np.divide(total, length, out=np.full(len(bins), np.nan), where=length > 0)
