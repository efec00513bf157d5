"""Parameters are the fields of a frozen dataclass. `--set`, TOML, help and validation all come from it."""

import math
import operator
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import MISSING, Field, field, fields
from difflib import get_close_matches
from typing import Any, NewType, get_args, get_origin, get_type_hints

import msgspec

from lj3dkit.errors import InputError
from lj3dkit.sizes import parse_size

Size = NewType("Size", int)  # base pairs; also accepts "500kb"
File = NewType("File", str)  # a file that exists; kept as an absolute path, so that run.toml repeats the run anywhere
LARGEST = 1e9
_TRUTHS = {"yes": True, "on": True, "no": False, "off": False}  # msgspec knows true, false, 1 and 0


def parameter(
    default: Any,
    help: str,
    *,
    above: float | None = None,
    least: float | None = None,
    most: float | None = None,
    example: Any = None,
) -> Any:
    """A dataclass field with a description and limits. A plain default works too.

    A default of `...` means that users must give a value. `plugins check` uses `example` (for a File, its text) in
    place of `...` or `None`.
    """
    metadata = {"help": help, "above": above, "least": least, "most": most, "example": example}
    return field(default=MISSING if default is ... else default, metadata=metadata)


def default_of(item: Field) -> Any:
    """MISSING if users must give a value."""
    return item.default if item.default_factory is MISSING else item.default_factory()


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    known = sorted(known)
    guess = "".join(f" (did you mean {match!r}?)" for match in get_close_matches(name, known, 1))
    return InputError(
        f"unknown {what} {name!r}{guess}; " + (f"choose from {', '.join(known)}" if known else "none exist")
    )


def refuse_unknown(what: str, names: Iterable[str], known: Collection[str]) -> None:
    if strange := [name for name in names if name not in known]:
        raise unknown(what, strange[0], known)


def whole_number(name: str, value: Any, least: int, most: int) -> int | None:
    if value is None:
        return None
    if not hasattr(value, "__index__") or not least <= operator.index(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return operator.index(value)


def configure(cls: type, values: Mapping[str, Any], owner: str) -> Any:
    """An instance of the dataclass `cls` from values that may still be text."""
    declared, types = {item.name: item for item in fields(cls) if item.init}, get_type_hints(cls)
    refuse_unknown(f"{owner} parameter", values, declared)
    for name, item in declared.items():
        if name not in values and default_of(item) is MISSING:
            part = owner.rpartition(" ")[2].strip("'")
            raise InputError(f"{owner} needs a value for {name!r}; give it with --set {part}.{name}=VALUE")
    return cls(**{name: _convert(value, types[name], declared[name], owner) for name, value in values.items()})


def _convert(value: Any, kind: Any, item: Field, owner: str) -> Any:
    if type(None) in get_args(kind) and len(get_args(kind)) == 2:
        if value is None:
            return None
        kind = next(other for other in get_args(kind) if other is not type(None))
    try:
        if kind is File:
            return _existing(str(value))
        if kind is Size:
            _check_limits(size := parse_size(value), item.metadata, math.inf)
            return size
        if get_origin(kind) is tuple and not isinstance(value, list | tuple):
            value = [part.strip() for part in str(value).strip("[]()").split(",") if part.strip()]
        elif hasattr(value, "item"):
            value = value.item()
        elif hasattr(value, "__fspath__"):
            value = str(value)
        elif kind is float and isinstance(value, str):
            value = float(value)
        elif kind is bool and isinstance(value, str):
            value = _TRUTHS.get(value.lower(), value)
        converted = msgspec.convert(value, kind, strict=False)
        for number in converted if isinstance(converted, tuple) else [converted]:
            if isinstance(number, int | float):
                _check_limits(number, item.metadata)
    except ValueError as error:  # msgspec's errors and ours
        raise InputError(f"{owner}: {item.name} = {value!r}: {error}") from None
    return converted


def meant_file(path: str) -> str:
    """A result folder stands for its archive."""
    return archive if os.path.isfile(archive := os.path.join(path, "ensemble.npz")) else path


def takes_file(cls: type, name: str) -> bool:
    return any(item.name == name for item in fields(cls)) and get_type_hints(cls)[name] in (File, File | None)


def _existing(name: str) -> str:
    path = meant_file(os.path.abspath(os.path.expanduser(name)))
    if not os.path.isfile(path):
        raise ValueError("there is no such file")
    return path


def _check_limits(number: float, limits: Mapping[str, Any], largest: float = LARGEST) -> None:
    above, least, most = (limits.get(name) for name in ("above", "least", "most"))
    largest = max(largest, most or 0)
    if not abs(number) <= largest:  # NaN fails too
        raise ValueError(f"it must be a number of size at most {largest if most is None else most:g}")
    if above is not None and number <= above:
        raise ValueError(f"it must be above {above:g}")
    if least is not None and number < least:
        raise ValueError(f"it must be at least {least:g}")
    if most is not None and number > most:
        raise ValueError(f"it must be at most {most:g}")


def assignments(texts: Iterable[str], example: str) -> dict[str, str]:
    """The values of `--set OWNER.PARAMETER=VALUE`, by what stands before the sign."""
    split = [text.partition("=") for text in texts]
    if bare := [key for key, _, value in split if not value.strip()]:
        raise InputError(f"--set {bare[0]} needs a value, as in --set {example}")
    if ownerless := [key for key, _, _ in split if "." not in key]:
        whole = f"{example.partition('.')[0]}.{ownerless[0]}"
        raise InputError(f"--set {ownerless[0]} does not say whose parameter it is; write it as {whole}")
    return {key.strip(): value.strip() for key, _, value in split}
