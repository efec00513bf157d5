"""Intervals against known truth: how often they cover it, and the textbook cases."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import lj3dkit
from lj3dkit import Influence, Links
from lj3dkit.analysis import heldout
from lj3dkit.analysis.scores import Evidence
from lj3dkit.harness.intervals import Runs, RunScore
from lj3dkit_plugins.scores import held_out_bins

CONTACTS = 1000


def mean_over(contacts, losses):
    return RunScore(losses.mean(), Influence(contacts.astype(np.uint64), (losses - losses.mean()) / len(losses)))


@pytest.mark.parametrize(("splits", "seeds", "luck"), [(1, 1, 0), (1, 4, 0), (1, 4, 0.1), (4, 2, 0), (4, 2, 0.1)])
def test_intervals_cover_the_truth_95_times_in_100(splits, seeds, luck):
    """A contact's loss is its own, plus what a method, a run and the split make of it. The truths are 1 and 0.1."""
    rng, covered = np.random.default_rng(splits + seeds), []
    for _ in range(200):
        hard, harder = rng.exponential(size=CONTACTS), rng.normal(0.1, 0.3, CONTACTS)
        tests = [np.sort(rng.permutation(CONTACTS)[:300]) for _ in range(splits)]
        methods = []
        for losses in (hard, hard + harder):
            of_split = rng.normal(0, luck * (splits > 1), splits)
            noise = rng.normal(0, 0.2, (splits, seeds, 300)) + rng.normal(0, luck, (splits, seeds, 1))
            runs = [(n, losses[test] + of_split[n] + own) for n, test in enumerate(tests) for own in noise[n]]
            methods.append(Runs((n, mean_over(tests[n], own)) for n, own in runs))
        one, gap = methods[0].interval(), methods[1].minus(methods[0])
        covered.append([one.low < 1 < one.high, gap.low < 0.1 < gap.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.04)


samples = st.lists(st.integers(-999, 999), min_size=3, max_size=6, unique=True)


@given(samples, samples)
def test_without_contacts_they_are_students_and_welchs(first, second):
    def runs(values, splits):
        return Runs(zip(splits, map(RunScore, values), strict=False))

    one, other = (runs(values, [0] * 6) for values in (first, second))
    assert one.interval()[1:] == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval())
    assert one.minus(other)[1:] == pytest.approx(stats.ttest_ind(first, second, equal_var=False).confidence_interval())
    if np.ptp(gaps := np.subtract(first[:3], second[:3])):
        paired = runs(first, range(3)).minus(runs(second, range(6)))
        assert paired[1:] == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval())


def test_too_little_evidence_gives_no_interval():
    few = Runs([(0, mean_over(np.arange(10), np.arange(10.0)))])
    assert not few.interval().is_known
    assert not Runs([(0, RunScore(1.0))]).interval().is_known
    assert few.minus(Runs([(1, RunScore(1.0))])) is None


@pytest.fixture(scope="module")
def cell():
    truth, contacts = lj3dkit.simulate(3, length="40Mb", depth=200_000, false_rate=0.05, seed=2)
    noise = np.random.default_rng(0).normal(size=(2, *truth.xyz.shape)) * lj3dkit.bond_length(truth)
    blurred = truth.xyz + 0.6 * noise[0]
    return [replace(truth, xyz=xyz) for xyz in (blurred, blurred + 0.3 * noise[1])], contacts


def test_errors_are_those_seen_when_the_test_contacts_are_drawn_again(cell, monkeypatch):
    monkeypatch.setattr(heldout, "DECOYS", 6000)
    monkeypatch.setattr(heldout, "_AT_ONCE", 6000)
    monkeypatch.setattr(held_out_bins, "DECOYS", 0)
    (structures, contacts), found = cell, []
    order = np.random.default_rng(0).permutation(len(contacts))
    train = contacts[order[:500]]
    for rows in order[500:].reshape(-1, 700)[:60]:
        scores = []
        for structure in structures:
            evidence = Evidence(structure, train, contacts[rows])
            values = (
                *lj3dkit.held_out_scores(evidence.test_links),
                *held_out_bins.BandedAuc().score(structure, evidence),
            )
            scores.append([Runs([(0, RunScore(v.value, v.influence))]) for v in values if v.influence])
        found.append([[one.interval(), other.minus(one)] for one, other in zip(*scores, strict=True)])
    mean, low, _ = np.moveaxis(found, -1, 0)
    stated, seen = np.sqrt(((mean - low) ** 2).mean(axis=0)) / 1.98, mean.std(axis=0, ddof=1)
    assert stated / seen == pytest.approx(np.ones((4, 2)), abs=0.25)
    assert (stated[:, 1] < 0.6 * stated[:, 0]).all()  # pairing pays


def test_a_contact_is_recognised_whatever_the_structure_calls_its_chromosome(cell):
    (structure, _), contacts = cell
    names = tuple(name.removeprefix("chr") for name in structure.bins.names)
    renamed = replace(structure, bins=replace(structure.bins, names=names))
    one, other = (Influence.of(Links.of(each, contacts[:5000]), np.ones(5000)) for each in (structure, renamed))
    assert len(one.contacts) == 5000
    assert Influence.combined([(1, one), (-1, other)]).variance == 0


def test_a_count_is_as_many_contacts(cell):
    (structure, _), contacts = cell
    rows = contacts[::100]
    once, fourfold = (
        next(lj3dkit.held_out_scores(Links.of(structure, replace(rows, count=rows.count * n)))) for n in (1, 4)
    )
    assert fourfold.influence.variance == pytest.approx(once.influence.variance / 4)
