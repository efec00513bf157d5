"""What every cell of a run shares, and the fingerprints that tell whether a stored result is current."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from lj3dkit.batch.cells import Cell
from lj3dkit.errors import InputError, Lj3dkitError
from lj3dkit.folding.recipe import check_settings
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.contacts.assemblies import assembly_sizes
from lj3dkit.io.contacts.options import FILE_OPTIONS
from lj3dkit.io.contacts.triplets import bed_beside
from lj3dkit.io.inputs import checksum
from lj3dkit.io.text import existing_file
from lj3dkit.registry import Registry
from lj3dkit.saving import chosen_outputs
from lj3dkit.settings import Settings, make_settings

_COUNTED_OTHERWISE = ("plugins", "parts", "add", "parameters", "reading", "path", "sha256")


@dataclass(frozen=True)
class Plan:
    request: Settings  # with absolute paths, since a worker may run in any folder
    track: str | None
    outputs: frozenset[str]
    fingerprints: dict[str, str]  # of the settings, for each method that a cell may be folded with
    files: dict[str, str]  # the checksum of each file that the settings name
    version: str

    def check_worker(self) -> None:
        """A worker that sees other code or files would make results that do not match their fingerprint."""
        if _own_version() != self.version:
            raise Lj3dkitError(f"a worker has lj3dkit {_own_version()}, not {self.version}; install one version on all")
        for path, expected in self.files.items():
            if not os.path.isfile(path):
                raise Lj3dkitError(f"a worker cannot see {path}; it must be on shared storage, under the same path")
            if checksum(path) != expected:
                raise Lj3dkitError(f"{path} changed during the run; repeat the command to use it as it is now")


def make_plan(write: str | Iterable[str] | None, track: str | Path | None, options: dict[str, Any]) -> Plan:
    """Check all that can be checked without a cell, so that one mistake is not reported once for each."""
    request = make_settings(**options, presume="cell")
    request = replace(
        request,
        parameters={key: _absolute(value) if _is_file(value) else value for key, value in request.parameters.items()},
        reading={k: _absolute(v) if k in FILE_OPTIONS else v for k, v in request.reading.items() if k != "cell"},
    )
    reading, outputs = ReadOptions.given(request.reading), frozenset(chosen_outputs(write))
    if reading.assembly:
        assembly_sizes(reading.assembly)
    track = None if track is None else _absolute(track)
    files = {path: checksum(path) for path in request.plugins}

    def content(value: Any) -> Any:
        """A file stands for what it holds, so that editing it counts as a change and moving it does not."""
        return files.setdefault(_absolute(value), checksum(value)) if _is_file(value) else value

    shared = {
        "version": _own_version(),
        "choices": {
            key: value for key, value in msgspec.structs.asdict(request).items() if key not in _COUNTED_OTHERWISE
        },
        "reading": {key: content(value) if key in FILE_OPTIONS else value for key, value in asdict(reading).items()},
        "outputs": sorted(outputs),
        "track": content(track),
        "plugins": [files[path] for path in request.plugins],
    }
    registry = Registry(request.plugins)
    check_settings(request, registry)
    parts = [
        [part.name, {k: content(v) for k, v in part.parameters.items()}]
        for part in (*sum(request.parts.values(), ()), *request.add)
    ]
    changes = {key: content(value) for key, value in request.parameters.items()}
    versions = sorted({entry.version for named in registry.entries.values() for entry in named.values()})
    text = json.dumps([shared, list(request.parts), parts, changes, versions], sort_keys=True, default=repr)
    fingerprints = dict.fromkeys(registry.entries["method"], hashlib.sha256(text.encode()).hexdigest())
    return Plan(request, track, outputs, fingerprints, files, _own_version())


def input_fingerprint(cell: Cell) -> str:
    """A cell of a .scool has one of its own, so that adding a cell to the file leaves the others current."""
    if cell.member is None:
        bed = bed_beside(Path(cell.path))
        parts = [checksum(cell.path), cell.path.partition("::")[2], bed and checksum(bed)]
        return " ".join(filter(None, parts))
    import h5py

    digest = hashlib.sha256()
    with h5py.File(existing_file(cell.path), "r") as file:
        if cell.member not in file.get("cells", ()):
            raise InputError(f"{cell.path} has no cell {cell.member!r}")
        for table in ("chroms", "bins", "pixels"):
            for name, column in file["cells"][cell.member][table].items():
                values = column[:]
                digest.update(
                    name.encode() + (repr(values.tolist()).encode() if values.dtype.hasobject else values.tobytes())
                )
    return digest.hexdigest()


@lru_cache(maxsize=1)
def _own_version() -> str:
    return version("lj3dkit")


def _is_file(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and os.path.isfile(os.path.expanduser(value))


def _absolute(path: Any) -> str:
    return os.path.abspath(existing_file(path))
