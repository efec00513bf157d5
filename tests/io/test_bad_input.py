"""Damaged, tiny and absurd input gives a finite result or a message, and nothing else."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from contact_files import BED, LISTS, PIXELS, SIZES, WIDTH, matrix_of, random_cell, text_of
from damage import survives

import lj3dkit
from lj3dkit import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CELL = random_cell(14)


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(2, length="6Mb", resolution="500kb", depth=200)


@pytest.mark.parametrize("name", [*LISTS, *PIXELS, "dense"])
def test_damaged_contacts(name, tmp_path):
    (tmp_path / "bins").write_text(BED)
    options = {"resolution": WIDTH, "bins": tmp_path / "bins" if name == "hic-pro" else None}
    survives(lambda path: lj3dkit.inspect(path, **options), text_of(name, CELL), tmp_path / "x.txt", 10)


@pytest.mark.parametrize("option", ["bins", "exclude", "chrom_sizes"])
def test_damaged_files_beside_the_contacts(option, tmp_path):
    (tmp_path / "bins").write_text(BED)
    texts = {"bins": BED, "exclude": "chr1 0 900\n", "chrom_sizes": "".join(f"{n} {s}\n" for n, s in SIZES.items())}

    def read(path):
        return lj3dkit.inspect(matrix_of(CELL), **{"bins": tmp_path / "bins", option: path})

    survives(read, texts[option], tmp_path / "x.txt", 30)


@pytest.mark.parametrize("suffix", ["3dg", "pdb", "cif"])
def test_damaged_structures(cell, suffix, tmp_path):
    def read(path):
        structure = lj3dkit.read_structure(path, resolution=WIDTH)
        assert (structure.bins.start < structure.bins.end).all()
        return lj3dkit.radius_of_gyration(structure.xyz)

    lj3dkit.write_structure(cell.truth, path := tmp_path / f"x.{suffix}")
    survives(read, path.read_text(), path, 120)


@pytest.mark.parametrize(("old", "new"), [("A chr1 1 12 ", "A chr1 1 99999999999 "), (r"scale \S+", "scale 0")])
def test_an_impossible_record_of_loci_or_scale_is_refused(cell, old, new, tmp_path):
    lj3dkit.write_structure(cell.truth, path := tmp_path / "x.pdb")
    path.write_text(re.sub(old, new, path.read_text()))
    with pytest.raises(InputError, match="cannot read"):
        lj3dkit.read_structure(path)


def test_a_very_long_field_is_refused(tmp_path):
    (tmp_path / "x.txt").write_text(f"chr1 5 chr1 {'7' * 100_000}x\n")
    with pytest.raises(InputError, match="line 1"):
        lj3dkit.read_contacts(tmp_path / "x.txt")


TINY = {
    "two beads": "chr1 5 chr1 1000007\n",
    "chromosomes of one bead": "chr1 5 chr2 9\nchr2 5 chr3 9\n",
    "one phased contact": "1,5,0\t1,3000000,1\n",
    "extreme counts": "chr1 5 chr1 1000007 1e12\nchr1 5 chr1 3000007 1e-90\n",
}


@pytest.mark.parametrize("method", ["multiscale", "lj3d", "stress"])
@pytest.mark.parametrize("name", TINY)
def test_tiny_inputs_fold(name, method, cli, tmp_path):
    (tmp_path / "x.txt").write_text(TINY[name])
    options = ("--method", method, "-r", "1Mb", "--models", 1, "--write", "3dg", "--json")
    run = cli("fold", tmp_path / "x.txt", "-o", tmp_path / "out", *options)
    assert run.exit_code == 0
    json.loads(run.stdout, parse_constant=pytest.fail)
    assert np.isfinite(lj3dkit.load_result(tmp_path / "out").ensemble.xyz).all()


def test_thousands_of_chromosomes_with_a_track(tmp_path):
    (tmp_path / "x.txt").write_text("".join(f"s{n} 5 s{n} 1500\n" for n in range(2000)))
    (tmp_path / "track").write_text("".join(f"S{n} 0 2000 {n}\n" for n in reversed(range(2000))))
    bins = lj3dkit.Bins.regular(lj3dkit.read_contacts(tmp_path / "x.txt").chromosomes, 1000)
    assert lj3dkit.read_track(tmp_path / "track", bins).tolist() == np.repeat(np.arange(2000), 2).tolist()


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("count", np.negative, "above 0"),
        ("count", lambda count: count * np.nan, "above 0"),
        ("count", lambda count: count[:5], "differ in length"),
        ("pos2", lambda position: position * 1000, "outside"),
        ("chrom1", lambda chrom: chrom - 1, "outside"),
    ],
)
def test_contacts_changed_by_hand_are_checked(cell, column, change, message):
    with pytest.raises(InputError, match=message):
        lj3dkit.fold(replace(cell.contacts, **{column: change(getattr(cell.contacts, column))}), method="lj3d")


def test_scores_need_finite_numbers(cell):
    broken = replace(cell.truth, xyz=cell.truth.xyz * np.nan)
    with pytest.raises(InputError, match="finite"):
        lj3dkit.compare(broken, cell.truth)
    with pytest.raises(InputError, match="finite"):
        lj3dkit.evaluate(broken, cell.contacts)
    with pytest.raises(InputError, match="above 0"):
        lj3dkit.evaluate(cell.truth, cell.contacts, within=np.nan)
