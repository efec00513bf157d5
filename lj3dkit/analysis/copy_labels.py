"""Which copy of a chromosome is `a`. Without phases that is arbitrary, so labels are fitted before scoring."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from lj3dkit.genome import Bins, split_copies
from lj3dkit.structure import Structure

_RANDOM_STARTS, _ROUNDS = 32, 20


def paired_chains(names: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The chains of copies a and b, for each chromosome that has both."""
    chain = {copy: index for index, copy in enumerate(split_copies(names))}
    return {name: (index, chain[name, 1]) for (name, haplotype), index in chain.items() if haplotype == 0}


def match_copies(
    xyz: np.ndarray,
    reference: np.ndarray,
    bins: Bins,
    chromosomes: Collection[str] | None = None,
    fit_on: np.ndarray | slice | None = None,
) -> np.ndarray:
    """The order of beads for which `xyz[order]` has the least RMSD from `reference`, in either hand.

    Both have the beads of `bins`. Only the two copies of `chromosomes` (by default, of all) may change places.
    `fit_on` picks the beads that decide the fit.
    """
    other, group = np.arange(len(bins)), np.full(len(bins), -1)
    for number, (name, (a, b)) in enumerate(paired_chains(bins.names).items()):
        if chromosomes is None or name in chromosomes:
            first, second = bins.slices[a], bins.slices[b]
            if not np.array_equal(bins.start[first], bins.start[second]):
                raise ValueError(f"the copies of {name} have different beads; use `relabelled` on structures")
            other[first], other[second] = np.r_[second], np.r_[first]
            group[first] = group[second] = number
    rows = slice(None) if fit_on is None else fit_on
    swap = fitting_swaps(xyz[rows], xyz[other[rows]], reference[rows], group[rows])
    return np.where(np.isin(group, swap), other, np.arange(len(bins)))


def fitting_swaps(kept: np.ndarray, swapped: np.ndarray, reference: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The groups of points that fit `reference` better at `swapped` than at `kept`. Group -1 has no choice.

    The best superposition maximises the sum of the singular values of a covariance, and a group adds either +D or -D
    to it. So the search runs on one 3 x 3 matrix a group: from many starts, it fits the signs and the turn in turn.
    """
    groups = np.unique(group[group >= 0])
    if not len(groups):
        return groups
    reference, middle, half = reference - reference.mean(axis=0), (kept + swapped) / 2, (kept - swapped) / 2
    shared = (middle - middle.mean(axis=0)).T @ reference
    own = np.stack([half[rows].T @ reference[rows] for rows in (np.flatnonzero(group == each) for each in groups)])
    guesses = np.random.default_rng(0).normal(size=(_RANDOM_STARTS, 3, 3))
    covariance = np.concatenate([[shared + own.sum(axis=0)], shared + own, shared - own, guesses])
    signs = np.zeros((len(covariance), len(groups)))
    for _ in range(_ROUNDS):
        left, _, right = np.linalg.svd(covariance)
        before, signs = signs, np.where(np.einsum("sij,gij->sg", left @ right, own) < 0, -1.0, 1.0)
        covariance = shared + np.tensordot(signs, own, 1)
        if (signs == before).all():
            break
    # The first start is the labels as they are, and it wins a tie.
    overlap = np.linalg.svd(covariance, compute_uv=False).sum(axis=1)
    return groups[signs[np.argmax(overlap >= overlap.max() * (1 - 1e-12))] < 0]


def with_swapped_copies(structure: Structure, chromosomes: Sequence[str]) -> Structure:
    """The structure in which the two copies of each of `chromosomes` have changed names. The names keep their order."""
    bins, pairs = structure.bins, paired_chains(structure.bins.names)
    chains = np.arange(len(bins.names))
    for a, b in (pairs[name] for name in chromosomes):
        chains[a], chains[b] = b, a
    order = np.r_[tuple(bins.slices[chain] for chain in chains)]
    offsets = np.append(0, np.diff(bins.offsets)[chains].cumsum())
    return replace(
        structure,
        bins=replace(bins, offsets=offsets, start=bins.start[order], end=bins.end[order]),
        xyz=structure.xyz[order],
        values={name: column[order] for name, column in structure.values.items()},
    )
