"""What a fold says of itself, against cells whose truth and faults are known."""

import csv
import json
from dataclasses import replace
from html import escape
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pages import page_data

import lj3dkit
from lj3dkit import Bins, Chromosome, Structure, draw_contacts, fold, simulate
from lj3dkit.analysis.junctions import find_junctions
from lj3dkit.folding.findings import share_between_sets
from lj3dkit.folding.prediction import predict
from lj3dkit.folding.tails import if_traded
from lj3dkit.folding.uncertainty import Agreement
from lj3dkit.summary import findings_in_words

QUICK = {"resolution": "500kb", "models": 2, "threads": 1}
WELL, PARTLY, POORLY = (f"{word} determined" for word in ("well", "partly", "poorly"))


@pytest.fixture(scope="module")
def cell():
    return simulate(6, resolution="250kb", depth=30_000, seed=3)


def names(summary):
    return [finding["name"] for finding in summary["findings"]]


def renamed(truth, pieces):
    """The same beads on other chromosomes, each made of some slices of them."""
    order = [np.r_[tuple(parts)] for parts in pieces]
    step = truth.bins.resolution
    bins = Bins.regular([Chromosome(f"chr{n}", len(beads) * step) for n, beads in enumerate(order, 1)], step)
    return Structure(bins, truth.xyz[np.concatenate(order)])


def exchanged(truth):
    """As a reference would have it in which the first two chromosomes have traded tails, at 40 and 25 Mb."""
    (a, b, *rest), cut_a, cut_b = truth.bins.slices, 160, truth.bins.slices[1].start + 100
    first, second = [slice(a.start, cut_a), slice(cut_b, b.stop)], [slice(b.start, cut_b), slice(cut_a, a.stop)]
    return renamed(truth, [first, second, *([chain] for chain in rest)])


@pytest.mark.parametrize("depth", [30_000, 3_000])
def test_the_stated_errors_are_the_true_ones(cell, depth):
    result = fold(draw_contacts(cell.truth, depth, uneven=0.4), ploidy=1, **QUICK)
    model, summary = result.structure, result.summary
    matched = lj3dkit.match_loci(model, cell.truth)
    assert 1 / 1.5 < summary["expected_error"] / lj3dkit.rmsd(matched.xyz, matched.reference) < 1.5
    true = np.linalg.norm(lj3dkit.superpose(matched.reference, matched.xyz) - matched.xyz, axis=1)
    stated = model.values["uncertainty"][model.bins.bead_at(cell.truth.bins.chain, cell.truth.bins.start)]
    thirds = [
        np.sqrt(np.mean(np.array([true, stated])[:, rows] ** 2, axis=1)) for rows in np.array_split(stated.argsort(), 3)
    ]
    assert all(1 / 1.5 < error / expected < 1.5 for error, expected in thirds)
    assert thirds[2][0] > 1.2 * thirds[0][0]
    assert summary["findings"] == []
    assert 0.5 < summary["misfit"] < 2


def test_a_dissenting_replicate_is_not_outvoted(cell):
    truth, support = cell.truth, np.ones(len(cell.truth.bins))
    first, second = (np.arange(chain.start, chain.start + 100) for chain in truth.bins.slices[:2])
    traded = truth.xyz.copy()
    traded[np.append(first, second)] = traded[np.append(second, first)]

    def dissent(*models):
        ensemble = lj3dkit.Ensemble(truth.bins, np.stack(models), np.zeros(len(models)))
        return Agreement.of(ensemble, 0, [truth, truth], support).dissent

    assert dissent(*[traded] * 3, truth.xyz) == pytest.approx(lj3dkit.rmsd(traded, truth.xyz))
    assert dissent(*[truth.xyz] * 9, traded) == pytest.approx(0, abs=1e-6)


@given(st.integers(5, 94))
def test_homologues_that_cross_may_have_traded_their_shorter_tails(crossing):
    bins = lj3dkit.Bins.regular([lj3dkit.Chromosome(name, 100_000_000) for name in ("chr1a", "chr1b")], 1_000_000)
    arm = np.outer(np.arange(100) - crossing, [1, 0, 0])
    crossed, apart = (np.vstack([arm, offset - arm]) for offset in ([0, 0, 0], [0, 1, 0]))
    trade = np.where(np.arange(200) % 100 <= crossing, np.roll(crossed, 100, axis=0).T, crossed.T).T
    least = min(np.square(each - crossed).sum() for each in (trade, np.roll(trade, 100, axis=0)))
    assert if_traded(bins, crossed, ["chr1"]).sum() == least
    assert not if_traded(bins, crossed, []).any() and not if_traded(bins, apart, ["chr1"]).any()


