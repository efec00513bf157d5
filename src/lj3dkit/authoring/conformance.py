"""The conformance kit: runs a plugin on a small simulated cell and holds it to its contract."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from lj3dkit.authoring.catalogue import find
from lj3dkit.authoring.checks import CHECKS
from lj3dkit.authoring.checks.common import declares_soundly, is_described
from lj3dkit.authoring.checks.trial import Trial
from lj3dkit.errors import InputError, Lj3dkitError, PluginError, blame
from lj3dkit.kinds import KINDS
from lj3dkit.method import Method
from lj3dkit.parameters import File, default_of
from lj3dkit.registry import Entry, Registry, check_entry
from lj3dkit.settings import make_settings


def check_plugin(plugin: type | Method, parameters: Mapping[str, Any] | None = None) -> None:
    """Raise a PluginError that lists every fault of a plugin's class or a Method. It need not be registered."""
    offered = (kind for kind, about in KINDS.items() if any(hasattr(plugin, call) for call in about.calls))
    if not (kind := "method" if isinstance(plugin, Method) else next(offered, None)):
        calls = ", ".join(call for about in KINDS.values() for call in about.calls)
        raise PluginError(f"{plugin!r} is no plugin; it needs one of the methods {calls}")
    entry = Entry(kind, getattr(plugin, "__name__", "unregistered"), plugin, "memory", "")
    check_entry(entry)
    registry = Registry()
    registry.entries[entry.kind][entry.name] = entry
    if found := faults(entry, registry, parameters or {}):
        raise PluginError("\n".join(found))


def check_registered(names: Sequence[str], files: Sequence[str], changes: Sequence[str]) -> list[dict[str, Any]]:
    """The faults of the plugins called `names`, or else of those in `files`, or else of all that are installed."""
    registry = Registry(files)
    entries = find(registry, names)
    if files and not names:
        entries = [entry for entry in entries if Path(entry.origin).is_absolute()]
    values: dict[str, dict[str, Any]] = {entry.name: {} for entry in entries}
    for key, value in make_settings(parameters=changes).parameters.items():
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
        for check in (is_described, declares_soundly, *CHECKS[entry.kind]):
            try:
                with blame(entry.owner):
                    check(trial)
            except Lj3dkitError as error:
                found.append(str(error))
    return list(dict.fromkeys(found))


def _examples(entry: Entry, folder: Path) -> dict[str, Any]:
    """A value for each parameter that has no default but an example."""
    values = {}
    for item in () if entry.kind == "method" else fields(entry.thing):
        if default_of(item) in (MISSING, None) and (example := item.metadata.get("example")) is not None:
            if item.type in (File, File | None) or str(item.type).removeprefix("lj3dkit.").startswith("File"):
                (folder / item.name).write_text(f"{example}\n")
                example = str(folder / item.name)
            values[item.name] = example
    return values
