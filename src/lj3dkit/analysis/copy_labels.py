"""Which copy of a chromosome is `a`. Without phases that is arbitrary, so labels are fitted before scoring."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from lj3dkit.analysis.loci import Links, home_of
from lj3dkit.contacts import Contacts
from lj3dkit.genome import Bins, name_key, split_copies
from lj3dkit.structure import Ensemble, Structure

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
    if not chromosomes:
        return structure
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


def with_arbitrary_copies(structure: Structure, arbitrary: bool | None) -> Structure:
    """The structure with all of its labels declared arbitrary, or none; or, for None, as it says itself."""
    if arbitrary is None:
        return structure
    return replace(structure, arbitrary_copies=tuple(paired_chains(structure.bins.names)) if arbitrary else ())


def phase_votes(structure: Structure, contacts: Contacts, trans: bool = True) -> dict[str, np.ndarray]:
    """For each chromosome, how many phased ends lie on the copy of their label, and how many on the other.

    Each contact between two chromosomes (or, without `trans`, within one) is put on the nearest pair of copies
    whatever its phases. Chromosomes of which the contacts show only one copy are left out. The keys are `name_key`s.
    """
    copies = split_copies(contacts.names)
    names = list(dict.fromkeys(name for name, _ in copies))
    ends = np.stack([contacts.chrom1, contacts.chrom2])
    chrom, phase = np.array([(names.index(name), haplotype) for name, haplotype in copies]).T[:, ends]
    if contacts.phase1 is not None and contacts.phase2 is not None:
        phase = np.where(phase >= 0, phase, [contacts.phase1, contacts.phase2])
    homes = np.array([home_of(name, names, structure.bins) or (-1, -1) for name in names])
    seen = [np.bincount(chrom[phase == haplotype], minlength=len(names)) > 0 for haplotype in (0, 1)]
    usable = (homes[:, 0] >= 0) & ((seen[0] & seen[1]) | (not trans))
    rows = usable[chrom].all(axis=0) & ((chrom[0] != chrom[1]) == trans) & (phase >= 0).any(axis=0)
    if not rows.any():
        return {}
    chrom, phase, count = chrom[:, rows], phase[:, rows], np.tile(contacts.count[rows], (2, 1))
    links = Links(structure, homes, chrom, np.stack([contacts.pos1[rows], contacts.pos2[rows]]), count[0])
    wrong, known = (links.chains() != homes[chrom, 0]) != phase, phase >= 0
    votes = np.bincount((2 * chrom + wrong)[known], count[known], 2 * len(names)).reshape(-1, 2)
    return {name_key(name): own for name, own in zip(names, votes, strict=True) if own.any()}


def fitted_to_phases(structure: Structure, contacts: Contacts) -> Structure:
    """The structure with its arbitrary labels as the phases of `contacts` have them, where these say anything."""
    if not structure.arbitrary_copies or (contacts.phase1 is None and not paired_chains(contacts.names)):
        return structure
    open_names = [name for name in paired_chains(structure.bins.names) if name in structure.arbitrary_copies]
    votes = phase_votes(structure, contacts)
    if any(name_key(name) not in votes for name in open_names):  # a contact within a chromosome tells less
        votes = phase_votes(structure, contacts, trans=False) | votes
    settled = {name: votes[name_key(name)] for name in open_names if name_key(name) in votes}
    structure = with_swapped_copies(structure, [name for name, (right, wrong) in settled.items() if wrong > right])
    return replace(structure, arbitrary_copies=tuple(name for name in open_names if name not in settled))


def arbitrary_remark(structure: Structure | Ensemble, first: str = "a", second: str = "b") -> str:
    """A sentence for readers, without its full stop or any name; empty if no labels are arbitrary."""
    pairs = paired_chains(structure.bins.names)
    count = sum(name in structure.arbitrary_copies for name in pairs)
    where = "each chromosome" if count == len(pairs) else f"{count} of {len(pairs)} chromosomes"
    return f"Which copy is {first} and which {second} is arbitrary for {where}" if count else ""
