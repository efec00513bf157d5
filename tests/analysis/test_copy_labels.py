"""Homologues whose labels are arbitrary."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lj3dkit
from lj3dkit import Bins, Chromosome


def diploid_bins(chromosomes, beads):
    names = [f"chr{number}{copy}" for number in range(1, chromosomes + 1) for copy in "ab"]
    return Bins.regular([Chromosome(name, beads * 1000) for name in [*names, "chrX"]], 1000)


def territories(bins, rng):
    return 3 * rng.normal(size=(len(bins.names), 3))[bins.chain] + rng.normal(size=(len(bins), 3))


def exchanged(bins, swaps):
    chains = [2 * number + (copy ^ swap) for number, swap in enumerate(swaps) for copy in (0, 1)]
    return np.r_[tuple(bins.slices[chain] for chain in [*chains, -1])]


@settings(max_examples=15)
@given(st.integers(0, 2**31), st.integers(1, 6))
def test_labels_of_unrelated_models_fit_as_well_as_by_trying_them_all(seed, chromosomes):
    rng, bins = np.random.default_rng(seed), diploid_bins(chromosomes, 6)
    one, other = territories(bins, rng), territories(bins, rng)
    best = min(lj3dkit.rmsd(one[exchanged(bins, swaps)], other) for swaps in product((0, 1), repeat=chromosomes))
    assert lj3dkit.rmsd(one[lj3dkit.match_copies(one, other, bins)], other) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_a_noisy_mirrored_genome_gets_its_labels_back(seed):
    rng, bins = np.random.default_rng(seed), diploid_bins(23, 20)
    truth, turn = territories(bins, rng), np.linalg.qr(rng.normal(size=(3, 3)))[0]
    order = exchanged(bins, rng.integers(0, 2, 23))
    model = 7 * (truth + rng.normal(size=truth.shape))[order] @ (-np.linalg.det(turn) * turn) + 100
    assert (lj3dkit.match_copies(model, truth, bins) == order).all()
    assert (lj3dkit.match_copies(model, truth, bins, fit_on=bins.start < 10_000) == order).all()
    assert (lj3dkit.match_copies(model, truth, bins, ["chr2"]) == np.arange(len(bins)))[bins.chain // 2 != 1].all()


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(4, length="12Mb", ploidy=2, sex="male", phased=1, depth=2500)


@pytest.fixture(scope="module")
def model(cell):
    """The truth, mirrored and blurred, with the labels of chr2 the wrong way round."""
    names = tuple({"chr2a": "chr2b", "chr2b": "chr2a"}.get(name, name) for name in cell.truth.bins.names)
    blurred = np.random.default_rng(0).normal(-cell.truth.xyz, 0.7)
    return lj3dkit.Structure(replace(cell.truth.bins, names=names), blurred, arbitrary_copies=("chr1", "chr2", "chr3"))


def test_scores_are_those_of_the_right_labels(cell, model):
    right = replace(model, bins=cell.truth.bins, arbitrary_copies=())
    options = {"test": cell.contacts, "reference": cell.truth}
    expected, found = (lj3dkit.evaluate(each, cell.contacts, **options) for each in (right, model))
    assert found.pop("copies") > 0.95
    assert found == pytest.approx(expected, nan_ok=True)
    assert lj3dkit.evaluate(model, cell.contacts, relabel=False, **options)["trans"] > expected["trans"] + 0.1
    unphased = replace(cell.contacts, phase1=None, phase2=None)
    assert lj3dkit.evaluate(model, unphased, reference=cell.truth)["rmsd"] == pytest.approx(expected["rmsd"])


def test_phases_within_a_chromosome_label_it_when_there_are_no_others(cell, model):
    cis = cell.contacts[cell.contacts.chrom1 == cell.contacts.chrom2]
    right = replace(model, bins=cell.truth.bins, arbitrary_copies=())
    assert lj3dkit.evaluate(model, cis)["satisfied"] == lj3dkit.evaluate(right, cis)["satisfied"]


def test_unphased_contacts_and_their_decoys_take_the_nearest_copies(cell):
    """Were decoys not given the same choice, even a shuffled structure would seem to predict contacts."""
    unphased = replace(cell.contacts, phase1=None, phase2=None)
    shuffled = replace(cell.truth, xyz=np.random.default_rng(0).permutation(cell.truth.xyz))
    good, bad = (lj3dkit.held_out_error(lj3dkit.Links.of(each, unphased)) for each in (cell.truth, shuffled))
    assert max(good["far"], good["trans"]) < 0.15
    assert [bad[band] for band in ("near", "far", "trans")] == pytest.approx([0.5] * 3, abs=0.06)


def test_compare_relabels_where_the_file_or_the_user_says_so(cell, model, cli, tmp_path):
    for name, each in (("truth", cell.truth), ("marked", model), ("plain", replace(model, arbitrary_copies=()))):
        lj3dkit.write_structure(each, tmp_path / f"{name}.3dg")

    def compared(*names, options=()):
        paths = (tmp_path / f"{name}.3dg" for name in names)
        return json.loads(cli("compare", *paths, *options, "--json").stdout)["pairs"][0]

    expected = lj3dkit.rmsd(model.xyz, cell.truth.xyz)
    for pair in (
        compared("marked", "truth"),
        compared("truth", "marked"),
        compared("plain", "truth", options=["--relabel"]),
    ):
        assert (pair["rmsd"], pair["swapped"], pair["mirrored"]) == (pytest.approx(expected, abs=1e-4), ["chr2"], True)
    assert compared("plain", "truth")["rmsd"] > 2 * expected
    text = cli("compare", tmp_path / "marked.3dg", tmp_path / "truth.3dg", "-o", tmp_path).stdout
    assert "(mirrored; arbitrary copy labels, swapped on chr2)" in text
    written = lj3dkit.read_structure(tmp_path / "1-marked.3dg")
    assert lj3dkit.compare(written, cell.truth, relabel=False)["rmsd"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("blend", [False, True])
def test_copies_agrees_with_the_referee(shared, cell, model, cli, tmp_path, blend):
    bins, contacts = cell.truth.bins, cell.contacts
    model = replace(model, xyz=np.random.default_rng(1).normal(model.xyz, 2))
    if blend:
        a = [chain for chain, name in enumerate(bins.names) if not name.endswith("b")]
        one = [Chromosome(bins.names[chain].removesuffix("a"), int(bins.end[bins.slices[chain]][-1])) for chain in a]
        model = lj3dkit.Structure(Bins.regular(one, bins.resolution), model.xyz[np.isin(bins.chain, a)])
    lj3dkit.write_structure(model, tmp_path / "m.3dg")

    def named(chrom, phase):
        return [
            name if name in bins.names else name + "ab"[copy]
            for name, copy in zip(np.array(contacts.names)[chrom], phase, strict=True)
        ]

    rows = zip(
        named(contacts.chrom1, contacts.phase1),
        contacts.pos1 + 1,
        named(contacts.chrom2, contacts.phase2),
        contacts.pos2 + 1,
        strict=True,
    )
    (tmp_path / "t.pairs").write_text(
        "## pairs format v1.0\n" + "".join(".\t{}\t{}\t{}\t{}\n".format(*row) for row in rows)
    )
    words = [tmp_path / "m.3dg", "--test", tmp_path / "t.pairs", "--relabel"]
    referee = json.loads(subprocess.check_output([sys.executable, shared / "tools/score.py", *words]))
    ours = json.loads(cli("evaluate", *words, tmp_path / "t.pairs", "--json").stdout)
    assert ours["copies"] == pytest.approx(referee["copies"], abs=1e-3)
    assert {name: ours[name] for name in referee} == pytest.approx(referee, abs=0.01)
