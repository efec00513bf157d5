"""Finding, describing and combining plugins, and what happens when one is faulty."""

import ast
import json
import re
import subprocess
import sys
from dataclasses import fields
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lj3dkit
import lj3dkit_plugins
from lj3dkit.core._kernel import Kernel
from lj3dkit.folding.recipe import make_recipe
from lj3dkit.kinds import KINDS
from lj3dkit.registry import Registry, _offers, _with_submodules
from lj3dkit.settings import Settings

REGISTRY = Registry()
SOURCES = Path(lj3dkit_plugins.__file__).parent
CELL = lj3dkit.simulate(1, length="20Mb", resolution="500kb", depth=300).contacts
HOOKS = {"imputer": "imputers", "energy": "energies", "sampler": "samplers", "selector": "selectors"}
SIGNATURES = {
    "imputer": "impute(self, level)",
    "energy": "terms(self, level)",
    "sampler": "moves(self, level)",
    "selector": "select(self, ensemble, workers)",
}


def built_in(kind):
    return [name for name, entry in REGISTRY.entries[kind].items() if entry.origin == "lj3dkit"]


def source(kind, answer, name="mine"):
    return (
        "from dataclasses import dataclass\nimport numpy as np\nfrom lj3dkit import *\n"
        f"@dataclass(frozen=True)\nclass Mine:\n    'Mine.'\n    def {SIGNATURES[kind]}:\n        return {answer}\n"
        f"@hookimpl\ndef register_{HOOKS[kind]}(register):\n    register({name!r}, Mine)\n"
    )


def fold(**options):
    return lj3dkit.fold(CELL, **{"method": "lj3d", "resolution": "1Mb", "models": 2, "threads": 1} | options)


def test_built_ins_use_only_public_names():
    public = set(lj3dkit.__all__)
    for path in SOURCES.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("lj3dkit.") for alias in node.names), path
            elif isinstance(node, ast.ImportFrom) and str(node.module).partition(".")[0] == "lj3dkit":
                offered = {"lj3dkit": public, "lj3dkit.reading": set(lj3dkit.reading.__all__)}.get(node.module, set())
                assert {alias.name for alias in node.names} <= offered, path
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "lj3dkit":
                assert node.attr in public, path
    for path in SOURCES.rglob("*.pyx"):
        assert set(re.findall(r"(?:from|import) (lj3dkit\.\S+)", path.read_text())) <= {"lj3dkit.moves"}, path


def cells_shared(xyz, side=12):
    """Crowding averaged over every placing of its grid, which the kernel moves each sweep."""
    return np.maximum(1 - np.abs(xyz[:, None] - xyz) / side, 0).prod(axis=2).sum()


@pytest.mark.parametrize("imputer", built_in("imputer"))
def test_every_combination_folds(imputer, monkeypatch):
    annealed = []

    def record(tables, *arguments):
        kernel = Kernel(tables, *arguments)
        if tables.has_rules:  # the others only settle the start
            annealed.append((kernel, kernel.energy(), kernel.positions()))
        return kernel

    monkeypatch.setattr("lj3dkit.core.annealer.Kernel", record)
    monkeypatch.setattr("lj3dkit.pipeline.Registry", lambda files: REGISTRY)  # found once, not hundreds of times
    monkeypatch.setattr("lj3dkit.folding.build.split_problem", lambda *_: [])
    quick = {"schedule.start": 0.5, "schedule.cooling": 0.03, "schedule.attempts": 20, "schedule.coldest": 0.01}
    held = [part.name for part in REGISTRY.get("method", "lj3d").thing.add]
    for energy, sampler, selector in product(*map(built_in, ("energy", "sampler", "selector"))):
        options = {"imputer": imputer, "energy": energy, "sampler": sampler, "selector": selector}
        if energy in held or getattr(REGISTRY.get("energy", energy).thing, "is_constraint", False):
            with pytest.raises(lj3dkit.InputError, match=r"twice|constraint"):
                fold(**options)
            continue
        if energy in ("bending", "compartments"):  # they are only ever added
            continue
        annealed.clear()
        cramped = {"schedule.first_bond": 2} if energy == "crowding" else {}  # an open coil has none to lose
        result = fold(**options, resolution="3Mb", parameters=quick | cramped)
        assert len(annealed) == len(result.ensemble) == 2
        for kernel, start, sites in annealed:  # on the lattice, since some energies rescale the result
            bonds = np.linalg.norm(np.diff(kernel.positions(), axis=0), axis=1)
            if energy == "crowding":
                assert cells_shared(kernel.positions()) < cells_shared(sites), options
            else:
                assert kernel.energy() < start, options
            assert 2 <= bonds.min() <= bonds.max() <= 10, options
        assert lj3dkit.rmsd(result.structure.xyz, annealed[result.selected][0].positions()) < 1e-6, options


