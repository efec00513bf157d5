"""The number of copies, found from the contacts of simulated cells."""

from dataclasses import replace

import numpy as np
import pytest

import lj3dkit
from lj3dkit_plugins.phasers.predicted import PredictedCopies

KINDS = {"haploid": {}, "female": {"ploidy": 2}, "male": {"ploidy": 2, "sex": "male"}}


@pytest.fixture(scope="module")
def truths():
    return {
        kind: lj3dkit.simulate(5, resolution="250kb", depth=1, seed=11, **more).truth for kind, more in KINDS.items()
    }


def decided(contacts, **asked):
    return PredictedCopies().phase(lj3dkit.PhasingTask(contacts, **asked))


def drawn(truth, depth=25_000, phased=0.0):
    return lj3dkit.draw_contacts(truth, depth, phased=phased, seed=1)


@pytest.mark.parametrize("kind", KINDS)
def test_the_chains_of_the_truth_are_found(truths, kind):
    copies = decided(drawn(truths[kind]))
    assert copies.laid_out().names == truths[kind].bins.names
    assert (copies.found["decided_by"], copies.found["blend"]) == ("contacts", False)
    assert copies.arbitrary == tuple(name[:-1] for name in truths[kind].bins.names if name.endswith("a"))


def test_a_poorly_detected_chromosome_keeps_both_copies(truths):
    contacts = drawn(truths["female"], 60_000)
    seen = 0.65 ** ((contacts.chrom1 == 4) * 1 + (contacts.chrom2 == 4))
    copies = decided(contacts[np.random.default_rng(0).random(len(contacts)) < seen])
    assert copies.single == []
    assert any(note.startswith("chrX has two copies") for note in copies.notes)


def test_without_trans_contacts_the_result_owns_that_it_may_be_an_average(truths):
    contacts = drawn(truths["female"])
    copies = decided(contacts[contacts.chrom1 == contacts.chrom2])
    assert (copies.only, copies.found["blend"]) == (None, True)
    assert "average of two homologues" in copies.notes[0]


def test_cis_contacts_alone_can_show_one_copy(truths):
    contacts = drawn(truths["haploid"])
    copies = decided(contacts[contacts.chrom1 == contacts.chrom2])
    assert (copies.found["ploidy"], copies.found["decided_by"], copies.found["blend"]) == (1, "contacts", False)
    assert "cis contacts" in copies.notes[0]


def test_what_the_user_says_holds(truths):
    male = drawn(truths["male"])
    assert decided(male, ploidy=1).found == {"ploidy": 1, "decided_by": "user", "blend": False}
    assert decided(male, ploidy=2).single == ["chrX", "chrY"]
    assert decided(male, single_copy=("chr2",)).single == ["chr2"]
    assert decided(drawn(truths["male"], phased=0.2), ploidy=1).found["blend"]


def test_a_few_phases_do_not_make_chromosomes_single(truths):
    copies = decided(drawn(truths["female"], phased=0.0004))
    assert (copies.single, len(copies.arbitrary)) == ([], 5)
    assert (copies.contacts.phase1 >= 0).any()


def test_a_chromosome_without_heterozygous_sites_has_two_copies_with_arbitrary_labels(truths):
    contacts = drawn(truths["male"], phased=0.2)
    phase1, phase2 = (
        np.where(chrom == 1, np.int8(-1), phase)
        for chrom, phase in ((contacts.chrom1, contacts.phase1), (contacts.chrom2, contacts.phase2))
    )
    copies = decided(replace(contacts, phase1=phase1, phase2=phase2))
    assert (copies.single, copies.arbitrary) == (["chrX", "chrY"], ("chr2",))


def test_losses_agree_with_the_held_out_error(truths):
    truth = truths["haploid"]
    blurred = replace(truth, xyz=truth.xyz + np.random.default_rng(0).normal(0, 2, truth.xyz.shape))
    links = lj3dkit.Links.of(blurred, drawn(truth, 4000))
    trans = lj3dkit.held_out_losses(links, 40)[~links.is_cis]
    assert trans.mean() == pytest.approx(lj3dkit.held_out_error(links)["trans"], abs=0.01)


@pytest.mark.parametrize(
    ("file", "ploidy", "single"),
    [("es1/train10", 1, []), ("gm11/train25-unphased-false10", 2, []), ("hires/train-unphased", 2, ["chrX"])],
)
def test_real_cells(shared, file, ploidy, single):
    quick = {"resolution": "8Mb", "models": 1, "start": "chains"}
    summary = lj3dkit.fold(shared / f"bench/{file}.pairs.gz", **quick).summary
    assert (summary["copies"]["ploidy"], summary.get("single_copy", [])) == (ploidy, single)
