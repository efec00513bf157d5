"""The conformance kit: runs a plugin on a small simulated cell and holds it to its contract."""

import copy
import pickle
import tempfile
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
import tomli_w

from lj3dkit.authoring.balance import check_balance
from lj3dkit.authoring.catalogue import docstring, find
from lj3dkit.contracts import ENTRY_METHODS, Level, Method
from lj3dkit.core.objective import Objective, checked_pairs
from lj3dkit.core.tables import tabulate
from lj3dkit.errors import InputError, Lj3dkitError, PluginError, blame
from lj3dkit.folding.request import make_request
from lj3dkit.folding.run import fold_contacts
from lj3dkit.genome import Bins
from lj3dkit.parameters import File, configure, default_of
from lj3dkit.registry import Entry, Registry, check_entry
from lj3dkit.result import Result
from lj3dkit.simulation import Cell, simulate
from lj3dkit.structure import Ensemble
from lj3dkit.terms import ListedPairs, Term

RESOLUTION = 1_000_000
HOST = "lj3d"  # the method that a part is tried in: it is quick on a small cell, and has hard rules


@dataclass(frozen=True)
class Trial:
    """A plugin, and the values to try it with."""

    entry: Entry
    registry: Registry
    values: dict[str, Any]

    @property
    def instance(self) -> Any:
        return configure(self.entry.thing, self.values, self.entry.owner)

    def answers(self, ask: Callable[[Any], Any], question: Any) -> Any:
        """What `ask` returns. It must be the same twice, and leave `question` as it was."""
        original = copy.deepcopy(question)
        answer = ask(question)
        if _contents(question) != _contents(original):
            raise PluginError("it changes the arrays that it is given, which replicas share; work on a copy")
        if pickle.dumps(ask(question)) != pickle.dumps(answer):
            raise PluginError("it gives another answer when asked again, so a seed would not repeat a run")
        return answer

    def levels(self) -> list[Level]:
        """The cell in full, and as coarse-to-fine folding may meet it: with chains of two beads and of one."""
        thing, (truth, contacts), levels = self.entry.thing, copy.deepcopy(_cell()), []
        wants_xyz = getattr(thing, "uses_structure", False) or getattr(thing, "is_constraint", False)
        for resolution in (RESOLUTION, 16 * RESOLUTION):
            bins = Bins.regular(contacts.chromosomes, resolution)
            xyz = 4 * truth.locate(bins.chain, bins.centre.astype(np.int64))
            levels.append(Level(bins, contacts, contacts.binned(bins), xyz if wants_xyz else None))
        return levels

    def fold(self, threads: int = 1, models: int = 2) -> Result:
        kind, name = self.entry.kind, self.entry.name
        role = "add" if getattr(self.entry.thing, "is_constraint", False) else kind
        options: dict[str, Any] = {"method": HOST, role: name if kind == "method" else {"name": name, **self.values}}
        if kind == "energy" and any(part.name == name for part in self.registry.get("method", HOST).thing.add):
            options = {"method": HOST, "parameters": {f"{name}.{key}": value for key, value in self.values.items()}}
        elif kind == "method":
            options["parameters"] = self.values
        request = make_request(**{"selector": "energy"} | options, resolution=RESOLUTION, models=models)
        return fold_contacts(_cell().contacts, request, self.registry, threads, False)


def check_plugin(plugin: type | Method, parameters: Mapping[str, Any] | None = None) -> None:
    """Raise a PluginError that lists every fault of a plugin's class or a Method. It need not be registered."""
    kinds = [kind for kind, method in ENTRY_METHODS.items() if hasattr(plugin, method)]
    if not kinds and not isinstance(plugin, Method):
        raise PluginError(f"{plugin!r} is no plugin; it needs one of the methods {', '.join(ENTRY_METHODS.values())}")
    entry = Entry(kinds[0] if kinds else "method", getattr(plugin, "__name__", "unregistered"), plugin, "memory", "")
    check_entry(entry)
    registry = Registry()
    registry.entries[entry.kind][entry.name] = entry
    if found := faults(entry, registry, parameters or {}):
        raise PluginError("\n".join(found))


def check_registered(names: Sequence[str], files: Sequence[str], changes: Sequence[str]) -> list[dict[str, Any]]:
    """The faults of the plugins called `names`, or else of those in `files`, or else of all that are installed."""
    registry = Registry(files)
    entries = [entry for entry in find(registry, names) if entry.kind != "schedule"]
    if files and not names:
        entries = [entry for entry in entries if Path(entry.origin).is_absolute()]
    if not entries:
        raise InputError("a schedule is not a plugin; check a method that uses it")
    values: dict[str, dict[str, Any]] = {entry.name: {} for entry in entries}
    for key, value in make_request(parameters=changes).parameters.items():
        name, _, parameter = key.partition(".")
        if name not in values:
            raise InputError(f"--set {key} names no plugin that is being checked; write it as NAME.PARAMETER")
        values[name][parameter] = value
    verdicts = [{"plugin": entry.owner, "faults": faults(entry, registry, values[entry.name])} for entry in entries]
    if registry.problems and not (names or files):
        verdicts.append({"plugin": "not loaded", "faults": registry.problems})
    return verdicts


