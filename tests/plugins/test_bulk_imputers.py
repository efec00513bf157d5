"""Normalisation, balancing and the random walk, against dense matrices."""

import numpy as np
import pytest

import lj3dkit
from lj3dkit_plugins.imputers.balance import Balance
from lj3dkit_plugins.imputers.blocks import Blocks
from lj3dkit_plugins.imputers.normalise import Normalise
from lj3dkit_plugins.imputers.random_walk import RandomWalk


def imputed(imputer, matrix):
    bins = lj3dkit.Bins.regular([lj3dkit.Chromosome("chr1", len(matrix))], 1)
    first, second = np.nonzero(np.triu(matrix, 1))
    pairs = imputer.impute(lj3dkit.Level(bins, None, lj3dkit.Pairs.summed(first, second, matrix[first, second])))
    dense = np.zeros(matrix.shape)
    dense[pairs.first, pairs.second] = pairs.weight
    return dense + dense.T


def counts(mean, beads=30):
    upper = np.triu(np.random.default_rng(0).poisson(mean, (beads, beads)), 1)
    return (upper + upper.T).astype(float)


def test_normalise_follows_the_formula():
    matrix = counts(3)
    rows = matrix.sum(axis=1)
    np.testing.assert_allclose(imputed(Normalise(), matrix), matrix * np.triu(matrix).sum() / np.outer(rows, rows))


def test_balance_takes_out_a_known_bias():
    separation = np.abs(np.subtract.outer(*[np.arange(30)] * 2))
    ring = np.where(separation > 0, 1 / np.maximum(np.minimum(separation, 30 - separation), 1), 0)  # equal rows
    bias = np.random.default_rng(1).uniform(0.5, 2, 30)
    seen = ring * np.outer(bias, bias)
    np.testing.assert_allclose(imputed(Balance(), seen), ring * seen.sum() / ring.sum(), rtol=1e-3)


def test_balance_drops_a_bead_that_was_hardly_seen():
    matrix = counts(20)
    matrix[4] = matrix[:, 4] = 0
    matrix[4, 9] = matrix[9, 4] = 1
    totals = imputed(Balance(), matrix).sum(axis=1)
    assert totals[4] == 0
    np.testing.assert_allclose(np.delete(totals, 4), totals.max(), rtol=1e-3)


def test_random_walk_matches_the_closed_form():
    matrix = counts(0.05)
    links = matrix + np.eye(30, k=1) + np.eye(30, k=-1)
    visits = np.linalg.inv(np.eye(30) - 0.7 * links / links.sum(axis=1, keepdims=True))
    both = (visits + visits.T) * (1 - np.eye(30))
    expected = both / np.sqrt(np.outer(both.max(axis=1), both.max(axis=1)))
    np.testing.assert_allclose(imputed(RandomWalk(0.3, least=0, negligible=1e-9), matrix), expected, atol=1e-6)


def test_random_walk_keeps_every_contact():
    matrix = counts(0.5)
    assert (imputed(RandomWalk(least=1), matrix)[matrix > 0] > 0).all()


@pytest.mark.parametrize("imputer", [Normalise(), Balance(), RandomWalk(bond=0)])
def test_a_level_without_contacts_stays_empty(imputer):
    assert not imputed(imputer, np.zeros((5, 5))).any()


@pytest.fixture
def small_bands(monkeypatch):
    monkeypatch.setattr("lj3dkit.contacts.ROWS_AT_ONCE", 3000)
    monkeypatch.setattr("lj3dkit.contacts.ROWS_IN_A_BAND", 700)


