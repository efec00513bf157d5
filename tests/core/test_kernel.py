"""The lattice kernel against sums written out here from the terms' own functions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from term_sums import brute_force, bump, chains, objective_of, random_pairs, terms_of

import lj3dkit
from lj3dkit import Angles, AxialField, Bonds, Field, ListedPairs, OtherPairs, Pairs
from lj3dkit.core._kernel import BOUND, Kernel
from lj3dkit.core.annealer import Annealer
from lj3dkit.core.tables import tabulate
from lj3dkit.registry import Registry


def check_moves(bins, terms, xyz, rng, moves, longest, step, error):
    objective = objective_of(bins, terms)
    kernel = Kernel(tabulate(objective), bins, xyz, 0, BOUND)
    before, changes = brute_force(bins, terms, xyz), []
    for _ in range(moves):
        first = rng.integers(len(bins))
        moved = slice(first, first + rng.integers(1, longest + 1))
        xyz[moved] += rng.integers(-step, step + 1, xyz[moved].shape)
        after = brute_force(bins, terms, xyz)
        assert kernel.force(first, xyz[moved]) == pytest.approx(after - before, rel=1e-4, abs=error)
        changes.append(after - before)
        before = after
    assert (kernel.positions() == xyz).all()
    assert objective.total(xyz) == pytest.approx(before, abs=1e-6)
    return np.abs(changes).max()


KINDS = ["listed", "cut off", "classes", "short range", "long range", "excluding", "bonds", "field", "crowding"]
KINDS += ["typed", "twice typed", "angles", "axial"]


@pytest.mark.parametrize("longest", [1, 9], ids=["bead", "segment"])
@pytest.mark.parametrize("kind", [*KINDS, "sized crowding", "all"])
def test_a_move_costs_the_difference_of_totals(kind, longest):
    rng, bins = np.random.default_rng(1), chains(17, 1, 22)
    xyz = rng.integers(-9, 10, (len(bins), 3))
    assert check_moves(bins, terms_of(kind, bins, rng), xyz, rng, 40, longest, 3, 1e-3) > 0.2


@pytest.mark.parametrize("longest", [1, 9], ids=["bead", "segment"])
@pytest.mark.parametrize("kind", ["short range", "typed"])
def test_the_tree_of_boxes_finds_every_neighbour(kind, longest):
    """With this many beads the tree has two levels, and a search is cheaper than a scan."""
    rng, bins = np.random.default_rng(2), chains(523)
    xyz = rng.integers(-2, 3, (len(bins), 3)).cumsum(axis=0)
    assert check_moves(bins, terms_of(kind, bins, rng), xyz, rng, 12, longest, 8, 1e-3) > 0.5


@pytest.mark.parametrize("beads", [13, 15, 16, 31, 512, 513])
def test_the_last_beads_are_felt_in_the_corners_of_the_lattice(beads):
    """They lie beside the padding of the last run, whose 16-bit gaps must not wrap round."""
    rng, bins = np.random.default_rng(beads), chains(beads)
    objective, corner = objective_of(bins, [OtherPairs(bump)]), rng.choice([-1, 1], (beads, 1)) * (BOUND - 6)
    xyz = corner + rng.integers(-6, 7, (beads, 3))
    kernel, before = Kernel(tabulate(objective), bins, xyz, 0, BOUND), objective.total(xyz)
    change = sum(kernel.force(beads - 1 - k % 5, corner[[k]] + rng.integers(-6, 7, (1, 3))) for k in range(12))
    assert change == pytest.approx(objective.total(kernel.positions()) - before, abs=1e-3) and abs(change) > 0.01


def test_a_deep_tree_stays_true_as_beads_move():
    rng, bins = np.random.default_rng(2), chains(4200)
    objective, xyz = objective_of(bins, [OtherPairs(bump)]), rng.integers(-2, 3, (len(bins), 3)).cumsum(axis=0)
    kernel, before = Kernel(tabulate(objective), bins, xyz, 0, BOUND), objective.total(xyz)
    change = sum(kernel.force(bead, xyz[[other]] + 1) for bead, other in rng.integers(len(bins), size=(300, 2)))
    assert kernel.energy() == pytest.approx(before + change) == pytest.approx(objective.total(kernel.positions()))


@pytest.mark.parametrize("kind", ["listed", "classes", "long range", "bonds", "field"])
def test_tails_past_the_exact_table(kind):
    rng, bins = np.random.default_rng(3), chains(20)
    terms, xyz = terms_of(kind, bins, rng), rng.integers(-5000, 5001, (len(bins), 3))
    error = 1e-5 * abs(brute_force(bins, terms, xyz))
    assert check_moves(bins, terms, xyz, rng, 15, 4, 500, error) > 100 * error


@given(st.integers(0, 2**32), st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 30))
def test_moves_add_up_on_any_chains(seed, lengths, spread):
    rng, bins = np.random.default_rng(seed), chains(2, *lengths)
    xyz = rng.integers(-spread, spread + 1, (len(bins), 3))
    check_moves(bins, terms_of("all", bins, rng), xyz, rng, 4, 6, spread, 0.02)


@pytest.mark.parametrize("shape", [lambda d, t: (d - t) ** 2 / t**2, lambda d, t: 1 - 9 / (9 + (d - t) ** 2)])
def test_a_continuous_parameter_stays_within_a_thousandth(shape):
    rng, bins = np.random.default_rng(4), chains(150)
    pairs, xyz = random_pairs(rng, 150, 5000), rng.integers(-15, 16, (150, 3))
    terms = [ListedPairs(pairs, shape, rng.lognormal(2.5, 0.6, len(pairs)))]
    kernel = Kernel(tabulate(objective_of(bins, terms)), bins, xyz, 0, BOUND)
    before = brute_force(bins, terms, xyz)
    assert kernel.energy() == pytest.approx(before, rel=1e-3)
    xyz[20:90] += [9, -7, 5]
    assert kernel.force(20, xyz[20:90]) == pytest.approx(brute_force(bins, terms, xyz) - before, abs=1e-3 * before)


@pytest.mark.parametrize("longest", [1, 4], ids=["bead", "segment"])
def test_exactly_the_moves_that_break_a_rule_are_refused(longest):
    rng, bins = np.random.default_rng(5), chains(12, 12)
    terms = [Bonds(lambda d: np.where(d > 6, np.inf, d)), OtherPairs(lambda d: np.where(d < 2, np.inf, bump(d)))]
    terms += [Angles(lambda c: np.where(c < -0.5, np.inf, c)), AxialField(lambda z: np.where(z < -1, np.inf, z))]
    xyz = np.column_stack([3 * (np.arange(24) % 12), 3 * (np.arange(24) // 12), np.zeros(24, int)])
    kernel, refused = Kernel(tabulate(objective_of(bins, terms)), bins, xyz, 0, BOUND), 0
    for first in rng.integers(24, size=200):
        trial, moved = xyz.copy(), slice(first, first + rng.integers(1, longest + 1))
        trial[moved] += rng.integers(-2, 3, 3)
        change = brute_force(bins, terms, trial) - brute_force(bins, terms, xyz)
        assert kernel.force(first, trial[moved]) == pytest.approx(change, abs=1e-3)
        xyz, refused = (xyz, refused + 1) if np.isinf(change) else (trial, refused)
        assert (kernel.positions() == xyz).all()
    assert 20 < refused < 180


SAMPLERS = {
    name: entry.thing
    for name, entry in Registry().entries["sampler"].items()
    if entry.origin == "lj3dkit" and not getattr(entry.thing, "optimises_only", False)
}


@pytest.mark.parametrize("names", [*SAMPLERS, "step shift pivot"])
def test_a_tiny_chain_samples_its_boltzmann_distribution(names):
    """Three beads in a box of 27 sites have 19,683 states. 4,000 copies start from one of them, independently."""
    copies, temperature, sites = 4000, 1.3, np.array(list(product((-1, 0, 1), repeat=3)))
    bond, ends, field = (lambda d: np.where(d > 2.5, np.inf, 0.4 * d**2)), (lambda d: -0.8 * d), (lambda d: 0.7 * d)

    def energy(xyz):
        def lengths(vectors):
            return np.linalg.norm(vectors, axis=-1)

        bonded = bond(lengths(np.diff(xyz, axis=1))).sum(axis=1)
        return bonded + ends(lengths(xyz[:, 2] - xyz[:, 0])) + field(lengths(xyz)).sum(axis=1)

    bins, first = chains(*[3] * copies), np.arange(0, 3 * copies, 3)
    pairs = Pairs(first, first + 2, np.ones(copies))
    tables = tabulate(objective_of(bins, [Bonds(bond), ListedPairs(pairs, ends), Field(field)]))
    proposers = {name: SAMPLERS[name]().moves(lj3dkit.Level(bins, None, pairs)) for name in names.split()}
    annealer = Annealer(tables, bins, np.ones((len(bins), 3)), proposers, np.random.default_rng(6), lambda: None, 1)
    annealer.sweep(np.full(250 if names == "wide" else 100, temperature))
    sampled = annealer.kernel.positions().reshape(copies, 3, 3)

    states = sites[np.indices((27,) * 3).reshape(3, -1).T]
    chance = np.exp(-energy(states) / temperature)
    chance /= chance.sum()
    for classify in (
        lambda xyz: np.digitize(energy(xyz), np.arange(1.01, 5.5, 0.5)),
        lambda xyz: (xyz[:, 1] + 1).astype(int) @ [9, 3, 1],
    ):
        expected = copies * np.bincount(classify(states), chance)
        found = np.bincount(classify(sampled), minlength=len(expected))
        freedom = len(expected) - 1
        assert ((found - expected) ** 2 / expected).sum() < freedom + 4 * np.sqrt(2 * freedom)
