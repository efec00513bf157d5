"""The tools for plugin authors, and the pages that describe them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import lj3dkit
from lj3dkit.authoring.scaffold import TEMPLATES

DOCS = Path(__file__).parents[2] / "docs"
PIP = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation", "--target"]


def test_the_parameters_page_is_current(cli):
    page = (DOCS / "parameters.md").read_text()
    assert cli("plugins", "reference").stdout == page, "run: lj3dkit plugins reference > docs/parameters.md"


def test_list_and_show(cli):
    listed = {(about["kind"], about["name"]) for about in json.loads(cli("plugins", "list", "--json").stdout)}
    assert {("method", "lj3d"), ("schedule", "staged"), ("constraint", "fish"), ("sampler", "pivot")} <= listed
    assert all(f"  {name} " in cli("plugins").stdout for name in ("lj3d", "staged", "fish"))
    shown = cli("plugins", "show", "lj").stdout
    assert all(text in shown for text in ("from lj3dkit", "(rm/d)^12", "lj.rm = 8", "Distance of lowest energy"))
    assert re.search(r"selector +tmscore", cli("plugins", "show", "lj3d").stdout)
    assert "did you mean 'pivot'" in cli("plugins", "show", "pivto").output


def test_the_built_ins_pass_the_kit(cli):
    ran = cli("plugins", "check", "--json")
    assert [verdict for verdict in json.loads(ran.stdout) if verdict["faults"]] == []
    assert ran.exit_code == 0 and "sampler 'pivot'" in ran.stdout


STEPS = lj3dkit.lattice_vectors(1)
SHARED = lj3dkit.Steps(STEPS)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"terms": lambda self, level: lj3dkit.Bonds(lambda d: d / d.max())}, "pointwise"),
        ({"terms": lambda self, level: lj3dkit.Angles(lambda c: np.arccos(c) - np.arccos(c).max())}, "pointwise"),
        ({"terms": lambda self, level: lj3dkit.AxialField(np.sqrt)}, "NaN"),
        ({"terms": lambda self, level: lj3dkit.Bonds(np.sqrt, np.random.default_rng().random())}, "another answer"),
        ({"terms": lambda self, level: lj3dkit.Bonds(np.sqrt), "depth": 2.0}, "depth: float = 2.0"),
        ({"terms": lambda self, level: lj3dkit.Bonds(np.sqrt), "__doc__": None}, "no docstring"),
        ({"impute": lambda self, level: level.pairs[np.array([0, 0])]}, "twice"),
        ({"impute": lambda self, level: level.pairs.weighted(-1)}, "negative"),
        ({"moves": lambda self, level: lj3dkit.Steps(np.vstack([STEPS, STEPS[:3]]))}, "detailed balance"),
        ({"moves": lambda self, level: SHARED}, "new proposer"),
        ({"select": lambda self, ensemble, workers: ensemble.energies.sort() or 0}, "changes the arrays"),
    ],
)
def test_the_kit_finds_faults(members, cause):
    with pytest.raises(lj3dkit.PluginError, match=cause):
        lj3dkit.check_plugin(dataclass(frozen=True)(type("Faulty", (), {"__doc__": "Faulty."} | members)))


def test_new_packages_install_and_pass_their_tests(tmp_path, cli):
    for kind in TEMPLATES:
        assert cli("plugins", "new", kind, f"my-{kind}", "-o", tmp_path / kind).exit_code == 0
    site, environment = tmp_path / "site", os.environ | {"CFLAGS": "-O0 -g0"}
    subprocess.run([*PIP, site, tmp_path / "compiled-sampler"], check=True, env=environment)
    # The others share one pyproject.toml, which the tutorial installs; here their entry points are written by hand.
    plain = [kind for kind in TEMPLATES if kind != "compiled-sampler"]
    (site / "plain-1.dist-info").mkdir()
    (site / "plain-1.dist-info/METADATA").write_text("Name: plain\nVersion: 1\n")
    points = "".join(f"my-{kind} = lj3dkit_my_{kind}\n" for kind in plain)
    (site / "plain-1.dist-info/entry_points.txt").write_text(f"[lj3dkit]\n{points}")
    environment["PYTHONPATH"] = os.pathsep.join(map(str, [site, *(tmp_path / kind for kind in plain), *sys.path]))
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    command = [sys.executable, "-m", "pytest", "-q", *(f"{kind}/tests" for kind in TEMPLATES)]
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert f"{2 * len(TEMPLATES)} passed" in ran.stdout, ran.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [(("energy", "lj"), "in use"), (("energy", "../up"), "cannot name"), (("enrgy", "a"), "did you mean 'energy'")],
)
def test_new_refuses(tmp_path, cli, words, cause):
    assert cause in cli("plugins", "new", *words, "-o", tmp_path / "new").output
    assert "exists" in cli("plugins", "new", "energy", "fine", "-o", tmp_path).output
    assert not any(tmp_path.iterdir())


def test_the_tutorial(tmp_path, monkeypatch, cli, examples):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "plugin-tutorial.md").read_text(), re.DOTALL)
    code, script, suite = ("".join(text for tag, text in blocks if tag == want) for want in ("python", "sh", "toml"))
    assert len(code.splitlines()) <= 15
    monkeypatch.chdir(tmp_path)
    shutil.copytree(examples, "data")
    Path("morse.py").write_text(code)
    Path("suite.toml").write_text(suite)
    for program, *words in map(shlex.split, script.replace("\\\n", "").splitlines()):
        if program == "cp":
            shutil.copy(*words)
        elif program == "pip" and words[0] == "uninstall":
            shutil.rmtree("site")
        elif program == "pip":
            subprocess.run([*PIP, "site", words[-1]], check=True)
            monkeypatch.syspath_prepend(tmp_path / "site")
        else:
            ran = cli(*words)
            assert ran.exit_code == 0, ran.output
    by_file, installed = lj3dkit.load_result("out"), lj3dkit.load_result("installed")
    assert by_file.settings["energy"] == {"name": "morse", "depth": 10, "rest": 6}
    assert by_file.summary["contacts_satisfied"] > 0.6
    assert np.array_equal(by_file.ensemble.xyz, installed.ensemble.xyz)
    assert "lj3dkit-morse" in installed.settings["versions"]
    assert re.search(r"morse.*,ok,", Path("results/results.csv").read_text())
