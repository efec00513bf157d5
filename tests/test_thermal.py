"""Thermal samples, against an exact distribution and a simulated cell."""

import csv

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import lj3dkit

SPRINGS = """
from dataclasses import dataclass
import lj3dkit
@dataclass(frozen=True)
class Springs:
    def terms(self, level):
        yield lj3dkit.Bonds(lambda d: 0.1 * d**2)
PART = lj3dkit.Part
BRIEF = PART("staged", {"coldest": 5})
METHOD = lj3dkit.Method("Springs.", PART("none"), PART("springs"), BRIEF, sampler=(PART("wide"),))
@lj3dkit.hookimpl
def register_energies(register):
    register("springs", Springs)
@lj3dkit.hookimpl
def register_methods(register):
    register("springs", METHOD)
"""


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(4, length="40Mb", resolution="250kb", depth=12_000, seed=5)


@pytest.fixture(scope="module")
def folded(cell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thermal")
    lj3dkit.write_pairs(cell.contacts, folder / "cell.pairs")
    lj3dkit.fold(folder / "cell.pairs", folder / "out", resolution="250kb", ploidy=1, write="none")
    return folder / "out"


@pytest.mark.parametrize("temperature", [1, 3])
def test_springs_stretch_as_equipartition_says(cell, tmp_path, temperature):
    (tmp_path / "springs.py").write_text(SPRINGS)
    result = lj3dkit.fold(cell.contacts, plugins=tmp_path / "springs.py", method="springs", resolution="1Mb")
    thermal = lj3dkit.sample(result, 200, temperature=temperature).ensemble
    assert thermal.energies.mean() / len(thermal.bins.bonds) == pytest.approx(1.5 * temperature, rel=0.03)


def test_intervals_cover_the_true_distances(cell, folded):
    thermal = lj3dkit.sample(folded, 60).ensemble
    truth = lj3dkit.superpose(cell.truth.xyz, thermal.xyz[0])
    low, high = np.quantile([pdist(xyz[::5]) for xyz in thermal.xyz], [0.05, 0.95], axis=0)
    assert np.mean((low < pdist(truth[::5])) & (pdist(truth[::5]) < high)) > 0.85
    bonds = [np.linalg.norm(np.diff(xyz, axis=0), axis=1)[thermal.bins.bonds].mean() for xyz in (thermal.xyz[0], truth)]
    assert 0.7 < bonds[0] / bonds[1] < 1.5
    assert np.median(high - low) < 3 * bonds[1]


def test_a_seed_gives_the_same_samples_on_any_threads_and_from_memory(folded):
    stored = lj3dkit.sample(folded, 6, sweeps=2, threads=1).ensemble.xyz
    assert np.array_equal(stored, lj3dkit.sample(lj3dkit.load_result(folded), 6, sweeps=2, threads=3).ensemble.xyz)
    assert not np.array_equal(stored, lj3dkit.sample(folded, 6, sweeps=2, seed=1).ensemble.xyz)


def test_the_files_agree_with_the_samples(cli, folded, tmp_path):
    words = (
        "sample",
        folded,
        "-o",
        tmp_path,
        "--samples",
        8,
        "--pair",
        "chr1:1.125Mb",
        "1:3.125Mb",
        "--map",
        "--within",
        1,
    )
    assert cli(*words).exit_code == 0
    xyz = lj3dkit.load_result(tmp_path / "thermal-ensemble.npz").ensemble.xyz
    [row] = csv.DictReader((tmp_path / "thermal-distances.csv").open())
    assert float(row["median"]) == pytest.approx(np.median(np.linalg.norm(xyz[:, 4] - xyz[:, 12], axis=1)), abs=1e-4)
    touching = np.mean([pdist(model) <= 1 for model in xyz], axis=0)
    assert np.loadtxt(tmp_path / "thermal-map.bg2", usecols=6) == pytest.approx(touching[touching > 0])
    assert "--overwrite" in cli(*words).output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--pair", "chr9:1Mb", "chr1:1Mb"), "not among"),
        (("--pair", "chr1:90Mb", "chr1:1Mb"), "outside"),
        (("--samples", 0), "samples"),
    ],
)
def test_bad_options_write_nothing(cli, folded, tmp_path, options, cause):
    assert cause in cli("sample", folded, "-o", tmp_path, *options).output
    assert not any(tmp_path.iterdir())


def test_a_consensus_has_no_thermal_ensemble(cell):
    with pytest.raises(lj3dkit.InputError, match="consensus"):
        lj3dkit.sample(lj3dkit.fold(cell.contacts, method="sammon", resolution="5Mb", parameters={"energy.alpha": 1}))
