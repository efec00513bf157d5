"""Energies that the code has never seen get a fair fold, and end on their own terms."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import lj3dkit
from lj3dkit.core.objective import DISTANCES, Objective
from lj3dkit.core.softening import is_rough, with_slopes_limited
from lj3dkit.core.tables import tabulate
from lj3dkit.simulation.sampling import add_false_contacts

TRUTH, CELL = lj3dkit.simulate(3, length="60Mb", resolution="200kb", depth=4500, seed=3)
QUICK = {"method": "multiscale", "resolution": "200kb", "models": 1, "ploidy": 1, "filter": "none"}
WELLS = {
    "short well": "ListedPairs(level.pairs, lambda d: 0.01 * (1 - np.exp(-4 * (d - 1))) ** 2)",
    "steep core": "ListedPairs(level.pairs, lambda d: self.depth * ((50 / d) ** 24 - 2 * (50 / d) ** 12))",
    "square well": "ListedPairs(level.pairs, lambda d: np.where(d < 3, np.inf, -1.0 * (d < 6)))",
    "spring": "ListedPairs(level.pairs, lambda d: (d - 3) ** 2)",
}


@pytest.fixture
def fold(tmp_path):
    def folded(role, term, contacts=CELL, **options):
        (tmp_path / "mine.py").write_text(
            "from dataclasses import dataclass\nimport numpy as np\nfrom lj3dkit import *\n"
            "@dataclass(frozen=True)\nclass Mine:\n    depth: float = 1.0\n"
            f"    def terms(self, level): return [{term}]\n"
            "@hookimpl\ndef register_energies(register): register('mine', Mine)\n"
        )
        return lj3dkit.fold(contacts, plugins=tmp_path / "mine.py", **QUICK | {role: "mine"} | options)

    return folded


@cache
def plain():
    return lj3dkit.fold(CELL, **QUICK)


def error(result):
    return lj3dkit.rmsd(result.structure.xyz, TRUTH.xyz)


def in_lattice_units(result):
    xyz = result.structure.xyz
    return xyz * result.summary["guide"]["radius_of_gyration"] / lj3dkit.radius_of_gyration(xyz)


@pytest.mark.parametrize("name", WELLS)
def test_a_new_energy_folds_about_as_well_as_the_default(fold, name):
    result = fold("energy", WELLS[name])
    assert error(result) < error(plain()) + 0.08
    assert result.summary["guide"]["name"] == "contact"
    assert any("'contact' guided this fold" in note for note in result.summary["notes"])


@pytest.mark.parametrize("energy", ["lj", "scl", "lorentzian"])
def test_so_do_the_published_energies(energy):
    assert error(lj3dkit.fold(CELL, energy=energy, **QUICK)) < error(plain()) + 0.08


def test_the_last_stage_fills_the_energys_own_wells():
    result = lj3dkit.fold(CELL, energy="lj", **QUICK)
    guide, pairs = result.summary["guide"], result.contacts.binned(result.ensemble.bins)
    distance = guide["length"] * pairs.distances(in_lattice_units(result))
    own = 10 * np.where(distance <= 16, (8 / distance) ** 12 - 2 * (8 / distance) ** 6, 0).sum()
    assert result.summary["energy_terms"]["lj"] == pytest.approx(guide["weight"] * own)
    assert set(result.summary["energy_terms"]) == {"lj", "chain", "crowding"}
    assert own < -0.6 * 10 * len(pairs)
    unguided = lj3dkit.fold(CELL, energy="lj", guide="none", **QUICK)
    assert "guide" not in unguided.summary and unguided.settings["guide"] == []
    assert error(unguided) > error(result)


def test_the_units_of_an_energy_do_not_matter(fold):
    well = "ListedPairs(level.pairs, lambda d: {} * (1 - np.exp(-(({} * d) ** 2))))"
    one, other = (fold("energy", well.format(*units)) for units in ((1, 1), (1000, 0.01)))
    assert one.summary["guide"]["weight"] == pytest.approx(1000 * other.summary["guide"]["weight"], rel=0.02)
    assert other.summary["guide"]["length"] == pytest.approx(100 * one.summary["guide"]["length"], rel=0.02)
    assert lj3dkit.rmsd(one.structure.xyz, other.structure.xyz) < 0.05


def test_a_changed_parameter_has_its_effect_unless_it_is_extreme(fold):
    usual, deeper, extreme = (
        fold("energy", WELLS["steep core"], parameters={"mine.depth": depth}).summary["guide"]["weight"]
        for depth in (1, 2, 400)
    )
    assert (deeper, extreme) == pytest.approx((usual, usual / 100), rel=0.02)


def test_only_an_energy_that_never_lets_go_is_spared_broken_pairs(fold):
    noisy = add_false_contacts(CELL, 0.03)
    spring, well = (fold("energy", WELLS[name], noisy).summary["guide"] for name in ("spring", "short well"))
    kept = fold("energy", WELLS["spring"], noisy, parameters={"schedule.screen": False}).summary["guide"]
    assert 0 < spring["left_out"] < 0.05 * len(CELL)
    assert well["left_out"] == kept["left_out"] == 0


def test_an_energy_that_ignores_the_contacts_is_not_lent_the_guides_shape(fold):
    result = fold("energy", "ListedPairs(level.pairs, lambda d: np.exp(-d))")
    assert "guide" not in result.summary
    assert error(result) > 2 * error(plain())


@pytest.mark.parametrize(
    "term",
    [
        "OtherPairs(np.zeros_like), Field(np.zeros_like), Crowding(np.zeros_like)",
        "Field(lambda r: np.where(r > 200, np.inf, 0))",
        "Bonds(lambda d: 1e9 * np.maximum(d - 60, 0))",
    ],
    ids=["zero", "hard wall", "steep wall"],
)
def test_a_term_that_nothing_feels_changes_nothing(fold, term):
    assert np.array_equal(fold("add", term).structure.xyz, plain().structure.xyz)


def test_hard_rules_are_met_exactly_and_spoil_nothing(fold):
    rules = "OtherPairs(lambda d: np.where(d < 2, np.inf, 0)), Bonds(lambda d: np.where(d > 5, np.inf, 0))"
    result = fold("add", rules, energy="lorentzian")
    xyz = in_lattice_units(result)
    bonds = np.linalg.norm(np.diff(xyz, axis=0), axis=1)[result.ensemble.bins.bonds]
    assert pdist(xyz).min() > 2 - 1e-9 and bonds.max() < 5 + 1e-9
    assert error(result) < error(plain()) + 0.08


def test_a_guided_run_repeats_and_can_be_sampled(tmp_path):
    result = lj3dkit.fold(CELL, tmp_path, energy="scl", write="none", **QUICK)
    assert np.array_equal(lj3dkit.fold(CELL, config=tmp_path / "run.toml").structure.xyz, result.structure.xyz)
    assert lj3dkit.rmsd(lj3dkit.sample(tmp_path, 1, sweeps=5).structure.xyz, result.structure.xyz) < 0.25
    assert "guide" in lj3dkit.fold(CELL, config=plain().settings, energy="lj").summary


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"guide": "contact", "schedule": "staged"}, "has no use for"), ({"guide": "scl"}, "cannot guide")],
)
def test_a_guide_that_cannot_serve_is_refused(options, cause):
    with pytest.raises(lj3dkit.InputError, match=cause):
        lj3dkit.fold(CELL, energy="lj", **QUICK | options)


@given(st.floats(1.5, 20), st.floats(3, 40), st.floats(0.1, 100), st.floats(0.1, 10))
def test_softening_gives_the_highest_table_of_that_slope(core, width, slope, weight):
    def shape(d):
        return np.where(d < core, np.inf, np.where(d < core + width, -5.0, 0))

    objective = Objective(lj3dkit.Bins.regular([lj3dkit.Chromosome("c", 3)], 1))
    objective.add(lj3dkit.Bonds(shape, weight), "test")
    tables, tried = tabulate(objective), slice(0, 4000, 97)
    best = (shape(DISTANCES) + slope / weight * np.abs(DISTANCES[tried, None] - DISTANCES)).min(axis=1)
    assert is_rough(tables)
    assert with_slopes_limited(tables, slope).shapes[0, tried] == pytest.approx(best, rel=1e-5, abs=1e-5)