def test_a_copy_of_the_lennard_jones_energy_gives_the_same_structure(tmp_path):
    (tmp_path / "copy.py").write_text((SOURCES / "energies/lj.py").read_text().replace('"lj"', '"copy"'))
    assert np.array_equal(fold(plugins=tmp_path / "copy.py", energy="copy").ensemble.xyz, fold().ensemble.xyz)


FAULTS = [
    ("energy", "1 / 0", "ZeroDivisionError"),
    ("energy", "None", "not iterable"),
    ("energy", "[3]", "where a term"),
    ("energy", "Bonds(lambda d: np.log(d - 3))", "NaN"),
    ("energy", "Bonds(lambda d: d.sum())", "shape"),
    ("energy", "Bonds(lambda d: d.nothing)", "AttributeError"),
    ("energy", "Bonds(lambda d: np.subtract(d, 1, out=d))", "read-only"),
    ("energy", "Bonds(np.sqrt, np.ones(3))", "broadcast"),
    ("energy", "Field(np.sqrt, np.nan)", "NaN"),
    ("energy", "OtherPairs(lambda d: -np.inf * d)", "-inf"),
    ("energy", "Crowding(np.square, 0)", "side"),
    ("energy", "ListedPairs(level.pairs, np.add, [1.0])", "one finite parameter"),
    ("energy", "__import__('sys').exit(0)", "SystemExit"),
    ("imputer", "level.pairs.weight", "Pairs"),
    ("imputer", "level.pairs.weighted(np.nan)", "NaN"),
    ("imputer", "Pairs(np.array([0]), np.array([999]), np.ones(1))", "outside"),
    ("selector", "7", "chose model 7"),
    ("selector", "0.5", "TypeError"),
    ("sampler", "None", "NoneType"),
    ("sampler", "Proposer()", "interface"),
    ("sampler", "Steps([[0.5, 0, 0]])", "whole numbers"),
    ("sampler", "Steps([[1, 0, 0]], share=np.nan)", "share"),
    ("sampler", "Shifts(lambda rng, n: (0, 1, np.ones((2, 3), int)))", "steps"),
    ("sampler", "Shifts(lambda rng, n: (rng.random(n), 1, np.ones((n, 3), int)))", "whole numbers"),
]


@pytest.mark.parametrize(("kind", "answer", "cause"), FAULTS)
def test_a_faulty_plugin_is_named_before_annealing(tmp_path, monkeypatch, kind, answer, cause):
    class NeverRun:
        def __init__(self, *arguments):
            self.kernel = Kernel(*arguments)
            self.is_settling = not arguments[0].has_rules

        def __getattr__(self, name):
            assert name != "run" or self.is_settling
            return getattr(self.kernel, name)

    monkeypatch.setattr("lj3dkit.core.annealer.Kernel", NeverRun)
    (tmp_path / "mine.py").write_text(source(kind, answer))
    with pytest.raises(lj3dkit.PluginError, match=f"(?s){kind} 'mine'.*{cause}"):
        fold(output=tmp_path / "out", plugins=tmp_path / "mine.py", **{kind: "mine"})
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("import not_installed", "No module named"),
        ("def (", "SyntaxError"),
        ("", "registers nothing"),
        (source("energy", "[]", "lj"), "'lj' is already in use by lj3dkit"),
        (source("energy", "[]", "my.energy"), "a name is"),
        (source("energy", "[]").replace("register_energies", "register_energy"), "register_energy"),
        (source("energy", "[]").replace("@dataclass(frozen=True)", ""), "dataclass"),
        (source("energy", "[]").replace("def terms", "def energy"), "method called terms"),
    ],
)
def test_a_file_that_cannot_load_is_named(tmp_path, cli, examples, text, cause):
    (tmp_path / "mine.py").write_text(text)
    ran = cli("fold", examples / "cell.pairs.gz", "-o", tmp_path / "out", "--plugin", tmp_path / "mine.py")
    assert ran.exit_code == 1 and "mine.py" in ran.output and cause in ran.output


