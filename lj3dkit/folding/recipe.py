"""A method with the user's changes, its parts looked up and configured."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from lj3dkit.contracts import Method, Part
from lj3dkit.errors import InputError, blame
from lj3dkit.folding.schedules import SCHEDULES
from lj3dkit.parameters import configure, unknown
from lj3dkit.registry import Entry, Registry

# The roles in a method, and the kind of plugin that fills each.
ROLES = {
    "imputer": "imputer",
    "energy": "energy",
    "add": "energy",
    "sampler": "sampler",
    "selector": "selector",
    "schedule": "schedule",
}
LISTS = ("add", "sampler")
MOST_SAMPLERS = 16


@dataclass(frozen=True)
class Plugged:
    """A configured plugin in its role."""

    role: str
    entry: Entry
    instance: Any
    given: frozenset[str] = frozenset()  # the parameters that the user set

    @property
    def owner(self) -> str:
        return f"{self.entry.kind} {self.entry.name!r}"

    @property
    def values(self) -> dict[str, Any]:
        """The parameters that have a value."""
        return {name: value for name, value in asdict(self.instance).items() if value is not None}

    def settings(self) -> dict[str, Any]:
        return {"name": self.entry.name} | self.values


@dataclass(frozen=True)
class Recipe:
    name: str
    method: Method
    parts: tuple[Plugged, ...]

    def all(self, *roles: str) -> list[Plugged]:
        return [part for part in self.parts if part.role in roles]

    def __getitem__(self, role: str) -> Plugged:
        return self.all(role)[0]

    def settings(self) -> dict[str, Any]:
        """The parts as run.toml holds them."""
        return {
            role: [part.settings() for part in self.all(role)] if role in LISTS else self[role].settings()
            for role in ROLES
        }

    def holder(self, key: str) -> Plugged | None:
        """The part that a parameter named like `energy.n` or `lj.n` belongs to, if this recipe has it."""
        target, _, name = key.rpartition(".")
        meant = (part for part in self.parts if target == (part.role if target in ROLES else part.entry.name))
        return next((part for part in meant if hasattr(part.instance, name)), None)

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """This recipe with other values for parameters named like `energy.n` or `lj.n`."""
        values = _assign(changes, [(part.role, part.entry.name) for part in self.parts])
        parts = (
            _plug(part.role, part.entry, part.values | new, part.given) if new else part
            for part, new in zip(self.parts, values, strict=True)
        )
        return replace(self, parts=tuple(parts))


def assemble(
    registry: Registry, name: str, swaps: Mapping[str, list[Part]], added: Iterable[Part], changes: Mapping[str, Any]
) -> Recipe:
    """The method `name` with the roles in `swaps` refilled, energies `added`, and parameters changed."""
    method = registry.get("method", name).thing
    chosen, given = [], []
    for role in ROLES:
        own = list(getattr(method, role)) if role in LISTS else [getattr(method, role)]
        tuned = {part.name: part.parameters for part in own}  # naming a method's own part keeps its tuning
        parts = swaps.get(role, own) + (list(added) if role == "add" else [])
        chosen += [(role, Part(part.name, {**tuned.get(part.name, {}), **part.parameters})) for part in parts]
        given += [{} if any(part is mine for mine in own) else part.parameters for part in parts]
    names = [(ROLES[role], part.name) for role, part in chosen]
    for kind, twice in {item for item in names if names.count(item) > 1}:
        raise InputError(f"the {kind} {twice!r} is in the method twice; change it with --set {twice}.NAME=VALUE")
    if not 1 <= sum(role == "sampler" for role, _ in chosen) <= MOST_SAMPLERS:
        raise InputError(f"a method needs from 1 to {MOST_SAMPLERS} samplers")
    entries = [_entry(registry, ROLES[role], part.name) for role, part in chosen]
    values = _assign(changes, [(role, part.name) for role, part in chosen])
    plugged = (
        _plug(role, entry, {**part.parameters, **new}, frozenset({*stored, *new}))
        for (role, part), entry, stored, new in zip(chosen, entries, given, values, strict=True)
    )
    return Recipe(name, method, tuple(plugged))


def _entry(registry: Registry, kind: str, name: str) -> Entry:
    if kind != "schedule":
        return registry.get(kind, name)
    if name not in SCHEDULES:
        raise unknown(kind, name, SCHEDULES)
    return Entry(kind, name, SCHEDULES[name], "lj3dkit", "")


def _plug(role: str, entry: Entry, values: Mapping[str, Any], given: frozenset[str]) -> Plugged:
    owner = f"{entry.kind} {entry.name!r}"
    if role == "energy" and getattr(entry.thing, "is_constraint", False):
        raise InputError(f"the {owner} is a constraint and ignores the contacts; use --add {entry.name}")
    with blame(owner):
        return Plugged(role, entry, configure(entry.thing, values, owner), given)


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
