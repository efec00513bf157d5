"""Chooses the parameters that a method leaves to the data, by folding one small model for each value."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from lj3dkit.analysis.fit import frequency_spearman
from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.folding.models import solve_all
from lj3dkit.folding.problem import Problem
from lj3dkit.folding.recipe import Recipe
from lj3dkit.method import Scan
from lj3dkit.sizes import format_size

BEADS_OF_A_TRIAL = 400  # larger maps are scanned at a coarser resolution...
FEWEST_PER_CHAIN = 8  # ...that still shows each chain


def run_scans(problem: Problem, threads: int) -> tuple[Recipe, tuple[str, ...]]:
    """The recipe with the best value for each scan. Trials have their own random stream, and leave no other trace."""
    recipe, chosen = problem.recipe, dict[str, Any]()
    if not (scans := [scan for scan in recipe.method.scans if _applies(scan, recipe)]):
        return recipe, ()
    small, seed = _small(problem), np.random.SeedSequence(recipe.settings.seed)
    quick = {key: value for key, value in recipe.method.while_scanning.items() if _is_free(key, recipe)}
    for scan in scans:
        trials = {}
        for value in scan.values:
            with suppress(InputError):  # it clashes with a value that the user set
                tried = recipe.changed({**quick, **chosen, scan.parameter: value})
                trials[value] = Problem(tried, small.contacts, small.bins)
        models = solve_all(list(trials.values()), [seed] * len(trials), threads)
        scores = [_score(trial, scan, model.xyz) for trial, model in zip(trials.values(), models, strict=True)]
        if max(scores, default=-math.inf) > -math.inf:
            chosen[scan.parameter] = list(trials)[int(np.argmax(scores))]
    where = "" if small is problem else f" at {format_size(small.bins.resolution)}"
    values = ", ".join(f"{key} = {value}" for key, value in chosen.items())
    return recipe.changed(chosen), (f"A scan{where} chose {values}; --set fixes a value and skips its scan.",) * bool(
        chosen
    )


def _score(trial: Problem, scan: Scan, xyz: np.ndarray) -> float:
    if scan.maximise is not None:
        return trial.figures(xyz).get(scan.maximise, -math.inf)
    return float(np.nan_to_num(-frequency_spearman(trial.counts, xyz), nan=-math.inf))


def _is_free(key: str, recipe: Recipe) -> bool:
    """Whether the recipe has this parameter, and the user left it alone."""
    holder = recipe.holder(key)
    return holder is not None and key.rpartition(".")[2] not in holder.given


def _applies(scan: Scan, recipe: Recipe) -> bool:
    def has_value(key: str) -> bool:
        return (part := recipe.holder(key)) is not None and key.rpartition(".")[2] in part.values

    return (
        _is_free(scan.parameter, recipe)
        and (scan.only_with is None or has_value(scan.only_with))
        and (scan.only_without is None or not has_value(scan.only_without))
    )


def _small(problem: Problem) -> Problem:
    """The problem on few beads, with its contacts merged into pixels so that no trial bins them all again."""
    finest = problem.bins
    resolution, most = finest.resolution, max(BEADS_OF_A_TRIAL, 4 * FEWEST_PER_CHAIN * len(finest.names))
    while len(finest) * finest.resolution > most * resolution:
        resolution *= 4
    coarse = problem.at(resolution)
    bins, pairs = coarse.bins, coarse.counts
    if not len(pairs) or (bins is finest and len(problem.contacts) <= len(bins) ** 2):
        return problem
    chain, centre = bins.chain.astype(np.int16), bins.centre.astype(np.int64)
    ends = chain[pairs.first], centre[pairs.first], chain[pairs.second], centre[pairs.second]
    return Problem(
        problem.recipe, Contacts(problem.contacts.chromosomes, *ends, pairs.weight, bin_size=resolution), bins
    )
