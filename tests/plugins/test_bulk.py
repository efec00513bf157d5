"""SCL's energy and the bulk methods: their formulas, and what they recover."""

import json
from dataclasses import replace

import numpy as np
import pytest

import lj3dkit
from lj3dkit.analysis.theta import theta_correlation
from lj3dkit.core.objective import Objective
from lj3dkit.folding.resolution import filled_resolution
from lj3dkit_plugins.energies.lorentzian import Lorentzian
from lj3dkit_plugins.energies.mogen import Mogen
from lj3dkit_plugins.energies.scl import SingleCellLattice
from lj3dkit_plugins.energies.stress import Sammon, Stress

MB = 1_000_000


def helix(beads):
    turn = np.linspace(0, 9, beads)
    return np.column_stack([np.cos(turn), np.sin(turn), turn / 4])


def map_of(xyz, alpha=0.5, size=MB, frequency=None):
    """Frequencies from which D = f^-alpha gives back the distances."""
    first, second = np.triu_indices(len(xyz), 1)
    distance = np.linalg.norm(xyz[first] - xyz[second], axis=1)
    count, chrom = frequency(distance) if frequency else distance ** (-1 / alpha), np.zeros(len(first), np.int16)
    ends = chrom, first * size + size // 2, chrom, second * size + size // 2
    return lj3dkit.Contacts((lj3dkit.Chromosome("chr1", len(xyz) * size),), *ends, count, bin_size=size)


def fish_file(folder, xyz):
    pairs = zip(*np.triu_indices(len(xyz), 1), strict=True)
    rows = (f"chr1 {i * MB + MB // 2} chr1 {j * MB + MB // 2} {np.linalg.norm(xyz[i] - xyz[j])}\n" for i, j in pairs)
    (folder / "fish.txt").write_text("".join(rows))
    return folder / "fish.txt"


@pytest.fixture
def posed():
    """A level with every third pair missing, a structure, and dense frequencies and distances (upper triangle)."""
    rng, contacts = np.random.default_rng(0), map_of(helix(20))
    contacts = replace(contacts, count=np.minimum(rng.uniform(0.2, 1.2, len(contacts)), 1))[np.arange(190) % 3 > 0]
    bins, xyz = lj3dkit.Bins.regular(contacts.chromosomes, MB), rng.normal(0, 10, (20, 3))
    level, matrix = lj3dkit.Level(bins, contacts, contacts.binned(bins)), np.zeros((20, 20))
    matrix[level.pairs.first, level.pairs.second] = level.pairs.weight
    upper = np.triu_indices(20, 1)

    def total(energy):
        objective = Objective(bins)
        for term in energy.terms(level):
            objective.add(term, "test")
        return objective.total(xyz)

    return level, total, matrix[upper], np.linalg.norm(xyz[:, None] - xyz, axis=2)[upper]


def test_scl_follows_its_formula(posed):
    _, total, theta, d = posed
    well = 1 - np.exp(-((d - 8 / np.maximum(theta, 0.1) ** (1 / 3)) ** 2) / 20)
    other = 1 - 1 / (1 + np.exp(-(d - (8 / 0.7 ** (1 / 3) - 1))) / 0.1)
    expected = np.select([theta == 1, theta > 0.7], [(d - 8) ** 2 / 64, well], other)
    assert total(SingleCellLattice()) == pytest.approx(expected.sum())


def test_lorentzian_stress_and_sammon_follow_their_formulas(posed):
    level, total, f, d = posed
    f, d, target = f[f > 0], d[f > 0], f[f > 0] ** -0.8 / np.mean(f[f > 0] ** -0.8)
    score = f * 25 / (25 + (d / Lorentzian().unit(level)[1] - 10 * target) ** 2)
    assert total(Lorentzian(0.8)) == pytest.approx(len(f) - score.sum() / f.mean())
    miss = (d / Stress().unit(level)[1] - target) ** 2
    assert total(Stress(0.8)) == pytest.approx((miss / target**2).sum())
    assert total(Sammon(0.8)) == pytest.approx((miss / target).sum())


