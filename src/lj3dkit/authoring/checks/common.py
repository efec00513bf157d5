"""Checks that several kinds of plugin must pass."""

import tomllib
from dataclasses import fields
from difflib import get_close_matches
from typing import get_type_hints

import numpy as np
import tomli_w

from lj3dkit.authoring.catalogue import docstring
from lj3dkit.authoring.checks.trial import Trial
from lj3dkit.capabilities import CAPABILITIES
from lj3dkit.errors import PluginError
from lj3dkit.parameters import configure
from lj3dkit.result import Result


def is_described(trial: Trial) -> None:
    if not docstring(trial.entry.thing):
        raise PluginError("it has no docstring; `plugins show` prints it, so give the formula there")


def declares_soundly(trial: Trial) -> None:
    """A capability that is misspelt, or half there, would be passed over in silence."""
    thing, kind = trial.entry.thing, trial.entry.kind
    own = {member: capability for capability, (owner, member) in CAPABILITIES.items() if owner == kind}
    parameters = {item.name for item in fields(thing)} if own else set()
    for name in (name for name in dir(thing) if own and name[0] != "_" and name not in parameters):
        if name in own:
            member, declared = getattr(thing, name), getattr(own[name], name)
            if member is declared and callable(member):
                raise PluginError(f"it inherits lj3dkit.{own[name].__name__}, but has no `{name}` of its own")
            if not (callable(member) if callable(declared) else isinstance(member, bool)):
                raise PluginError(f"`{name}` must be as lj3dkit.{own[name].__name__} declares it")
        elif meant := get_close_matches(name, own, 1, 0.8):
            raise PluginError(
                f"`{name}` declares nothing; did you mean `{meant[0]}` of lj3dkit.{own[meant[0]].__name__}?"
            )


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
