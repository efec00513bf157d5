"""Settings with a method chosen, every role filled and every plugin built."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, get_args

import numpy as np

from lj3dkit.capabilities import Constraint, Guided, LeavesOut, Resumes, can
from lj3dkit.errors import InputError, blame
from lj3dkit.kinds import LISTS, ROLES
from lj3dkit.method import Method, Sample
from lj3dkit.parameters import configure, default_of, unknown
from lj3dkit.registry import Entry, Registry
from lj3dkit.settings import CONFIG_VERSION, Settings

MOST_SAMPLERS = 16


@dataclass(frozen=True)
class Component:
    """A configured plugin in its role."""

    role: str
    entry: Entry
    plugin: Any
    given: frozenset[str]  # the parameters that the user set

    @classmethod
    def built(cls, role: str, entry: Entry, values: Mapping[str, Any], given: frozenset[str]) -> "Component":
        if role in ("energy", "guide") and can(entry.thing, Constraint):
            raise InputError(f"the {entry.owner} is a constraint and ignores the contacts; use --add {entry.name}")
        with blame(entry.owner):
            return cls(role, entry, configure(entry.thing, values, entry.owner), given)

    @property
    def owner(self) -> str:
        return self.entry.owner

    @property
    def untuned(self) -> "Component":
        """With every number back at its default."""
        defaults = {item.name: default_of(item) for item in fields(self.plugin) if item.init}
        numbers = {name: value for name, value in defaults.items() if isinstance(value, float)}
        return replace(self, plugin=replace(self.plugin, **numbers))

    @property
    def values(self) -> dict[str, Any]:
        """The parameters that have a value."""
        return {name: value for name, value in asdict(self.plugin).items() if value is not None}


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    name: str
    method: Method
    components: tuple[Component, ...]
    own_start: Component | None = None  # the method's, if a structure from elsewhere replaces it

    def all(self, *roles: str) -> list[Component]:
        return [part for part in self.components if part.role in roles]

    def __getitem__(self, role: str) -> Component:
        return self.all(role)[0]

    @property
    def models(self) -> int:
        return self.settings.models or self.method.models

    def record(self, resolution: int) -> dict[str, Any]:
        """All of run.toml but its [input]."""
        asked = self.settings
        record = {
            "format_version": CONFIG_VERSION,
            "method": self.name,
            "resolution": resolution,
            "models": self.models,
        }
        record |= {
            "seed": asked.seed,
            "ploidy": asked.ploidy,
            "single_copy": asked.single_copy,
            "plugins": [*asked.plugins],
        }
        for role in ROLES:
            tables = [{"name": part.entry.name} | part.values for part in self.all(role)]
            record[role] = tables if role in LISTS else next(iter(tables), None)
        if not record["guide"] and asked.parts.get("guide") != ():
            del record["guide"]  # none was needed, but another energy would get the method's
        record["versions"] = {part.entry.origin: part.entry.version for part in self.components} | {
            "numpy": np.__version__
        }
        return {key: value for key, value in record.items() if value is not None and (value or key != "sampler")}

    def holder(self, key: str) -> Component | None:
        """The part that a parameter named like `energy.n` belongs to, if this recipe has it."""
        target, _, name = key.rpartition(".")
        meant = (part for part in self.components if target == (part.role if target in ROLES else part.entry.name))
        return next((part for part in meant if hasattr(part.plugin, name)), None)

    def afresh(self) -> "Recipe":
        """Without a start from elsewhere, for folds that are to check a model independently."""
        parts = ((self.own_start or part) if part.role == "start" else part for part in self.components)
        return replace(self, components=tuple(parts), own_start=None)

    def with_guide_as_energy(self) -> "Recipe":
        guide = replace(self["guide"], role="energy")
        parts = (guide if part.role == "energy" else part for part in self.components if part.role != "guide")
        return replace(self, components=tuple(parts))

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """This recipe with other values for parameters named like `energy.n`."""
        values = _assign(changes, [(part.role, part.entry.name) for part in self.components])
        components = (
            Component.built(part.role, part.entry, part.values | new, part.given) if new else part
            for part, new in zip(self.components, values, strict=True)
        )
        return replace(self, components=tuple(components))


def check_settings(settings: Settings, registry: Registry) -> None:
    """Refuse, before a long read, settings that suit no method that the contacts could choose."""
    names, refusals = [settings.method] if settings.method else [*map(registry.default_method, get_args(Sample))], []
    for name in names:
        try:
            make_recipe(settings, registry, name)
        except InputError as error:
            refusals.append(error)
    if len(refusals) == len(names):
        raise refusals[0]


def make_recipe(settings: Settings, registry: Registry, name: str) -> Recipe:
    """The method `name`, as `settings` change it."""
    method, chosen = registry.get("method", name).thing, []
    for role in ROLES:
        own = registry.parts_of(method, role)
        asked = settings.parts.get(role, own) + (settings.add if role == "add" else ())
        tuning = {} if role in settings.recorded else {part.name: part.parameters for part in own}
        for part in asked if asked or role in LISTS else registry.default_parts(role):
            given = {} if any(part is mine for mine in own) else part.parameters
            chosen.append((role, part.name, {**tuning.get(part.name, {}), **part.parameters}, given))
    summed = {part for role, part, *_ in chosen if role in ("energy", "add")}
    chosen = [item for item in chosen if not (item[0] == "guide" and item[1] in summed)]  # it does not guide itself
    if sum(role == "guide" for role, *_ in chosen) > 1:
        raise InputError("a method has at most one guide")
    names = [(ROLES[role], part) for role, part, *_ in chosen]
    if twice := next((item for item in names if names.count(item) > 1), None):
        raise InputError(
            f"the {twice[0]} {twice[1]!r} is in the method twice; change it with --set {twice[1]}.NAME=VALUE"
        )
    entries, changes = [registry.get(*item) for item in names], _assign(settings.parameters, [c[:2] for c in chosen])
    components = tuple(
        Component.built(role, entry, values | new, frozenset({*given, *new}))
        for (role, _, values, given), entry, new in zip(chosen, entries, changes, strict=True)
    )
    own_start = None
    if any(can(part.plugin, Resumes) for part in components if part.role == "start"):
        usual = registry.parts_of(method, "start")[0]
        own_start = Component.built("start", registry.get("start", usual.name), usual.parameters, frozenset())
    return _without_unused(Recipe(settings, name, method, components, own_start), changes)


def _without_unused(recipe: Recipe, changes: list[dict[str, Any]]) -> Recipe:
    schedule, settings = recipe["schedule"], recipe.settings
    with blame(schedule.owner):
        unused = tuple(schedule.plugin.unused_roles()) if can(schedule.plugin, LeavesOut) else ()
        unused += () if can(schedule.plugin, Guided) and schedule.plugin.follows_guide() else ("guide",)
    for part, changed in zip(recipe.components, changes, strict=True):
        if part.role in unused and (changed or (settings.parts.get(part.role) and part.role not in settings.spare)):
            raise InputError(
                f"the {schedule.owner} has no use for the {part.owner}; leave that out, or choose another --schedule"
            )
    if "sampler" not in unused and not 1 <= len(recipe.all("sampler")) <= MOST_SAMPLERS:
        raise InputError(f"the {schedule.owner} needs from 1 to {MOST_SAMPLERS} samplers; give one with --sampler")
    return replace(recipe, components=tuple(part for part in recipe.components if part.role not in unused))


def _assign(changes: Mapping[str, Any], parts: list[tuple[str, str]]) -> list[dict[str, Any]]:
    """The changes that fall to each (role, name). A key starts with a role, or else with a part's name."""
    values: list[dict[str, Any]] = [{} for _ in parts]
    for key, value in changes.items():
        target, _, name = key.rpartition(".")
        if not target:
            raise InputError(f"{key!r} does not say whose parameter it is; write it as energy.{key} or schedule.{key}")
        column = 0 if target in ROLES else 1
        meant = [index for index, part in enumerate(parts) if part[column] == target]
        if not meant:
            raise unknown("part of this method", target, {word for part in parts for word in part} - {"add"})
        if len(meant) > 1:
            others = " or ".join(f"{parts[index][1 - column]}.{name}" for index in meant)
            raise InputError(f"{key!r} fits several parts of this method; write {others}")
        values[meant[0]][name] = value
    return values