def faults(entry: Entry, registry: Registry, values: Mapping[str, Any]) -> list[str]:
    found = []
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(entry, registry, _examples(entry, Path(folder)) | dict(values))
        for check in (is_described, *CHECKS[entry.kind]):
            try:
                with blame(entry.owner):
                    check(trial)
            except Lj3dkitError as error:
                found.append(str(error))
    return list(dict.fromkeys(found))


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


def imputes_pairs(trial: Trial) -> None:
    levels = trial.levels()
    for level in [*levels, replace(levels[0], xyz=None)]:
        pairs = checked_pairs(trial.answers(trial.instance.impute, level), len(level.bins), trial.entry.owner)
        if len(np.unique(pairs.first.astype(np.int64) << 32 | pairs.second)) < len(pairs):
            raise PluginError("it lists a pair twice; Pairs.summed adds repeats up")
        if (pairs.weight < 0).any():
            raise PluginError("it gives a negative weight, and energies take powers of weights")


def gives_terms(trial: Trial) -> None:
    def tables(level: Level) -> Any:
        objective, terms = Objective(level.bins), trial.instance.terms(level)
        for term in [terms] if isinstance(terms, Term) else terms:
            objective.add(term, trial.entry.owner)
            _check_pointwise(term)
        made = tabulate(objective)
        return made.lists, made.shapes, made.soft, made.hard, made.crowding

    for level in trial.levels():
        trial.answers(tables, level)


def keeps_balance(trial: Trial) -> None:
    sampler, level = trial.instance, trial.levels()[0]
    if sampler.moves(level) is sampler.moves(level):
        raise PluginError("`moves` must return a new proposer each time: every replica has its own")
    if not trial.fold(models=1).trace["acceptance"].any():
        raise PluginError("none of its moves was accepted")
    if not getattr(sampler, "optimises_only", False):
        check_balance(sampler.moves)


def selects_one(trial: Trial) -> None:
    truth, rng = _cell().truth, np.random.default_rng(0)
    ensemble = Ensemble(truth.bins, truth.xyz + rng.normal(size=(4, *truth.xyz.shape)), rng.normal(size=4))
    index = trial.answers(lambda given: trial.instance.select(given, 1), ensemble)
    if not isinstance(index, int | np.integer) or not 0 <= index < len(ensemble):
        raise PluginError(f"it returned {index!r}, which is not the index of one of {len(ensemble)} models")


def folds(trial: Trial) -> None:
    _finite(trial.fold(models=1))


def folds_repeatably(trial: Trial) -> None:
    alone, threaded = _finite(trial.fold(threads=1)), trial.fold(threads=2)
    if alone.selected != threaded.selected or not np.array_equal(alone.ensemble.xyz, threaded.ensemble.xyz):
        raise PluginError("one seed gave two results; keep no state, and draw random numbers only from `rng`")


CHECKS: dict[str, tuple[Callable[[Trial], None], ...]] = {
    "imputer": (has_sound_parameters, imputes_pairs, folds_repeatably),
    "energy": (has_sound_parameters, gives_terms, folds_repeatably),
    "sampler": (has_sound_parameters, keeps_balance, folds_repeatably),
    "selector": (has_sound_parameters, selects_one, folds_repeatably),
    "method": (folds,),  # its parts are checked by themselves
}


def _finite(result: Result) -> Result:
    if not (np.isfinite(result.ensemble.xyz).all() and np.isfinite(result.ensemble.energies).all()):
        raise PluginError("a fold with it has coordinates or energies that are not finite")
    return result


def _check_pointwise(term: Term) -> None:
    """Tables hold a shape's value at each distance, so no value may depend on the others."""
    arguments = [np.arange(1.0, 41)]
    if isinstance(term, ListedPairs) and term.parameter is not None:
        arguments.append(np.resize(np.asarray(term.parameter, np.float64), 40))
    with np.errstate(all="ignore"):
        whole = term.shape(*(np.broadcast_to(argument, 40) for argument in arguments))  # read-only
        part = term.shape(*(argument[20:3:-1] for argument in arguments))
    if np.shape(whole) == (40,) and not np.allclose(whole[20:3:-1], part, equal_nan=True):
        raise PluginError("the energy at one distance depends on the other distances; a shape must work pointwise")


def _examples(entry: Entry, folder: Path) -> dict[str, Any]:
    """A value for each parameter that has no default but an example."""
    values = {}
    for item in () if entry.kind == "method" else fields(entry.thing):
        if default_of(item) is MISSING and (example := item.metadata.get("example")) is not None:
            if item.type in (File, "File", "lj3dkit.File"):
                (folder / item.name).write_text(f"{example}\n")
                example = str(folder / item.name)
            values[item.name] = example
    return values


def _contents(thing: Any) -> Any:
    """The bytes of every array in nested dataclasses."""
    if hasattr(thing, "__dataclass_fields__"):
        return [_contents(getattr(thing, item.name)) for item in fields(thing)]
    return thing.tobytes() if isinstance(thing, np.ndarray) else None


@cache
def _cell() -> Cell:
    """chr1 of 24 Mb and chrX of 12 Mb."""
    return simulate(2, length=24 * RESOLUTION, resolution=RESOLUTION // 2, depth=400)
