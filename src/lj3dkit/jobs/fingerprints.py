"""Fingerprints tell whether a stored result is the one that some settings would give."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any

import msgspec

from lj3dkit import Lj3dkitError, ReadOptions
from lj3dkit.folding.recipe import check_settings
from lj3dkit.io.contacts.assemblies import assembly_sizes
from lj3dkit.io.contacts.options import FILE_OPTIONS
from lj3dkit.io.inputs import checksum, map_texts, named_files
from lj3dkit.io.text import existing_file, is_number
from lj3dkit.kinds import ROLES
from lj3dkit.parameters import meant_file, takes_file
from lj3dkit.registry import Registry, registry_with
from lj3dkit.settings import Settings, make_settings


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    files: dict[str, str]  # the checksum of each file that the settings name
    versions: dict[str, str]

    @classmethod
    def of(cls, settings: Any, *, with_versions: bool = True) -> "Fingerprint":
        """A file with an absolute path stands for its content: editing it is a change, and moving it is not."""
        files: dict[str, str] = {}

        def content(text: str) -> str:
            read = {path: checksum(path) for path in named_files(text) if os.path.isabs(text)}
            files.update(read)
            return " ".join([*read.values(), text.partition("::")[2]]) if read else text

        # Numbers count as text, which is how the command line gives them.
        plain = json.loads(json.dumps(msgspec.to_builtins(settings, enc_hook=str)), parse_int=str, parse_float=str)
        text = json.dumps([map_texts(plain, content), with_versions and _versions()], sort_keys=True)
        return cls(hashlib.sha256(text.encode()).hexdigest(), files, _versions())

    def check(self) -> None:
        """A worker that sees other code or files would make results that do not match their fingerprint."""
        if _versions() != self.versions:
            raise Lj3dkitError(f"a worker has {_versions()}, not {self.versions}; install the same versions on all")
        for path, expected in self.files.items():
            if not os.path.isfile(path):
                raise Lj3dkitError(f"a worker cannot see {path}; it must be on shared storage, under the same path")
            if checksum(path) != expected:
                raise Lj3dkitError(f"{path} changed during the run; repeat the command to use it as it is now")


@cache
def _versions() -> dict[str, str]:
    """Of lj3dkit, which is the origin of the built-in plugins, and of every other installed plugin."""
    return {point.dist.name: point.dist.version for point in entry_points(group="lj3dkit") if point.dist}


def located(values: Mapping[str, Any], plugins: Iterable[str], folder: str | os.PathLike[str] = "") -> dict[str, Any]:
    """Parameters with absolute paths for those that name a file, as seen from `folder`. Workers run in any folder."""

    def absolute(name: str, text: str) -> str:
        path = os.path.abspath(os.path.join(folder, os.path.expanduser(text)))
        # Results are often named after a setting, so a mere word such as `coarse` must not become one.
        if text and (archive := meant_file(path)) != path and _is_file_parameter(name, registry_with(plugins)):
            path = archive
        return path if os.path.isfile(path) and not is_number(text) else text

    return {key: map_texts(value, partial(absolute, key.rpartition(".")[2])) for key, value in values.items()}


def _is_file_parameter(name: str, registry: Registry) -> bool:
    return any(takes_file(entry.thing, name) for kind in ROLES.values() for entry in registry.entries[kind].values())


def checked_settings(registry: Registry | None = None, **options: Any) -> Settings:
    """The options of `fold`, with absolute paths. A mistake is refused here, so that not every job reports it."""
    settings = make_settings(**options)
    check_settings(settings, registry or Registry(settings.plugins))
    if assembly := ReadOptions.given(settings.reading).assembly:
        assembly_sizes(assembly)
    parts = {
        role: tuple(replace(part, parameters=located(part.parameters, settings.plugins)) for part in parts)
        for role, parts in (*settings.parts.items(), ("", settings.add))
    }
    reading = {k: os.path.abspath(existing_file(v)) if k in FILE_OPTIONS else v for k, v in settings.reading.items()}
    parameters = located(settings.parameters, settings.plugins)
    return msgspec.structs.replace(settings, add=parts.pop(""), parts=parts, parameters=parameters, reading=reading)
