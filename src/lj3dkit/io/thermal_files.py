"""What `sample` writes beside its structures: a table of distances and a map of contact probabilities."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lj3dkit.analysis.fit import contact_distance
from lj3dkit.analysis.fluctuations import contact_probabilities, locus_distances
from lj3dkit.errors import InputError
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.locus_pairs import LocusPair
from lj3dkit.structure import Ensemble

DISTANCE_COLUMNS = ("chrom1", "pos1", "chrom2", "pos2", "median", "p5", "p95", "contact_probability")


def distance_rows(ensemble: Ensemble, pairs: Sequence[LocusPair], within: float | None = None) -> list[tuple]:
    """A row of DISTANCE_COLUMNS for each way to place each pair on the copies of its chromosomes."""
    bins, placed = ensemble.bins, []
    for pair in pairs:
        if not (ways := pair.chains(bins.names)):
            raise InputError(f"{pair.chrom1} or {pair.chrom2} is not among the chains: {', '.join(bins.names)}")
        placed += [(one, pair.pos1, other, pair.pos2) for one, other in ways]
    table = np.array(placed, np.int64).T
    chains, positions = table[::2], table[1::2]
    outside = (positions < bins.start[bins.offsets[chains]]) | (positions > bins.end[bins.offsets[chains + 1] - 1])
    if outside.any():
        raise InputError(f"{bins.names[chains[outside][0]]}:{positions[outside][0]:,} lies outside what was folded")
    distances = locus_distances(ensemble, chains, positions)
    touching = (distances <= (contact_distance(ensemble[0]) if within is None else within)).mean(axis=0)
    values = np.vstack([np.quantile(distances, [0.5, 0.05, 0.95], axis=0), touching]).T.round(4).tolist()
    return [(bins.names[a], p, bins.names[b], q, *row) for (a, p, b, q), row in zip(placed, values, strict=True)]


def write_map(ensemble: Ensemble, path: Path, within: float | None, overwrite: bool) -> None:
    from arro3.core import Array, DataType, Table
    from arro3.io import write_csv

    pairs, bins = contact_probabilities(ensemble, within), ensemble.bins
    names, columns = Array(list(bins.names), DataType.string()), []
    for beads in (pairs.first, pairs.second):
        chain, start, end = (Array.from_numpy(values[beads]) for values in (bins.chain, bins.start, bins.end))
        columns += [names.take(chain), start, end]
    table = Table.from_arrays([*columns, Array.from_numpy(pairs.weight.round(4))], names=list("1234567"))
    with atomic_file(path, overwrite) as scratch:
        write_csv(table, scratch, header=False, delimiter="\t")
