import numpy as np
import pytest

from lj3dkit import InputError
from lj3dkit.analysis.polymer import contact_probability
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.structures import read_structure
from lj3dkit.simulation import draw_contacts, simulate
from lj3dkit.simulation.sampling import add_false_contacts


@pytest.fixture(scope="module")
def cell():
    return simulate(seed=3)


def rows(contacts):
    columns = contacts.chrom1, contacts.pos1, contacts.chrom2, contacts.pos2
    return sorted(map(tuple, np.repeat(np.column_stack(columns), contacts.count.astype(int), axis=0).tolist()))


def lengths(truth, contacts):
    first, second = contacts.beads(truth.bins)
    return np.linalg.norm(truth.xyz[first] - truth.xyz[second], axis=1)


def test_the_nucleus_is_a_ball_of_crumpled_territories(cell):
    truth, contacts = cell
    bonds = np.linalg.norm(np.diff(truth.xyz, axis=0), axis=1)[truth.bins.bonds]
    assert 0.5 < bonds.min() < bonds.max() < 1.6
    assert np.linalg.norm(truth.xyz, axis=1).max() < 0.62 * len(truth.xyz) ** (1 / 3)
    assert contact_probability(truth).slope(5e5, 2e7) == pytest.approx(-1, abs=0.25)
    assert 0.05 < np.mean(contacts.chrom1 != contacts.chrom2) < 0.3  # mixed chains would give 0.75


@pytest.mark.parametrize("rate", [0, 0.2])
def test_only_false_contacts_join_distant_beads(cell, rate):
    contacts = draw_contacts(cell.truth, 5000, false_rate=rate, within=1.5)
    assert len(contacts) == 5000
    assert np.mean(lengths(cell.truth, contacts) > 1.5) == pytest.approx(rate, rel=0.03)


def test_a_male_has_one_x_and_one_y_and_phases_are_true():
    truth, contacts = simulate(2, length="20Mb", ploidy=2, sex="male", phased=0.4, depth=4000, within=1.5)
    assert truth.bins.names == ("chr1a", "chr1b", "chrX", "chrY")
    assert contacts.names == ("chr1", "chrX", "chrY")
    assert (contacts.phase1[contacts.chrom1 > 0] == -1).all()
    assert np.mean(contacts.phase1[contacts.chrom1 == 0] >= 0) == pytest.approx(0.4, abs=0.04)
    known = contacts[(contacts.phase1 >= 0) & (contacts.phase2 >= 0)]
    first, second = truth.bins.bead_at(known.phase1, known.pos1), truth.bins.bead_at(known.phase2, known.pos2)
    assert np.linalg.norm(truth.xyz[first] - truth.xyz[second], axis=1).max() <= 1.5


def test_an_unphased_cell_has_the_contacts_of_the_phased_one():
    phased, unphased = (simulate(2, length="10Mb", ploidy=2, phased=share, depth=500) for share in (1, 0))
    assert unphased.contacts.phase1 is None
    assert unphased.truth.bins.names == ("chr1a", "chr1b", "chrXa", "chrXb")
    assert rows(unphased.contacts) == rows(phased.contacts)


def test_duplicates_lie_within_100_bases_of_an_original(cell):
    originals, reads = (np.array(rows(draw_contacts(cell.truth, 500, duplicates=mean))) for mean in (0, 3))
    assert len(reads) == pytest.approx(2000, rel=0.12)
    assert np.abs(reads[:, None] - originals).max(axis=2).min(axis=1).max() == 100
    assert len(np.unique(reads, axis=0)) > 0.99 * len(reads)


def test_uneven_detection_spreads_coverage_as_asked_and_keeps_contacts_true(cell):
    contacts = draw_contacts(cell.truth, 100_000, uneven=0.6, false_rate=1)
    ends = np.append(contacts.chrom1 * 1000 + contacts.pos1 // 10**6, contacts.chrom2 * 1000 + contacts.pos2 // 10**6)
    coverage = np.unique(ends, return_counts=True)[1]
    assert np.log(coverage).std() == pytest.approx(0.6, rel=0.15)
    assert lengths(cell.truth, draw_contacts(cell.truth, 2000, uneven=0.6, within=1.5)).max() <= 1.5


def test_a_doublet_takes_its_share_from_another_nucleus(cell):
    contacts = draw_contacts(cell.truth, 20_000, doublet=0.4, within=2)
    trans = contacts[contacts.chrom1 != contacts.chrom2]
    assert len(contacts) == 20_000
    assert np.mean(lengths(cell.truth, trans) > 2) == pytest.approx(0.4, abs=0.08)


def test_a_split_loses_and_shares_nothing(cell):
    for contacts in (cell.contacts, read_contacts(np.full((30, 30), 9), resolution="1Mb")):
        taken, rest = contacts.split(0.1, np.random.default_rng(0))
        assert sorted(rows(taken) + rows(rest)) == rows(contacts)
        assert taken.count.sum() == pytest.approx(0.1 * contacts.count.sum(), rel=0.15)


def test_false_contacts_are_added_to_the_true_ones(cell):
    noisy = add_false_contacts(cell.contacts, 0.1)
    assert len(noisy) == 11_000
    assert set(rows(cell.contacts)) < set(rows(noisy))
    assert np.sum(lengths(cell.truth, noisy) > 2.1) == pytest.approx(1000, rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"false_rate": 10}, "between 0 and 1"),
        ({"depth": 0}, "depth"),
        ({"doublet": 2}, "doublet share"),
        ({"duplicates": 1e6}, "at most 50,000,000 rows"),
        ({"uneven": -1}, "unevenness"),
        ({"sex": "male"}, "diploid"),
        ({"within": 1e-9}, "larger --within"),
        ({"resolution": 5}, "coarser"),
    ],
)
def test_impossible_cells_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate(1, length="10Mb", **options)


def test_the_command_repeats_for_a_seed_and_never_overwrites(cli, tmp_path):
    words = "simulate", "--chromosomes", 2, "--length", "10Mb", "--depth", 500, "-o"
    assert cli(*words, tmp_path / "a").exit_code == cli(*words, tmp_path / "b").exit_code == 0
    assert rows(read_contacts(tmp_path / "a/cell.pairs.gz")) == rows(read_contacts(tmp_path / "b/cell.pairs.gz"))
    assert "--overwrite" in cli(*words, tmp_path / "a").output

    assert cli("simulate", "--structure", tmp_path / "a/cell.truth.3dg.gz", "-o", tmp_path / "c").exit_code == 0
    truth = read_structure(tmp_path / "a/cell.truth.3dg.gz")
    assert lengths(truth, read_contacts(tmp_path / "c/cell.pairs.gz")).max() < 2.1


def test_the_example_cell_fits_its_truth(examples):
    truth, contacts = read_structure(examples / "cell.truth.3dg.gz"), read_contacts(examples / "cell.pairs.gz")
    assert np.mean(lengths(truth, contacts) < 2.1) == pytest.approx(0.99, abs=0.002)


def test_an_assembly_gives_its_own_chromosomes():
    truth, _ = simulate(assembly="mm10", resolution="20Mb", depth=10)
    assert truth.bins.names == (*(f"chr{number}" for number in range(1, 20)), "chrX")
