import csv
import json
import re
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from made_up import HOSTILE, made_up
from numpy.testing import assert_allclose
from PIL import Image

from lj3dkit import Bins, Chromosome, Structure, report
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.io.results import result_folder, write_result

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


def test_the_summary_states_the_verdict_and_escapes_names():
    html = report.summary_html(ATTACK)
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
    html = report.summary_html(replace(RESULT, summary=RESULT.summary | cell))
    assert all(text in html for text in ("0.123", "85.0% of 1,200", "chrX, chrY", "misfit 1.25"))
    html = report.summary_html(replace(RESULT, summary=RESULT.summary | {"consensus": True, "spearman": -0.8}))
    assert "-0.800" in html
    assert "misfit" not in html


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


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_figures_are_saved(folder, cli, suffix, start):
    assert cli("plot", folder, "-o", folder / "figures", "--format", suffix, "--chrom", "1").exit_code == 0
    assert [path.read_bytes().startswith(start) for path in (folder / "figures").iterdir()] == [True] * 7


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
