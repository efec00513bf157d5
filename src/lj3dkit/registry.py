"""Finds plugins, by entry point and in files, and looks them up by name."""

import hashlib
import pkgutil
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import pluggy

from lj3dkit import hookspecs
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.kinds import KINDS, LISTS, ROLES
from lj3dkit.method import Method, Part
from lj3dkit.parameters import default_of, refuse_unknown, unknown

BUILT_IN = "lj3dkit"  # the origin of our own plugins


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    thing: Any  # a dataclass, or a Method
    origin: str  # a distribution or a file
    version: str  # the distribution's version or the file's checksum

    @property
    def owner(self) -> str:
        return f"{self.kind} {self.name!r}"


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        """Of a module, only functions can be hooks. Pluggy's careful look at every other name slows each start."""
        if isinstance(plugin, ModuleType) and not isinstance(vars(plugin).get(name), FunctionType | MethodType):
            return None
        return super().parse_hookimpl_opts(plugin, name)


class _ByKind(Mapping[str, dict[str, Entry]]):
    """The entries of each kind, which `load` gives when they are first asked for."""

    def __init__(self, load: Callable[[str], dict[str, Entry]]) -> None:
        self._load, self.loaded = load, dict[str, dict[str, Entry]]()

    def __getitem__(self, kind: str) -> dict[str, Entry]:
        return self.loaded[kind] if kind in self.loaded else self.loaded.setdefault(kind, self._load(kind))

    def __iter__(self) -> Iterator[str]:
        return iter(KINDS)

    def __len__(self) -> int:
        return len(KINDS)


class Registry:
    """Every installed plugin, and those in `files`. A broken installed one is only noted, in `problems`.

    Importing all of our own takes longer than a small fold, so each waits in the folder of its kind until it is needed.
    """

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.entries = _ByKind(self._built_in)
        self.problems: list[str] = []
        self._defaults: dict[str, Part] = {}
        self._contested: dict[tuple[str, str], str] = {}
        self._own: list[tuple[str, str]] = []  # the package of the built-in plugins, and its version
        self._found_alone: dict[tuple[str, str], Entry] = {}
        installed = [
            (point.dist.name, point.dist.version, point) for point in entry_points(group="lj3dkit") if point.dist
        ]
        # Our own come first, so that they keep their names whatever else is installed.
        for origin, version, point in sorted(installed, key=lambda found: (found[0] != BUILT_IN, found[0])):
            with self._noting(f"plugin {point.name!r} of {origin}"):
                if origin == BUILT_IN:
                    self._own.append((point.module, version))
                    self.collect([import_module(f"{point.module}.defaults")], origin, version)
                else:
                    self.collect(_with_submodules(point.load()), origin, version)
        for path in dict.fromkeys(Path(file).expanduser().resolve() for file in files):
            if not path.is_file():
                raise InputError(f"the plugin file {path} {'is a folder' if path.is_dir() else 'does not exist'}")
            source = path.read_bytes()
            checksum = hashlib.sha256(source).hexdigest()
            with _loading(f"plugin {path}"):
                if not self.collect([_run_file(path, source, checksum)], str(path), checksum):
                    raise PluginError("it registers nothing; add a hook, such as @lj3dkit.hookimpl register_energies")

    def collect(self, plugins: Iterable[object], origin: str, version: str) -> list[Entry]:
        """Call the hooks of `plugins`, and keep all that they offer, or nothing if any of it is faulty."""
        offered, defaults = _offers(plugins, origin, version)
        entries = {entry.kind: dict(self.entries[entry.kind]) for entry in offered}
        for entry in offered:
            holder = entries[entry.kind].setdefault(entry.name, entry)
            if holder is not entry:
                clash = f"the {entry.kind} name {entry.name!r} is already in use by {holder.origin}"
                if holder.origin != BUILT_IN:
                    self._contested[entry.kind, entry.name] = f"{origin}: {clash}; uninstall or rename one of them"
                raise PluginError(f"{clash}; choose another")
        self._defaults = defaults | self._defaults
        self.entries.loaded |= entries
        return offered

    def get(self, kind: str, name: str) -> Entry:
        if (kind, name) in self._contested:
            raise PluginError(self._contested[kind, name])
        is_waiting = kind not in self.entries.loaded
        if is_waiting and (entry := self._found_alone.get((kind, name)) or self._built_in(kind, name).get(name)):
            return self._found_alone.setdefault((kind, name), entry)
        if name not in self.entries[kind]:
            raise self.missing(kind, name, self.entries[kind])
        return self.entries[kind][name]

    def usable(self, kind: str, tuned: Collection[str]) -> list[Entry]:
        """The built-in plugins and then the others, less those that need a parameter and are not among `tuned`."""
        return [
            entry
            for entry in sorted(self.entries[kind].values(), key=lambda entry: (entry.origin != BUILT_IN, entry.name))
            if entry.name in tuned or all(default_of(item) is not MISSING for item in fields(entry.thing) if item.init)
        ]

    def default_method(self, sample: str) -> str:
        """The first method that is the default for a `cell`, or for a `population`."""
        for name, entry in self.entries["method"].items():
            if entry.thing.default_for == sample:
                return name
        raise self.missing("default method for", sample, ())

    def default_parts(self, role: str) -> tuple[Part, ...]:
        if role not in self._defaults:
            raise InputError(f"a method has exactly one {role}; name it with --{role}")
        return (self._defaults[role],)

    def parts_of(self, method: Method, role: str) -> tuple[Part, ...]:
        own = getattr(method, role)
        return self.default_parts(role) if own is None else tuple(own) if role in LISTS else (own,)

    def missing(self, what: str, name: str, known: Iterable[str]) -> InputError:
        """The error for a name that is not found, perhaps because its plugin did not load."""
        message = str(unknown(what, name, known))
        return InputError("\n".join([message, *(f"Not loaded: {problem}" for problem in self.problems)]))

    def _built_in(self, kind: str, only: str | None = None) -> dict[str, Entry]:
        """From the folder of `kind`, or `only` from its module of that name."""
        for package, version in self._own:
            with self._noting(f"the {KINDS[kind].plural} of {BUILT_IN}"):
                modules = _with_submodules(import_module(f"{package}.{KINDS[kind].plural}"), only)
                return {entry.name: entry for entry in _offers(modules, BUILT_IN, version)[0]}
        return {}

    @contextmanager
    def _noting(self, owner: str) -> Iterator[None]:
        try:
            with _loading(owner):
                yield
        except PluginError as error:
            self.problems += [str(error)] * (str(error) not in self.problems)


