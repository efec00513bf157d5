"""Writes a new plugin as a package that installs and passes its own tests."""

import keyword
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from lj3dkit.errors import InputError
from lj3dkit.io.atomic import atomic_file
from lj3dkit.kinds import KINDS
from lj3dkit.parameters import unknown
from lj3dkit.registry import Registry

# What can be written, and the kind of plugin that it is.
TEMPLATES = {kind: kind for kind in KINDS if (files(__package__) / "templates" / f"{kind}.tmpl").is_file()} | {
    "constraint": "energy",
    "compiled-sampler": "sampler",
}
OWN_TESTS = {"reader": "reader-test", "score": "score-test", "feature": "feature-test"}  # no fold tries these


def new_package(template: str, name: str, folder: str | Path | None = None) -> tuple[Path, str]:
    """Write the package into `folder`, by default lj3dkit-NAME. Return that, and the command that installs it."""
    if template not in TEMPLATES:
        raise unknown("kind of plugin", template, TEMPLATES)
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 40:
        raise InputError(f"{name!r} cannot name a package; use up to 40 lower-case letters and digits, joined by -")
    module, compiled = "lj3dkit_" + name.replace("-", "_"), template == "compiled-sampler"
    if name in Registry().entries[TEMPLATES[template]] or module == "lj3dkit_plugins":
        raise InputError(f"the {TEMPLATES[template]} name {name!r} is already in use; choose another")
    folder = Path(folder or f"lj3dkit-{name}")
    if folder.exists():
        raise InputError(f"{folder} exists; choose another folder with --output")
    words = {
        "name": name,
        "kind": TEMPLATES[template],
        "module": module,
        "Class": re.sub("[-_]", "", name.title()) + ("Plugin" if keyword.iskeyword(name.title()) else ""),
        "role": {"constraint": "add", "reader": "format"}.get(template, TEMPLATES[template]),
        "command": "features STRUCTURE" if template == "feature" else "fold CONTACTS",
        # Cython must find lj3dkit/moves.pxd, so a compiled sampler is built beside the lj3dkit that will run it.
        "install": "pip install --no-build-isolation ." if compiled else "pip install .",
    }
    layout = {"pyproject.toml": "pyproject", "README.md": "readme", f"{module}/__init__.py": template}
    layout[f"tests/test_{module}.py"] = OWN_TESTS.get(template, "test")
    if compiled:
        layout |= {"setup.py": "setup", f"{module}/moves.pyx": "moves"}
    with atomic_file(folder) as scratch:
        for path, source in layout.items():
            text = (files(__package__) / "templates" / f"{source}.tmpl").read_text(encoding="utf-8")
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / path).write_text(Template(text).substitute(words), encoding="utf-8")
    return folder, words["install"]
