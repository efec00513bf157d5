"""The probes of an imaging experiment, and distances between them."""

from pathlib import Path

import numpy as np

from lj3dkit.analysis.imaging import Measured
from lj3dkit.contacts import Contacts, Source
from lj3dkit.errors import InputError
from lj3dkit.genome import UNNAMED, Bins, Chromosome
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.tracks import read_bed_table, table_intervals

MAX_PROBES = 3_000  # on one chromosome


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


def between_probes(path: str, probes: Bins, ends: np.ndarray, distance: np.ndarray) -> Measured:
    """Distances between the probes `ends[0]` and `ends[1]`."""
    return between_loci(path, list(probes.names), probes.chain[ends], probes.centre[ends].astype(np.int64), distance)


def between_loci(
    path: str, names: list[str], chrom: np.ndarray, position: np.ndarray, distance: np.ndarray
) -> Measured:
    """`chrom` and `position` have a row for each end. NaN or 0 means not measured."""
    known = distance > 0
    if not known.any():
        raise InputError(f"{path} holds no distances above 0")
    chromosomes = tuple(Chromosome(name, int(position.max()) + 1) for name in names)
    loci = Contacts(chromosomes, chrom[0], position[0], chrom[1], position[1], np.ones(len(known)), source=Source(path))
    return Measured(loci[known], distance[known])
