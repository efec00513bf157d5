from dataclasses import replace

import numpy as np
import pytest

import lj3dkit
from lj3dkit_plugins.detection import chain_detection


def half_seen(contacts, chromosome, phase=None):
    """Each end on a chromosome, or on one copy of it, is kept with chance 1/2."""
    ends = sum(
        (chrom == chromosome) & (phase is None or phases == phase)
        for chrom, phases in ((contacts.chrom1, contacts.phase1), (contacts.chrom2, contacts.phase2))
    )
    return contacts[np.random.default_rng(0).random(len(contacts)) < 0.5**ends]


@pytest.mark.parametrize("phased", [0.2, 1])
def test_a_copy_has_its_own_detection_and_a_single_x_the_usual(phased):
    contacts = lj3dkit.simulate(3, length="40Mb", resolution="100kb", ploidy=2, sex="male", phased=1, depth=60_000)[1]
    contacts, rng = half_seen(contacts, 1, phase=1), np.random.default_rng(1)
    phase1, phase2 = (np.where(rng.random(len(end)) < phased, end, -1) for end in (contacts.phase1, contacts.phase2))
    laid_out = lj3dkit.Copies(replace(contacts, phase1=phase1, phase2=phase2), np.array([-1, -1, 0, 0])).laid_out()
    found = chain_detection(laid_out, shortest=0.3, usual=20)
    assert laid_out.names == ("chr1a", "chr1b", "chr2a", "chr2b", "chrX", "chrY")
    assert found == pytest.approx([1, 1, 1, 0.5, 1, 1], abs=0.08)


def test_an_unmappable_arm_is_not_poor_detection():
    contacts = lj3dkit.simulate(3, length="60Mb", resolution="200kb", depth=30_000).contacts
    on_arm = [
        (chrom == 0) & (pos < 30e6)
        for chrom, pos in ((contacts.chrom1, contacts.pos1), (contacts.chrom2, contacts.pos2))
    ]
    assert chain_detection(contacts[~(on_arm[0] | on_arm[1])], shortest=0.3, usual=20) == pytest.approx(1, abs=0.05)


def volume(contacts, chain, **options):
    model = lj3dkit.fold(contacts, resolution="200kb", models=1, ploidy=1, **options).structure
    return lj3dkit.radius_of_gyration(model.xyz[model.bins.slices[chain]]) ** 3


def test_a_poorly_detected_chromosome_swells_less_than_half_as_much():
    contacts = lj3dkit.simulate(6, length="50Mb", resolution="200kb", depth=20_000).contacts
    usual, thinned = volume(contacts, 2), half_seen(contacts, 2)
    uncorrected = volume(thinned, 2, parameters={"crowding.detection": 0})
    assert abs(volume(thinned, 2) - usual) < (uncorrected - usual) / 2


def test_a_real_x_keeps_its_volume(shared):
    contacts = lj3dkit.read_contacts(shared / "bench/es1/train90.pairs.gz")
    x = contacts.names.index("chrX")
    assert volume(half_seen(contacts, x), x) == pytest.approx(volume(contacts, x), rel=0.15)
