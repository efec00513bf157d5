"""Comparing structures whose beads differ."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lj3dkit.analysis.loci import chains_named, covered, nothing_shared
from lj3dkit.analysis.superposition import rmsd, superpose
from lj3dkit.analysis.tmscore import FEWEST_BEADS, PAIR_BEADS, tm_score
from lj3dkit.errors import InputError
from lj3dkit.structure import Structure


@dataclass(frozen=True, eq=False)
class Matched:
    """The beads of a reference, and the same loci in another structure."""

    xyz: np.ndarray
    reference: np.ndarray
    chain: np.ndarray  # in the reference


def match_loci(structure: Structure, reference: Structure) -> Matched:
    """Place the centre of each of the reference's beads in `structure`, interpolating between its beads."""
    bins = reference.bins
    found = [chains_named(name, bins.names, structure.bins) for name in bins.names]
    chain = np.array([chains[0] if len(chains) == 1 else -1 for chains in found])[bins.chain]
    beads = np.flatnonzero(chain >= 0)
    beads = beads[covered(structure.bins, chain[beads], bins.centre[beads])]
    if not len(beads):
        raise nothing_shared("the reference", bins.names, structure.bins)
    if len(beads) < FEWEST_BEADS:
        raise InputError(f"the structures have {len(beads)} beads in common; comparing needs at least {FEWEST_BEADS}")
    return Matched(structure.locate(chain[beads], bins.centre[beads]), reference.xyz[beads], bins.chain[beads])


def compare(
    structure: Structure, reference: Structure, *, per_chromosome: bool = False, tm_beads: int = PAIR_BEADS
) -> dict[str, Any]:
    """`rmsd` (in radii of gyration), `tm_score` and the `beads` compared. Each chromosome is superposed on its own."""

    def scores(a: np.ndarray, b: np.ndarray) -> dict[str, Any]:
        return {"beads": len(a), "rmsd": rmsd(a, b), "tm_score": tm_score(a, b, tm_beads)}

    matched = match_loci(structure, reference)
    result = scores(matched.xyz, matched.reference)
    if per_chromosome:
        result["chromosomes"] = {
            name: scores(matched.xyz[here], matched.reference[here])
            for chain, name in enumerate(reference.bins.names)
            if (here := matched.chain == chain).sum() >= FEWEST_BEADS
        }
    return result


def superposed(structure: Structure, reference: Structure) -> Structure:
    """All of `structure`, in the frame, hand and scale of `reference`."""
    matched = match_loci(structure, reference)
    shared = len(matched.xyz)
    moved = superpose(np.vstack([matched.xyz, structure.xyz]), matched.reference, fit_on=slice(shared))
    return replace(structure, xyz=moved[shared:], unit=reference.unit)
