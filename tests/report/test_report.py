import csv
import json
import re
from dataclasses import replace
from io import BytesIO

import gemmi
import numpy as np
import pytest
from made_up import HOSTILE, made_up
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image

from lj3dkit import Bins, Chromosome, Structure, report
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.io.results import result_folder, write_result
from lj3dkit.report import page
from lj3dkit.report.figures import PLOTS
from lj3dkit.result import TRACE

RESULT = made_up(("chr1a", "chr1b", "chrX"))
ATTACK = made_up(HOSTILE, path='/home/me/=<img src=x onerror="window.attacked=1">;.pairs')
TRACK = "track type=bedGraph\nchr1\t0\t3000000\t2\nchr1\t3000000\t6000000\t5\n"


def saved(result, folder):
    with result_folder(folder) as scratch:
        write_result(result, scratch, ["cif"])
        report.write_viewer_scripts(result, scratch)
    return folder


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "cpg.bedGraph").write_text(TRACK)
    return saved(RESULT, tmp_path)


def drawn(plot, result=RESULT, **options):
    return plot(result, Figure().add_subplot(), **options)


def view_data(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


@pytest.mark.parametrize(
    "result",
    [made_up(HOSTILE[2:], models=1), made_up(("a", "b"), beads=1), made_up(("a",), beads=12, contacts=2000)],
    ids=["one model", "one-bead chains", "dense"],
)
def test_every_plot_draws_with_labels(result):
    for plot in PLOTS.values():
        ax = drawn(plot.draw, result, chrom=None)
        assert ax.get_title() and ax.get_xlabel() and ax.get_ylabel()
        ax.figure.savefig(BytesIO(), format="svg")


def test_the_map_shows_true_distances_and_contacts():
    ax = drawn(report.plot_distance_map, chrom="X")
    xyz, contacts = RESULT.structure.xyz[120:], RESULT.contacts
    assert_allclose(ax.images[0].get_array(), np.linalg.norm(xyz[:, None] - xyz, axis=2))
    own = contacts[(contacts.chrom1 == 2) & (contacts.chrom2 == 2) & (contacts.pos1 != contacts.pos2)]
    assert_allclose(ax.lines[0].get_xydata() * 1e6, np.column_stack([own.pos1, own.pos2]), atol=20_000)


def test_the_reference_slopes():
    lines = drawn(report.plot_contact_probability).lines[1:]
    assert_allclose([np.polyfit(*np.log(line.get_xydata().T), 1)[0] for line in lines], [-1, -1.5])


def test_the_summary_states_the_verdict_and_escapes_names():
    html = ATTACK._repr_html_()
    assert f"Verdict: {ATTACK.summary['verdict']}" in html
    assert f"{ATTACK.summary['replicate_rmsd']:.3f}" in html
    assert "<img" not in html
    assert "&lt;img" in html


def test_the_summary_suits_the_kind_of_result():
    haplotypes = {"assigned": 0.9, "held_out_ends": 1200, "held_out_accuracy": 0.85}
    cell = {
        "sampling_error": 0.123,
        "misfit": 1.25,
        "prediction_error": 0.05,
        "haplotypes": haplotypes,
        "single_copy": ["chrX", "chrY"],
    }
    html = replace(RESULT, summary=RESULT.summary | cell)._repr_html_()
    assert all(text in html for text in ("0.123", "85.0% of 1,200", "chrX, chrY", "misfit 1.25"))
    html = replace(RESULT, summary=RESULT.summary | {"consensus": True, "spearman": -0.8})._repr_html_()
    assert "-0.800" in html
    assert "misfit" not in html


def test_relaxation_is_drawn_apart_from_the_lattice_stages():
    rows = [(6e6, 2, 30, 0.3), (6e6, 1, 24, 0.3), (6e6, 0, 21, 1), (3e6, 0, 36, 1)]
    ax = drawn(report.plot_annealing, replace(RESULT, trace=np.array(rows, TRACE)))
    assert [list(line.get_ydata()) for line in ax.lines] == [[10, 8], [7], [6]]
    assert [list(line.get_ydata()) for line in ax.figure.axes[1].lines] == [[2, 1]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["6Mb", "3Mb"]


def with_a_trailing_arm():
    """Two chains of 100 beads; the first 30 have no contacts and lie far off. The bare run at 90-110 spans both."""
    structure = made_up(beads=100).structure
    support = np.full(200, 5.0)
    support[:30] = support[90:110] = 0
    structure.xyz[:30] += 500
    return replace(structure, values={"support": support})


def test_only_long_bare_stretches_are_unmapped():
    structure = with_a_trailing_arm()
    assert np.flatnonzero(unmapped_beads(structure)).tolist() == list(range(30))
    sparse = np.random.default_rng(0).poisson(0.05, 20_000).astype(float)
    assert not unmapped_beads(replace(made_up(beads=10_000).structure, values={"support": sparse})).any()


def test_a_picture_leaves_out_unmapped_beads_and_what_lies_off_its_slab(tmp_path):
    def inked(**options):
        report.write_picture(
            with_a_trailing_arm(), tmp_path / "p.png", size=150, legend=False, overwrite=True, **options
        )
        with Image.open(tmp_path / "p.png") as picture:
            return (np.asarray(picture) < 250).any(axis=2).sum()

    whole = inked()
    assert inked(unmapped=True) < whole / 2  # the far arm shrinks the rest
    assert 0 < inked(slab=0.1) < whole / 2


def test_values_export_as_a_table(folder, cli):
    assert cli("export", folder, "all", folder / "beads.csv").exit_code == 0
    rows = list(csv.DictReader((folder / "beads.csv").read_text().splitlines()))
    assert [rows[-1][key] for key in ("chrom", "start", "end")] == ["chrX", "5900000", "5966667"]
    assert_allclose([[float(row[axis]) for axis in "xyz"] for row in rows], RESULT.structure.xyz)
    assert_allclose([float(row["uncertainty"]) for row in rows], RESULT.ensemble.values["uncertainty"])
    assert "one value" in cli("export", folder, "all", folder / "all.bedGraph").output
    assert "--copy" in cli("export", folder, "radial", folder / "a.csv", "--copy", "a").output


def test_a_report_is_refreshed_only_while_nothing_would_be_lost(folder, cli):
    assert cli("report", folder).exit_code == 0
    assert cli("report", folder, "--track", folder / "cpg.bedGraph").exit_code == 0
    assert view_data(folder / "report.html")["first"] == "track"
    assert "--overwrite" in cli("report", folder).output
    assert "--overwrite" in cli("report", folder, "-o", folder / "cpg.bedGraph").output
    assert "not a result" in cli("report", folder / "elsewhere").output


def test_a_large_view_is_thinned_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "VIEW_BEADS", 50)
    path = report.write_report(RESULT, tmp_path)
    assert "thinned to one bead in 4 of 180" in path.read_text(encoding="utf-8")
    assert len(view_data(path)["xyz"]) == 3 * (15 + 1) * 16  # both ends of each chain, at 16 letters a bead


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_figures_are_saved(folder, cli, suffix, start):
    assert cli("plot", folder, "-o", folder / "figures", "--format", suffix, "--chrom", "1").exit_code == 0
    assert [path.read_bytes().startswith(start) for path in (folder / "figures").iterdir()] == [True] * 6


def test_the_nearer_chain_hides_the_farther_as_the_picture_turns(tmp_path):
    bins = Bins.regular([Chromosome("red", 2), Chromosome("green", 2)], 1)
    cross = Structure(bins, np.array([[-9, 0, 1], [9, 0, 1], [0, -7, -1], [0, 7, -1]], float))
    report.write_picture(cross, tmp_path / "turn.gif", size=120, frames=4, legend=False)
    with Image.open(tmp_path / "turn.gif") as movie:
        assert movie.n_frames == 4
        centres = [movie.seek(frame) or movie.convert("RGB").getpixel((60, 60)) for frame in (0, 2)]
    assert {np.argmax(colour) for colour in centres} == {0, 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--colour", "radial", "--chrom", "X"], "Written"),
        (["--chrom", "1"], "Written"),
        (["--colour", "mood"], "choose from"),
        (["--chrom", "chr7"], "no chromosome"),
        (["--size", "99999"], "between"),
        (["--slab", "0.0001", "--label", "CpG", "--colour", "support"], "Written"),
        (["--slab", "nan"], "share of the depth"),
    ],
)
def test_picture_command(folder, cli, options, message):
    assert message in cli("picture", folder, folder / "p.png", "--size", 150, *options).output
    assert (folder / "p.png").exists() == (message == "Written")