def test_duplicates_buy_no_better_verdict(cell):
    once, often = (fold(draw_contacts(cell.truth, 2_000, duplicates=n), ploidy=1, **QUICK).summary for n in (0, 10))
    assert once["verdict"] == often["verdict"] == PARTLY
    assert often["expected_error"] == pytest.approx(once["expected_error"], rel=0.2)


def test_only_the_true_shape_predicts_contacts(cell):
    seen, unseen = cell.contacts.split(0.5, np.random.default_rng(0))
    stranger = simulate(6, resolution="250kb", depth=1, seed=4).truth
    true, unrelated = (predict([(structure, unseen, seen)]) for structure in (cell.truth, stranger))
    assert true.error < 0.05 and true.missed < 0.01
    assert unrelated.error == pytest.approx(0.5, abs=0.08) and unrelated.contacts > 1000
    assert predict([(cell.truth, unseen[:10], seen)]) is None


@pytest.mark.parametrize(("models", "ploidy"), [(1, 1), (2, 1), (1, 2)])
def test_a_doublet_is_named_even_by_one_model(cell, models, ploidy):
    summary = fold(draw_contacts(cell.truth, 30_000, doublet=0.5), ploidy=ploidy, **QUICK | {"models": models}).summary
    assert (summary["verdict"], summary["expected_error"]) == (POORLY, None)
    assert "two nuclei" in " ".join(findings_in_words(summary)).lower()
    assert summary["misfit"] is None if models == 1 else summary["misfit"] > 2


def test_wide_beads_are_named_beside_two_nuclei(cell):
    doublet = draw_contacts(cell.truth, 30_000, doublet=0.5)
    fine, wide = (fold(doublet, ploidy=1, models=1, resolution=size).summary for size in ("500kb", "4Mb"))
    assert ["beads this wide" in " ".join(findings_in_words(each)) for each in (fine, wide)] == [False, True]


def test_the_split_into_two_sets_is_about_the_best_one():
    contacts = simulate(8, resolution="1Mb", depth=20_000, seed=1).contacts
    one, other, pairs = contacts.chrom1, contacts.chrom2, np.arange(8).reshape(4, 2)
    trans, sides = one // 2 != other // 2, [np.ravel(chosen) for chosen in product([(0, 1), (1, 0)], repeat=4)]
    best = min((side[one] != side[other])[trans].mean() for side in sides)
    assert best <= share_between_sets(contacts, pairs) < best + 0.03
    assert share_between_sets(contacts[sides[5][one] == sides[5][other]], pairs) < 0.01


def test_few_and_false_contacts_are_named(cell):
    sparse = fold(draw_contacts(cell.truth, 100), ploidy=1, **QUICK | {"models": 1}).summary
    assert (sparse["verdict"], names(sparse)) == (POORLY, ["too few contacts"])
    noisy = fold(draw_contacts(cell.truth, 20_000, false_rate=0.5), ploidy=1, **QUICK | {"models": 1}).summary
    assert (noisy["verdict"], names(noisy)) == ("not assessed", ["many false contacts"])


def test_rods_of_coiled_chromatin_are_mitotic():
    bins = Bins.regular([Chromosome(f"chr{n}", 100_000_000) for n in (1, 2, 3)], 500_000)
    turns = bins.centre / 8e6
    coils = np.column_stack([np.cos(2 * np.pi * turns) + 2.4 * bins.chain, np.sin(2 * np.pi * turns), 0.3 * turns])
    contacts = draw_contacts(Structure(bins, coils), 10_000, within=0.5)
    summary = fold(contacts, ploidy=1, method="multiscale", **QUICK).summary
    assert "mitotic chromosomes" in names(summary)
    assert summary["verdict"] != WELL


def test_junctions_are_found_where_they_are(cell):
    within, chains = 2 * lj3dkit.bond_length(cell.truth), cell.truth.bins.slices
    assert find_junctions(cell.contacts, 2_000_000) == []
    [found] = find_junctions(draw_contacts(exchanged(cell.truth), 30_000, within=within), 2_000_000)
    assert found[:4] == ("chr1", pytest.approx(40e6, abs=5e5), "chr2", pytest.approx(25e6, abs=5e5))
    arms = renamed(cell.truth, [[slice(0, 120)], [slice(120, chains[0].stop)], *([chain] for chain in chains[1:])])
    [found] = find_junctions(draw_contacts(arms, 100_000, within=within), 2_000_000)
    assert found[:4] == ("chr1", 30_000_000, "chr2", 0)


