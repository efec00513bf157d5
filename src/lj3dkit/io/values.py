"""Per-bead values: gathering them, and writing them as bedGraph."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from xopen import xopen

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.features import Specimen, choose_features, measure, measure_beads
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.capabilities import AlwaysShown, can
from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, named_copies
from lj3dkit.io.atomic import atomic_file
from lj3dkit.registry import installed
from lj3dkit.structure import Structure

TrackSource = str | Path | np.ndarray


def bead_values(structure: Structure) -> dict[str, np.ndarray]:
    """The structure's own values, and the features that are always shown, such as its radial positions."""
    values = {name: np.asarray(column, float) for name, column in structure.values.items()}
    entries, specimen = installed().entries["feature"], Specimen(structure)
    shown = [name for name, entry in entries.items() if can(entry.thing, AlwaysShown) and name not in values]
    found = {name: measure(name, choose_features(installed(), name)[name], specimen) for name in shown}
    return values | {name: column for name, column in found.items() if column is not None}


def value_names(structure: Structure) -> list[str]:
    return list(dict.fromkeys([*structure.values, *sorted(installed().entries["feature"])]))


def named_values(structure: Structure, name: str) -> np.ndarray:
    """One of the structure's own values, or any installed feature."""
    if name in structure.values:
        return np.asarray(structure.values[name], float)
    if name not in value_names(structure):
        hint = "; uncertainty needs a result folder with two or more models" if name == "uncertainty" else ""
        raise InputError(f"this structure has no {name!r}, only {', '.join(value_names(structure))}{hint}")
    return measure_beads(name, choose_features(installed(), name)[name], Specimen(structure))


def one_per_bead(structure: Structure, values: np.ndarray) -> np.ndarray:
    if np.shape(values) != (len(structure.bins),):
        raise InputError(
            f"the values have shape {np.shape(values)}; give one for each of {len(structure.bins):,} beads"
        )
    return np.asarray(values, float)


def with_track(structure: Structure, track: TrackSource | None) -> Structure:
    """The structure with a bedGraph file, or one number per bead, as its value "track"."""
    if track is None:
        return structure
    if isinstance(track, str | Path):
        from lj3dkit.io.tracks import read_track

        track = read_track(track, structure.bins)
    return replace(structure, values=structure.values | {"track": one_per_bead(structure, track)})


def write_bedgraph(
    structure: Structure, name: str, path: str | Path, *, copy: str | None = None, overwrite: bool = False
) -> None:
    """Write one value per bead, leaving out beads that have none.

    A genome browser knows chr1 but not chr1a, so a diploid structure needs `copy`: "a" or "b" for that homologue,
    "mean" for their average, or "both" to keep the names chr1a and chr1b.
    """
    bins, values = structure.bins, named_values(structure, name)
    if name in installed().entries["feature"]:  # no contact places these beads
        values = np.where(unmapped_beads(structure), np.nan, values)
    copies = [(chain, -1) for chain in bins.names] if copy == "both" else named_copies(bins.names)
    if copy not in (*COPY_SUFFIXES, "mean", "both") and any(haplotype >= 0 for _, haplotype in copies):
        raise InputError("this structure has two copies of its chromosomes; choose --copy a, b, mean or both")
    chosen: dict[str, list[np.ndarray]] = {}
    for (chromosome, haplotype), beads in zip(copies, bins.slices, strict=True):
        if haplotype < 0 or copy in ("mean", COPY_SUFFIXES[haplotype]):
            chosen.setdefault(chromosome, []).append(beads.start + np.flatnonzero(np.isfinite(values[beads])))
    with atomic_file(path, overwrite) as scratch, xopen(scratch, "wt", threads=0) as file:
        if copy != "mean" and (remark := arbitrary_remark(structure)):
            file.write(f"# {remark}.\n")
        for chromosome, parts in chosen.items():
            kept = np.concatenate(parts)
            start, first, slot = np.unique(bins.start[kept], return_index=True, return_inverse=True)
            # Copies with unequal bins must not overlap.
            end = np.minimum(bins.end[kept][first], np.append(start[1:], bins.end.max()))
            mean = np.bincount(slot, values[kept]) / np.bincount(slot)
            rows = zip(start.tolist(), end.tolist(), mean.tolist(), strict=True)
            file.writelines(f"{chromosome}\t{low}\t{high}\t{value:.6g}\n" for low, high, value in rows)
