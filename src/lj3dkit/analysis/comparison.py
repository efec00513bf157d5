"""Comparing structures whose beads differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lj3dkit.analysis.copy_labels import fitting_swaps, paired_chains, with_arbitrary_copies, with_swapped_copies
from lj3dkit.analysis.loci import chains_named, covered, nothing_shared
from lj3dkit.analysis.superposition import is_mirrored, rmsd, superpose
from lj3dkit.analysis.tmscore import FEWEST_BEADS, PAIR_BEADS, tm_scores_by_hand
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, name_key
from lj3dkit.structure import Structure


@dataclass(frozen=True, eq=False)
class Matched:
    """The beads of a reference, and the same loci in another structure."""

    xyz: np.ndarray
    reference: np.ndarray
    chain: np.ndarray  # in the reference
    swapped: tuple[str, ...]  # chromosomes whose copy `a` was matched with the reference's `b`


def match_loci(structure: Structure, reference: Structure) -> Matched:
    """Place the centre of each of the reference's beads in `structure`, interpolating between its beads.

    Homologues are matched by name or, where either structure's labels are arbitrary, as they fit best.
    """
    bins = reference.bins
    found = [chains_named(name, bins.names, structure.bins) for name in bins.names]
    # Of two copies with arbitrary labels, the one that fits better stands for a reference's only one.
    free = {a for name, (a, _) in paired_chains(structure.bins.names).items() if name in structure.arbitrary_copies}
    chain = np.array([each[0] if len(each) == 1 or free.intersection(each[:1]) else -1 for each in found])[bins.chain]
    beads = np.flatnonzero(chain >= 0)
    beads = beads[covered(structure.bins, chain[beads], bins.centre[beads])]
    if not len(beads):
        raise nothing_shared("the reference", bins.names, structure.bins)
    if len(beads) < FEWEST_BEADS:
        raise InputError(f"the structures have {len(beads)} beads in common; comparing needs at least {FEWEST_BEADS}")
    arbitrary = structure.arbitrary_copies + reference.arbitrary_copies
    xyz, swapped = _on_fitting_copies(structure, chain[beads], bins.centre[beads], reference.xyz[beads], arbitrary)
    return Matched(xyz, reference.xyz[beads], bins.chain[beads], swapped)


def _on_fitting_copies(
    structure: Structure, chain: np.ndarray, position: np.ndarray, target: np.ndarray, arbitrary: Sequence[str]
) -> tuple[np.ndarray, tuple[str, ...]]:
    xyz, keys = structure.locate(chain, position), set(map(name_key, arbitrary))
    pairs = {name: pair for name, pair in paired_chains(structure.bins.names).items() if name_key(name) in keys}
    if not pairs:
        return xyz, ()
    partner, group = np.arange(len(structure.bins.names)), np.full(len(structure.bins.names), -1)
    for number, (a, b) in enumerate(pairs.values()):
        partner[[a, b]], group[[a, b]] = (b, a), number
    other = structure.locate(partner[chain], position)
    swaps = fitting_swaps(xyz, other, target, group[chain])
    return np.where(np.isin(group[chain], swaps)[:, None], other, xyz), tuple(list(pairs)[each] for each in swaps)


def resampled(structure: Structure, bins: Bins) -> np.ndarray:
    """The points of other beads in `structure`: NaN past its chains' ends, and for a second copy of its only one."""
    xyz, taken = np.full((len(bins), 3), np.nan), set[int]()
    for name, beads in zip(bins.names, bins.slices, strict=True):
        for chain in set(chains_named(name, bins.names, structure.bins)[:1]) - taken:
            own = structure.bins.slices[chain]
            first, last = structure.bins.start[own][0], structure.bins.end[own][-1]
            inside = (bins.end[beads] > first) & (bins.start[beads] < last)
            xyz[beads][inside] = structure.locate(np.full(inside.sum(), chain), bins.centre[beads][inside])
            taken.add(chain)
    if np.isnan(xyz).all():
        raise nothing_shared("the contacts", bins.names, structure.bins)
    return xyz


def relabelled(structure: Structure, reference: Structure) -> Structure:
    """`structure` with its arbitrary copy labels as `reference` has them. They may differ in beads and in hand."""
    return with_swapped_copies(structure, match_loci(structure, reference).swapped)


def compare(
    structure: Structure,
    reference: Structure,
    *,
    per_chromosome: bool = False,
    relabel: bool | None = None,
    tm_beads: int = PAIR_BEADS,
) -> dict[str, Any]:
    """`rmsd` (in radii of gyration), `tm_score` and the `beads` compared. Each chromosome is superposed on its own.

    `mirrored` and `tm_mirrored` say whether each score is that of the mirror image. Where the copies' labels are
    arbitrary, as either structure or `relabel` says, `swapped` lists the chromosomes whose labels were exchanged.
    """

    def scores(a: np.ndarray, b: np.ndarray) -> dict[str, Any]:
        same, mirror = tm_scores_by_hand(a, b, tm_beads)
        found = {"beads": len(a), "rmsd": rmsd(a, b), "tm_score": max(same, mirror)}
        return found | {"mirrored": is_mirrored(a, b), "tm_mirrored": mirror > same + 1e-6}

    structure, reference = (with_arbitrary_copies(each, relabel) for each in (structure, reference))
    matched = match_loci(structure, reference)
    result = scores(matched.xyz, matched.reference)
    if structure.arbitrary_copies or reference.arbitrary_copies:
        result["swapped"] = list(matched.swapped)
    if per_chromosome:
        result["chromosomes"] = {
            name: scores(matched.xyz[here], matched.reference[here])
            for chain, name in enumerate(reference.bins.names)
            if (here := matched.chain == chain).sum() >= FEWEST_BEADS
        }
    return result


def superposed(structure: Structure, reference: Structure) -> Structure:
    """All of `structure`, in the frame, hand and scale of `reference`, and with its labels where they are arbitrary."""
    matched = match_loci(structure, reference)
    shared = len(matched.xyz)
    moved = superpose(np.vstack([matched.xyz, structure.xyz]), matched.reference, fit_on=slice(shared))
    free = [name for name in matched.swapped if name in structure.arbitrary_copies]  # real labels stay
    return with_swapped_copies(replace(structure, xyz=moved[shared:], unit=reference.unit), free)
