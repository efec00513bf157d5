"""Describes plugins and methods from their docstrings and fields: as data, as text and as Markdown."""

import inspect
import textwrap
from collections.abc import Iterable
from dataclasses import MISSING, Field, fields
from typing import Any

from lj3dkit.capabilities import Constraint, can
from lj3dkit.kinds import KINDS, ROLES
from lj3dkit.method import Method, Part
from lj3dkit.parameters import Size, default_of
from lj3dkit.registry import BUILT_IN, Entry, Registry
from lj3dkit.sizes import format_size

HEADINGS = {kind: about.plural.title() for kind, about in KINDS.items()} | {"constraint": "Constraints"}
WIDTH = 120
_LIMITS = {"above": "above", "least": "at least", "most": "at most"}
Description = dict[str, Any]


def find(registry: Registry, names: Iterable[str] = ()) -> list[Entry]:
    """Everything that has one of `names`, of whatever kind; or everything."""
    entries = [entry for named in registry.entries.values() for entry in named.values()]
    names, known = set(names), {entry.name for entry in entries}
    if strange := names - known:
        raise registry.missing("plugin", min(strange), known)
    chosen = (entry for entry in entries if not names or entry.name in names)
    return sorted(chosen, key=lambda entry: (list(HEADINGS).index(_group(entry)), entry.name))


def docstring(thing: Any) -> str:
    if isinstance(thing, Method):
        return thing.description
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if text.startswith(f"{thing.__name__}(") else text  # what `dataclass` puts in place of a missing one


def describe(entry: Entry, registry: Registry) -> Description:
    about = {"kind": _group(entry), "name": entry.name, "origin": entry.origin, "version": entry.version}
    about["description"] = docstring(entry.thing)
    if isinstance(entry.thing, Method):
        return about | {"recipe": _recipe(entry.thing, registry)}
    return about | {"parameters": [_parameter(item) for item in fields(entry.thing) if item.init]}


def listing(descriptions: list[Description]) -> str:
    """A line for each, under its kind."""
    lines, width = [], max(len(about["name"]) for about in descriptions)
    for kind, heading in HEADINGS.items():
        lines += ["", heading]
        for about in (about for about in descriptions if about["kind"] == kind):
            origin = "" if about["origin"] == BUILT_IN else f"  [{about['origin']}]"
            summary = textwrap.shorten(about["description"].partition("\n\n")[0], WIDTH - width - 4, placeholder=" ...")
            lines.append(f"  {about['name']:<{width}}  {summary}{origin}".rstrip())
    return "\n".join(lines[1:])


def as_text(about: Description) -> str:
    lines = [f"{about['kind']} {about['name']}, from {about['origin']} {about['version'][:12]}".rstrip()]
    lines += ["", about["description"] or "It has no docstring.", ""]
    lines += [f"  {role:<12}{filling}" for role, filling in about.get("recipe", {}).items()]
    for item in about.get("parameters", ()):
        limits = f"  ({item['limits']})" if item["limits"] else ""
        lines += [f"  {about['name']}.{item['name']} = {_default(item)}{limits}", f"      {item['help']}"]
    return "\n".join(line.rstrip() for line in lines if line.strip() or not line).rstrip()


def reference(registry: Registry) -> str:
    """The page docs/parameters.md."""
    blocks = [
        "# Parameters",
        "Every built-in part, with its formula and defaults. Change one with `--set NAME.PARAMETER=VALUE`.\n"
        "`lj3dkit plugins reference > docs/parameters.md` writes this page from the code.",
    ]
    descriptions = [describe(entry, registry) for entry in find(registry) if entry.origin == BUILT_IN]
    for kind, heading in HEADINGS.items():
        blocks.append(f"## {heading}")
        for about in (about for about in descriptions if about["kind"] == kind):
            blocks += [f"### `{about['name']}`", about["description"]]
            if kind == "method":
                blocks.append(_table(("Role", "Default"), about["recipe"].items()))
            elif about["parameters"]:
                rows = [(f"`{p['name']}`", _default(p), p["limits"], p["help"]) for p in about["parameters"]]
                blocks.append(_table(("Parameter", "Default", "Limits", "Meaning"), rows))
    return "\n\n".join(blocks)


def _group(entry: Entry) -> str:
    return "constraint" if can(entry.thing, Constraint) else entry.kind


def _parameter(item: Field) -> dict[str, Any]:
    default = default_of(item)
    limits = [f"{words} {item.metadata[key]:g}" for key, words in _LIMITS.items() if item.metadata.get(key) is not None]
    return {
        "name": item.name,
        "required": default is MISSING,
        "default": None if default is MISSING else format_size(default) if item.type is Size and default else default,
        "limits": ", ".join(limits),
        "help": item.metadata.get("help", ""),
    }


def _default(item: dict[str, Any]) -> str:
    return "required" if item["required"] else _typed(item["default"])


def _typed(value: Any) -> str:
    """As it is written after --set."""
    if isinstance(value, tuple | list):
        return ",".join(map(_typed, value)) or "unset"
    if isinstance(value, float):
        return f"{value:g}"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _recipe(method: Method, registry: Registry) -> dict[str, Any]:
    def tuned(part: Part) -> str:
        changes = "; ".join(f"{name} = {_typed(value)}" for name, value in part.parameters.items())
        return f"{part.name} ({changes})" if changes else part.name

    parts = {role: registry.parts_of(method, role) for role in ROLES}
    return {role: ", ".join(map(tuned, filling)) for role, filling in parts.items() if filling} | {
        "models": method.models,
        "resolution": format_size(method.resolution) if method.resolution else "from the contacts",
    }


def _table(header: tuple[str, ...], rows: Iterable[Iterable[Any]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join("| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines)
