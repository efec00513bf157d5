"""Tables across cells. One cell is in memory at a time."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lj3dkit import Bins, Structure, split_copies
from lj3dkit.analysis.distances import all_pairs
from lj3dkit.batch.grid import between_copies, common_grid, comparable_names, inside, mean_of_copies, points_on
from lj3dkit.batch.similarity import correlations
from lj3dkit.genome import name_key
from lj3dkit.io.locus_pairs import LocusPair
from lj3dkit.io.tables import write_csv
from lj3dkit.io.tracks import listed

SIMILARITY_PAIRS = 5_000
MOST_COMPARED = 20_000  # cells; their matrix is a file of 3 GB


def on_common_scale(structure: Structure, values: Mapping[str, np.ndarray] | None = None) -> Structure:
    """Centred, with a mean radius of 1, and with no other values than its support and `values`."""
    xyz = structure.xyz - structure.xyz.mean(axis=0)
    xyz /= np.linalg.norm(xyz, axis=1).mean() or 1.0
    kept = {"support": structure.values["support"] > 0, **(values or {})}
    return Structure(replace(structure.bins), xyz, "mean radius", kept, structure.arbitrary_copies)


def write_across(root: Path, cells: Mapping[str, Structure], pairs: list[LocusPair], profiles: Path) -> list[str]:
    """Write radial.csv, similarity.csv and distances.csv, of cells `on_common_scale`. Returns notes for the user.

    `profiles` is a free path for a scratch file.
    """
    notes: list[str] = []
    names = sorted(cells)  # they arrive in any order
    grid = common_grid(map(cells.__getitem__, names), notes)
    sample = all_pairs(len(grid))
    sample = sample[np.sort(np.random.default_rng(0).permutation(len(sample))[:SIMILARITY_PAIRS])]
    is_cis = grid.chain[sample.first] == grid.chain[sample.second]
    count, total, squares = np.zeros((3, len(grid)))
    with profiles.open("wb") as file:
        for name in names:
            points = points_on(cells[name], grid)
            radius = mean_of_copies(*np.linalg.norm(points, axis=2))
            count += np.isfinite(radius)
            total += np.nan_to_num(radius)
            squares += np.nan_to_num(radius) ** 2
            apart = np.linalg.norm(points[:, None, sample.first] - points[None, :, sample.second], axis=3)
            file.write(between_copies(apart, is_cis).astype(np.float32).tobytes())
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
        columns = ("cell", *LocusPair._fields, "chain1", "chain2", "distance", "supported", "arbitrary_copy")
        write_csv(root / "distances.csv", columns, distances)
        if unplaced:
            words = [f"{a}:{x} with {b}:{y}" for a, x, b, y in unplaced]
            notes.append(f"No cell holds these pairs of loci; check their names and positions: {listed(words)}.")
    return notes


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


class Placings(NamedTuple):
    """Each way in which pairs of loci lie on a cell's chains. A pair that it lacks has one, without a distance."""

    pair: np.ndarray  # index among the pairs
    chain: np.ndarray  # (2, placings)
    distance: np.ndarray
    is_held: np.ndarray  # whether both beads have contacts


def place_pairs(structure: Structure, pairs: list[LocusPair]) -> Placings:
    """A locus that names a copy is not in a cell whose labels of that chromosome are arbitrary."""
    bins, known = structure.bins, {name_key(name) for name in comparable_names(structure)}
    unknown = {name_key(name) for name in bins.names} - known
    placings = [
        (number, *chains, pair.pos1, pair.pos2)
        for number, pair in enumerate(pairs)
        for chains in (unknown.isdisjoint(map(name_key, pair[::2])) and pair.chains(bins.names)) or [(-1, -1)]
    ]
    number, chain, position = np.split(np.array(placings).T, [1, 3])
    is_inside = inside(bins, chain[0], position[0]) & inside(bins, chain[1], position[1])
    chain = np.maximum(chain, 0)
    apart = np.linalg.norm(structure.locate(chain[0], position[0]) - structure.locate(chain[1], position[1]), axis=1)
    held = structure.values["support"][bins.bead_at(chain, position)].min(axis=0) > 0
    return Placings(number[0], chain, np.where(is_inside, apart, np.nan), held & is_inside)


def _distances(
    structure: Structure, pairs: list[LocusPair], unplaced: dict[LocusPair, None]
) -> Iterator[tuple[Any, ...]]:
    """A row for each placing of each pair; one without a distance if the cell lacks a locus. Strikes off `unplaced`."""
    names, placed = structure.bins.names, place_pairs(structure, pairs)
    is_arbitrary = np.not_equal(names, comparable_names(structure))[placed.chain].any(axis=0)
    columns = placed.pair, *placed.chain, placed.distance.round(5), placed.is_held, is_arbitrary
    for number, first, second, distance, *marks in zip(*(column.tolist() for column in columns), strict=True):
        if math.isnan(distance):
            yield *pairs[number], None, None, None, False, False
        else:
            unplaced.pop(pairs[number], None)
            yield *pairs[number], names[first], names[second], distance, *marks
