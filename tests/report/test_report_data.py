"""What a page holds: its colours, tracks, features and arrays."""

import base64
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import HOSTILE, made_up
from numpy.testing import assert_allclose
from pages import page_data
from scipy.spatial.distance import pdist, squareform

import lj3dkit
from lj3dkit import InputError, report
from lj3dkit.analysis._nearest import nearest_others
from lj3dkit.report import scene
from lj3dkit.report.colours import graded
from lj3dkit.report.palettes import chain_colours
from lj3dkit.report.tracks import read_loci

RESULT = made_up(("chr1a", "chr1b", "chrX"))
TRACK = "chr1\t0\t3000000\t2\nchr1\t3000000\t6000000\t5\n"


def unpacked(packed):
    return np.frombuffer(base64.b64decode(packed["bytes"]), f"<{packed['kind']}")


@pytest.fixture
def folder(tmp_path):
    lj3dkit.save(RESULT, tmp_path, write="none")
    (tmp_path / "cpg.bedGraph").write_text(TRACK)
    return tmp_path


def test_traces_of_rounding_are_not_spread_over_a_scale():
    balanced = graded("Support", 43200 + np.random.default_rng(0).normal(0, 1e-8, 63), "value", 2)
    assert (len(set(balanced.index)), balanced.ticks, [*balanced.swatches.values()]) == (1, (), ["43,200 throughout"])
    assert [*graded("", np.array([0, 0, np.nan]), "value", 2).swatches.values()] == ["0 throughout", "No value"]
    assert graded("", np.linspace(43200, 43202, 9), "value", 2).ticks == ("43,200", "43,201", "43,202")
    assert graded("", np.arange(101.0), "value", 2).ticks == ("≤ 2", "50", "≥ 98")
    assert graded("", np.append(np.zeros(200), 8), "value", 2).ticks == ("0", "4", "8")


@pytest.mark.parametrize(("chromosomes", "least"), [(24, 18), (39, 10), (600, 1)])
def test_every_chain_has_its_own_colour(chromosomes, least):
    names = [f"chr{number}{copy}" for number in range(chromosomes) for copy in "ab"]
    assert pdist(chain_colours(made_up(names, beads=1).ensemble.bins)).min() >= least


@given(st.integers(0, 150), st.integers(1, 30), st.sampled_from([1, 3, 1000]), st.integers(0, 99))
def test_the_nearest_beads_are_those_of_a_full_search(beads, count, side, seed):
    xyz = np.random.default_rng(seed).integers(side, size=(beads, 3)).astype(float)
    index, distance = nearest_others(xyz, count)
    table = np.linalg.norm(xyz[:, None] - xyz, axis=2) + np.diag(np.full(beads, np.inf))
    table = np.hstack([table, np.full((beads, count), np.inf)])
    assert_allclose(distance, np.sort(table)[:, :count])
    assert_allclose(np.take_along_axis(table, index, axis=1), distance)
    assert all(len(set(row[row >= 0])) == min(count, beads - 1) for row in index)


def test_tracks_keep_their_names_and_features_are_those_of_the_table(folder, cli):
    (folder / "genes.bed").write_text("chr1\t10\t20\tMy gene\n")
    track = folder / "cpg.bedGraph"
    options = "--track", track, "--track", f"Lamin B1={track}", "--loci", folder / "genes.bed", "--feature", "all"
    assert cli("report", folder, *options).exit_code == 0
    data = page_data(folder / "report.html")
    offered = data["colourings"]
    assert [each["label"] for each in offered.values() if each["group"] == "Tracks"] == ["cpg", "Lamin B1"]
    assert (data["firstColouring"], data["untried"]) == ("track: cpg", [])
    assert data["loci"] == {"name": "genes", "rows": [["chr1", 10, 20, "My gene"]]}
    found = lj3dkit.features(folder, track=track)
    names = set(lj3dkit.registry.installed().entries["feature"])
    columns = {name: table[name] for table in (found.beads, found.chains) for name in names & set(table)}
    assert len(columns) >= 12
    for name, column in columns.items():
        assert_allclose(unpacked((offered.get(name) or offered[f"{name}: Lamin B1"])["values"]), column, rtol=1e-6)


