"""What the user asked for: options, over the settings of a run.toml."""

import operator
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from lj3dkit.contracts import Part
from lj3dkit.errors import InputError
from lj3dkit.folding.recipe import ROLES, Recipe, assemble
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.stored_paths import restore_paths
from lj3dkit.io.text import existing_file
from lj3dkit.parameters import unknown
from lj3dkit.registry import Registry
from lj3dkit.sizes import parse_size

FORMAT_VERSION = 1
MOST_MODELS = 10_000
_CHOICES = ("method", "resolution", "models", "seed", "ploidy", "single_copy", "plugins")
_READING = tuple(item.name for item in fields(ReadOptions))
OPTIONS = (*_CHOICES, *ROLES, "parameters", "config", *_READING)


@dataclass(frozen=True)
class Request:
    """None leaves a choice to the method or to the contacts."""

    method: str | None
    resolution: int | None
    models: int | None
    seed: int
    ploidy: int | None
    single_copy: tuple[str, ...] | None
    plugins: tuple[str, ...]
    swaps: dict[str, list[Part]]
    added: tuple[Part, ...]
    parameters: dict[str, Any]
    reading: dict[str, Any]
    recorded_input: dict[str, Any]  # the path and checksum in the run.toml

    def recipe(self, registry: Registry, method: str) -> Recipe:
        return assemble(registry, method, self.swaps, self.added, self.parameters)


def make_request(**options: Any) -> Request:
    """From the keyword arguments of `lj3dkit.fold`. None and () stand for an option that is not given."""
    for name in options.keys() - set(OPTIONS):
        raise unknown("option", name, OPTIONS)
    given = {name: value for name, value in options.items() if value is not None and not _is_empty(value)}
    stored = _read_config(given["config"], _texts(given.get("plugins", ()))) if "config" in given else {}
    if "method" in stored and given.get("method", stored["method"]) != stored["method"]:
        stored = {key: value for key, value in stored.items() if key not in (*ROLES, "models")}  # another method's
    recorded = stored.get("input", {})
    chosen = stored | given
    swaps = {role: _parts(role, stored[role]) for role in ROLES if role in stored}
    for role in ROLES.keys() & given.keys() - {"add"}:
        tuned = {part.name: part for part in swaps.get(role, ())}
        swaps[role] = [part if part.parameters else tuned.get(part.name, part) for part in _parts(role, given[role])]
    for role in swaps.keys() - {"add", "sampler"}:
        if len(swaps[role]) != 1:
            raise InputError(f"a method has exactly one {role}; further energies are given with --add")
    plugins = (*_texts(stored.get("plugins", ())), *_texts(given.get("plugins", ())))
    return Request(
        method=str(chosen["method"]).lower() if "method" in chosen else None,
        resolution=parse_size(chosen["resolution"]) if "resolution" in chosen else None,
        models=whole_number("models", chosen.get("models"), 1, MOST_MODELS),
        seed=whole_number("seed", chosen.get("seed"), 0, 2**63 - 1) or 0,
        ploidy=whole_number("ploidy", chosen.get("ploidy"), 1, 2),
        single_copy=_names(chosen["single_copy"]) if "single_copy" in chosen else None,
        plugins=tuple(dict.fromkeys(os.path.abspath(path) for path in plugins)),
        swaps=swaps,
        added=tuple(_parts("add", given.get("add", ()))),
        parameters=_parameters(given.get("parameters", {})),
        reading={name: value for name, value in (recorded | given).items() if name in _READING},
        recorded_input={name: recorded[name] for name in ("path", "sha256") if name in recorded},
    )


def whole_number(name: str, value: Any, least: int, most: int) -> int | None:
    if value is None:
        return None
    if not hasattr(value, "__index__") or not least <= operator.index(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return operator.index(value)


def _is_empty(value: Any) -> bool:
    return isinstance(value, tuple) and not value


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, _listed(value)))


def _names(value: Any) -> tuple[str, ...]:
    return tuple(name.strip() for text in _texts(value) for name in text.split(",") if name.strip())


def _parts(role: str, value: Any) -> list[Part]:
    """From names (`step,shift`), Parts, or tables with a `name`."""
    parts = []
    for item in _listed(value):
        if isinstance(item, str):
            parts += [Part(name) for name in _names(item)]
        elif isinstance(item, Mapping) and isinstance(item.get("name"), str):
            parts.append(Part(item["name"], {key: setting for key, setting in item.items() if key != "name"}))
        elif isinstance(item, Part):
            parts.append(item)
        else:
            raise InputError(f"{role} must be a name, or a table with a `name` and parameters, not {item!r}")
    return parts


def _parameters(changes: Mapping[str, Any] | Iterable[str]) -> dict[str, Any]:
    if isinstance(changes, Mapping):
        return {str(key): value for key, value in changes.items()}
    split = [text.partition("=") for text in _texts(changes)]
    for key, _, value in split:
        if not value.strip():
            raise InputError(f"--set {key} needs a value, as in --set energy.n=2")
    return {key.strip(): value.strip() for key, _, value in split}


def _read_config(path: str | Path, plugins: tuple[str, ...]) -> dict[str, Any]:
    try:
        stored = tomllib.loads(existing_file(path).read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    if stored.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{path} has format version {stored['format_version']}; upgrade lj3dkit to read it")
    stored = restore_paths(stored, path, plugins)
    for key in stored.keys() - (known := {*_CHOICES, *ROLES, "input", "versions", "format_version"}):
        raise InputError(f"{path}: {unknown('setting', key, known)}")
    if not isinstance(stored.get("input", {}), dict):
        raise InputError(f'{path}: `input` must be a table: [input], and under it path = "FILE"')
    for key in stored.get("input", {}).keys() - (known := {*_READING, "path", "sha256"}):
        raise InputError(f"{path}: {unknown('setting of [input]', key, known)}")
    return stored
