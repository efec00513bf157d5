"""What each part of a method must do by itself."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from lj3dkit.authoring.checks.balance import check_balance
from lj3dkit.authoring.checks.trial import Trial, trial_cell
from lj3dkit.capabilities import OptimisesOnly, SharesHaplotypes, can
from lj3dkit.contacts import pair_keys
from lj3dkit.contracts import Level
from lj3dkit.core.objective import Objective, checked_pairs
from lj3dkit.core.tables import tabulate
from lj3dkit.errors import PluginError
from lj3dkit.folding.problem import Problem
from lj3dkit.pipeline import run
from lj3dkit.structure import Ensemble
from lj3dkit.terms import Angles, AxialField, ListedPairs, Term


def imputes_pairs(trial: Trial) -> None:
    levels = trial.levels()
    for level in [*levels, replace(levels[0], present=None)]:
        pairs = checked_pairs(trial.answers(trial.instance.impute, level), len(level.bins), trial.entry.owner)
        if len(np.unique(pair_keys(pairs.first, pairs.second))) < len(pairs):
            raise PluginError("it lists a pair twice; Pairs.summed adds repeats up")
        if (pairs.weight < 0).any():
            raise PluginError("it gives a negative weight, and energies take powers of weights")
    if can(trial.instance, SharesHaplotypes):
        reading = trial.reading(models=1)
        recipe = replace(reading.recipe, settings=msgspec.structs.replace(reading.recipe.settings, ploidy=None))
        run(replace(reading, contacts=trial_cell(diploid=True).contacts, recipe=recipe))


def gives_terms(trial: Trial) -> None:
    def tables(level: Level) -> Any:
        objective, terms = Objective(level.bins), trial.instance.terms(level)
        for term in [terms] if isinstance(terms, Term) else terms:
            objective.add(term, trial.entry.owner)
            _check_pointwise(term)
        made = tabulate(objective)
        return made.lists, made.shapes, made.soft, made.hard, made.crowding, made.types, made.curves

    for level in trial.levels():
        trial.answers(tables, level)


def keeps_balance(trial: Trial) -> None:
    sampler, level = trial.instance, trial.levels()[0]
    if sampler.moves(level) is sampler.moves(level):
        raise PluginError("`moves` must return a new proposer each time: every replica has its own")
    reading, rng = trial.reading(), np.random.default_rng(0)
    problem = Problem(reading.recipe, reading.contacts, level.bins)
    if not problem.lattice(problem.start(rng), rng).sweep(np.full(20, 3.0))[1]:
        raise PluginError("none of its moves was accepted")
    if not can(sampler, OptimisesOnly):
        check_balance(sampler.moves)


def selects_one(trial: Trial) -> None:
    truth, rng = trial_cell().truth, np.random.default_rng(0)
    ensemble = Ensemble(truth.bins, truth.xyz + rng.normal(size=(4, *truth.xyz.shape)), rng.normal(size=4))
    index = trial.answers(lambda given: trial.instance.select(given, 1), ensemble)
    if not isinstance(index, int | np.integer) or not 0 <= index < len(ensemble):
        raise PluginError(f"it returned {index!r}, which is not the index of one of {len(ensemble)} models")


def _check_pointwise(term: Term) -> None:
    """Tables hold a shape's value at each distance, so no value may depend on the others."""
    low, high = (-1, 1) if isinstance(term, Angles) else (-40, 40) if isinstance(term, AxialField) else (1, 40)
    arguments = [np.linspace(low, high, 40)]
    if isinstance(term, ListedPairs) and term.parameter is not None:
        arguments.append(np.resize(np.asarray(term.parameter, np.float64), 40))
    with np.errstate(all="ignore"):
        whole = term.shape(*(np.broadcast_to(argument, 40) for argument in arguments))  # read-only
        part = term.shape(*(argument[20:3:-1] for argument in arguments))
    if np.shape(whole) == (40,) and not np.allclose(whole[20:3:-1], part, equal_nan=True):
        raise PluginError("the energy at one value depends on the other values; a shape must work pointwise")