def test_mogen_follows_its_formula(posed):
    level, total, f, d = posed
    energy = Mogen(share=1, w1=1.5, w2=0.2, w3=0.3, w4=0.4)
    s, f, adjacent = (
        (d / energy.unit(level)[1]) ** 2,
        f / np.median(f[f > 0]),
        np.diff(np.triu_indices(20, 1), axis=0)[0] == 1,
    )
    score = np.select(
        [adjacent, f > 0],
        [1.5 * f.max() * np.tanh(1.5 - s) + 0.2 * np.tanh(s - 0.2), 1.5 * f * np.tanh(6 - s) + 0.2 * np.tanh(s - 0.2)],
        0.3 * np.tanh(30 - s) + 0.4 * np.tanh(s - 6),
    )
    assert total(energy) == pytest.approx(-score.sum())


@pytest.mark.parametrize("method", ["sammon", "stress", "lorentzian"])
@pytest.mark.parametrize("schedule", ["gradient", "multilevel", "staged"])
def test_a_known_shape_is_recovered(method, schedule):
    truth = helix(30)
    result = lj3dkit.fold(map_of(truth), method=method, schedule=schedule, models=2, parameters={"energy.alpha": 0.5})
    assert lj3dkit.rmsd(result.structure.xyz, truth) < (0.01 if schedule == "gradient" else 0.15)


# One run of `multilevel` stops in a nearby minimum, which `gradient` leaves by its replicas and kicks.
@pytest.mark.parametrize(("schedule", "least"), [("gradient", 0.85), ("multilevel", 0.8)])
def test_mogen_separates_contacts_from_the_rest(schedule, least):
    options = {"schedule": schedule, "models": 1, "parameters": {"energy.w4": 2, "energy.power": 0.5}}
    fit = lj3dkit.fold(map_of(helix(30)), method="mogen", imputer="none", **options).summary["fit"]
    assert min(fit["contacts_within"], fit["non_contacts_beyond"]) > least


def test_a_large_map_is_scanned_coarsely_and_folded_from_coarse_to_fine():
    truth = helix(450)
    result = lj3dkit.fold(map_of(truth, size=100_000), models=1)
    assert set(result.trace["resolution"]) == {400_000, 100_000}
    assert result.settings["energy"]["alpha"] == 0.5
    assert lj3dkit.rmsd(result.structure.xyz, truth) < 0.01


def test_the_command_chooses_labels_and_repeats(cli, tmp_path):
    distance = np.linalg.norm(helix(40)[:, None] - helix(40), axis=2)
    np.savetxt(tmp_path / "map.txt", np.round(100 / (distance + np.eye(40)) ** 2.5, 3))
    done = cli("fold", tmp_path / "map.txt", "-r", "1Mb", "-o", tmp_path / "a", "--write", "3dg", "--threads", 2)
    assert "The method is sammon" in done.output
    summary = json.loads((tmp_path / "a/summary.json").read_text())
    assert summary["consensus"] and summary["spearman"] < -0.99
    assert "population consensus" in summary["verdict_reason"] and "population consensus" in done.output
    assert "sammon.alpha = 0.4" in done.output

    again = cli("fold", "--config", tmp_path / "a/run.toml", "-o", tmp_path / "b", "--write", "3dg", "--threads", 1)
    assert "A scan" not in again.output
    first, second = (lj3dkit.load_result(tmp_path / name).ensemble.xyz for name in "ab")
    np.testing.assert_array_equal(first, second)


def test_a_parameter_that_is_set_is_not_scanned():
    result = lj3dkit.fold(map_of(helix(20)), method="mogen", parameters={"energy.w4": 1.23}, models=1)
    assert result.settings["energy"]["w4"] == 1.23
    (note,) = (note for note in result.summary["notes"] if "scan" in note)
    assert "mogen.power" in note and "w4" not in note


