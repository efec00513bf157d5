"""The assembly of a structure, from the lengths of its chains, and where its centromeres lie."""

from functools import cache
from pathlib import Path

import numpy as np

from lj3dkit.analysis.positions import FEWEST_CHROMOSOMES
from lj3dkit.genome import Bins, name_key, named_copies
from lj3dkit.io.contacts.assemblies import assembly_column, assembly_sizes
from lj3dkit.io.tracks import CHAIN_SHIFT, read_bed

COMMON_ASSEMBLIES = ("hg19", "hg38", "hs1", "mm9", "mm10", "mm39")
ALIKE = 0.02  # chains whose lengths are usually this close to an assembly's are of its species


def assembly_of(bins: Bins) -> str | None:
    """The common assembly in which most chains end exactly where their chromosomes do."""
    keys, ends = [name_key(name) for name, _ in named_copies(bins.names)], bins.end[bins.offsets[1:] - 1].tolist()
    for assembly in COMMON_ASSEMBLIES:
        sizes = assembly_sizes(assembly)
        if 2 * sum(sizes.get(key) == end for key, end in zip(keys, ends, strict=True)) > len(keys):
            return assembly
    return None


def centromeres(bins: Bins, bed: str | Path | None = None) -> np.ndarray:
    """Each chain's centromere, or NaN: from a BED file, or else if the lengths are a human's or a mouse's."""
    if bed is not None:
        intervals = read_bed(bed)
        intervals.require_shared(bins.names)
        _, start, end = intervals.along(bins.names)
        chain, count = start >> CHAIN_SHIFT, np.bincount(start >> CHAIN_SHIFT, minlength=len(bins.names))
        middle = (start + end) // 2 - (chain << CHAIN_SHIFT)
        return np.bincount(chain, middle, len(count)) / np.where(count > 0, count, np.nan)
    keys, ends = [name_key(name) for name, _ in named_copies(bins.names)], bins.end[bins.offsets[1:] - 1]
    sizes = {name: assembly_sizes(name) for name in COMMON_ASSEMBLIES}
    off = {name: np.median(np.abs(ends / [sizes[name].get(key, 1) for key in keys] - 1)) for name in sizes}
    nearest = min(off, key=off.__getitem__)
    is_known = off[nearest] < ALIKE and len(set(keys)) >= FEWEST_CHROMOSOMES
    places = _centromeres_in(nearest) if is_known else {}
    return np.array([places.get(key, np.nan) for key in keys])


@cache
def _centromeres_in(assembly: str) -> dict[str, float]:
    if assembly.startswith("mm"):  # its chromosomes begin with their centromeres
        return dict.fromkeys(assembly_sizes(assembly), 0.0)
    return {name_key(name): float(base) for name, base in assembly_column(assembly, "centromeres").items()}
