"""The compiled code of `core` and of the samplers on inputs of any size, with blocks and vectors part-filled."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from term_sums import brute_force, bump, chains, objective_of, random_pairs, terms_of

import lj3dkit
from lj3dkit import Angles, AxialField, Bonds, Crowding, Field, ListedPairs, OtherPairs, Pairs
from lj3dkit.core._kernel import BOUND, Kernel
from lj3dkit.core._relaxation import Relaxation
from lj3dkit.core.annealer import Annealer, lattice_vectors
from lj3dkit.core.gradient import Landscape
from lj3dkit.core.slopes import differentiate, relax
from lj3dkit.core.tables import tabulate
from lj3dkit_plugins.samplers.turns import Turns

seeds, lengths = st.integers(0, 2**32), st.lists(st.integers(1, 90), min_size=1, max_size=3)
few = settings(max_examples=20)


def forces_of(bins, terms, xyz, seed=0):
    return Relaxation(differentiate(tabulate(objective_of(bins, terms))), xyz, seed, BOUND).forces()


@few
@given(seeds, lengths, st.integers(0, 400), st.booleans())
def test_springs_pull_as_their_matrix_does(seed, lengths, count, shuffled):
    rng, bins = np.random.default_rng(seed), chains(*lengths)
    pairs, xyz = random_pairs(rng, len(bins), count), rng.normal(0, 9, (len(bins), 3))
    pairs = pairs.weighted(rng.normal(size=len(pairs)))[rng.permutation(len(pairs)) if shuffled else slice(None)]
    springs = np.zeros((len(bins), len(bins)))
    springs[pairs.first, pairs.second] = springs[pairs.second, pairs.first] = 2 * pairs.weight
    expected, terms = springs @ xyz - springs.sum(axis=1)[:, None] * xyz, [ListedPairs(pairs, np.square)]
    assert forces_of(bins, terms, xyz) == pytest.approx(expected, abs=0.05)
    assert -Landscape(objective_of(bins, terms))(xyz)[1] == pytest.approx(expected, abs=1e-3)


def split_mix(seed, draws):
    for draw in range(1, draws + 1):
        bits = (seed + draw * 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


@few
@given(seeds, st.integers(2, 270), st.sampled_from([4, 8, 16]))
def test_crowding_pushes_down_the_overlap_of_beads_shared_between_cells(seed, beads, side):
    rng = np.random.default_rng(seed)
    size, xyz = rng.integers(8, 30, beads) / 16, (rng.integers(-400, 400, (beads, 3)) + 0.5) * side / 256
    place = xyz / side + np.array([bits >> 54 for bits in split_mix(seed, 3)]) / 1024
    offset = place[:, :, None] - np.arange(-4, 6)  # by bead, axis and corner of the grid
    share, slope = (
        np.maximum(1 - np.abs(offset), 0),
        ((offset >= -1) & (offset < 0)) - 1.0 * ((offset >= 0) & (offset < 1)),
    )
    overlap, change = (np.einsum("iac,jac->aij", own, share) for own in (share, slope))
    others = np.outer(size, size) * (1 - np.eye(beads))
    expected = [-(others * change[a] * overlap[a - 1] * overlap[a - 2]).sum(axis=1) / side for a in range(3)]
    found = forces_of(chains(beads), [Crowding(lambda n: n**2 / 2, side, size)], xyz, seed)
    assert pytest.approx(np.array(expected), abs=1e-3) == found.T


@few
@given(seeds, lengths, st.sampled_from(["short range", "twice typed", "angles", "axial"]), st.integers(2, 300))
def test_both_optimisers_off_the_lattice_feel_the_slope_of_the_total(seed, lengths, kind, spread):
    rng, bins = np.random.default_rng(seed), chains(*lengths)
    terms = terms_of(kind, bins, rng)
    xyz = 3.3 * np.column_stack(np.unravel_index(rng.permutation(343)[: len(bins)], (7, 7, 7)))
    xyz, way = xyz + rng.normal(0, spread, 3), 1e-5 * rng.normal(size=xyz.shape)
    gradient = Landscape(objective_of(bins, terms))(xyz)[1]
    change = brute_force(bins, terms, xyz + way) - brute_force(bins, terms, xyz - way)
    assert 2 * (gradient * way).sum() == pytest.approx(change, rel=1e-3, abs=1e-8)
    assert -forces_of(bins, terms, xyz) == pytest.approx(gradient, abs=0.03 * max(np.abs(gradient).max(), 1))


@few
@given(seeds, lengths, st.sampled_from([0, 1e-4, 5, 1e5]), st.sampled_from([-1e30, 1e-30, 1, 1e30]))
def test_no_energy_throws_a_bead_out_of_bounds(seed, lengths, spread, scale):
    rng, bins = np.random.default_rng(seed), chains(*lengths)
    heavy = random_pairs(rng, len(bins), 200).weighted(9e14)
    terms = [ListedPairs(heavy, lambda d: scale * np.cos(d**2)), OtherPairs(lambda d: scale * bump(d))]
    terms += [kind(lambda x: scale * np.sin(3 * x), 9e14) for kind in (Bonds, Angles, Field, AxialField)]
    slopes = differentiate(tabulate(objective_of(bins, [*terms, Crowding(lambda n: scale * n**2, 1 + seed % 9)])))
    assert np.abs(relax(slopes, rng.normal(0, spread, (len(bins), 3)), np.ones(6), 0, rng, lambda: None)).max() <= BOUND


@few
@given(seeds, lengths, st.sampled_from([2, 40, BOUND]), st.sampled_from([1, 7, 5000]))
def test_any_sampler_keeps_beads_in_bounds_and_the_kernels_books_true(seed, lengths, bound, longest):
    rng, bins = np.random.default_rng(seed), chains(*lengths)

    def draw(rng, n):
        return rng.integers(-1, len(bins) + 1, n), rng.integers(longest + 1, size=n), rng.integers(-9, 10, (n, 3))

    proposers = {"turns": Turns(longest), "shifts": lj3dkit.Shifts(draw), "steps": lj3dkit.Steps(lattice_vectors(2))}
    pairs = Pairs.summed(*rng.integers(len(bins), size=(2, 300)), np.ones(300))
    terms = [ListedPairs(pairs, bump), *terms_of("typed", bins, rng), Angles(np.square), AxialField(np.cos)]
    tables = tabulate(objective_of(bins, terms))
    annealer = Annealer(tables, bins, rng.uniform(-2, 2, (len(bins), 3)) * bound, proposers, rng, lambda: None, bound)
    annealer.sweep(np.full(3, 50.0))
    xyz = annealer.positions()
    assert np.abs(xyz).max() <= bound
    assert annealer.energy() == pytest.approx(Kernel(tables, bins, xyz, 0, bound).energy())
    assert annealer.energy() == pytest.approx(brute_force(bins, terms, xyz), rel=1e-5, abs=1e-3)
