"""The stage `build`: the beads, the parameters that are left to the data, and the models."""

from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.analysis.copy_labels import match_copies
from lj3dkit.errors import InputError
from lj3dkit.folding.halves import Half, split_problem
from lj3dkit.folding.layout import Layout
from lj3dkit.folding.models import solve_all
from lj3dkit.folding.problem import Model, Problem
from lj3dkit.folding.recipe import Recipe
from lj3dkit.folding.resolution import choose_bins
from lj3dkit.folding.scans import run_scans
from lj3dkit.folding.select import try_selector
from lj3dkit.genome import Bins
from lj3dkit.sizes import format_size
from lj3dkit.structure import Structure, refined

MOST_POINTS = 200_000_000  # models x beads


@dataclass(frozen=True, eq=False)
class Built:
    problem: Problem
    models: list[Model]
    halves: list[Half]  # none or two
    notes: tuple[str, ...]


def build(layout: Layout, recipe: Recipe, threads: int, progress: bool) -> Built:
    contacts, seed, count = layout.contacts, recipe.settings.seed, recipe.models
    bins, resolution_notes = choose_bins(contacts, recipe)
    if count * len(bins) > MOST_POINTS:
        raise InputError(f"{count:,} models of {len(bins):,} beads are past the limit of {MOST_POINTS:,} points")
    problem = Problem(recipe, contacts, bins)
    if not len(problem.counts):
        raise InputError(
            f"{contacts.source.path or 'the input'} has no usable contacts: at {format_size(bins.resolution)} "
            "each joins a bead to itself; choose a finer --resolution, or other chromosomes"
        )
    recipe, scan_notes = run_scans(problem, threads)
    problem = replace(problem, recipe=recipe)  # nothing that depends on the recipe has been made yet
    _ = problem.unit  # a faulty one should not cost the fold
    try_selector(recipe, bins, count)
    start_notes = resumption[1:] if (resumption := problem.resumption) else ()
    afresh = replace(problem, recipe=recipe.afresh())
    halves = split_problem(afresh, seed) if count > 1 and not recipe.method.consensus else []
    problems = [problem] * count + halves
    models = solve_all(problems, np.random.SeedSequence(seed).spawn(len(problems)), threads, progress)
    models = [_in_own_lengths(model) for model in models]
    if recipe.method.consensus:
        mapped = problem.level.pairs.per_bead(len(bins)) > 0
        models = [replace(model, xyz=_with_unmapped_placed(bins, model.xyz, mapped)) for model in models]
    if layout.copies.arbitrary:
        models[1:] = [_labelled_like(models[0], model, layout.copies.arbitrary) for model in models[1:]]
    schedule_notes = dict.fromkeys(note for model in models[:count] for note in model.notes)
    folded = zip(models[count:], halves, halves[::-1], strict=True)
    tests = [Half(Structure(model.bins, model.xyz), own.contacts, other.contacts) for model, own, other in folded]
    return Built(problem, models[:count], tests, (*resolution_notes, *scan_notes, *start_notes, *schedule_notes))


def _in_own_lengths(model: Model) -> Model:
    """Those that the energy's figures and unit speak of."""
    return model if model.guidance is None else replace(model, xyz=model.xyz * model.guidance.length)


def _labelled_like(first: Model, model: Model, arbitrary: tuple[str, ...]) -> Model:
    """Each model calls either copy `a`, and they can be compared only once they agree."""
    order = match_copies(model.xyz, refined(first.bins, first.xyz, model.bins), model.bins, arbitrary)
    parent, guided = model.parent and _labelled_like(first, model.parent, arbitrary), model.guided
    return replace(model, xyz=model.xyz[order], parent=parent, guided=None if guided is None else guided[order])


def _with_unmapped_placed(bins: Bins, xyz: np.ndarray, mapped: np.ndarray) -> np.ndarray:
    """Put beads that no pair holds, such as a centromere's, on the line between their nearest mapped neighbours."""
    placed = xyz.copy()
    for chain in bins.slices:
        centre, known = bins.centre[chain], mapped[chain]
        if known.any():
            placed[chain] = np.column_stack([np.interp(centre, centre[known], axis[known]) for axis in xyz[chain].T])
        elif mapped.any():
            placed[chain] = xyz[mapped].mean(axis=0)
    return placed
