"""Chromatin traces, from imaging."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lj3dkit.analysis.imaging import Measured
from lj3dkit.contacts import pair_keys
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins
from lj3dkit.io.columns import AXES, refuse_rows, table_columns
from lj3dkit.io.probes import MAX_PROBES, between_probes, read_probes
from lj3dkit.io.structures.reading import read_spots
from lj3dkit.io.structures.spots import Spots, mean_points, numbered, probe_bins
from lj3dkit.io.text import is_number, read_table
from lj3dkit.structure import Structure

MAX_SPOTS = 20_000_000
_LAYOUT = "`trace segment x y z`"
_TITLES = {
    "trace": ("trace", "traceid", "traceindex", "chromosomeindex"),
    "segment": ("segment", "segmentid", "segmentindex", "probe", "probeid", "barcode", "readout", "hyb"),
    **AXES,
}


@dataclass(frozen=True, eq=False)
class Traces:
    """The positions of the same probes in many imaged chromosomes."""

    path: str
    probes: Bins
    chain: np.ndarray  # of `probes`, for each trace
    xyz: np.ndarray  # (traces, probes of the longest chain, 3), NaN where a probe was not found

    @property
    def found(self) -> np.ndarray:
        """Which probes each trace has."""
        return np.isfinite(self.xyz).all(axis=2)

    def structure(self, number: int) -> Structure:
        """One trace, counted from 1 in the order of the file, without its missing probes."""
        row, probes = self._row(number), self.probes
        found, chain = np.flatnonzero(np.isfinite(self.xyz[row]).all(axis=1)), self.chain[row]
        if len(found) < 3:
            raise InputError(f"trace {number} of {self.path} has only {len(found)} positions; choose another")
        start, end = (edges[probes.slices[chain]][found] for edges in (probes.start, probes.end))
        bins = Bins((probes.names[chain],), np.array([0, len(found)]), start, end, probes.resolution)
        return Structure(bins, self.xyz[row, found])

    def distances(self, number: int | None = None) -> Measured:
        """The distances in one trace, or else their medians over all traces of each chromosome."""
        rows = np.arange(len(self.xyz)) if number is None else np.array([self._row(number)])
        ends, medians = [], []
        for chain in np.unique(self.chain[rows]):
            own = self.probes.slices[chain]
            xyz = self.xyz[rows[self.chain[rows] == chain], : own.stop - own.start]
            ends.append(own.start + np.array(np.triu_indices(xyz.shape[1], 1)))
            for probe in range(xyz.shape[1] - 1):
                lengths = np.ma.masked_invalid(np.linalg.norm(xyz[:, probe + 1 :] - xyz[:, probe, None], axis=2))
                medians.append(np.ma.median(lengths, axis=0).filled(np.nan))
        if not medians:
            raise InputError(f"{self.path} has no trace of two probes or more")
        return between_probes(self.path, self.probes, np.hstack(ends), np.concatenate(medians))

    def _row(self, number: int) -> int:
        if not 1 <= number <= len(self.xyz):
            raise InputError(f"{self.path} has traces 1 to {len(self.xyz):,}, and no trace {number}")
        return number - 1


def read_traces(path: str | Path, loci: str | Path | None = None) -> Traces:
    """FOF-CT or Spacewalk; or rows of `trace segment x y z`, whose segments count from 1 and lie at `loci`.

    See `read_probes` for `loci`. The order of the axes does not matter. Words in other columns, such as a cell-cycle
    phase, are part of the trace's name, since numbering may restart with them.
    """
    if spots := read_spots(Path(path).expanduser()):
        if loci is not None:
            raise InputError(f"{path} gives the loci of its probes; leave out --loci")
        return _from_spots(spots)
    table = read_table(path)
    if max((len(row.fields) for row in table.rows), default=0) < 5:
        raise InputError(f"{path} holds no traces; expected FOF-CT, Spacewalk, or rows of {_LAYOUT}")
    if loci is None:
        raise InputError(f"{path} does not say where its probes lie; give --loci, such as chr21:28Mb-29.95Mb")
    columns = list(table_columns(table, _TITLES).values()) or range(5)
    others = [column for column in range(max(len(row.fields) for row in table.rows)) if column not in columns]
    trace = numbered(
        (name, *(text.lower() for column, text in enumerate(row.fields) if column in others and not is_number(text)))
        for name, row in zip(table.texts(columns[0]), table.rows, strict=True)
    )
    segment = table.integers(columns[1])
    stray = (segment < 1) | (segment > MAX_PROBES)
    refuse_rows(table, stray, f"segments count from 1 to at most {MAX_PROBES:,}; expected {_LAYOUT}")
    xyz = np.full((*_checked_shape(path, trace.max() + 1, int(segment.max())), 3), np.nan)
    repeated = np.ones(len(trace), bool)
    repeated[np.unique(pair_keys(trace, segment), return_index=True)[1]] = False
    refuse_rows(table, repeated, f"this trace has segment {segment[repeated.argmax()]} already; expected {_LAYOUT}")
    xyz[trace, segment - 1] = np.column_stack([table.numbers(column) for column in columns[2:]])
    return Traces(str(path), read_probes(loci, xyz.shape[1]), np.zeros(len(xyz), int), xyz)


def _from_spots(spots: Spots) -> Traces:
    loci, seen = spots.loci, np.isfinite(spots.xyz).all(axis=1)
    probes, probe = probe_bins(loci.names, loci.chrom, loci.start, loci.end)
    traces, widest = _checked_shape(loci.path, spots.trace.max() + 1, np.diff(probes.offsets).max())
    slot = spots.trace * widest + probe - probes.offsets[loci.chrom]
    xyz = mean_points(slot[seen], spots.xyz[seen], traces * widest).reshape(traces, widest, 3)
    return Traces(loci.path, probes, loci.chrom[np.unique(spots.trace, return_index=True)[1]], xyz)


def _checked_shape(path: str | Path, traces: int, probes: int) -> tuple[int, int]:
    if probes > MAX_PROBES or traces * probes > MAX_SPOTS:
        raise InputError(
            f"{path} has {traces:,} traces of up to {probes:,} probes; the limits are {MAX_PROBES:,} probes on a "
            f"chromosome and {MAX_SPOTS:,} spots in all"
        )
    return traces, probes
