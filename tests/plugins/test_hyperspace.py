"""The start `hyperspace`, and folds of two copies without phases, against simulated truth."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import lj3dkit
from lj3dkit_plugins.homologues import LocusPairs
from lj3dkit_plugins.starts._contest import likelihoods
from lj3dkit_plugins.starts._network import weave
from lj3dkit_plugins.starts.hyperspace import Hyperspace


@cache
def cell(phased=0.0, sex="female"):
    return lj3dkit.simulate(
        12, length="50Mb", resolution="500kb", depth=30_000, ploidy=2, sex=sex, phased=phased, seed=1
    )


def laid_out(contacts, single=()):
    if contacts.phase1 is None:
        unknown = np.full(len(contacts), -1, np.int8)
        contacts = replace(contacts, phase1=unknown, phase2=unknown)
    return lj3dkit.Copies(contacts, np.where(np.isin(contacts.names, single), 0, -1)).laid_out()


def relabelled_rmsd(xyz, truth):
    return lj3dkit.rmsd(xyz[lj3dkit.match_copies(xyz, truth.xyz, truth.bins)], truth.xyz)


def test_two_copies_are_recovered_without_a_single_phase():
    truth, contacts = cell(sex="male")
    options = {"resolution": "500kb", "models": 1, "ploidy": 2, "single_copy": "chrX,chrY", "sampler": "step"}
    result = lj3dkit.fold(contacts, **options)
    assert result.structure.bins.names == truth.bins.names
    assert relabelled_rmsd(result.structure.xyz, truth) < 0.25
    assert result.summary["arbitrary_copies"] == [f"chr{number}" for number in range(1, 12)]
    assert any("samplers were not used" in note for note in result.summary["notes"])


def test_a_few_phases_name_the_copies():
    truth, contacts = cell(0.01)
    bins, xyz = Hyperspace(replicas=4, polish_steps=0).fold(laid_out(contacts), np.random.default_rng(0))
    assert lj3dkit.rmsd(lj3dkit.refined(bins, xyz, truth.bins), truth.xyz) < 0.35


def test_the_likelihood_finds_the_chromosome_whose_tails_are_swapped():
    truth, contacts = cell()
    network = weave(LocusPairs.of(laid_out(contacts), truth.bins), 2, 0.45, Hyperspace())
    tail = np.arange(len(truth.bins))[truth.bins.slices[4]][50:]
    swapped = truth.xyz.copy()
    swapped[tail], swapped[network.twin[tail]] = truth.xyz[network.twin[tail]], truth.xyz[tail]
    loss = likelihoods(network, truth.xyz, 2) - likelihoods(network, swapped, 2)
    assert loss[4] > 10 * np.abs(np.delete(loss, 4)).max()


@pytest.mark.parametrize("resolution", [1_000_000, 4_000_000])
def test_locus_pairs_hold_every_contact_on_the_copies_that_it_may_join(resolution):
    contacts = laid_out(cell(0.3, "male").contacts[::20], ("chrX", "chrY"))
    bins = lj3dkit.Bins.regular(contacts.chromosomes, resolution)
    expected, found = np.zeros((2, len(bins), len(bins)))
    for k in range(len(contacts)):
        for one in range(1 + (contacts.phase1[k] < 0)):
            for other in range(1 + (contacts.phase2[k] < 0)):
                first = bins.bead_at(contacts.chrom1[k] + one, contacts.pos1[k])
                expected[first, bins.bead_at(contacts.chrom2[k] + other, contacts.pos2[k])] += 1
    pairs = LocusPairs.of(contacts, lj3dkit.Bins.regular(contacts.chromosomes, 1_000_000)).coarser(bins)
    np.add.at(found, pairs.beads, pairs.allowed * pairs.count)
    assert np.array_equal(found, expected)


def test_contacts_of_no_weight_change_nothing():
    contacts = laid_out(cell().contacts[::10])
    kept = np.arange(len(contacts)) % 3 > 0
    start = Hyperspace(blobs=60, replicas=3, steps=100, polish_steps=20)
    weighed, dropped = (
        start.fold(each, np.random.default_rng(0))[1] for each in (replace(contacts, weight=kept * 1.0), contacts[kept])
    )
    assert np.array_equal(weighed, dropped)


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_a_handful_of_contacts_gives_a_finite_structure(rows):
    contacts = laid_out(cell().contacts[:: 30_000 // rows])
    start = Hyperspace(blobs=30, replicas=4, steps=60, polish_steps=20)
    assert np.isfinite(start.fold(contacts, np.random.default_rng(0))[1]).all()


def test_effort_follows_the_resolution_that_was_asked_for(monkeypatch):
    searches, contacts = [], cell().contacts[::30]
    search = Hyperspace._search
    monkeypatch.setattr(Hyperspace, "_search", lambda *given: searches.append(given[2]) or search(*given))
    for resolution in ("1Mb", "500kb"):
        quick = {"start.blobs": 40, "start.steps": 30, "start.polish_steps": 0}
        lj3dkit.fold(contacts, resolution=resolution, models=1, phaser="phases", ploidy=2, parameters=quick)
    assert searches == [4, 14]
