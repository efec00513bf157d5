"""Tables across cells. One cell is in memory at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median_high
from typing import Any

import numpy as np

from lj3dkit import Bins, Chromosome, Structure, split_copies
from lj3dkit.analysis.distances import all_pairs
from lj3dkit.batch.similarity import correlations
from lj3dkit.genome import name_key
from lj3dkit.io.locus_pairs import LocusPair
from lj3dkit.io.tables import write_csv
from lj3dkit.io.tracks import listed
from lj3dkit.sizes import format_size

SIMILARITY_PAIRS = 5_000
MOST_COMPARED = 20_000  # cells; their matrix is a file of 3 GB


def on_common_scale(structure: Structure) -> Structure:
    """Centred, with a mean radius of 1, and without what the tables do not need."""
    xyz = structure.xyz - structure.xyz.mean(axis=0)
    xyz /= np.linalg.norm(xyz, axis=1).mean() or 1.0
    return Structure(replace(structure.bins), xyz, "mean radius", {"support": structure.values["support"] > 0})


def write_across(root: Path, cells: Mapping[str, Structure], pairs: list[LocusPair], profiles: Path) -> list[str]:
    """Write radial.csv, similarity.csv and distances.csv, of cells `on_common_scale`. Returns notes for the user.

    `profiles` is a free path for a scratch file.
    """
    notes: list[str] = []
    names = sorted(cells)  # they arrive in any order
    grid = _common_grid(map(cells.__getitem__, names), notes)
    sample = all_pairs(len(grid))
    sample = sample[np.sort(np.random.default_rng(0).permutation(len(sample))[:SIMILARITY_PAIRS])]
    count, total, squares = np.zeros((3, len(grid)))
    with profiles.open("wb") as file:
        for name in names:
            xyz = _on_grid(cells[name], grid)
            radius = np.linalg.norm(xyz, axis=1)
            count += np.isfinite(radius)
            total += np.nan_to_num(radius)
            squares += np.nan_to_num(radius) ** 2
            file.write(sample.distances(xyz).astype(np.float32).tobytes())
    _write_radial(root / "radial.csv", grid, count, total, squares)
    if len(cells) <= MOST_COMPARED:
        matrix = correlations(profiles, len(cells), len(sample))
        rows = ([name, *row.astype(float).round(4).tolist()] for name, row in zip(names, matrix, strict=True))
        write_csv(root / "similarity.csv", ["cell", *names], rows)
    else:
        notes.append(f"similarity.csv was left out: the limit is {MOST_COMPARED:,} cells.")
    if pairs:
        unplaced = dict.fromkeys(pairs)
        distances = ((name, *row) for name in names for row in _distances(cells[name], pairs, unplaced))
        columns = ("cell", *LocusPair._fields, "chain1", "chain2", "distance", "supported")
        write_csv(root / "distances.csv", columns, distances)
        if unplaced:
            words = [f"{a}:{x} with {b}:{y}" for a, x, b, y in unplaced]
            notes.append(f"No cell holds these pairs of loci; check their names and positions: {listed(words)}.")
    return notes


def _common_grid(structures: Iterable[Structure], notes: list[str]) -> Bins:
    """Every chain of any cell, at the median of the cells' resolutions."""
    chains: dict[str, Chromosome] = {}
    resolutions: Counter[int] = Counter()
    for bins in (structure.bins for structure in structures):
        resolutions[bins.resolution] += 1
        spans = bins.start[bins.offsets[:-1]].tolist(), bins.end[bins.offsets[1:] - 1].tolist()
        for name, start, end in zip(bins.names, *spans, strict=True):
            known = chains.get(name_key(name), Chromosome(name, end, start))
            chains[name_key(name)] = Chromosome(known.name, max(known.end, end), min(known.start, start))
    resolution = median_high(resolutions.elements())
    if len(resolutions) > 1:
        notes.append(
            f"The cells were folded at {', '.join(map(format_size, sorted(resolutions)))}, as their depths allow, and "
            f"are compared at {format_size(resolution)}; --resolution gives all the same."
        )
    return Bins.regular(list(chains.values()), resolution)


def _inside(bins: Bins, chain: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Which loci lie in a bead. The last bead counts as whole, since a length that was guessed falls short."""
    last = bins.offsets[1:][chain] - 1
    end = np.maximum(bins.end[last], bins.start[last] + bins.resolution)
    return (chain >= 0) & (position >= bins.start[bins.offsets[:-1][chain]]) & (position < end)


def _on_grid(structure: Structure, grid: Bins) -> np.ndarray:
    """The cell's point for each locus of the grid; NaN where the cell lacks it, or no contact holds it in place."""
    bins = structure.bins
    own = {name_key(name): index for index, name in enumerate(bins.names)}
    chain = np.array([own.get(name_key(name), -1) for name in grid.names])[grid.chain]
    loci = np.flatnonzero(_inside(bins, chain, grid.centre))
    chain = chain[loci]
    held = np.cumsum(np.append(0, structure.values["support"] > 0))
    loci_held = held[bins.bead_at(chain, grid.end[loci] - 1) + 1] > held[bins.bead_at(chain, grid.start[loci])]
    xyz = np.full((len(grid), 3), np.nan)
    xyz[loci[loci_held]] = structure.locate(chain, grid.centre[loci])[loci_held]
    return xyz


def _write_radial(path: Path, grid: Bins, count: np.ndarray, total: np.ndarray, squares: np.ndarray) -> None:
    mean = total / np.where(count > 0, count, np.nan)
    spread = np.sqrt(np.maximum(squares - total * mean, 0) / np.where(count > 1, count - 1, np.nan))
    chromosomes = [name for name, _ in split_copies(grid.names)]
    columns = grid.start, grid.end, mean.round(5), spread.round(5), count.astype(int)
    rows = (
        (chromosomes[chain], start, end, grid.names[chain], *figures)
        for chain, start, end, *figures in zip(grid.chain, *columns, strict=True)
    )
    write_csv(path, ("chrom", "start", "end", "chain", "mean", "sd", "cells"), rows)


def _distances(
    structure: Structure, pairs: list[LocusPair], unplaced: dict[LocusPair, None]
) -> Iterator[tuple[Any, ...]]:
    """A row for each placing of each pair; one without a distance if the cell lacks a locus. Strikes off `unplaced`."""
    bins = structure.bins
    placings = [(pair, chains) for pair in pairs for chains in pair.chains(bins.names) or [(-1, -1)]]
    chain = np.array([chains for _, chains in placings]).T
    position = np.array([(pair.pos1, pair.pos2) for pair, _ in placings]).T
    inside = _inside(bins, chain[0], position[0]) & _inside(bins, chain[1], position[1])
    chain = np.maximum(chain, 0)
    apart = np.linalg.norm(structure.locate(chain[0], position[0]) - structure.locate(chain[1], position[1]), axis=1)
    held = structure.values["support"][bins.bead_at(chain, position)].min(axis=0) > 0
    for (pair, (first, second)), is_inside, distance, is_held in zip(
        placings, inside.tolist(), apart.round(5).tolist(), held.tolist(), strict=True
    ):
        if is_inside:
            unplaced.pop(pair, None)
            yield *pair, bins.names[first], bins.names[second], distance, is_held
        else:
            yield *pair, None, None, None, False
