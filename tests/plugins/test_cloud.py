"""The kernel of the start `hyperspace` against plain sums in NumPy, and against the Boltzmann distribution."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lj3dkit_plugins.starts._cloud import DIMENSIONS, Cloud
from lj3dkit_plugins.starts._network import Network

MOTION = {"stray": 1e-3, "release": 4, "faintest": 0, "balance": 0.3, "leak": 0.4, "renewal": 4, "rate": 0.9}


def motion(**changes):
    return SimpleNamespace(**MOTION | {"momentum": 0.6, "longest_step": 0.5} | changes)


def random_network(rng, loci, single, doubtful, sure, per_blob):
    """Two copies of one chromosome and a single one."""
    beads = 2 * loci + single
    twin = np.r_[np.arange(loci) + loci, np.arange(loci), np.arange(2 * loci, beads)]
    within = np.r_[np.arange(loci), np.arange(loci), np.arange(single)]
    joined = np.append(within[1:] > 0, False)
    count = 4 * doubtful + sure
    first = rng.integers(beads, size=count)
    return Network(
        None,
        np.column_stack([first, (first + rng.integers(1, beads, size=count)) % beads]),
        np.float32(rng.random(count) * (rng.random(count) < 0.5)),
        np.float32(3 * rng.random(doubtful)),
        np.float32(rng.random((doubtful, 4)) * (rng.random((doubtful, 4)) < 0.8)),
        np.float32(joined * rng.uniform(0.5, 2, beads)),
        np.float32(0.6 * joined),
        np.float32(rng.uniform(0.5, 1.5, beads)),
        np.int32(twin),
        np.int32([np.cumsum((within == 0) | ((within + cut) % per_blob == 0)) - 1 for cut in range(per_blob)]),
    )


def by_plain_sums(network, points, bias, plan, rules):
    (first, second), beads, cut = network.ends.T, len(points), 0
    velocity, chain = np.zeros_like(points), np.cumsum(np.append(0, network.link[:-1] == 0))
    smoothing = 0.6 ** np.abs(np.subtract.outer(np.arange(beads), np.arange(beads))) * (chain[:, None] == chain)
    for repulsion, _, reach, *inward in plan:
        squares, favour = ((points[first] - points[second]) ** 2).sum(axis=1), (1 + bias / 16) ** 16
        odds = (favour[first] * favour[second] * (1 + squares / reach**2) ** -3)[: network.prior.size]
        odds = odds.reshape(-1, 4) * network.prior
        stiffness = network.sure.astype(float)
        stiffness[: odds.size] += (network.weight[:, None] * odds / (rules.stray + odds.sum(axis=1))[:, None]).ravel()
        springs = np.zeros((beads, beads))
        np.add.at(springs, (first, second), stiffness / (1 + squares / rules.release**2))
        nearby = smoothing @ ((springs + springs.T).sum(axis=1) + 1 / 4)
        bias = bias + rules.balance * (
            (nearby[network.twin] - nearby) / (nearby[network.twin] + nearby) - rules.leak * bias
        )
        springs += np.diag(network.bond[:-1], 1)
        springs += springs.T
        gain = 1 / ((springs.sum(axis=1) + repulsion + inward[0])[:, None] / rules.rate + inward)
        for step in range(rules.renewal):
            force = springs @ points - (springs.sum(axis=1)[:, None] + inward) * points
            if step % 2 == 0:
                cut = (cut + 1) % len(network.blob)
                member = (network.blob[cut] == np.unique(network.blob[cut])[:, None]) * network.size
                centres = member @ points / member.sum(axis=1)[:, None]
                gaps = centres[:, None] - centres
                push = (member.sum(axis=1)[:, None] * gaps / (1 + (gaps**2).sum(axis=2, keepdims=True)) ** 3).sum(
                    axis=1
                )
                force += 2 * repulsion * member.T @ push
            velocity = np.clip(rules.momentum * velocity + gain * force, -rules.longest_step, rules.longest_step)
            points = points + velocity
    return points, bias


@settings(max_examples=25)
@given(
    st.integers(0, 10**6),
    st.integers(1, 70),
    st.integers(0, 70),
    st.integers(0, 200),
    st.integers(0, 99),
    st.integers(1, 4),
)
def test_steps_equal_plain_sums(seed, loci, single, doubtful, sure, per_blob):
    rng = np.random.default_rng(seed)
    network = random_network(rng, loci, single, doubtful, sure, per_blob)
    points, bias = rng.normal(0, 0.7, (len(network.size), DIMENSIONS)), rng.normal(0, 0.3, len(network.size))
    plan = rng.uniform(0.3, 1.5, (2, 3 + DIMENSIONS)).astype(np.float32)
    plan[:, 1] = 0
    cloud = Cloud(network, points, bias, rng)
    cloud.run(plan, motion(), MOTION["leak"])
    for found, expected in zip(cloud.state(), by_plain_sums(network, points, bias, plan, motion()), strict=True):
        assert found == pytest.approx(expected, abs=2e-4)


def test_heat_is_a_temperature():
    """Free beads in a well of stiffness k have a variance of T / k along each axis."""
    rng, beads, heat, inward = np.random.default_rng(0), 1000, 0.3, 2.0
    network = random_network(rng, 1, beads - 2, 0, 0, 200)._replace(bond=np.zeros(beads, np.float32))
    cloud = Cloud(network, np.zeros((beads, DIMENSIONS)), np.zeros(beads), rng)
    cloud.run(np.float32([[0, heat, 1, *[inward] * DIMENSIONS]] * 100), motion(rate=0.05, longest_step=10), 0)
    points = cloud.state()[0]
    assert points.var() == pytest.approx(heat / inward, rel=0.06)
    assert np.abs(np.corrcoef(points.T) - np.eye(DIMENSIONS)).max() < 0.12


@pytest.mark.parametrize("beads", [3, 64, 150])
def test_crowding_equals_a_plain_sum(beads):
    rng = np.random.default_rng(beads)
    network, points = random_network(rng, 1, beads - 2, 0, 0, 1), rng.normal(0, 0.5, (beads, DIMENSIONS))
    nearness = (1 + ((points[:, None] - points) ** 2).sum(axis=2)) ** -3 - np.eye(beads)
    assert Cloud(network, points, 0, rng).crowding() == pytest.approx(nearness @ network.size, abs=1e-4)
