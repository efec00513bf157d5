from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lj3dkit
from lj3dkit import Chromosome, Contacts
from lj3dkit.simulation.sampling import add_duplicates, add_false_contacts
from lj3dkit_plugins.filters.credibility import Credibility
from lj3dkit_plugins.filters.duplicates import Duplicates


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(6, length="60Mb", resolution="200kb", depth=6000, seed=2)


def listed(rows, length=10**8, **columns):
    """Contacts from rows of (chrom1, pos1, chrom2, pos2)."""
    chrom1, pos1, chrom2, pos2 = np.array(rows, np.int64).T
    chromosomes = tuple(Chromosome(f"chr{number + 1}", length) for number in range(chrom2.max() + 1))
    columns = {"count": np.ones(len(rows))} | columns
    return Contacts(chromosomes, chrom1.astype(np.int16), pos1, chrom2.astype(np.int16), pos2, **columns)


def binned(contacts, size):
    ends = [contacts.chrom1, contacts.pos1 // size * size, contacts.chrom2, contacts.pos2 // size * size]
    rows, count = np.unique(np.column_stack(ends), axis=0, return_counts=True)
    return replace(listed(rows, count=count.astype(float), bin_size=size), chromosomes=contacts.chromosomes)


def is_false(truth, contacts):
    first, second = contacts.beads(truth.bins)
    return np.linalg.norm(truth.xyz[first] - truth.xyz[second], axis=1) > 2.2


def test_ten_near_copies_of_each_contact_change_nothing(cell):
    once = Duplicates().clean(cell.contacts)
    many = Duplicates().clean(add_duplicates(cell.contacts, 10, np.random.default_rng(0)))
    assert once.found["duplicate_share"] < 0.001
    assert (many.found["duplicate_share"], once.notes) == (pytest.approx(10 / 11, abs=0.001), ())
    assert len(many.contacts) == pytest.approx(len(once.contacts), abs=2)
    assert (many.contacts.count == 1).all()


def test_rows_merge_only_if_both_ends_are_close():
    rows = [
        (0, 5000, 0, 90_000),
        (0, 5000, 0, 91_001),
        (0, 5000, 1, 90_000),
        (0, 6000, 1, 89_000),
        (1, 5000, 1, 90_000),
    ]
    merged = Duplicates().clean(listed(rows)).contacts
    assert np.column_stack([merged.chrom1, merged.pos1, merged.chrom2, merged.pos2]).tolist() == [
        list(rows[kept]) for kept in (0, 1, 2, 4)
    ]


@pytest.mark.parametrize(
    ("reads", "phase"), [([-1, 1, -1], 1), ([0, -1, -1], 0), ([1, 0, 0], 0), ([0, 1, -1], -1), ([-1, -1, -1], -1)]
)
def test_the_reads_vote_on_each_phase(reads, phase):
    rows = [(0, 5000 + shift, 0, 90_000) for shift in range(3)]
    merged = Duplicates().clean(listed(rows, phase1=np.int8(reads), phase2=np.int8([-1, -1, 1]))).contacts
    assert (merged.phase1.tolist(), merged.phase2.tolist()) == ([phase], [1])


def test_counts_are_reads_unless_the_rows_are_pixels(cell):
    reads = Duplicates().clean(replace(cell.contacts, count=np.full(6000, 4.0)))
    assert reads.found["duplicate_share"] == pytest.approx(0.75, abs=0.001)
    pixels = binned(cell.contacts, 1_000_000)
    for contacts in (pixels, replace(pixels, bin_size=None)):
        cleaned = Duplicates().clean(contacts)
        assert (cleaned.contacts, cleaned.found) == (contacts, {"duplicate_share": None})


def test_rows_that_the_reader_dropped_as_repeats_are_duplicates_too(tmp_path):
    (tmp_path / "cell.txt").write_text("chr1\t1207\tchr1\t90311\n" * 3 + "chr1\t51234\tchr1\t770001\n")
    assert Duplicates().clean(lj3dkit.read_contacts(tmp_path / "cell.txt")).found == {"duplicate_share": 0.5}


def test_a_dense_diagonal_keeps_its_contacts_while_distant_copies_merge():
    rng = np.random.default_rng(0)
    start, zero = rng.integers(10**6, size=20_000), np.zeros(20_000, int)
    near = np.column_stack([zero, start, zero, start + rng.integers(1000, 20_000, 20_000)])
    merged = Duplicates().clean(listed([*near, (0, 0, 0, 5_000_000), (0, 900, 0, 5_000_900)])).contacts
    assert len(merged) > 0.95 * 20_000  # within 1,000 bases, nearly all would join one group
    assert np.sum(merged.pos2 >= 5_000_000) == 1


@pytest.mark.parametrize("rate", [0, 0.1, 0.5])
@pytest.mark.parametrize("uneven", [0, 0.6])
def test_the_false_share_and_the_chances_match_the_truth(cell, rate, uneven):
    contacts = lj3dkit.draw_contacts(cell.truth, 10_000, false_rate=rate, uneven=uneven)
    cleaned, false = Credibility().clean(contacts), is_false(cell.truth, contacts)
    chance = cleaned.contacts.weight
    assert cleaned.found["false_share"] == pytest.approx(rate, abs=0.01 + 0.06 * rate)
    assert chance[~false].mean() > 0.99 - 0.3 * rate
    trans = contacts.chrom1 != contacts.chrom2
    assert cleaned.found["false_trans_share"] == pytest.approx(false[trans].mean(), abs=0.05)
    assert bool(cleaned.notes) == bool(rate)
    if rate:
        assert chance[false].mean() < 0.5
        assert false[chance < 0.2].mean() > 0.9
        assert false[chance > 0.9].mean() < 0.05


def test_binned_contacts_are_weighed_as_listed_ones_are(cell):
    cleaned = Credibility().clean(binned(add_false_contacts(cell.contacts, 0.25), 1_000_000))
    assert cleaned.found["false_share"] == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("rate", [0, 0.3])
def test_without_trans_contacts_the_cis_ones_give_an_estimate_and_a_note(rate):
    truth, contacts = lj3dkit.simulate(1, length="60Mb", resolution="200kb", depth=4000, false_rate=rate)
    cleaned = Credibility().clean(contacts)
    assert cleaned.found["false_share"] == pytest.approx(rate, abs=0.01 + 0.15 * rate)
    assert cleaned.contacts.weight[~is_false(truth, contacts)].mean() > 0.99 - 0.5 * rate
    assert "No trans contacts" in cleaned.notes[-1]


def test_too_few_contacts_or_balanced_counts_are_left_alone(cell):
    for contacts in (cell.contacts[::100], replace(cell.contacts, count=cell.contacts.count / 3)):
        cleaned = Credibility().clean(contacts)
        assert (cleaned.contacts, cleaned.found) == (contacts, {"false_share": None, "false_trans_share": None})
        assert "cannot be told" in cleaned.notes[0]


@given(
    st.integers(0, 2**32), st.integers(1, 600), st.integers(1, 40), st.sampled_from([1, 5, 3000, 10**9]), st.booleans()
)
def test_any_contacts_get_chances_and_shares_between_0_and_1(seed, count, chromosomes, length, counted):
    rng = np.random.default_rng(seed)
    chrom, position = (
        np.sort(rng.integers(chromosomes, size=(2, count)), 0),
        np.sort(rng.integers(length, size=(2, count)), 0),
    )
    reads = rng.integers(1, 10**6 if counted else 2, count).astype(float)
    contacts = listed(np.column_stack([chrom[0], position[0], chrom[1], position[1]]), length, count=reads)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        merged, weighed = Duplicates().clean(contacts), Credibility(fewest=2, bins=32).clean(contacts)
    assert 1 <= len(merged.contacts) <= len(weighed.contacts) == count
    assert all(share is None or 0 <= share <= 1 for share in (merged.found | weighed.found).values())
    assert weighed.contacts.weight is None or ((weighed.contacts.weight > 0) & (weighed.contacts.weight <= 1)).all()


def test_a_fold_cleans_by_default_and_is_better_for_it(cell):
    noisy = add_duplicates(add_false_contacts(cell.contacts, 1), 2, np.random.default_rng(0))
    options = {"method": "multiscale", "resolution": "200kb", "models": 1, "ploidy": 1}
    cleaned, raw = (lj3dkit.fold(noisy, **options, **more) for more in ({}, {"filter": "none"}))
    found = cleaned.summary["cleaning"]
    assert (found["duplicate_share"], found["false_share"]) == pytest.approx((2 / 3, 0.5), abs=0.04)
    assert lj3dkit.rmsd(cleaned.structure.xyz, cell.truth.xyz) < 0.6 * lj3dkit.rmsd(raw.structure.xyz, cell.truth.xyz)


def test_false_contacts_do_not_buy_a_finer_resolution(cell):
    sparse = cell.contacts.split(0.3, np.random.default_rng(0))[0]
    clean, noisy = (
        lj3dkit.fold(contacts, method="multiscale", models=1, ploidy=1).summary["resolution"]
        for contacts in (sparse, add_false_contacts(sparse, 1))
    )
    assert noisy == clean
