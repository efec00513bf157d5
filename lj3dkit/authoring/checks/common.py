"""Checks that several kinds of plugin must pass."""

import tomllib
from dataclasses import fields
from typing import get_type_hints

import numpy as np
import tomli_w

from lj3dkit.authoring.catalogue import docstring
from lj3dkit.authoring.checks.trial import Trial
from lj3dkit.errors import PluginError
from lj3dkit.parameters import configure
from lj3dkit.result import Result


def is_described(trial: Trial) -> None:
    if not docstring(trial.entry.thing):
        raise PluginError("it has no docstring; `plugins show` prints it, so give the formula there")


def has_sound_parameters(trial: Trial) -> None:
    thing = trial.entry.thing
    if not thing.__dataclass_params__.frozen:
        raise PluginError("threads share it, so declare it with @dataclass(frozen=True)")
    for name, value in vars(thing).items():
        if type(value) in (int, float) and name.islower() and name[0] != "_" and name not in get_type_hints(thing):
            raise PluginError(f"--set cannot reach {name!r}; write `{name}: {type(value).__name__} = {value}`")
    instance = trial.instance
    values = {
        item.name: value for item in fields(thing) if item.init and (value := getattr(instance, item.name)) is not None
    }
    try:
        stored = tomllib.loads(tomli_w.dumps(values))
    except TypeError as error:
        raise PluginError(f"run.toml cannot hold its parameters ({error}); use numbers, text or tuples") from None
    if configure(thing, stored, trial.entry.owner) != instance:
        raise PluginError("its parameters change on their way through run.toml; check their declared types")


def folds(trial: Trial) -> None:
    _finite(trial.fold(models=1))


def folds_repeatably(trial: Trial) -> None:
    alone, threaded = _finite(trial.fold(threads=1)), trial.fold(threads=2)
    if alone.selected != threaded.selected or not np.array_equal(alone.ensemble.xyz, threaded.ensemble.xyz):
        raise PluginError("one seed gave two results; keep no state, and draw random numbers only from `rng`")


def _finite(result: Result) -> Result:
    if not (np.isfinite(result.ensemble.xyz).all() and np.isfinite(result.ensemble.energies).all()):
        raise PluginError("a fold with it has coordinates or energies that are not finite")
    return result