@pytest.mark.parametrize(
    "text", ["Gene,Chr,Start,End\nSox2,chr1,10,20\n", "end\tchrom\tstart\tid\n20\tchr1\t10\tSox2\n"]
)
def test_a_table_of_loci_is_read_by_its_titles(tmp_path, text):
    (tmp_path / "genes.csv").write_text(text)
    assert read_loci(tmp_path / "genes.csv", ["chr1"])["rows"] == [("chr1", 10, 20, "Sox2")]


def test_a_fold_names_its_track_and_offers_the_quick_features(folder, examples):
    options = {"resolution": "4Mb", "ploidy": 1, "models": 1, "write": "report", "track": folder / "cpg.bedGraph"}
    lj3dkit.fold(examples / "cell.pairs.gz", folder / "out", **options)
    data = page_data(folder / "out/report.html")
    assert {"track: cpg", "radial", "density", "intermingling", "track_in_space: cpg"} < set(data["colourings"])
    assert "surface_depth" in data["untried"]


def test_what_cannot_be_shown_is_refused(folder):
    (folder / "other.bed").write_text("chr7\t10\t20\tgene\n")
    refusals = {"shares no chromosome": {"loci": folder / "other.bed"}, "one for each": {"track": {"short": [1, 2]}}}
    for message, options in (refusals | {"cannot be measured": {"features": ["track_in_space"]}}).items():
        with pytest.raises(InputError, match=message):
            report.write_report(RESULT, folder, **options)
    assert not (folder / "report.html").exists()


def test_a_report_is_refreshed_only_while_nothing_would_be_lost(folder, cli):
    assert cli("report", folder).exit_code == 0
    assert cli("report", folder, "--track", folder / "cpg.bedGraph").exit_code == 0
    assert "--overwrite" in cli("report", folder).output
    assert "--overwrite" in cli("report", folder, "-o", folder / "cpg.bedGraph").output
    assert "not a result" in cli("report", folder / "elsewhere").output


def test_replicates_are_turned_onto_the_selected_model_at_their_own_size(tmp_path):
    xyz = RESULT.structure.xyz
    result = replace(RESULT, ensemble=replace(RESULT.ensemble, xyz=np.stack([2 * xyz[:, ::-1] + 9, xyz])))
    other, selected = page_data(report.write_report(result, tmp_path))["models"]
    assert (other["isMirrored"], selected["isMirrored"]) == (True, False)
    for model, size in ((other, 2), (selected, 1)):
        points = model["low"] + model["grain"] * unpacked(model["xyz"]).reshape(-1, 3)
        assert_allclose(points, size * (xyz - xyz.mean(axis=0)), atol=2e-3)


@pytest.mark.parametrize("is_bulk", [False, True])
def test_a_large_result_is_thinned_and_keeps_its_contacts_in_place(tmp_path, monkeypatch, is_bulk):
    monkeypatch.setattr(scene, "VIEW_BEADS", 50)
    monkeypatch.setattr(scene, "MOST_PAIRS", 60)
    result = replace(RESULT, summary=RESULT.summary | {"consensus": is_bulk})
    data = page_data(report.write_report(result, tmp_path))
    assert (data["thinning"], data["offsets"]) == (4, [0, 15, 30, 45])
    contacts = data["contacts"]
    assert (contacts["span"] > 1, contacts["share"] < 1) == (is_bulk, not is_bulk)
    ends = [
        15 * (bead // 60) + bead % 60 // 4 // contacts["span"] * contacts["span"]
        for bead in result.contacts.beads(result.ensemble.bins)
    ]
    counts = np.zeros((45, 45))
    np.add.at(counts, tuple(ends), 1)
    first, second, count = (unpacked(contacts[name]) for name in ("first", "second", "count"))
    assert count.tolist() == counts[first, second].tolist()
    assert len(count) == round(contacts["share"] * np.count_nonzero(squareform(counts, checks=False)))


def test_a_notebook_gets_the_page_in_a_frame_and_the_verdict_as_text(tmp_path):
    attack, tags = made_up(HOSTILE, path="/home/me/<img src=x onerror='window.attacked=1'>&lt;.pairs"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html := attack._repr_html_())
    assert report.write_report(attack, tmp_path).read_text(encoding="utf-8").startswith(tags[0][1]["srcdoc"])
    assert {"img", "script"}.isdisjoint(tag for tag, _ in tags)
    assert "Verdict: well determined" in html.partition("</iframe>")[2]
    assert "/home/me" not in html
