"""Every kind of term in the optimisers that work off the lattice, and what holds in all optimisers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from term_sums import brute_force, bump, chains, objective_of, random_pairs, terms_of

import lj3dkit
from lj3dkit import Angles, AxialField, Bonds, Crowding, Field, ListedPairs, OtherPairs, TypedPairs
from lj3dkit.core._kernel import BOUND
from lj3dkit.core._relaxation import Relaxation
from lj3dkit.core.annealer import Annealer, lattice_vectors
from lj3dkit.core.curves import turned_to_fit
from lj3dkit.core.gradient import Landscape, minimise
from lj3dkit.core.near import pairs_within
from lj3dkit.core.slopes import differentiate, relax
from lj3dkit.core.tables import tabulate

SMOOTH = ["short range", "long range", "excluding", "typed", "twice typed", "angles", "axial"]


def slow_gradient(bins, terms, xyz):
    nudges = 1e-5 * np.eye(xyz.size).reshape(-1, *xyz.shape)
    changes = [brute_force(bins, terms, xyz + nudge) - brute_force(bins, terms, xyz - nudge) for nudge in nudges]
    return np.reshape(changes, xyz.shape) / 2e-5


def relaxed(objective, xyz, steps=300):
    return relax(differentiate(tabulate(objective)), xyz, np.ones(steps), 0, np.random.default_rng(0), lambda: None)


def annealer_of(objective, xyz, seed=0):
    steps = {"steps": lj3dkit.Steps(lattice_vectors(2))}
    return Annealer(tabulate(objective), objective.bins, xyz, steps, np.random.default_rng(seed), lambda: None)


@pytest.mark.parametrize("kind", SMOOTH)
def test_forces_are_the_slopes_of_the_slow_sum(kind):
    rng, bins = np.random.default_rng(1), chains(12, 1, 2, 12)
    terms = terms_of(kind, bins, rng)
    xyz = rng.permutation(4.0 * np.indices((3, 3, 3)).reshape(3, -1).T) + rng.uniform(-4.6, -3.4, (27, 3))
    objective, expected = objective_of(bins, terms), slow_gradient(bins, terms, xyz)
    energy, gradient = Landscape(objective)(xyz)
    assert energy == pytest.approx(brute_force(bins, terms, xyz)) == pytest.approx(objective.total(xyz))
    assert gradient == pytest.approx(expected, abs=1e-5)
    forces = Relaxation(differentiate(tabulate(objective)), xyz, 0, BOUND).forces()
    assert -forces == pytest.approx(expected, abs=0.01 * np.abs(expected).max())


@given(
    st.integers(0, 2**32), st.integers(1, 300), st.floats(0, 30), st.lists(st.integers(-3, 7), min_size=3, max_size=3)
)
def test_every_close_pair_is_found_once(seed, beads, reach, widths):
    rng = np.random.default_rng(seed)
    xyz = rng.normal(size=(beads, 3)) * np.where(rng.random((beads, 1)) < 0.2, 10.0 ** np.array(widths), 10)
    xyz = xyz.round(seed % 3)
    found = np.zeros((beads, beads), int)
    for pairs in pairs_within(xyz, reach, 100):
        np.add.at(found, (pairs.first, pairs.second), 1)
    apart = np.linalg.norm(xyz[:, None] - xyz, axis=2)
    assert (found >= np.triu(apart <= reach, 1)).all()
    assert (found <= np.triu(apart <= reach + 0.01 + 1e-6 * np.abs(xyz).max(), 1)).all()


@pytest.mark.parametrize("strength", [0.02, 1, 50], ids=["soft", "even", "stiff"])
def test_relaxation_comes_to_rest_however_long_it_keeps_forces(strength):
    rng, bins = np.random.default_rng(2), chains(200)
    repulsion = OtherPairs(lambda d: strength * np.exp(-(d**2) / 20))
    objective = objective_of(bins, [repulsion, Bonds(lambda d: (d - 4) ** 2), Field(lambda r: r**2 / 50)])
    start = rng.normal(0, 10, (200, 3))
    xyz = relaxed(objective, start, 600)
    lowest = minimise(Landscape(objective), xyz, 100, 1e-9)[1][-1]
    assert objective.total(xyz) == pytest.approx(lowest, rel=0.01)


@pytest.mark.parametrize("stiffness", [0.1, 1000])
def test_relaxation_bends_a_chain_to_its_angle_and_lays_it_at_its_height(stiffness):
    terms = [Bonds(lambda d: (d - 6) ** 2), Angles(lambda c: stiffness * (c - 0.5) ** 2)]
    terms.append(AxialField(lambda y: (y + 20) ** 2, np.arange(10) == 4, "y"))
    xyz = relaxed(objective_of(chains(10), terms), np.random.default_rng(3).normal(0, 6, (10, 3)), 6000)
    assert np.linalg.norm(xyz[2:] - xyz[:-2], axis=1) == pytest.approx(6 * np.sqrt(3), abs=0.1)
    assert xyz[4, 1] == pytest.approx(-20, abs=0.01)


def test_a_start_is_nudged_out_of_forbidden_angles_and_heights():
    terms = [Angles(lambda c: np.where(c < 0, np.inf, 0)), AxialField(lambda z: np.where(z < 1, np.inf, 0))]
    objective, start = objective_of(chains(12), terms), np.random.default_rng(4).normal(0, 2, (12, 3))
    assert objective.total(start) == np.inf
    assert objective.total(annealer_of(objective, start).positions()) == 0


def test_a_start_is_turned_but_not_bent_to_suit_a_field():
    xyz = np.random.default_rng(6).normal(size=(20, 3)) * [9, 1, 1]
    turned = turned_to_fit(xyz, objective_of(chains(20), [AxialField(lambda z: -z, xyz[:, 0])]).curves)
    turn = np.linalg.lstsq(xyz, turned, rcond=None)[0]
    assert turn @ turn.T == pytest.approx(np.eye(3)) and np.linalg.det(turn) > 0
    assert turn[0, 2] > 0.98
    assert turned_to_fit(xyz, objective_of(chains(20), [AxialField(zero)]).curves) is xyz


def zero(values, *_):
    return np.zeros(values.shape)


@pytest.mark.parametrize(
    "make",
    [
        lambda pairs: ListedPairs(pairs, zero),
        lambda pairs: ListedPairs(pairs, zero, pairs.weight),
        lambda pairs: OtherPairs(zero, pairs),
        lambda pairs: TypedPairs(zero, np.arange(40) % 2, np.eye(2)),
        lambda pairs: TypedPairs(bump, np.arange(40) % 2, np.zeros((2, 2))),
        *(lambda pairs, kind=kind: kind(zero) for kind in (Bonds, Angles, Field, AxialField, Crowding)),
    ],
)
def test_a_term_that_is_zero_everywhere_changes_no_bit(make):
    rng, bins = np.random.default_rng(5), chains(40)
    terms = [term for kind in ("listed", "bonds") for term in terms_of(kind, bins, rng)]
    terms.append(Crowding(np.square, 7))
    start, ends = rng.normal(0, 9, (40, 3)), []
    for objective in (objective_of(bins, terms), objective_of(bins, [*terms, make(random_pairs(rng, 40, 200))])):
        annealer = annealer_of(objective, start)
        annealer.sweep(np.ones(20))
        ends.append(minimise(Landscape(objective), relaxed(objective, annealer.positions(), 20), 3, 0)[0])
    assert (ends[0] == ends[1]).all()


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (TypedPairs(bump, np.arange(40) % 3, np.eye(2)), "whole type from 0 to 1"),
        (TypedPairs(bump, np.full(40, -1), np.eye(2)), "whole type from 0 to 1"),
        (TypedPairs(bump, np.zeros(40), np.eye(2)), "whole type"),
        (TypedPairs(bump, np.zeros(4, int), np.eye(2)), "each of 40 beads"),
        (TypedPairs(bump, np.zeros(40, int), np.tri(2)), "symmetric"),
        (TypedPairs(bump, np.arange(40), np.eye(40)), "at most 32 types"),
        (TypedPairs(lambda d: np.where(d < 2, np.inf, 0), np.zeros(40, int), np.eye(1)), "forbids a distance by type"),
        (Angles(zero, np.ones(38)), "one for each of 40 beads"),
        (AxialField(zero, np.nan), "finite weight"),
        (AxialField(zero, axis=2), "choose 'x', 'y' or 'z'"),
    ],
)
def test_a_faulty_term_is_refused_under_its_plugins_name(term, message):
    with pytest.raises(lj3dkit.PluginError, match=f"test.*{message}"):
        objective_of(chains(40), [term])
