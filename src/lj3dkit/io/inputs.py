"""The files that a command reads: which they are, what they hold, and that it never writes over them."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from lj3dkit.errors import InputError
from lj3dkit.io.atomic import refuse_existing
from lj3dkit.io.text import existing_file


def named_files(settings: Any) -> Iterator[str]:
    """Every existing file that a value names, however deep in lists and tables. A cooler's `::group` is left off."""
    if isinstance(settings, Mapping):
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for value in settings:
            yield from named_files(value)
    elif isinstance(settings, str | os.PathLike):
        yield from filter(os.path.isfile, [os.path.expanduser(settings).partition("::")[0]])


def map_texts(content: Any, change: Callable[[str], str]) -> Any:
    """`content` with `change` applied to every text and path in it, keys included."""
    if isinstance(content, dict):
        return {map_texts(key, change): map_texts(value, change) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return type(content)(map_texts(value, change) for value in content)
    return change(os.fspath(content)) if isinstance(content, str | os.PathLike) else content


def protect_inputs(inputs: Sequence[Any], outputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, to replace or remove one of the `named_files` of `inputs`, however it is spelled.

    An input that is a result folder stands for its ensemble.npz, and an output that is a folder for everything in it.
    """
    archives = [Path(each, "ensemble.npz") for each in inputs if isinstance(each, str | os.PathLike)]
    # Resolved first, since `new/../x` names x as soon as the folder `new` has been made.
    taken = {_identity(os.path.realpath(output)): output for output in outputs if output is not None}
    taken.pop(None, None)
    for path in named_files([inputs, archives]) if taken else ():
        file = Path(path)
        for place in (file, *file.resolve().parents, *(file.parent.resolve() / file.name).parents):  # it may be a link
            if (output := taken.get(_identity(place))) is not None:
                fate = f"would be lost as {output}" if place is file else f"lies in {output}, where results go"
                raise InputError(f"{path} is an input and {fate}; choose another output, or copy the input elsewhere")


def check_outputs(inputs: Sequence[Any], outputs: Iterable[str | Path], overwrite: bool) -> None:
    """Refuse, before any work, outputs that are inputs, and without `overwrite` any that exist."""
    protect_inputs(inputs, paths := [*map(Path, outputs)])
    for path in paths:
        refuse_existing(path, overwrite)


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        state = os.stat(path)
    except OSError:
        return None
    return state.st_dev, state.st_ino


def checksum(source: str | Path) -> str:
    """SHA-256 of a file, which is read again only once it has changed. A cooler's `::group` is passed over."""
    path = existing_file(str(source).partition("::")[0])
    state = path.stat()
    return _checksum_when(path, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@lru_cache(maxsize=256)
def _checksum_when(path: Path, *state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
