import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

import lj3dkit

SPACING = 2.2  # radius of gyration / beads^(1/3); the energy then chooses the size
SPREADING = 200  # passes that draw missing beads toward their partners
BEADS_OF_A_GAP = 24  # a missing stretch is folded anew from about this many beads
READERS_OPTION = re.compile(r"--(resolution|chrom|model|positions)\b")
EXAMPLE = "\n".join(f"chr1 {n * 10**6} {n} {n % 3} {n % 2}" for n in range(24))


@dataclass(frozen=True)
class GivenStructure(lj3dkit.Folded, lj3dkit.Resumes):
    """Begins from a structure in any format that lj3dkit reads, at any resolution, and keeps its hand.

    Beads and chromosomes that it lacks begin among their partners. It gives a chromosome's only copy to copy `a`.
    """

    file: lj3dkit.File = lj3dkit.parameter(..., "A structure file, or a result folder.", example=EXAMPLE)
    model: int | None = lj3dkit.parameter(None, "Its model or trace, from 1; unset, the selected or first.", least=1)
    positions: Literal["starts", "ends"] | None = lj3dkit.parameter(None, "Of beads, if the file leaves that open.")
    chrom: str | None = lj3dkit.parameter(None, "The chromosome of a file without loci...")
    resolution: lj3dkit.Size | None = lj3dkit.parameter(None, "...and its bead size.")
    jitter: float = lj3dkit.parameter(0.2, "Shakes all beads, so that replicates differ.", least=0, most=100)

    def place(self, level: lj3dkit.Level, bond: float, rng: np.random.Generator) -> np.ndarray:
        xyz = self._points(level)
        known = ~np.isnan(xyz[:, 0])
        xyz -= xyz[known].mean(axis=0)
        xyz *= SPACING * np.cbrt(known.sum()) / (lj3dkit.radius_of_gyration(xyz[known]) or 1)
        if not known.all():
            xyz = _filled(xyz, known, level)
            xyz[~known] += rng.normal(0, bond / 4, xyz[~known].shape)
        return xyz + rng.normal(0, self.jitter, xyz.shape)

    def resumption(self, level: lj3dkit.Level) -> tuple[int, str]:
        given, bins = self._given(level), level.bins
        known = ~np.isnan(self._points(level)[:, 0])
        held = np.bincount(bins.chain, ~known & (level.counts.per_bead(len(bins)) > 0)) * bins.resolution
        absent = [name for name, chain in zip(bins.names, bins.slices, strict=True) if not known[chain].any()]
        note = f"The fold began from {self.file}, which places {known.sum():,} of its {len(bins):,} beads"
        note += f" and none of {', '.join(absent)}." if absent else "."
        return max(given.bins.resolution, int(held.max()) // BEADS_OF_A_GAP), note

    def _points(self, level: lj3dkit.Level) -> np.ndarray:
        given = self._given(level)
        try:
            return lj3dkit.resampled(given, level.bins)
        except lj3dkit.InputError as error:
            raise lj3dkit.InputError(f"cannot start from {self.file}: {error}") from None

    def _given(self, level: lj3dkit.Level) -> lj3dkit.Structure:
        def read() -> lj3dkit.Structure:
            try:
                return lj3dkit.read_structure(
                    self.file, self.chrom, self.resolution, model=self.model, positions=self.positions
                )
            except lj3dkit.InputError as error:  # the fold's options of those names are about the contacts
                raise lj3dkit.InputError(READERS_OPTION.sub(r"--set start.\1", str(error))) from None

        return level.once(self, read)


def _filled(xyz: np.ndarray, known: np.ndarray, level: lj3dkit.Level) -> np.ndarray:
    """Each missing bead at the mean of its neighbours in the chain and its partners."""
    bins, pairs, bonds = level.bins, level.counts, level.bins.bonds
    bead = np.concatenate([pairs.first, pairs.second, bonds, bonds + 1])
    other = np.concatenate([pairs.second, pairs.first, bonds + 1, bonds])
    bead, other = bead[~known[bead]], other[~known[bead]]
    xyz, partners = np.nan_to_num(xyz), np.maximum(np.bincount(bead, minlength=len(bins)), 1)
    for chain in bins.slices:
        if (here := known[chain]).any():
            centre = bins.centre[chain]
            xyz[chain] = np.column_stack([np.interp(centre, centre[here], axis[here]) for axis in xyz[chain].T])
    for _ in range(SPREADING):
        mean = np.column_stack([np.bincount(bead, axis[other], len(bins)) / partners for axis in xyz.T])
        xyz[~known] = mean[~known]
    return xyz


@lj3dkit.hookimpl
def register_starts(register: lj3dkit.Register) -> None:
    register("structure", GivenStructure)
