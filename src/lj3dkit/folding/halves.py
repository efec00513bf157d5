"""Replicates share their contacts, so they agree even when those are few. Folds of disjoint halves do not."""

from dataclasses import dataclass

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.folding.prediction import distant_span
from lj3dkit.folding.problem import Problem
from lj3dkit.folding.resolution import genome_length
from lj3dkit.genome import Bins
from lj3dkit.structure import Structure

MOST_BEADS, BEADS_A_SPAN = 3_000, 4  # the overall shape is what is in doubt, and coarse folds are cheap


@dataclass(frozen=True, eq=False)
class Half:
    """A coarse fold of half of the contacts, which the other half can test."""

    structure: Structure
    seen: Contacts
    unseen: Contacts


def split_problem(problem: Problem, seed: int) -> list[Problem]:
    """Two halves, or none if one would be empty."""
    bins, parts = _bins(problem), problem.contacts.split(0.5, np.random.default_rng(seed))
    halves = [Problem(problem.recipe, part, bins, problem.stop) for part in parts]
    return halves if all(len(half.counts) for half in halves) else []


def _bins(problem: Problem) -> Bins:
    """The same at any depth, since wider beads predict worse. But none finer than the user or the method asked for."""
    contacts, recipe, unit = problem.contacts, problem.recipe, problem.contacts.bin_size or 1
    size = max(genome_length(contacts) / MOST_BEADS, distant_span(contacts) / BEADS_A_SPAN)
    is_fixed = recipe.settings.resolution or recipe.method.resolution or contacts.uneven_bins is not None
    if is_fixed and size <= problem.bins.resolution:
        return problem.bins
    return Bins.regular(contacts.chromosomes, int(np.ceil(size / unit)) * unit)