@pytest.mark.parametrize(
    "file", ["data/stevens2017/GSM2219497_Cell_1_contact_pairs.txt.gz", "bench/gm11/train90.pairs.gz"]
)
def test_domains_that_touch_crosswise_in_a_real_cell_are_no_junction(shared, file):
    assert find_junctions(lj3dkit.read_contacts(shared / file), 2_000_000) == []


def test_a_translocation_of_one_homologue_shows_in_phased_contacts(cell):
    derived = exchanged(cell.truth)
    copies = replace(derived, bins=replace(derived.bins, names=("chr1a", "chr2a", "chr3a", "chr1b", "chr2b", "chr3b")))
    contacts = draw_contacts(copies, 30_000, within=2 * lj3dkit.bond_length(cell.truth))
    [text] = [text for text in findings_in_words(fold(contacts, **QUICK | {"models": 1}).summary) if "Joined" in text]
    assert "chr1a:40.0 Mb to chr2a:25.0 Mb" in text


def test_a_finding_reads_alike_in_every_output(cell, cli, tmp_path, in_process):
    path, options = tmp_path / "cell.pairs", ("--resolution", "500kb", "--models", 2, "--ploidy", 1)
    lj3dkit.write_pairs(draw_contacts(exchanged(cell.truth), 30_000, within=2 * lj3dkit.bond_length(cell.truth)), path)
    printed = cli("fold", path, "-o", tmp_path / "out", *options).output
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    [text] = findings_in_words(summary)
    assert (names(summary), summary["verdict"]) == (["joined chromosomes"], PARTLY)
    assert cli("batch", path, "-o", tmp_path / "study", *options).exit_code == 0
    [row] = csv.DictReader((tmp_path / "study/cells.csv").read_text(encoding="utf-8-sig").splitlines())
    assert text in printed and row["findings"] == text
    assert escape(text) in (tmp_path / "out/report.html").read_text().replace("</b>", "")
    assert page_data(tmp_path / "study/index.html")["columns"]["findings"] == [text]
    assert 'href="../../index.html"' in (tmp_path / "study/cells/cell/report.html").read_text()
    stored = lj3dkit.load_result(tmp_path / "study/cells/cell").summary
    assert row["notes"] == " ".join(stored["notes"])
    assert float(row["sampling_error"]) == pytest.approx(stored["sampling_error"])


@pytest.mark.parametrize("models", [1, 2])
def test_a_blend_of_homologues_is_never_determined(models):
    contacts = simulate(3, resolution="500kb", depth=20_000, ploidy=2, phased=0.5).contacts
    summary = fold(contacts, ploidy=1, **QUICK | {"models": models}).summary
    assert summary["verdict"] == POORLY
    assert "homologues not separated" in names(summary)


def test_a_blend_is_known_by_its_contradictions_though_one_copy_was_asked_for():
    contacts = simulate(6, resolution="250kb", depth=20_000, ploidy=2, phased=0).contacts
    summary = fold(contacts, ploidy=1, **QUICK | {"models": 1}).summary
    assert (summary["verdict"], names(summary)) == (POORLY, ["homologues not separated"])


@settings(max_examples=8)
@given(st.integers(1, 3), st.sampled_from([40_000, 30_000_000]), st.sampled_from([3, 30, 600]), st.integers(1, 2))
def test_any_small_cell_gets_finite_figures(chromosomes, length, depth, ploidy):
    contacts = simulate(
        chromosomes, length=length, resolution=length // 20, depth=depth, ploidy=ploidy, phased=1
    ).contacts
    result = fold(contacts, method="multiscale", ploidy=ploidy, **QUICK | {"resolution": length // 20})
    assert json.loads(json.dumps(result.summary, allow_nan=False))["verdict"] in (WELL, PARTLY, POORLY)
    assert np.isfinite(result.structure.values["uncertainty"]).all()
    assert depth > 3 or result.summary["verdict"] == POORLY


def test_a_chromosome_of_stray_reads_does_not_spoil_the_verdict(cell):
    contacts, last = cell[1], len(cell[1].names) - 1
    on_last = (contacts.chrom1 == last) | (contacts.chrom2 == last)
    on_last[np.flatnonzero(contacts.chrom1 == last)[0]] = False
    with_stray, without = fold(contacts[~on_last], **QUICK), fold(contacts, chrom=contacts.names[:-1], **QUICK)
    assert with_stray.summary["expected_error"] == pytest.approx(without.summary["expected_error"], rel=0.3)
    assert f"but for {contacts.names[last]}" in with_stray.summary["verdict_reason"]