installed = cache(Registry)


def registry_with(plugins: Iterable[str | Path] | str | Path | None) -> Registry:
    """Plugin files are run afresh, lest one keep state and make a result depend on those before it."""
    files = [plugins] if isinstance(plugins, str | Path) else list(plugins or ())
    return Registry(files) if files else installed()


def _offers(plugins: Iterable[object], origin: str, version: str) -> tuple[list[Entry], dict[str, Part]]:
    """What the hooks of `plugins` register: entries, and the default part of some roles."""
    manager, offered, defaults = _Manager("lj3dkit"), [], dict[str, Part]()
    manager.add_hookspecs(hookspecs)
    for plugin in plugins:
        manager.register(plugin)
    refuse_unknown("hook", vars(manager.hook), [name for name in vars(hookspecs) if name.startswith("register_")])
    for kind, about in KINDS.items():
        getattr(manager.hook, about.hook)(
            register=lambda name, thing, kind=kind: offered.append(Entry(kind, name, thing, origin, version))
        )
    for entry in offered:
        check_entry(entry)
    manager.hook.register_defaults(register=defaults.setdefault)
    return offered, defaults


@contextmanager
def _loading(owner: str) -> Iterator[None]:
    """While a plugin loads, even an InputError is its fault and not the user's."""
    with blame(owner):
        try:
            yield
        except InputError as error:
            raise PluginError(str(error)) from error


def check_entry(entry: Entry) -> None:
    what = entry.owner
    if not isinstance(entry.name, str) or not re.fullmatch(r"[A-Za-z][\w-]*", entry.name):
        raise PluginError(f"{what}: a name is a letter and then letters, digits, - or _")
    if entry.kind == "method":
        _check_method(entry.thing, what)
        if not entry.name.islower():
            raise PluginError(f"{what}: the name of a method is in lower case")
    elif not (isinstance(entry.thing, type) and is_dataclass(entry.thing)):
        raise PluginError(f"{what} must be a class decorated with @dataclass(frozen=True)")
    elif absent := [call for call in KINDS[entry.kind].calls if not callable(getattr(entry.thing, call, None))]:
        raise PluginError(f"{what} needs a method called {absent[0]}")
    elif any(item.name == "name" for item in fields(entry.thing)):
        raise PluginError(f"{what} has a parameter called `name`, which run.toml keeps for the plugin's own; rename it")


def _check_method(method: Any, what: str) -> None:
    if not isinstance(method, Method):
        raise PluginError(f"{what} must be an lj3dkit.Method")
    for role in ROLES:
        if (own := getattr(method, role)) is not None and role in LISTS and not isinstance(own, tuple | list):
            raise PluginError(f"{what}: `{role}` is a tuple of lj3dkit.Part")
        for part in () if own is None else own if role in LISTS else [own]:
            if not isinstance(part, Part):
                raise PluginError(f"{what}: write lj3dkit.Part({part!r}) for {part!r}")
    for name, value in (("models", method.models), ("resolution", method.resolution or 1)):
        if not isinstance(value, int) or value < 1:
            raise PluginError(f"{what}: `{name}` must be a positive whole number, not {value!r}")


def _with_submodules(plugin: Any, only: str | None = None) -> list[object]:
    """An entry point that names a package stands for every public module in it."""
    found = [plugin]
    for module in pkgutil.iter_modules(getattr(plugin, "__path__", [])):
        if not module.name.startswith("_") and only in (None, module.name):
            found += _with_submodules(import_module(f"{plugin.__name__}.{module.name}"))
    return found


def _run_file(path: Path, source: bytes, checksum: str) -> ModuleType:
    """Run the very bytes that were checksummed: cached bytecode can be stale after a quick edit."""
    module = ModuleType(f"lj3dkit_plugin_{checksum[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    exec(compile(source, str(path), "exec"), module.__dict__)
    return module
