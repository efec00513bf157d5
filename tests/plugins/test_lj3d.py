"""The paper's method: its lattice rules, its schedule, its refinement, and the selectors."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

import lj3dkit
from lj3dkit.analysis.theta import theta_correlation
from lj3dkit.registry import Registry

OPTIONS = {"method": "lj3d", "region": "chr1:0-30Mb", "models": 4}


def assert_rules_hold(ensemble):
    for xyz in ensemble.xyz:
        squares, bonds = pdist(xyz, "sqeuclidean"), np.diff(xyz, axis=0)[ensemble.bins.bonds]
        assert np.array_equal(xyz, np.rint(xyz))
        assert squares.min() >= 4
        assert not (squares == 8).any()
        assert (bonds**2).sum(axis=1).max() <= 100
        assert np.ptp(xyz, axis=0).max() <= 5 * len(xyz)


@pytest.fixture(scope="module")
def coarse(examples):
    return lj3dkit.fold(examples / "cell.pairs.gz", **OPTIONS)


def test_every_model_obeys_the_rules_and_reports_the_papers_energy(coarse):
    assert_rules_hold(coarse.ensemble)
    bins = coarse.ensemble.bins
    theta = lj3dkit.gaussian_theta(coarse.contacts.binned(bins), bins, window=2)
    for xyz, energy in zip(coarse.ensemble.xyz, coarse.ensemble.energies, strict=True):
        d = squareform(pdist(xyz))[theta.first, theta.second]
        assert energy == pytest.approx((10 * theta.weight**2 * ((8 / d) ** 12 - 2 * (8 / d) ** 6))[d <= 16].sum())


def test_cooling_stops_after_three_stages_short_of_acceptances(coarse):
    trace = coarse.trace
    assert trace["temperature"] == pytest.approx(10 * 0.9 ** np.arange(len(trace)))
    missed = trace["acceptance"] < 0.1
    assert np.flatnonzero(missed[:-2] & missed[1:-1] & missed[2:]).tolist() == [len(trace) - 3]
    assert trace["energy"][-1] == pytest.approx(coarse.summary["energy"], rel=1e-5)


@pytest.mark.parametrize("resolution", ["50kb", "125kb"])
def test_a_refined_model_obeys_the_rules_and_follows_its_parent(examples, coarse, resolution):
    fine, bins = lj3dkit.fold(examples / "cell.pairs.gz", resolution=resolution, **OPTIONS), coarse.ensemble.bins
    assert_rules_hold(fine.ensemble)
    assert lj3dkit.rmsd(fine.structure.locate(bins.chain, bins.centre.astype(int)), coarse.structure.xyz) < 0.2


def test_several_chromosomes_obey_the_rules_on_coarse_to_fine_levels(examples):
    options = {"method": "lj3d", "schedule": "multilevel", "resolution": "2Mb", "models": 2}
    assert_rules_hold(lj3dkit.fold(examples / "cell.pairs.gz", **options).ensemble)


@pytest.mark.parametrize("name", ["tmscore", "rmsd"])
def test_the_typical_model_is_selected_however_it_is_turned_scaled_or_mirrored(coarse, name):
    rng = np.random.default_rng(0)
    shape = coarse.structure.xyz
    models = [shape + rng.normal(0, 0 if model == 3 else 4, shape.shape) for model in range(6)]
    models[3] = -7 * Rotation.random(random_state=1).apply(models[3])
    ensemble = replace(coarse.ensemble, xyz=np.stack(models), energies=np.arange(6.0))
    assert Registry().get("selector", name).thing().select(ensemble, 1) == 3
    assert Registry().get("selector", "energy").thing().select(ensemble, 1) == 0


def test_the_papers_cell(shared):
    options = {"method": "lj3d", "resolution": "500kb", "models": 12, "selector": "rmsd"}
    result = lj3dkit.fold(shared / "data/nagano2013/Th1_Cell1_chrX.txt", chrom="chrX", **options)
    bins = result.ensemble.bins
    pairs = result.contacts.binned(bins)
    assert [result.summary[key] for key in ("contacts", "contacts_kept", "bead_pairs", "beads")] == [616, 438, 399, 333]
    assert_rules_hold(result.ensemble)
    assert theta_correlation(result.structure, lj3dkit.gaussian_theta(pairs, bins)) <= -0.17
    assert np.mean([pairs[pairs.second - pairs.first >= 3].distances(xyz) <= 16 for xyz in result.ensemble.xyz]) >= 0.22
    whole = lj3dkit.fold(shared / "data/nagano2013/GSM1173493_cell-1.txt.gz", chrom="X", **options)
    assert np.array_equal(whole.ensemble.xyz, result.ensemble.xyz)
