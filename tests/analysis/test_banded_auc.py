"""The banded AUC against its definition, worked out pair by pair."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import lj3dkit
from lj3dkit_plugins.scores.held_out_bins import BandedAuc

GRID = 100_000


def scores(structure, train, test):
    found = BandedAuc().score(structure, lj3dkit.Evidence(structure, train, test))
    return tuple(each.value for each in found) or (None, None)


@pytest.fixture(scope="module")
def case():
    truth, contacts = lj3dkit.simulate(2, length="40Mb", depth=3000, false_rate=0.1, seed=3)
    noise = np.random.default_rng(0).normal(size=truth.xyz.shape) * lj3dkit.bond_length(truth) * 0.7
    test, train = contacts.split(0.3, np.random.default_rng(1))
    return replace(truth, xyz=truth.xyz + noise), train, test


def bin_pairs(contacts, chrom):
    rows = contacts[(contacts.chrom1 == chrom) & (contacts.chrom2 == chrom)]
    return {tuple(sorted(pair)) for pair in zip(rows.pos1 // GRID, rows.pos2 // GRID, strict=True)}


def test_it_agrees_with_a_sum_over_every_possible_decoy(case):
    structure, train, test = case
    bands = defaultdict(list)
    for chrom in range(2):
        beads = structure.xyz[structure.bins.chain == chrom]
        distance, seen, hit = cdist(beads, beads), bin_pairs(train, chrom), bin_pairs(test, chrom)
        ends = np.concatenate(
            [pos[on == chrom] for c in case[1:] for on, pos in ((c.chrom1, c.pos1), (c.chrom2, c.pos2))]
        )
        taken = seen | hit
        for i, j in hit - seen:
            starts = range(ends.min() // GRID, ends.max() // GRID - (j - i) + 1)
            free = [distance[k, k + j - i] for k in starts if (k, k + j - i) not in taken]
            if j - i >= 2 and free:
                bands[sum(j - i >= edge for edge in (4, 16, 64, 256))].append((distance[i, j], np.array(free)))
    counted = [hits for hits in bands.values() if len(hits) >= 5]
    aucs = [np.mean([np.mean(np.array([d for d, _ in hits])[:, None] < free) for _, free in hits]) for hits in counted]
    assert len(aucs) >= 4
    assert scores(*case) == (pytest.approx(np.mean(aucs), abs=0.004), sum(map(len, counted)))


def test_separation_alone_earns_nothing(case):
    structure, train, test = case
    line = np.outer(np.arange(len(structure.xyz)), [1.0, 0, 0])
    assert scores(replace(structure, xyz=line), train, test)[0] == pytest.approx(0.5, abs=0.01)


def test_contacts_that_the_model_saw_give_no_score(case):
    structure, train, _ = case
    assert scores(structure, train, train) == scores(structure, train, train[::2]) == (None, None)


def test_a_pair_that_either_copy_may_have_seen_is_not_new():
    truth, contacts = lj3dkit.simulate(2, length="20Mb", depth=2000, ploidy=2, phased=1, seed=1)
    unphased = replace(contacts, phase1=np.full_like(contacts.phase1, -1), phase2=np.full_like(contacts.phase2, -1))
    assert scores(truth, unphased, contacts) == (None, None)
    assert scores(truth, unphased[::2], contacts[1::2])[0] > 0.8