def test_values_export_as_bedgraph(folder, cli):
    assert "--copy" in cli("export", folder, "radial", folder / "r.bedGraph").output
    assert cli("export", folder, "support", folder / "s.bedGraph", "--copy", "mean").exit_code == 0
    rows = [line.split("\t") for line in (folder / "s.bedGraph").read_text().splitlines()]
    assert [rows[0][:3], rows[-1][:3]] == [["chr1", "0", "100000"], ["chrX", "5900000", "5966667"]]
    a, b, x = RESULT.ensemble.values["support"].reshape(3, -1)
    assert_allclose([float(row[3]) for row in rows], [*(a + b) / 2, *x])


def test_a_track_goes_in_the_b_factors_of_the_residues_that_locate_names(folder, cli):
    assert cli("convert", folder, folder / "t.cif", "--track", folder / "cpg.bedGraph").exit_code == 0
    model = gemmi.read_structure(str(folder / "t.cif"))[0]
    found = json.loads(cli("locate", folder / "t.cif", "chr1:2.9Mb-3.1Mb", "--json").output)
    assert [[model[f["chain"]][str(f[end])][0][0].b_iso for end in ("first", "last")] for f in found] == [[2, 5]] * 2


def test_names_reach_the_viewer_scripts_only_as_plain_distinct_words(tmp_path):
    saved(made_up((*HOSTILE, "a.b", "a;b", "x")), tmp_path)
    for script, verb in (("model.pml", "create"), ("model.cxc", "name")):
        lines = (tmp_path / script).read_text().splitlines()
        assert len({line.split()[1] for line in lines if line.startswith(verb)}) == 6
        assert all(re.fullmatch(r"[\w ,/#]+", line) for line in lines if line.startswith((verb, "color")))
        assert not any("attacked" in line for line in lines if not line.startswith((verb, "color")))


