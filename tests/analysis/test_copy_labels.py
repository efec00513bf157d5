"""Homologues whose labels are arbitrary."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lj3dkit
from lj3dkit import Bins, Chromosome


def diploid_bins(chromosomes, beads):
    names = [f"chr{number}{copy}" for number in range(1, chromosomes + 1) for copy in "ab"]
    return Bins.regular([Chromosome(name, beads * 1000) for name in [*names, "chrX"]], 1000)


def territories(bins, rng):
    return 3 * rng.normal(size=(len(bins.names), 3))[bins.chain] + rng.normal(size=(len(bins), 3))


def exchanged(bins, swaps):
    chains = [2 * number + (copy ^ swap) for number, swap in enumerate(swaps) for copy in (0, 1)]
    return np.r_[tuple(bins.slices[chain] for chain in [*chains, -1])]


@settings(max_examples=15)
@given(st.integers(0, 2**31), st.integers(1, 6))
def test_labels_of_unrelated_models_fit_as_well_as_by_trying_them_all(seed, chromosomes):
    rng, bins = np.random.default_rng(seed), diploid_bins(chromosomes, 6)
    one, other = territories(bins, rng), territories(bins, rng)
    best = min(lj3dkit.rmsd(one[exchanged(bins, swaps)], other) for swaps in product((0, 1), repeat=chromosomes))
    assert lj3dkit.rmsd(one[lj3dkit.match_copies(one, other, bins)], other) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_a_noisy_mirrored_genome_gets_its_labels_back(seed):
    rng, bins = np.random.default_rng(seed), diploid_bins(23, 20)
    truth, turn = territories(bins, rng), np.linalg.qr(rng.normal(size=(3, 3)))[0]
    order = exchanged(bins, rng.integers(0, 2, 23))
    model = 7 * (truth + rng.normal(size=truth.shape))[order] @ (-np.linalg.det(turn) * turn) + 100
    assert (lj3dkit.match_copies(model, truth, bins) == order).all()
    assert (lj3dkit.match_copies(model, truth, bins, fit_on=bins.start < 10_000) == order).all()
    assert (lj3dkit.match_copies(model, truth, bins, ["chr2"]) == np.arange(len(bins)))[bins.chain // 2 != 1].all()
