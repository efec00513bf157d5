"""What the user asked for, alike from the command line, Python and run.toml."""

import copy
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from lj3dkit.errors import InputError
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.stored_paths import restore_paths
from lj3dkit.io.text import existing_file
from lj3dkit.kinds import LISTS, ROLES
from lj3dkit.method import Part
from lj3dkit.parameters import assignments, refuse_unknown, whole_number
from lj3dkit.sizes import parse_size

CONFIG_VERSION = 3
MOST_MODELS = 10_000
_CHOICES = ("method", "resolution", "models", "seed", "ploidy", "single_copy", "plugins")
_READING = tuple(item.name for item in fields(ReadOptions))
OPTIONS = (*_CHOICES, *ROLES, "parameters", "config", *_READING)


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """None leaves a choice to the method or to the contacts."""

    method: str | None = None
    resolution: int | None = None
    models: int | None = None
    seed: int = 0
    ploidy: int | None = None
    single_copy: tuple[str, ...] | None = None
    plugins: tuple[str, ...] = ()
    parts: dict[str, tuple[Part, ...]] = {}  # by role, in place of the method's; a lone role's () is its plain default
    add: tuple[Part, ...] = ()
    parameters: dict[str, Any] = {}
    recorded: tuple[str, ...] = ()  # roles that an earlier run filled, so the method's tuning does not apply
    spare: tuple[str, ...] = ()  # roles that were filled without regard to the schedule, and may go unused
    reading: dict[str, Any] = {}  # fields of ReadOptions
    path: str | list[str] | None = None  # the input that a run.toml names...
    sha256: str | None = None  # ...and what it then held


def make_settings(**options: Any) -> Settings:
    """From the keyword arguments of `lj3dkit.fold`, over those of its `config`. None and () stand for "not given"."""
    refuse_unknown("option", options, OPTIONS)
    given = {name: value for name, value in options.items() if value is not None and not _is_empty(value)}
    stored = _read_config(given["config"], _texts(given.get("plugins", ()))) if "config" in given else {}
    if "method" in stored and given.get("method", stored["method"]) != stored["method"]:
        stored = {key: value for key, value in stored.items() if key not in (*ROLES, "models")}  # another method's
    chosen, source = stored | given, stored.get("input", {})
    parts = {role: _parts(role, stored[role]) for role in ROLES if role in stored}
    inherited = tuple(role for role in parts if role == "add" or role not in given)
    for role in ROLES.keys() & given.keys() - {"add"}:
        tuned = {part.name: part for part in parts.get(role, ())}
        parts[role] = tuple(p if p.parameters else tuned.get(p.name, p) for p in _parts(role, given[role]))
    if crowded := [role for role in parts if role not in LISTS and len(parts[role]) > 1]:
        raise InputError(f"a method has exactly one {crowded[0]}; further energies are given with --add")
    plugins = (*_texts(stored.get("plugins", ())), *_texts(given.get("plugins", ())))
    return Settings(
        method=str(chosen["method"]).lower() if "method" in chosen else None,
        resolution=parse_size(chosen["resolution"]) if "resolution" in chosen else None,
        models=whole_number("models", chosen.get("models"), 1, MOST_MODELS),
        seed=whole_number("seed", chosen.get("seed"), 0, 2**63 - 1) or 0,
        ploidy=whole_number("ploidy", chosen.get("ploidy"), 1, 2),
        single_copy=_names(chosen["single_copy"]) if "single_copy" in chosen else None,
        plugins=tuple(dict.fromkeys(os.path.abspath(path) for path in plugins)),
        parts={role: parts[role] for role in ROLES if role in parts},
        add=_parts("add", given.get("add", ())),
        parameters=_parameters(given.get("parameters", {})),
        recorded=inherited if "versions" in stored else (),
        spare=inherited if stored.get("format_version") == 1 or given.keys() & {"schedule", "parameters"} else (),
        reading={name: value for name, value in (source | given).items() if name in _READING},
        path=source.get("path"),
        sha256=source.get("sha256"),
    )


def _is_empty(value: Any) -> bool:
    return isinstance(value, tuple) and not value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, _listed(value)))


def _names(value: Any) -> tuple[str, ...]:
    return tuple(name.strip() for text in _texts(value) for name in text.split(",") if name.strip())


def _parts(role: str, value: Any) -> tuple[Part, ...]:
    """From names with commas between, Parts, or tables with a `name`. For a list, `none` is an empty one."""
    parts = []
    for item in _listed(value):
        if isinstance(item, str):
            parts += [Part(name) for name in _names(item) if role not in LISTS or name.lower() != "none"]
        elif isinstance(item, Mapping) and isinstance(item.get("name"), str):
            parts.append(Part(item["name"], {key: setting for key, setting in item.items() if key != "name"}))
        elif isinstance(item, Part):
            parts.append(item)
        else:
            raise InputError(f"{role} must be a name, or a table with a `name` and parameters, not {item!r}")
    return tuple(parts)


def _parameters(changes: Mapping[str, Any] | Iterable[str]) -> dict[str, Any]:
    if isinstance(changes, Mapping):
        return {str(key): value for key, value in changes.items()}
    return dict(assignments(_texts(changes), "energy.n=2"))


def _read_config(path: str | Path | dict[str, Any], plugins: tuple[str, ...]) -> dict[str, Any]:
    """From a run.toml, or from the `settings` of a Result."""
    if isinstance(path, dict):
        stored, path = copy.deepcopy(path), "run.toml"
    else:
        try:
            stored = tomllib.loads(existing_file(path).read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not TOML: {error}") from None
    if stored.get("format_version", CONFIG_VERSION) not in range(1, CONFIG_VERSION + 1):
        raise InputError(f"{path} has format version {stored['format_version']}; upgrade lj3dkit to read it")
    stored = restore_paths(stored, path, plugins)
    if not isinstance(source := stored.setdefault("input", {}), dict):
        raise InputError(f'{path}: `input` must be a table: [input], and under it path = "FILE"')
    try:
        refuse_unknown("setting", stored, (*_CHOICES, *ROLES, "input", "versions", "format_version"))
        refuse_unknown("setting of [input]", source, (*_READING, "path", "sha256"))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if stored.get("format_version") == 1:  # it had no filters, stored weights only if asked, and one phaser and start
        source.setdefault("balance", "none")
        stored = {"filter": [], "phaser": [], "start": []} | stored
    return stored
