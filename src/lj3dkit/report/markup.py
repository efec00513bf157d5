"""Pages that need no other file: a template, with the style and the scripts of `web/` and its data inside."""

import json
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import is_dataclass
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np


def asset(name: str, package: str = "lj3dkit.report.web") -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def filled(template: str, styles: Iterable[str], scripts: Iterable[str], data: Any, **markup: str) -> str:
    """`markup` must be escaped already. The page may load nothing, and run no script but its own."""
    script = '"use strict";\n' + "\n".join(scripts)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return Template(template).substitute(
        markup,
        policy=f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data: blob:",
        style="\n".join(styles),
        script=script,
        # No name may close the element that holds it.
        data=json.dumps(data, separators=(",", ":"), default=_plain).replace("<", r"\u003c"),
    )


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return vars(value)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        value, is_known = value.astype(object), np.isfinite(value)
        value[~is_known] = None  # JSON has no NaN
    return value.tolist()
