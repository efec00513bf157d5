"""Both homologues from partly phased contacts, against simulated truth."""

from dataclasses import replace

import numpy as np
import pytest

import lj3dkit
from lj3dkit_plugins.filters.duplicates import Duplicates

OPTIONS = {"method": "multiscale", "resolution": "500kb", "models": 1}


def simulated(sex="male", phased=1.0):
    return lj3dkit.simulate(
        6, length="100Mb", resolution="500kb", depth=30_000, ploidy=2, sex=sex, phased=phased, seed=3
    )


@pytest.fixture(scope="module")
def male():
    return simulated(phased=0.1)


@pytest.mark.parametrize("sex", ["female", "male"])
@pytest.mark.parametrize("phased", [0.05, 0.5, 1.0])
def test_the_copies_and_their_shapes_are_recovered(sex, phased):
    truth, contacts = simulated(sex, phased)
    result = lj3dkit.fold(contacts, **OPTIONS | {"models": 3})
    assert result.ensemble.bins.names == truth.bins.names
    assert result.summary["single_copy"] == (["chrX", "chrY"] if sex == "male" else [])
    assert (result.haplotypes is None) == (phased == 1)
    assert lj3dkit.rmsd(result.structure.xyz, truth.xyz) < 0.3


def test_too_few_phased_ends_to_vote_leave_the_copies_to_the_folded_start():
    cell = {"length": "80Mb", "resolution": "200kb", "ploidy": 2, "phased": 0.04}
    truth, contacts = lj3dkit.simulate(4, depth=12_000, seed=902, **cell)

    def error(resolution, **options):
        matched = lj3dkit.match_loci(
            lj3dkit.fold(contacts, resolution=resolution, models=1, **options).structure, truth
        )
        return lj3dkit.rmsd(matched.xyz, matched.reference)

    assert error("200kb") < 0.3
    assert error("4Mb") < error("4Mb", parameters={"imputer.finest": False})


def test_the_reported_accuracy_is_that_on_the_truly_unknown_ends():
    known = simulated("female")[1]
    truth = np.array([known.phase1, known.phase2])
    hidden = np.random.default_rng(0).random(truth.shape) > 0.4
    phase1, phase2 = np.where(hidden, np.int8(-1), truth)
    result = lj3dkit.fold(replace(known, phase1=phase1, phase2=phase2), **OPTIONS)
    chances = result.haplotypes.chances.reshape(-1, 2, 2)
    right = np.array([chances.sum(axis=2).argmax(axis=1), chances.sum(axis=1).argmax(axis=1)]) == truth
    assert right[~hidden].all()
    assert right[hidden].mean() > 0.75
    assert result.summary["haplotypes"]["held_out_accuracy"] == pytest.approx(right[hidden].mean(), abs=0.05)


def test_haplotypes_are_written_as_pairs_and_the_run_repeats(cli, examples, tmp_path):
    cli(
        "fold", examples / "diploid.pairs.gz", "-o", tmp_path / "a", "-r", "1Mb", "--models", 1, "--write", "haplotypes"
    )
    given, inferred = (
        lj3dkit.read_contacts(path) for path in (examples / "diploid.pairs.gz", tmp_path / "a/haplotypes.pairs.gz")
    )
    given = Duplicates().clean(given).contacts
    assert np.array_equal(given.pos2, inferred.pos2)
    assert np.array_equal(given.phase1[given.phase1 >= 0], inferred.phase1[given.phase1 >= 0])
    assert (inferred.phase1 >= 0).mean() > 2 * (given.phase1 >= 0).mean()
    cli("fold", "--config", tmp_path / "a/run.toml", "-o", tmp_path / "b", "--write", "none")
    assert np.array_equal(*(lj3dkit.load_result(tmp_path / name).ensemble.xyz for name in "ab"))


@pytest.mark.parametrize("method", ["multiscale", "lj3d"])
def test_a_chromosome_gives_both_copies_and_one_can_be_chosen(male, method):
    both, one = (lj3dkit.fold(male[1], chrom=name, **OPTIONS | {"method": method}) for name in ("chr1", "chr1b"))
    assert (both.ensemble.bins.names, one.ensemble.bins.names) == (("chr1a", "chr1b"), ("chr1b",))
    if method == "multiscale":
        wrong, right = (lj3dkit.rmsd(one.structure.xyz, male[0].xyz[chain]) for chain in male[0].bins.slices[:2])
        assert right < wrong


def test_copies_can_be_overridden_but_are_never_merged_in_silence(male):
    assert len(lj3dkit.fold(male[1], single_copy="none", **OPTIONS).ensemble.bins.names) == 14
    assert lj3dkit.fold(male[1], single_copy="1,X,Y", **OPTIONS).summary["chains"][:2] == ["chr1", "chr2a"]
    merged = lj3dkit.fold(male[1], ploidy=1, **OPTIONS).summary
    assert merged["chains"] == list(male[1].names)
    assert any("blend of two homologues" in note for note in merged["notes"])
    with pytest.raises(lj3dkit.InputError, match="chr7 is not among"):
        lj3dkit.fold(male[1], single_copy="chr7", **OPTIONS)


def test_the_imputer_that_the_contacts_choose_takes_parameters(male):
    settings = lj3dkit.fold(male[1], parameters={"imputer.homologues": 0.05}, **OPTIONS).settings
    assert (settings["imputer"]["name"], settings["imputer"]["homologues"]) == ("haplotype", 0.05)


def test_real_unimputed_contacts_fold_into_four_chains(shared):
    path = shared / "data/tan2018/gm12878_11.clean.chr21_22.con.txt.gz"
    summary = lj3dkit.fold(path, chrom="21,22", resolution="100kb", models=1).summary
    assert summary["chains"] == ["21a", "21b", "22a", "22b"]
    assert summary["haplotypes"]["held_out_accuracy"] > 0.65
