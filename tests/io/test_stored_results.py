"""What a release stored opens, whole, in every later one. The fixtures are never regenerated."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import lj3dkit

RELEASES = sorted(config.parent for config in (Path(__file__).parents[1] / "fixtures").glob("release-*/run.toml"))
pytestmark = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)


def test_the_result_opens_whole_and_agrees_with_its_text_files(folder):
    result, summary = lj3dkit.load_result(folder), json.loads((folder / "summary.json").read_text())
    assert result.summary.items() <= summary.items()
    assert result.settings == tomllib.loads((folder / "run.toml").read_text())
    assert result.ensemble.xyz.shape == (summary["models"], summary["beads"], 3)
    assert (list(result.ensemble.bins.names), len(result.contacts)) == (summary["chains"], summary["contacts"])
    assert result.ensemble.values["support"].sum() == 2 * summary["contacts_kept"]
    assert result.trace["energy"][-1] == summary["energy"]
    last = {name: result.trace_terms[name][-1] for name in summary.get("energy_terms", ())}
    assert last == pytest.approx(summary.get("energy_terms", {}))
    assert result.structure.xyz == pytest.approx(np.loadtxt(folder / "model.3dg", usecols=(2, 3, 4)), abs=1e-3)
    for name in ("model.3dg", "model.cif", "model.pdb"):
        structure = lj3dkit.read_structure(folder / name)
        assert np.array_equal(structure.bins.start, result.ensemble.bins.start)
        assert lj3dkit.rmsd(structure.xyz, result.structure.xyz) < 1e-3


def test_its_settings_repeat_it(folder, examples):
    again = lj3dkit.fold(examples / "diploid.pairs.gz", config=folder / "run.toml")
    stored = lj3dkit.load_result(folder)
    assert (again.summary["chains"], again.selected) == (stored.summary["chains"], stored.selected)
    assert again.ensemble.xyz == pytest.approx(stored.ensemble.xyz, abs=1e-4)