def test_unmapped_beads_lie_between_their_neighbours():
    contacts = map_of(helix(30))
    contacts = contacts[~np.isin(contacts.pos1 // MB, [10, 11]) & ~np.isin(contacts.pos2 // MB, [10, 11])]
    xyz = lj3dkit.fold(contacts, method="sammon", models=1).structure.xyz
    np.testing.assert_allclose(xyz[9:13], np.linspace(xyz[9], xyz[12], 4))


def test_a_loop_is_closed():
    def gap(loop):
        parameters = {"energy.loop": loop, "energy.alpha": 0.5}
        xyz = lj3dkit.fold(map_of(helix(30)), method="stress", models=1, parameters=parameters).structure.xyz
        return np.linalg.norm(xyz[0] - xyz[-1]) / np.median(np.linalg.norm(np.diff(xyz, axis=0), axis=1))

    assert gap(True) < 1.5 < 5 < gap(False)


def test_fish_gives_the_exponent_and_the_unit(tmp_path):
    truth = 300 * helix(20)
    parameters = {"energy.fish": fish_file(tmp_path, truth), "energy.held_out": 0.5, "energy.low": 0, "energy.high": 1}
    result = lj3dkit.fold(map_of(truth, 0.3), method="stress", models=1, parameters=parameters)
    fit = result.summary["fit"]
    assert fit["exponent"] == pytest.approx(-0.3)
    assert fit["held_out_pearson"] > 0.999 > fit["held_out_baseline"]
    assert lj3dkit.radius_of_gyration(result.structure.xyz) == pytest.approx(
        lj3dkit.radius_of_gyration(truth), rel=1e-3
    )


def test_the_threshold_search_sets_noisy_frequencies_aside(tmp_path):
    truth, rng = helix(25), np.random.default_rng(0)

    def frequency(distance):
        lost = distance > np.quantile(distance, 0.9)
        return distance**-3 * np.where(lost, 10 ** rng.uniform(-4, 0, len(distance)), 1)

    contacts, given = map_of(truth, frequency=frequency), {"energy.fish": fish_file(tmp_path, truth)}
    searched, plain, bounded = (
        lj3dkit.fold(contacts, method="sammon", models=1, parameters=given | more)
        for more in ({}, {"energy.low": 0, "energy.high": 1}, {"energy.low": 0.85})
    )
    assert searched.settings["energy"]["low"] > 0
    assert lj3dkit.rmsd(searched.structure.xyz, truth) < 0.7 * lj3dkit.rmsd(plain.structure.xyz, truth)
    assert bounded.settings["energy"]["high"] > 0.85


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"energy.low": 0.1}, "need FISH"), ({"energy.low": 0.5, "energy.high": 0.4}, "must be below")],
)
def test_senseless_thresholds_are_refused(parameters, message):
    with pytest.raises(lj3dkit.InputError, match=message):
        lj3dkit.fold(map_of(helix(10)), method="stress", parameters=parameters)


def test_too_few_fish_pairs_are_refused(tmp_path):
    with pytest.raises(lj3dkit.InputError, match="no curve fits"):
        lj3dkit.fold(map_of(helix(10)), method="stress", parameters={"energy.fish": fish_file(tmp_path, helix(2))})


def test_too_many_beads_are_refused():
    contacts = replace(map_of(helix(30)), bin_size=None)
    with pytest.raises(lj3dkit.InputError, match="past its limit of 20,000"):
        lj3dkit.fold(contacts, method="stress", resolution="1kb")


def test_the_resolution_is_the_finest_that_is_half_filled():
    full = map_of(helix(400), size=50_000)
    assert filled_resolution(full) == 50_000
    assert filled_resolution(full[np.random.default_rng(0).random(len(full)) < 0.07]) == 200_000


def test_scl_matches_the_published_program(shared):
    result = lj3dkit.fold(shared / "data/nagano2013/Th1_Cell1_chrX.txt", method="scl", models=1)
    theta = lj3dkit.gaussian_theta(result.contacts.binned(result.ensemble.bins), result.ensemble.bins)
    assert theta_correlation(result.structure, theta) == pytest.approx(-0.345, abs=0.05)


def test_stress_reproduces_the_fish_calibration(shared):
    folder = shared / "data/wang2016_imr90"
    tads = folder / "tads_chr21_hg19.txt"
    given = {"fish": folder / "fish_distances_chr21.csv", "loci": tads, "low": 0, "high": 1}
    parameters = {f"energy.{name}": value for name, value in given.items()}
    summary = lj3dkit.fold(folder / "hic_tads_level_5kb.txt", bins=tads, method="stress", parameters=parameters).summary
    assert summary["energy"] <= 21.6
    assert summary["fit"]["fish_pearson"] >= 0.77
    assert summary["fit"]["exponent"] == pytest.approx(-0.188, abs=0.001)