def test_the_pymol_script_shows_named_chains(tmp_path, pymol):
    saved(ATTACK, tmp_path / "out")
    ask = "print('=', len(cmd.get_names()), cmd.count_atoms('rep cartoon'), cmd.count_frames())"
    printed = pymol(tmp_path, "out/model.pml", "-d", ask)
    assert "= 3 180 180" in printed
    assert "error" not in printed.lower()
    assert not list(tmp_path.rglob("attacked"))


def test_the_report_works_offline_in_a_browser(tmp_path, browser):
    path = report.write_report(ATTACK, tmp_path, np.arange(180.0))
    tab = browser.new_context(offline=True, viewport={"width": 800, "height": 800}).new_page()
    tab.set_default_timeout(120_000)
    errors, fetched = [], []
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: fetched.append(request.url))
    tab.goto(path.as_uri())
    view = tab.wait_for_selector("#view.drawn")

    def coloured(**choices):
        """The view's pixels, and which of them are not white, grey or black."""
        for control, choice in choices.items():
            tab.select_option(f"#{control}", choice)
        pixels = np.asarray(Image.open(BytesIO(view.screenshot())).convert("RGB")).astype(int)
        return pixels, np.ptp(pixels, axis=2) > 40

    def reds(pixels):
        return (pixels[..., 0] > pixels[..., 1:].max(axis=2) + 80).sum()

    by_track, structure = coloured()
    assert structure.sum() > 2000
    assert reds(by_track) == 0
    assert reds(coloured(colouring="chromosome")[0]) > 300
    assert tab.locator("#legend .key").all_text_contents() == list(HOSTILE)
    assert reds(coloured(chromosome="1")[0]) == 0
    whole = coloured()[1]
    box = view.bounding_box()
    for row, column in np.argwhere(whole)[:: whole.sum() // 20].tolist():
        tab.mouse.move(box["x"] + column, box["y"] + row)
        tab.wait_for_timeout(150)
        if locus := tab.text_content("#locus"):
            break
    assert re.fullmatch(re.escape(HOSTILE[1]) + r":[\d,]+-[\d,]+", locus)
    tab.select_option("#slice", "2")
    assert 0 < int(re.search(r"(\d+) beads in view", tab.text_content("#legend"))[1]) < 60
    assert tab.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 6
    assert tab.evaluate("window.attacked") is None
    assert errors == []
    assert [url for url in fetched if not url.startswith("data:")] == [path.as_uri()]
