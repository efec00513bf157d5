"""The default method against simulated truth, and the relaxation against known minima."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import lj3dkit
from lj3dkit.core.objective import Objective
from lj3dkit.core.slopes import differentiate, relax
from lj3dkit.core.tables import tabulate
from lj3dkit.folding.units import volume_scale
from lj3dkit.simulation.sampling import add_false_contacts


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(5, length="60Mb", resolution="200kb", depth=20_000, seed=11)


def fold(contacts, **options):
    return lj3dkit.fold(contacts, **{"method": "multiscale", "resolution": "200kb", "models": 1} | options)


def test_the_true_structure_is_recovered_from_every_seed(cell):
    errors = [lj3dkit.rmsd(fold(cell[1], seed=seed).structure.xyz, cell[0].xyz) for seed in range(5)]
    assert max(errors) < 0.15


def test_false_contacts_do_little_harm(cell):
    assert lj3dkit.rmsd(fold(add_false_contacts(cell[1], 0.05)).structure.xyz, cell[0].xyz) < 0.25


def test_levels_work_without_relaxation(cell):
    result = fold(cell[1], parameters={"schedule.steps": 0, "schedule.replicas": 4})
    pairs = result.contacts.binned(result.ensemble.bins)
    far = pairs[pairs.second - pairs.first > 20]
    decoys = lj3dkit.Pairs(far.first, np.random.default_rng(0).permutation(far.second), far.weight)
    assert len(set(result.trace["resolution"])) == 6
    assert np.median(far.distances(result.structure.xyz)) < 0.6 * np.median(decoys.distances(result.structure.xyz))


def test_the_verdict_follows_the_data(cell):
    contacts = cell[1]
    order = np.random.default_rng(0).permutation(len(contacts))
    shuffled = replace(contacts, chrom2=contacts.chrom2[order], pos2=contacts.pos2[order])
    few = contacts.split(0.02, np.random.default_rng(0))[0]
    deep, sparse, noise = (fold(c, models=3).summary for c in (contacts, few, shuffled))
    assert (deep["verdict"], noise["verdict"]) == ("well determined", "poorly determined")
    assert sparse["verdict"] != "well determined"
    assert sparse["per_bead"]["uncertainty"]["median"] > 1.5 * deep["per_bead"]["uncertainty"]["median"]
    assert fold(contacts).summary["verdict"] == "not assessed"


def test_size_does_not_depend_on_depth_or_resolution(cell):
    results = fold(cell[1]), fold(cell[1].split(0.1, np.random.default_rng(0))[0]), fold(cell[1], resolution="1Mb")
    deep, sparse, coarse = (lj3dkit.radius_of_gyration(result.structure.xyz) for result in results)
    assert sparse == pytest.approx(deep, rel=0.05)
    assert coarse == pytest.approx(deep, rel=0.15)  # only 225 beads


def test_the_unit_is_the_volume_of_a_megabase():
    cube = np.random.default_rng(0).uniform(0, 300, (8000, 3))
    bins = lj3dkit.Bins.regular([lj3dkit.Chromosome("c", 1000 * 10**6)], 125_000)
    assert 300 * volume_scale(bins, cube) == pytest.approx(10, rel=0.12)


def test_chromosomes_without_trans_contacts_keep_their_size_and_lie_side_by_side(cell):
    cis = cell[1][cell[1].chrom1 == cell[1].chrom2]
    structure = fold(cis).structure
    chains = [structure.xyz[chain] for chain in structure.bins.slices]
    balls = 0.6**0.5 * np.cbrt([0.2 * len(chain) * 3 / (4 * np.pi) for chain in chains])  # of the same volume
    sizes = np.array([lj3dkit.radius_of_gyration(chain) for chain in chains])
    assert (balls / 1.5 < sizes).all() and (sizes < 1.5 * balls).all()
    gaps = pdist([chain.mean(axis=0) for chain in chains])
    assert 2 * sizes.min() < gaps.min() < gaps.max() < 6 * sizes.max()


def test_beads_without_contacts_are_flagged_and_stay_with_the_nucleus(cell):
    contacts, gap = cell[1], slice(100, 150)
    first, second = contacts.beads(cell[0].bins)
    structure = fold(contacts[~np.isin(first, range(100, 150)) & ~np.isin(second, range(100, 150))]).structure
    assert not structure.values["support"][gap].any()
    radius = np.linalg.norm(structure.xyz, axis=1)
    assert radius[gap].max() < 1.5 * np.delete(radius, gap).max()


def relaxed(terms, start, averaged):
    objective = Objective(lj3dkit.Bins.regular([lj3dkit.Chromosome("c", len(start))], 1))
    for term in terms:
        objective.add(term, "test")
    slopes = differentiate(tabulate(objective))
    return relax(slopes, start, np.ones(400), averaged, np.random.default_rng(0), lambda: None)


@given(st.integers(0, 10**6), st.floats(0.01, 1000))
def test_relaxation_finds_a_structure_from_its_distances_at_any_stiffness(seed, stiffness):
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 15, (12, 3))
    pairs = lj3dkit.Pairs.summed(*np.triu_indices(12, 1), np.full(66, stiffness))
    springs = lj3dkit.ListedPairs(pairs, lambda d, rest: (d - rest) ** 2, pairs.distances(truth))
    assert lj3dkit.rmsd(relaxed([springs], truth + rng.normal(0, 2, truth.shape), 200), truth) < 0.02


def test_crowding_balances_a_field_at_the_density_that_theory_gives():
    # k x density + a x r^2 is constant inside the cloud, which fixes its radius.
    beads, side, k, a = 4000, 4, 0.5, 0.01
    radius = (15 * beads * k * side**3 / (8 * np.pi * a)) ** 0.2
    terms = [lj3dkit.Crowding(lambda n: k * n * (n - 1) / 2, side), lj3dkit.Field(lambda r: a * r**2)]
    cloud = relaxed(terms, np.random.default_rng(0).normal(0, 5, (beads, 3)), 0)
    assert lj3dkit.radius_of_gyration(cloud) == pytest.approx(np.sqrt(3 / 7) * radius, rel=0.05)


def test_a_real_cell_matches_its_published_structure(shared):
    published = lj3dkit.read_structure(shared / "bench/es1/published.3dg.gz")
    model = lj3dkit.fold(shared / "bench/es1/train90.pairs.gz", resolution="100kb", models=1).structure
    chain = np.array([model.bins.names.index(name) for name in published.bins.names])[published.bins.chain]
    assert lj3dkit.rmsd(model.locate(chain, published.bins.centre.astype(int)), published.xyz) < 0.14
