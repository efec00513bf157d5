"""One grid of loci for many cells, and each cell's points and values on it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from statistics import median_high

import numpy as np

from lj3dkit import Bins, Chromosome, Structure
from lj3dkit.genome import name_key, named_copies
from lj3dkit.io.tracks import CHAIN_SHIFT, mean_by_overlap
from lj3dkit.sizes import format_size


def comparable_names(structure: Structure, merge: bool = False) -> list[str]:
    """What each chain is in other cells: its chromosome if its copy's label is arbitrary, or with `merge`."""
    names = structure.bins.names
    return [
        chromosome if merge or chromosome in structure.arbitrary_copies else name
        for name, (chromosome, _) in zip(names, named_copies(names), strict=True)
    ]


def merged_copies(structure: Structure) -> Structure:
    """The structure with every label of a copy declared arbitrary, so that the grid has one chain for both."""
    return replace(structure, arbitrary_copies=tuple(comparable_names(structure, merge=True)))


def common_grid(structures: Iterable[Structure], notes: list[str], resolution: int | None = None) -> Bins:
    """Every comparable chain of any cell; by default at the median of the cells' resolutions."""
    chains: dict[str, Chromosome] = {}
    resolutions: Counter[int] = Counter()
    for structure in structures:
        bins = structure.bins
        resolutions[bins.resolution] += 1
        spans = bins.start[bins.offsets[:-1]].tolist(), bins.end[bins.offsets[1:] - 1].tolist()
        for name, start, end in zip(comparable_names(structure), *spans, strict=True):
            known = chains.get(name_key(name), Chromosome(name, end, start))
            chains[name_key(name)] = Chromosome(known.name, max(known.end, end), min(known.start, start))
    resolution = resolution or median_high(resolutions.elements())
    if len(resolutions) > 1:
        notes.append(
            f"The cells were folded at {', '.join(map(format_size, sorted(resolutions)))}, as their depths allow, and "
            f"are compared at {format_size(resolution)}; batch --resolution gives all the same."
        )
    return Bins.regular(list(chains.values()), resolution)


def coarsened(grid: Bins, most: int) -> Bins:
    """The grid at the least multiple of its resolution that leaves about `most` loci."""
    spans = grid.end[grid.offsets[1:] - 1].tolist(), grid.start[grid.offsets[:-1]].tolist()
    return Bins.regular(list(map(Chromosome, grid.names, *spans)), grid.resolution * -(-len(grid) // most))


def grid_chains(structure: Structure, grid: Bins) -> np.ndarray:
    """The grid's chain for each of the cell's, or -1."""
    index = {name_key(name): number for number, name in enumerate(grid.names)}
    return np.array([index.get(name_key(name), -1) for name in comparable_names(structure)])


def inside(bins: Bins, chain: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Which loci lie in a bead. The last bead counts as whole, since a length that was guessed falls short."""
    last = bins.offsets[1:][chain] - 1
    end = np.maximum(bins.end[last], bins.start[last] + bins.resolution)
    return (chain >= 0) & (position >= bins.start[bins.offsets[:-1][chain]]) & (position < end)


def points_on(structure: Structure, grid: Bins) -> np.ndarray:
    """(copies, loci, 3): NaN where the cell lacks a locus or a second copy of it, or no contact holds it in place."""
    bins, homes = structure.bins, grid_chains(structure, grid)
    own, taken = np.full((2, len(grid.names)), -1), Counter[int]()
    for chain in np.flatnonzero(homes >= 0):
        own[min(taken[homes[chain]], 1), homes[chain]] = chain
        taken[homes[chain]] += 1
    held = np.cumsum(np.append(0, structure.values["support"] > 0))
    points = np.full((1 + (own[1] >= 0).any(), len(grid), 3), np.nan)
    for xyz, chain in zip(points, own[:, grid.chain], strict=False):
        loci = np.flatnonzero(inside(bins, chain, grid.centre))
        chain = chain[loci]
        loci_held = held[bins.bead_at(chain, grid.end[loci] - 1) + 1] > held[bins.bead_at(chain, grid.start[loci])]
        xyz[loci[loci_held]] = structure.locate(chain, grid.centre[loci])[loci_held]
    return points


def between_copies(distances: np.ndarray, is_cis: np.ndarray) -> np.ndarray:
    """One distance from those between each two copies, (copies, copies, ...), whichever copy is called `a`.

    Within a chromosome it is the mean of its copies; between two, that of the nearest copies.
    """
    if len(distances) == 1:
        return distances[0, 0]
    nearest = np.fmin.reduce(distances.reshape(-1, *distances.shape[2:]))
    return np.where(is_cis, mean_of_copies(distances[0, 0], distances[1, 1]), nearest)


def mean_of_copies(*copies: np.ndarray) -> np.ndarray:
    """Of one or two arrays, passing over NaN."""
    return (np.fmin(copies[0], copies[-1]) + np.fmax(copies[0], copies[-1])) / 2


def values_on(structure: Structure, grid: Bins, names: Iterable[str]) -> Iterable[np.ndarray]:
    """For each name, the mean of that value over each locus and its copies, of the beads that have contacts."""
    bins = structure.bins
    home = grid_chains(structure, grid)[bins.chain]
    held = (home >= 0) & (structure.values["support"] > 0)
    for name in names:
        values = structure.values.get(name, np.full(len(bins), np.nan))
        beads = np.flatnonzero(held & np.isfinite(values))
        origin = home[beads] << CHAIN_SHIFT
        yield mean_by_overlap(origin + bins.start[beads], origin + bins.end[beads], values[beads], grid)
