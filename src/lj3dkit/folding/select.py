"""The stage `select`: one model of many."""

import operator

import numpy as np

from lj3dkit.errors import PluginError, blame
from lj3dkit.folding.problem import Model
from lj3dkit.folding.recipe import Recipe
from lj3dkit.genome import Bins
from lj3dkit.registry import BUILT_IN
from lj3dkit.structure import Ensemble


def select(models: list[Model], recipe: Recipe, threads: int) -> int:
    if len(models) == 1:
        return 0
    selector = recipe["selector"]
    with blame(selector.owner):
        index = operator.index(selector.plugin.select(as_ensemble([m.parent or m for m in models]), threads))
        if not 0 <= index < len(models):
            raise PluginError(f"it chose model {index} of {len(models)}")
    return index


def try_selector(recipe: Recipe, bins: Bins, models: int) -> None:
    """A stranger's selector first meets random walks, so that a fault does not cost the whole run."""
    if recipe["selector"].entry.origin != BUILT_IN:
        walks = np.random.default_rng(0).normal(0, 4, (min(models, 3), len(bins), 3)).cumsum(axis=1)
        select([Model(bins, walk, energy) for energy, walk in enumerate(walks)], recipe, 1)


def as_ensemble(models: list[Model]) -> Ensemble:
    return Ensemble(models[0].bins, np.stack([model.xyz for model in models]), np.array([m.energy for m in models]))