@pytest.mark.parametrize("seed", range(4))
def test_bands_and_the_matrix_hold_every_contact(small_bands, seed):
    rng = np.random.default_rng(seed)
    contacts = lj3dkit.simulate(3, length="9Mb", resolution="500kb", depth=8000, seed=seed).contacts
    contacts = contacts[np.lexsort((contacts.pos1, contacts.chrom1)) if seed else rng.permutation(len(contacts))]
    bins = lj3dkit.Bins.regular(contacts.chromosomes, int(rng.integers(100_000, 2_000_000)))
    expected = np.zeros((len(bins), len(bins)))
    for first, second in zip(*contacts.beads(bins), strict=True):
        expected[first, second] = expected[second, first] = expected[first, second] + 1
    assert (contacts.matrix(bins) == expected).all()
    parts = [band.binned(bins) for band in contacts.bands(bins)]
    assert (len(parts) > 1) == (seed > 0)
    assert sum(map(len, parts)) == np.count_nonzero(np.triu(expected, 1))
    for pairs in (lj3dkit.Pairs.joined(parts), contacts.binned(bins)):
        assert (pairs.weight == expected[np.nonzero(np.triu(expected, 1))]).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_sample_keeps_whole_diagonals_between_mapped_beads(small_bands, seed):
    rng = np.random.default_rng(seed)
    beads, depth = int(rng.integers(150, 300)), (0.3, 3, 300)[seed % 3]
    apart = np.abs(np.subtract.outer(*[np.arange(beads)] * 2))
    is_mapped = rng.random(beads) > 0.05
    upper = np.triu(rng.poisson(depth * (1 + 30 / (1 + apart))) * np.outer(is_mapped, is_mapped), 1)
    contacts = lj3dkit.read_contacts(upper, resolution="100kb")
    bins = lj3dkit.Bins.regular(contacts.chromosomes, 100_000)
    sample = Blocks(most=0, most_filled=0, partners=15, fewest=0).condensed(contacts, bins, bins)
    assert len({*zip(sample.first, sample.second, strict=True)}) == len(sample) < 16 * beads
    assert (sample.first < sample.second).all() and is_mapped[[sample.first, sample.second]].all()
    assert sample.stands_for.sum() == pytest.approx(np.count_nonzero(upper), rel=0.1)
    kept = np.zeros(upper.shape, bool)
    kept[sample.first, sample.second] = True
    assert kept[np.triu(apart == 64) & (upper > 0)].all()
    assert not kept[(apart > 64) & (apart % 2 == 1)].any()
    if depth > 100:
        assert (sample.weight == upper[sample.first, sample.second]).all()
    else:
        far = sample[sample.second - sample.first > 64]
        usual = upper[np.triu(apart > 64) & np.outer(is_mapped, is_mapped)].mean()
        assert far.weight.mean() == pytest.approx(usual, rel=0.15)


def test_a_sample_stands_for_its_map_and_folds_a_sparse_one_better(small_bands):
    truth = lj3dkit.simulate(1, length="60Mb", resolution="100kb", depth=1).truth
    distance = np.linalg.norm(truth.xyz[:, None] - truth.xyz, axis=2).clip(1)
    upper = np.triu(np.random.default_rng(0).poisson(0.25 * (np.median(distance) / distance) ** 3), 1)
    contacts = lj3dkit.read_contacts(upper, resolution="100kb")
    assert Blocks().condensed(contacts, truth.bins, truth.bins).stands_for is None
    sample = Blocks(most=0, partners=40, fewest=0).condensed(contacts, truth.bins, truth.bins)
    assert len(sample) < 40 * 600
    assert sample.stands_for.sum() == pytest.approx(np.count_nonzero(upper), rel=0.03)
    near = sample[sample.second - sample.first == 1]
    assert (near.weight == upper[near.first, near.second]).all()

    def error(**sampling):
        parameters = {"sammon.alpha": 1 / 3} | {f"blocks.{name}": value for name, value in sampling.items()}
        result = lj3dkit.fold(contacts, method="sammon", resolution="100kb", models=1, parameters=parameters)
        assert result.summary["contacts_kept"] == upper.sum()
        return lj3dkit.rmsd(result.structure.xyz, truth.xyz)

    assert error(most=0, partners=100, fewest=0) < 0.7 * error()
