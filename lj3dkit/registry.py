"""Finds plugins, by entry point and in files, and looks them up by name."""

import hashlib
import pkgutil
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, is_dataclass
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from lj3dkit import hookspecs
from lj3dkit.contracts import ENTRY_METHODS, Method
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.parameters import unknown


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    thing: Any  # a dataclass, or a Method
    origin: str  # a distribution or a file
    version: str  # the distribution's version or the file's checksum


class Registry:
    """Every installed plugin, and those in `files`. A broken installed one is only noted, in `problems`."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in hookspecs.KIND_OF_HOOK.values()}
        self.problems: list[str] = []
        self._contested: dict[tuple[str, str], str] = {}
        installed = [
            (point.dist.name, point.dist.version, point) for point in entry_points(group="lj3dkit") if point.dist
        ]
        # Our own come first, so that they keep their names whatever else is installed.
        for origin, version, point in sorted(installed, key=lambda found: (found[0] != "lj3dkit", found[0])):
            try:
                with blame(f"plugin {point.name!r} of {origin}"):
                    self.collect(_with_submodules(point.load()), origin, version)
            except (PluginError, InputError) as error:
                self.problems.append(str(error))
        for path in dict.fromkeys(Path(file).resolve() for file in files):
            if not path.is_file():
                raise InputError(f"the plugin file {path} does not exist")
            source = path.read_bytes()
            checksum = hashlib.sha256(source).hexdigest()
            with blame(f"plugin {path}"):
                if not self.collect([_run_file(path, source, checksum)], str(path), checksum):
                    raise PluginError("it registers nothing; add a hook, such as @lj3dkit.hookimpl register_energies")

    def collect(self, plugins: Iterable[object], origin: str, version: str) -> list[Entry]:
        """Call the hooks of `plugins`, and keep all that they offer, or nothing if any of it is faulty."""
        manager, offered = pluggy.PluginManager("lj3dkit"), []
        manager.add_hookspecs(hookspecs)
        for plugin in plugins:
            manager.register(plugin)
        manager.check_pending()
        for hook, kind in hookspecs.KIND_OF_HOOK.items():
            getattr(manager.hook, hook)(
                register=lambda name, thing, kind=kind: offered.append(Entry(kind, name, thing, origin, version))
            )
        entries = {kind: dict(named) for kind, named in self.entries.items()}
        for entry in offered:
            _check(entry)
            holder = entries[entry.kind].setdefault(entry.name, entry)
            if holder is not entry:
                clash = f"the {entry.kind} name {entry.name!r} is already in use by {holder.origin}"
                if holder.origin != "lj3dkit":
                    self._contested[entry.kind, entry.name] = f"{origin}: {clash}; uninstall or rename one of them"
                raise PluginError(f"{clash}; choose another")
        self.entries = entries
        return offered

    def get(self, kind: str, name: str) -> Entry:
        if (kind, name) in self._contested:
            raise PluginError(self._contested[kind, name])
        if name not in self.entries[kind]:
            message = str(unknown(kind, name, self.entries[kind]))
            raise InputError("\n".join([message, *(f"Not loaded: {problem}" for problem in self.problems)]))
        return self.entries[kind][name]


def _check(entry: Entry) -> None:
    what = f"{entry.kind} {entry.name!r}"
    if not isinstance(entry.name, str) or not re.fullmatch(r"[A-Za-z][\w-]*", entry.name):
        raise PluginError(f"{what}: a name is a letter and then letters, digits, - or _")
    if entry.kind == "method":
        if not isinstance(entry.thing, Method):
            raise PluginError(f"{what} must be an lj3dkit.Method")
    elif not (isinstance(entry.thing, type) and is_dataclass(entry.thing)):
        raise PluginError(f"{what} must be a class decorated with @dataclass(frozen=True)")
    elif not callable(getattr(entry.thing, ENTRY_METHODS[entry.kind], None)):
        raise PluginError(f"{what} needs a method called {ENTRY_METHODS[entry.kind]}")


def _with_submodules(plugin: Any) -> list[object]:
    """An entry point that names a package stands for every public module in it."""
    found = [plugin]
    for module in pkgutil.iter_modules(getattr(plugin, "__path__", [])):
        if not module.name.startswith("_"):
            found += _with_submodules(import_module(f"{plugin.__name__}.{module.name}"))
    return found


def _run_file(path: Path, source: bytes, checksum: str) -> ModuleType:
    """Run the very bytes that were checksummed: cached bytecode can be stale after a quick edit."""
    module = ModuleType(f"lj3dkit_plugin_{checksum[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    exec(compile(source, str(path), "exec"), module.__dict__)
    return module
