"""Paths in files that people publish. They name no folder, and still lead back to the file.

A path is stored as its route from the result folder with `*` for each folder's name, as in `../*/cell.pairs.gz`, or as
`.../cell.pairs.gz` if the route passes the root. The table [files] gives the checksum that tells the right file from
its namesakes. The full path is kept only in the user's own index, which also serves a result that was moved alone.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from lj3dkit.errors import InputError
from lj3dkit.io.inputs import checksum, map_texts, named_files
from lj3dkit.result import Result
from lj3dkit.summary import Summary

NO_ROUTE = "..."
MOST_SEARCHED = 20_000  # folders for each `*`
_ROOTED_FOLDERS = re.compile(r"(?<![\w.:/*<)\]])(~\w*|\.\.)?/([^/\s]+/)+")


def without_folders(text: str, paths: Iterable[str] = ()) -> str:
    """A message with each path cut down to its file name. Relative ones, and folders with spaces, need `paths`."""
    for path in map(Path, paths) if "/" in text else ():
        for first in range(len(path.parts) - 1):
            folders = re.escape(os.path.join(*path.parts[first:-1], ""))
            text = re.sub(rf"(?<![^\s'\"(])(\.\.?/|~/)*{folders}", "", text)
        text = re.sub(rf"[^\s'\"(]*/(?={re.escape(path.name)})", "", text)
    return _ROOTED_FOLDERS.sub("", text)


def public_summary(result: Result) -> Summary:
    """The summary with file names for paths."""
    return map_texts(result.summary, _name_only(result))


def public_result(result: Result, folder: str | Path) -> Result:
    """The result as it is stored in `folder`."""
    files, routes = dict(result.settings.get("files", {})), dict[str, str]()

    def stored(value: str) -> str:
        path, mark, group = value.partition("::")
        if path in files or not (os.path.isabs(path) or ("/" in path and os.path.exists(os.path.expanduser(path)))):
            return value
        path = os.path.abspath(os.path.expanduser(path))
        if path not in routes:
            route = _route(path, folder)
            while route in files:  # a namesake
                route = f"./{route}"
            routes[path], files[route] = route, checksum(path) if os.path.isfile(path) else ""
            with suppress(OSError, RuntimeError):  # with no home to write in, the route has to do
                entry = _index_entry(route, files[route])
                entry.parent.mkdir(0o700, parents=True, exist_ok=True)
                entry.write_bytes(os.fsencode(path))
        return routes[path] + mark + group

    settings = map_texts(result.settings, stored)
    source, name_only = result.contacts.source, _name_only(result)
    source = replace(source, path=source.path and name_only(source.path), notes=tuple(map(name_only, source.notes)))
    return replace(
        result,
        contacts=replace(result.contacts, source=source),
        summary=public_summary(result),
        settings=settings | ({"files": files} if files else {}),
    )


def restore_paths(stored: dict[str, Any], config: str | Path, plugins: Iterable[str | Path] = ()) -> dict[str, Any]:
    """The content of the run.toml `config`, with usable paths and without [files].

    One of `plugins` takes the place of a stored file of its name. A file that is not found keeps just its name, so that
    it is missed only if no option replaces it. A path that [files] does not list stays as it is.
    """
    files, given = stored.get("files", {}), {Path(path).name: os.path.abspath(path) for path in plugins}
    if not isinstance(files, dict):
        raise InputError(f"{config}: `files` must be a table of paths and their checksums")
    folder = Path(config).expanduser().resolve().parent
    found = {route: given.get(Path(route).name) or _find(route, str(files[route]), folder) for route in files}

    def restored(value: str) -> str:
        route, mark, group = value.partition("::")
        return found.get(route, route) + mark + group

    return map_texts({key: value for key, value in stored.items() if key != "files"}, restored)


def _name_only(result: Result) -> Callable[[str], str]:
    source = str(result.contacts.source.path or "").partition("::")[0]
    paths = list(filter(None, [source, *named_files(result.settings)]))
    return lambda text: without_folders(text, paths)


def _route(path: str, folder: str | Path) -> str:
    start, end = Path(folder).resolve(), Path(path).parent.resolve()
    steps = [step if step == ".." else "*" for step in Path(os.path.relpath(end, start)).parts] or ["."]
    return "/".join([*(steps if start.parts[:2] == end.parts[:2] else [NO_ROUTE]), Path(path).name])


def _index_entry(route: str, content: str) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state / "lj3dkit/paths" / hashlib.sha256(os.fsencode(f"{route} {content}")).hexdigest()[:32]


def _find(route: str, content: str, folder: Path) -> str:
    """The file with that content. Failing that, the one that is in its old place, edited."""
    name, old_places = Path(route).name, [] if "*" in Path(route).parts else [folder / route]
    with suppress(OSError, RuntimeError):
        old_places.append(Path(os.fsdecode(_index_entry(route, content).read_bytes())))

    def places() -> Iterator[Path]:
        yield from (*old_places, folder / name, Path(name))
        yield from (place / name for place in _along(route, folder))

    same = (place for place in places() if os.path.isfile(place) and checksum(place) == content)
    place = next(same, None) or next(filter(os.path.exists, old_places), None)
    return os.path.abspath(place) if place else name


def _along(route: str, start: Path) -> list[Path]:
    """The folders that a route may end in."""
    folders = [start]
    for step in Path(route).parent.parts:
        reached = (each for folder in folders for each in (folder.glob("*/") if step == "*" else [folder / step]))
        folders = list(islice(reached, MOST_SEARCHED))
    return folders
