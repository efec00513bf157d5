"""The host knows no plugin's name, and its files import each other in no circle."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import lj3dkit
import lj3dkit_plugins
from lj3dkit.registry import BUILT_IN, Registry


def parsed(package):
    root = Path(package.__file__).parent
    paths = {".".join(path.relative_to(root.parent).with_suffix("").parts): path for path in root.rglob("*.py")}
    return {name.removesuffix(".__init__"): ast.parse(path.read_text()) for name, path in paths.items()}


HOST = parsed(lj3dkit)
MODULES = HOST | parsed(lj3dkit_plugins)
# Plain words that a plugin has as its name, and that the host uses in their own sense: a column, an option, a role.
WORDS = {"none", "balance", "energy", "rmsd", "fish", "random-walk", "chain", "chains", "duplicates", "structure"}
WORDS |= {"pairs", "hickit", "dip-c", "ncc", "two-column", "positions"}  # of files that are written, or structures
WORDS |= {"radial"}  # a score's column in `bench`


def texts(tree):
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def test_no_module_of_the_host_names_a_built_in():
    entries = [entry for named in Registry().entries.values() for entry in named.values() if entry.origin == BUILT_IN]
    names = {entry.name for entry in entries}
    recipes = "|".join(
        entry.name for entry in entries if entry.kind in ("method", "schedule") and entry.name != "gradient"
    )
    named = {
        (module, text)
        for module, tree in HOST.items()
        for text in texts(tree)
        if text in names - WORDS or re.search(rf"\b({recipes})\b", text)
    }
    assert named == set()


def test_no_files_import_each_other_in_a_circle():
    def imported(node):
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        if not isinstance(node, ast.ImportFrom):
            return []
        return [name if (name := f"{node.module}.{alias.name}") in MODULES else node.module for alias in node.names]

    graph = {module: {name for node in ast.walk(tree) for name in imported(node)} for module, tree in MODULES.items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("lj3dkit.folding.problem") < order.index("lj3dkit.pipeline")


def test_a_class_name_means_one_thing():
    classes = Counter(node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in classes.items() if count > 1] == []
