"""Scores as plugins."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lj3dkit

PAGE = (Path(__file__).parents[2] / "docs/harness.md").read_text(encoding="utf-8").partition("### Your own score")[2]
SOURCE, COMMAND = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)[:2]
ANSWER = "return np.linalg.cond(structure.xyz - structure.xyz.mean(axis=0))"


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(2, length="10Mb", depth=300)


def plugin(folder, source=SOURCE):
    (folder / "elongation.py").write_text(source)
    return folder / "elongation.py"


def test_the_manuals_score_is_ten_lines_and_evaluate_reports_it(tmp_path, monkeypatch, cli, examples):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(examples)
    assert len(plugin(tmp_path).read_text().splitlines()) <= 10
    axes = np.linalg.eigvalsh(np.cov(lj3dkit.read_structure("data/cell.truth.3dg.gz").xyz.T)) ** 0.5
    last = [line for line in cli(*shlex.split(COMMAND)[1:]).stdout.splitlines() if line.startswith("elongation")]
    assert last[0].split(None, 2)[1:] == [
        f"{axes[2] / axes[0]:.4g}",
        "The longest axis over the shortest; 1 for a sphere.",
    ]
    assert cli("plugins", "check", "--plugin", "elongation.py").exit_code == 0


def test_a_score_with_a_required_parameter_runs_only_when_that_is_set(tmp_path, cell, cli):
    source = SOURCE.replace("    def score", "    times: int\n    def score").replace(ANSWER, "return 2 * self.times")
    path = plugin(tmp_path, source)
    assert "elongation" not in lj3dkit.evaluate(*cell, plugins=path)
    assert lj3dkit.evaluate(*cell, plugins=[path], parameters={"elongation.times": 3})["elongation"] == 6
    lj3dkit.write_cell(cell, tmp_path)
    words = "evaluate", tmp_path / "cell.truth.3dg.gz", tmp_path / "cell.pairs.gz", "--plugin", path, "--json", "--set"
    assert json.loads(cli(*words, "elongation.times=4").stdout)["elongation"] == 8
    assert "did you mean 'elongation'" in cli(*words, "elongatio.times=4").output


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 'high'", "return a number"),
        ("return {'a': 1}", "return a number"),
        ("return structure.xyz[0]", "return a number"),
        ("yield lj3dkit.ScoreValue('beads', 1)", "'beads' is reported already"),
        ("return 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_faulty_score_is_named_by_evaluate_and_by_the_check(tmp_path, cell, cli, body, message):
    path = plugin(tmp_path, SOURCE.replace(ANSWER, body))
    with pytest.raises(lj3dkit.PluginError, match=f"score 'elongation'.*{message}"):
        lj3dkit.evaluate(*cell, plugins=[path])
    assert message in cli("plugins", "check", "--plugin", path).output


def test_bench_reports_it_and_fits_arbitrary_labels(tmp_path, in_process):
    cell = lj3dkit.simulate(3, length="10Mb", ploidy=2, phased=1, depth=800)
    lj3dkit.write_cell(cell, tmp_path)
    names = ("chr1b", "chr1a", *cell.truth.bins.names[2:])
    lj3dkit.write_structure(replace(cell.truth, bins=replace(cell.truth.bins, names=names)), tmp_path / "m.3dg")
    (tmp_path / "suite.toml").write_text(
        f'plugin = "{plugin(tmp_path).name}"\n[methods.stored]\nstructure = "m.3dg"\n[datasets.cell]\nrelabel = true\n'
        'contacts = "cell.pairs.gz"\nreference = "cell.truth.3dg.gz"\nresolution = "100kb"\n'
    )
    (row,) = lj3dkit.bench(tmp_path / "suite.toml", tmp_path / "out")
    assert row["elongation"] == pytest.approx(np.linalg.cond(cell.truth.xyz - cell.truth.xyz.mean(axis=0)), rel=1e-4)
    assert (row["copies"], row["rmsd"]) == pytest.approx((1, 0), abs=0.05)
    assert "| elongation |" in (tmp_path / "out/results.md").read_text()
