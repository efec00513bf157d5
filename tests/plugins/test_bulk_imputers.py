"""Normalisation, balancing and the random walk, against dense matrices."""

import numpy as np
import pytest

import lj3dkit
from lj3dkit_plugins.imputers.balance import Balance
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