@pytest.mark.parametrize("text", ["raise RuntimeError('broken')", source("energy", "[]", "lj")])
def test_a_broken_installed_plugin_stops_only_those_who_ask_for_it(tmp_path, monkeypatch, cli, text):
    module, record = f"broken_{len(text)}", tmp_path / "broken-1.dist-info"
    (tmp_path / f"{module}.py").write_text(text)
    record.mkdir()
    (record / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[lj3dkit]\nmine = {module}\n")
    expected = fold().ensemble.xyz
    monkeypatch.syspath_prepend(tmp_path)
    assert np.array_equal(fold().ensemble.xyz, expected)
    listed = cli("plugins", "list")
    assert listed.exit_code == 0 and "Not loaded: plugin 'mine' of broken" in listed.stderr
    with pytest.raises(lj3dkit.InputError, match="Not loaded: plugin 'mine' of broken"):
        fold(energy="mine")


def is_refused_or_finite(**options):
    try:
        result = fold(**options)
    except lj3dkit.Lj3dkitError:
        return True
    json.dumps(result.summary, allow_nan=False)
    return np.isfinite(result.ensemble.xyz).all() and np.isfinite(result.ensemble.energies).all()


# Values that only ask for a long run, such as a million sweeps, are left out.
ODD_VALUES = [0, -1, 1, 1e-300, 1e-9, 1e300, 10**400, np.nan, np.inf, "", "two", "1,5", None, True, [], [1, 2], {}]
PARAMETERS = [
    (method, f"{part.entry.name if part.role in ('filter', 'add', 'sampler') else part.role}.{item.name}")
    for method in ("lj3d", "scl", "multiscale")
    for part in make_recipe(Settings(), REGISTRY, method).components
    for item in fields(part.plugin)
]


@settings(max_examples=60)
@given(st.sampled_from(PARAMETERS), st.sampled_from(ODD_VALUES))
def test_odd_parameters_are_refused_or_give_a_finite_model(chosen, value):
    assert is_refused_or_finite(method=chosen[0], resolution="2Mb", parameters={chosen[1]: value})


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("plugins")


NUMBERS = st.sampled_from(["0", "-1", "1e-300", "1e14", "-1e14", "1e300", "-1e300", "np.inf", "np.nan"])
TERMS = ["ListedPairs(level.pairs.weighted({1}), {0})", "Bonds({0}, {1})", "Field({0}, {1})"]
SHAPES = ["lambda d: {} * d**2", "lambda d: {} / d**12", "lambda d: np.where(d > 5, {}, 0)", "lambda d: {} + 0 * d"]


@settings(max_examples=30)
@given(
    st.sampled_from([*TERMS, "OtherPairs({0})", "Crowding({0})"]),
    st.sampled_from(SHAPES),
    NUMBERS,
    st.sampled_from(["1", "-1", "0", "1e14"]),
    st.sampled_from(["staged", "multilevel", "gradient"]),
)
@example(TERMS[1], SHAPES[0], "1e300", "1e14", "staged")
@example(TERMS[0], SHAPES[1], "1e300", "1e14", "multilevel")
@example(TERMS[2], SHAPES[2], "np.inf", "-1", "gradient")
def test_odd_energies_are_refused_or_give_a_finite_model(scratch, term, shape, number, weight, schedule):
    (scratch / "mine.py").write_text(source("energy", term.format(shape.format(number), weight)))
    options = {"method": "multiscale", "schedule": schedule, "resolution": "3Mb", "models": 1}
    assert is_refused_or_finite(plugins=scratch / "mine.py", energy="mine", **options)


@settings(max_examples=20)
@given(*[st.sampled_from([0, -1, 3, 19, 20, 2**31, 2**63 - 1, -(2**63)])] * 2, st.sampled_from([0, 1, 1000, 40000]))
def test_odd_moves_are_refused_or_give_a_finite_model(scratch, first, count, step):
    moves = f"Shifts(lambda rng, n: ({first}, {count}, np.full((n, 3), {step})))"
    (scratch / "mine.py").write_text(source("sampler", moves))
    assert is_refused_or_finite(plugins=scratch / "mine.py", sampler="mine")


def test_a_built_in_plugin_is_imported_only_when_needed():
    program = (
        "import sys; from lj3dkit.registry import Registry; registry = Registry();"
        "alone = registry.get('energy', 'lj');"
        "print(*(name for name in sys.modules if name.startswith('lj3dkit_plugins.energies.')));"
        "assert registry.entries['energy']['lj'] == alone and not registry.problems"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "lj3dkit_plugins.energies.lj\n"


def test_every_built_in_plugin_lies_in_the_folder_of_its_kind():
    found = _offers(_with_submodules(lj3dkit_plugins), "lj3dkit", "")[0]
    assert {(entry.kind, entry.name) for entry in found} == {(kind, name) for kind in KINDS for name in built_in(kind)}
