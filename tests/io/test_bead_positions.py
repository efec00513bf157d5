"""Files that give the ends of their beads, and the parents of lone chromosomes."""

import json
from dataclasses import replace

import numpy as np
import pytest
from made_up import made_up

import lj3dkit
from lj3dkit import Bins, Chromosome, Structure

HG19 = {"1": 249_250_621, "2": 243_199_373, "3": 198_022_430, "4": 191_154_276}


def write_rows(structure, path, shift, suffix=""):
    bins = structure.bins
    rows = zip(np.array(bins.names)[bins.chain], bins.start + shift * bins.resolution, *structure.xyz.T, strict=True)
    path.write_text("".join(f"{name}{suffix}\t{at}\t{x}\t{y}\t{z}\n" for name, at, x, y, z in rows))
    return path


@pytest.mark.parametrize("shift", [0, 1])
def test_the_lengths_of_an_assembly_show_ends(tmp_path, shift):
    bins = Bins.regular([Chromosome(*each) for each in HG19.items()], 1_000_000)
    truth = Structure(bins, np.random.default_rng(0).normal(size=(len(bins), 3)))
    read = lj3dkit.read_structure(write_rows(truth, tmp_path / "m.3dg", shift, "(mat)"))
    assert (read.bins.start == bins.start).all()
    assert (read.xyz == truth.xyz).all()


@pytest.mark.parametrize("shift", [0, 1])
def test_contacts_settle_it_and_otherwise_an_option(tmp_path, cli, shift):
    cell = lj3dkit.simulate(2, length="20Mb", depth=1500)
    lj3dkit.write_cell(cell, tmp_path)
    path = write_rows(cell.truth, tmp_path / "m.3dg", shift)
    expected = lj3dkit.evaluate(*cell, test=cell.contacts)["near"]
    run = cli("evaluate", path, tmp_path / "cell.pairs.gz", "--reference", path, "--json")
    assert [json.loads(run.stdout)[name] for name in ("near", "rmsd")] == pytest.approx([expected, 0], abs=0.002)
    assert ("gives the end of each bead" in run.stderr) == shift
    wrong = cli("evaluate", path, tmp_path / "cell.pairs.gz", "--json", "--positions", ["ends", "starts"][shift])
    assert json.loads(wrong.stdout)["near"] > expected + 0.05
    assert "--positions ends" in cli("convert", path, tmp_path / "a.3dg").stderr
    assert not cli("convert", path, tmp_path / "b.3dg", "--positions", ["starts", "ends"][shift]).stderr
    assert (lj3dkit.read_structure(tmp_path / "b.3dg", positions="ends").bins.start == cell.truth.bins.start).all()


def test_ends_with_a_gap_and_a_bead_before_the_chromosome(tmp_path):
    (tmp_path / "m.n3d").write_text("chr1 4 1\n0 0 0 0\n10 1 0 0\n20 2 0 0\n50 3 0 0\n")
    read = lj3dkit.read_structure(tmp_path / "m.n3d", positions="ends")
    assert [each.tolist() for each in (read.bins.start, read.bins.end, read.xyz[:, 0])] == [
        [0, 10, 40],
        [10, 20, 50],
        [1, 2, 3],
    ]


def test_the_published_dip_c_structure_predicts_its_near_contacts(shared):
    model = lj3dkit.read_structure(shared / "bench/gm11/published.3dg.gz")
    links = lj3dkit.Links.of(model, lj3dkit.read_contacts(shared / "bench/gm11/test.pairs.gz"))
    assert lj3dkit.held_out_error(links[links.is_cis])["near"] == pytest.approx(0.09, abs=0.01)


def parents(path):
    return list(dict.fromkeys(line.split()[0] for line in path.read_text().splitlines()))


@pytest.mark.parametrize("through", ["m.3dg", "m.cif", "m.pdb"])
def test_a_lone_chromosome_keeps_its_parent(tmp_path, cli, through):
    result = made_up(("1a", "1b", "X"))
    result = replace(result, summary=result.summary | {"single_copy_haplotypes": {"X": 0}})
    lj3dkit.save(result, tmp_path / "out", write="none")
    assert not cli("convert", tmp_path / "out", tmp_path / "first.3dg", "--dialect", "dip-c").stderr
    cli("convert", tmp_path / "first.3dg", tmp_path / through)
    cli("convert", tmp_path / through, tmp_path / "last.3dg", "--dialect", "dip-c")
    assert parents(tmp_path / "first.3dg") == parents(tmp_path / "last.3dg") == ["1(pat)", "1(mat)", "X(pat)"]


def test_a_guessed_parent_is_mentioned_and_a_copy_folded_alone_is_no_guess(tmp_path):
    notes = lj3dkit.write_structure(made_up(("chr7a", "chrX")).structure, tmp_path / "m.3dg", dialect="dip-c")
    assert parents(tmp_path / "m.3dg") == ["chr7(pat)", "chrX(mat)"]
    assert "parent of chrX;" in notes[0]


def test_copies_in_other_spellings(tmp_path):
    read = lj3dkit.read_structure(write_rows(made_up(("chr1-P", "chr1-M", "chrX.a")).structure, tmp_path / "m", 0))
    assert (read.bins.names, read.single_copy_haplotypes) == (("chr1a", "chr1b", "chrX"), {"chrX": 0})
