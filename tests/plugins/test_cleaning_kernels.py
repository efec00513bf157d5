"""The filters' compiled code and random walks, against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.sparse.csgraph import connected_components

from lj3dkit import Bins, Chromosome, Pairs
from lj3dkit_plugins.filters._nearness import Nearness
from lj3dkit_plugins.filters._smoothing import smoothed
from lj3dkit_plugins.filters._tree import Tree

seeds = st.integers(0, 2**32)


def gaps(one, other):
    return np.abs(one[:, None] - other).max(axis=2)


@given(seeds, st.integers(1, 300), st.integers(1, 200), st.integers(0, 12))
def test_the_tree_finds_the_nearest_points_and_the_linked_groups(seed, count, side, reach):
    rng = np.random.default_rng(seed)
    xy, probes = (rng.integers(side, size=(number, 2)).astype(float) for number in (count, 50))
    tree = Tree(xy)
    assert np.array_equal(tree.nearest(probes, reach), np.minimum(gaps(probes, xy).min(axis=1), reach))
    found, linked = tree.groups(np.full(count, float(reach))), connected_components(gaps(xy, xy) <= reach)[1]
    assert np.array_equal(found[:, None] == found, linked[:, None] == linked)
    assert set(found) == set(linked)


def test_a_heap_of_equal_points_is_one_group():
    assert not Tree(np.ones((200_000, 2))).groups(np.zeros(200_000)).any()


@pytest.mark.parametrize("xy", [np.zeros((0, 2)), np.zeros((3, 3)), np.full((3, 2), np.nan)])
def test_the_tree_refuses_what_is_not_points(xy):
    with pytest.raises(ValueError, match="two finite numbers"):
        Tree(xy)


@given(seeds, st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(0, 80))
def test_smoothing_is_the_product_of_three_matrices(seed, sizes, count):
    rng, beads = np.random.default_rng(seed), sum(sizes)
    kernels = [rng.random((size, size)).astype(np.float32) for size in sizes]
    pairs = Pairs.summed(*rng.integers(beads, size=(2, count)), rng.random(count))
    first, second = np.sort(rng.integers(beads, size=40, dtype=np.int32)), rng.integers(beads, size=40, dtype=np.int32)
    dense, kernel = np.zeros((beads, beads)), block_diag(*kernels)
    dense[pairs.first, pairs.second] = pairs.weight
    found = smoothed(kernels, np.cumsum([0, *sizes]), pairs, first, second)
    assert found == pytest.approx((kernel @ dense @ kernel.T)[first, second], rel=1e-4)


@pytest.mark.parametrize(("first", "second"), [([1, 0], [0, 0]), ([0, 3], [0, 0]), ([0, 1], [0, -1]), ([0, 1], [0])])
def test_smoothing_refuses_points_that_it_would_misread(first, second):
    pairs = Pairs.summed(np.array([0]), np.array([1]), np.ones(1))
    with pytest.raises(ValueError, match=r"sorted|outside"):
        smoothed([np.eye(3)], np.array([0, 3]), pairs, np.int32(first), np.int32(second))


def test_nearness_counts_the_visits_of_a_walk_and_can_forget_a_link():
    bins, ends = Bins.regular([Chromosome("chr1", 12)], 1), np.arange(1.0, 13)
    links = Pairs.summed(np.array([0, 2, 3]), np.array([9, 7, 11]), np.array([1.0, 2.0, 0.5]))
    nearness = Nearness.walked(bins, links, ends, bond=2, steps=4)
    assert nearness.kernels[0] @ ends / ends.sum() == pytest.approx(1, abs=0.01)

    graph = 2 * np.eye(12, k=1)
    graph[links.first, links.second] += links.weight
    graph += graph.T
    degree, scales = graph.sum(axis=1), np.outer(nearness.scale, nearness.scale)

    def walked(graph):
        step = 0.8 * graph / degree[:, None]
        return sum(np.linalg.matrix_power(step, length) for length in range(100)) / degree * scales

    assert nearness.kernels[0] == pytest.approx(walked(graph), rel=1e-5)
    graph[[0, 9, 0, 9], [9, 0, 0, 9]] += [-1, -1, 1, 1]  # a walk that would have taken the link waits instead
    assert nearness.without(links[:1]) == pytest.approx(walked(graph)[0, 9], rel=1e-4)
