import gzip
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser
from hypothesis import given
from hypothesis import strategies as st
from made_up import HOSTILE, made_up
from numpy.testing import assert_allclose, assert_array_equal

from lj3dkit import Bins, Chromosome, InputError, Structure
from lj3dkit.io.structures import pdb_obstacle, read_structure, write_structure
from lj3dkit.io.structures.atoms import from_atoms, to_atoms
from lj3dkit.io.structures.residues import find_residues

DIPLOID = made_up(("chr1a", "chr1b", "chrX", "chrY")).structure


def assert_same_loci(found, expected):
    assert (found.names, found.resolution) == (expected.names, expected.resolution)
    for column in ("offsets", "start", "end"):
        assert_array_equal(getattr(found, column), getattr(expected, column))


@pytest.mark.parametrize("names", [DIPLOID.bins.names, HOSTILE, ("_x", "data_1", "loop_"), ("1",)])
@pytest.mark.parametrize("name", ["m.3dg", "m.3DG.gz", "m.pdb", "m.cif", "m.cif.gz"])
def test_loci_and_coordinates_come_back(tmp_path, name, names):
    structure = made_up(names).structure
    write_structure(structure, tmp_path / name)
    back = read_structure(tmp_path / name)
    assert_same_loci(back.bins, structure.bins)
    assert_allclose(back.xyz, structure.xyz, atol=5e-4)


@pytest.mark.parametrize(("suffix", "parser"), [("pdb", PDBParser), ("cif", MMCIFParser)])
def test_gemmi_and_biopython_read_the_same_centred_chains(tmp_path, suffix, parser):
    path = tmp_path / f"m.{suffix}"
    write_structure(DIPLOID, path)
    theirs = gemmi.read_structure(str(path))[0]
    assert [(chain.name, len(chain)) for chain in theirs] == [(name, 60) for name in "ABCD"]
    xyz = np.array([site.atom.pos.tolist() for site in theirs.all()])
    assert_allclose([atom.coord for atom in parser().get_structure("m", path).get_atoms()], xyz, atol=1e-4)
    centred, bonds = DIPLOID.xyz - DIPLOID.xyz.mean(axis=0), DIPLOID.bins.bonds
    scale = np.linalg.norm(xyz) / np.linalg.norm(centred)
    assert np.linalg.norm(xyz[bonds + 1] - xyz[bonds], axis=1).max() < (5 if suffix == "cif" else 10)
    assert_allclose(xyz, centred * scale, atol=6e-4)
    b_factors = [site.atom.b_iso for site in theirs.all()]
    assert np.corrcoef(b_factors, DIPLOID.values["uncertainty"])[0, 1] > 0.9999


@given(
    st.lists(st.lists(st.tuples(st.sampled_from([0, 0, 7]), st.sampled_from([3, 10, 10, 15])), min_size=1), min_size=1)
)
def test_any_bins_survive_the_table_of_segments(chains):
    end = np.concatenate([np.sum(beads, axis=1).cumsum() for beads in chains])
    start = end - [width for beads in chains for _, width in beads]
    bins = Bins(tuple(map(str, range(len(chains)))), np.cumsum([0, *map(len, chains)]), start, end, 10)
    structure = Structure(bins, np.random.default_rng(0).normal(size=(len(bins), 3)))
    assert_same_loci(from_atoms(to_atoms(structure, None, None, True)).bins, bins)


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
@pytest.mark.parametrize("size", [1e-4, 1e6])
def test_values_of_any_size_and_far_beads_keep_the_columns(tmp_path, suffix, size):
    track = np.linspace(-size, size, 240)
    track[5] = np.nan
    xyz = DIPLOID.xyz.copy()
    xyz[0] = -1e4
    write_structure(replace(DIPLOID, xyz=xyz, values={"track": track}), tmp_path / f"m.{suffix}")
    back = read_structure(tmp_path / f"m.{suffix}")
    assert_allclose(back.values["track"], track, atol=size / 1000)
    assert_allclose(back.xyz, xyz, atol=0.01)


@pytest.mark.parametrize(
    ("chains", "beads", "reason"),
    [(62, 1, None), (63, 1, "62 chains"), (1, 9_999, None), (1, 10_000, "9,999 residues"), (11, 9_090, "atoms")],
)
def test_the_limits_of_pdb(tmp_path, chains, beads, reason):
    bins = Bins.regular([Chromosome(f"c{number}", beads) for number in range(chains)], 1)
    if reason is None:
        assert pdb_obstacle(bins) is None
        return
    with pytest.raises(InputError, match=f"{reason}.*mmCIF"):
        write_structure(Structure(bins, np.zeros((len(bins), 3))), tmp_path / "m.pdb")
    assert not list(tmp_path.iterdir())


def test_mmcif_holds_more_chains_than_pdb(tmp_path):
    write_structure(made_up([f"c{number}" for number in range(100)], beads=2).structure, tmp_path / "m.cif")
    assert len({chain.name for chain in gemmi.read_structure(str(tmp_path / "m.cif"))[0]}) == 100


def test_the_two_dialects(tmp_path, cli):
    write_structure(DIPLOID, tmp_path / "h.3dg")
    lines = (tmp_path / "h.3dg").read_text().splitlines()
    assert lines[0] == "#chromosome: chr1a 5966667"
    assert lines[5].split("\t")[:2] == ["chr1a", "0"]
    assert cli("convert", tmp_path / "h.3dg", tmp_path / "d.3dg", "--dialect", "dip-c").exit_code == 0
    rows = [line.split("\t") for line in (tmp_path / "d.3dg").read_text().splitlines()]
    assert {len(row) for row in rows} == {5}
    assert {row[0] for row in rows} == {"chr1(pat)", "chr1(mat)", "chrX(mat)", "chrY(pat)"}
    back = read_structure(tmp_path / "d.3dg")
    assert back.bins.names == DIPLOID.bins.names
    assert_allclose(back.xyz * float(lines[4].removeprefix("#unit: ")), DIPLOID.xyz, rtol=1e-5)


def test_ape_chromosomes_need_not_be_copies(tmp_path):
    write_structure(made_up(("chr2a", "chr2b")).structure, tmp_path / "d.3dg", dialect="dip-c", haploid=True)
    assert (tmp_path / "d.3dg").read_text().startswith("chr2a(mat)\t")


ROWS = "1 0 1 2 3\n1 10 4 5 6\n1 20 4 5 7\n1 50 7 8 9\n"


@pytest.mark.parametrize(
    ("name", "text", "ends"),
    [
        ("a.3dg", ROWS, [10, 20, 30, 60]),
        ("a.3dg", "#chromosome: 1 65\n" + ROWS, [10, 20, 50, 65]),
        ("a.csv", "\ufeffMy model\r\n\r\nCHROM,POS,X,Y,Z\r\n" + ROWS.replace(" ", ","), [10, 20, 30, 60]),
        ("a.3dg", "\n".join(ROWS.splitlines()[::-1]), [10, 20, 30, 60]),
        ("a.nucle3d", "TITLE\tt\nBINSIZE\t10\nCHR\t1\n0,1,2,3\n1,4,5,6\n2,4,5,7\n5,7,8,9\n", [10, 20, 30, 60]),
        ("a.n3d", "1 4 2\n" + "".join(f"{row[2:]} 0 0 0\n" for row in ROWS.splitlines()), [10, 20, 30, 60]),
        ("a.txt", " 1 2 3\n 4 5 6\n 4 5 7\n 7 8 9\n", [10, 20, 30, 40]),
        ("a.tsv", "z y x end start chr\n3 2 1 10 0 1\n6 5 4 20 10 1\n7 5 4 30 20 1\n9 8 7 60 50 1\n", [10, 20, 30, 60]),
        ("a", "0 1 2 3\n1 4 5 6\n2 4 5 7\n3 7 8 9\n", [10, 20, 30, 40]),
    ],
)
def test_tables(tmp_path, name, text, ends):
    (tmp_path / name).write_bytes(text.encode())
    structure = read_structure(tmp_path / name, "1", 10)
    assert (structure.bins.names, structure.bins.end.tolist()) == (("1",), ends)
    assert structure.xyz.tolist() == [[1, 2, 3], [4, 5, 6], [4, 5, 7], [7, 8, 9]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.3dg", b"", "no beads"),
        ("a.3dg", (ROWS + "1 60 1 nan 2\n").encode(), "line 5: a coordinate"),
        ("a.3dg", (ROWS + "Total 90 16 20 25\n").encode(), "line 5: this is a summary"),
        ("a.3dg", (ROWS + "1 60 1\n").encode(), "line 5"),
        ("a.3dg", (ROWS + "1 10 1 2 3\n").encode(), "line 5: this locus is on line 2"),
        ("a.3dg", b"chr1 0 10 1.5 2 3\nchr1 10 20 1.5 2 3\n", "bin's end"),
        ("a.3dg.gz", gzip.compress(ROWS.encode())[:-9], "truncated"),
        ("a.txt", b"1 2 3\n4 5 6\n", "--resolution"),
        ("a.n3d", b"chr1 3 1\n0 1 2 3\n", "truncated"),
        ("a.pdb", b"ATOM      1  CA  GLY A   1       1.0\n", "line 1"),
        ("a.pdb", b"hello\n", "no atoms"),
        ("a.cif", b"hello\n", "mmCIF"),
        ("a.cif", b"", "mmCIF"),
        ("a.npz", b"hello", "damaged"),
    ],
)
def test_bad_files_get_a_message(tmp_path, cli, name, content, message):
    (tmp_path / name).write_bytes(content)
    run = cli("convert", tmp_path / name, tmp_path / "out.cif")
    assert run.exit_code == 1
    assert name in run.output
    assert message in run.output
    assert not (tmp_path / "out.cif").exists()


def test_nothing_is_overwritten_unasked(tmp_path):
    (tmp_path / "m.3dg").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        write_structure(DIPLOID, tmp_path / "m.3dg")
    assert (tmp_path / "m.3dg").read_text() == "mine"


@pytest.mark.parametrize(
    ("locus", "expected"),
    [
        ("1:200kb-400kb", [("A", 3, 4), ("B", 3, 4)]),
        ("chr1b:199,999", [("B", 2, 2)]),
        ("X", [("C", 1, 60)]),
        ("/D:60", [("D", 60, 60)]),
    ],
)
def test_residues_of_a_locus(locus, expected):
    assert [(found.chain, found.first, found.last) for found in find_residues(DIPLOID.bins, locus)] == expected


@pytest.mark.parametrize("locus", ["chr9:5", "chr1:7Mb", "chr1:5-2", "chr1:here", "/A:61", "/Z:1", ""])
def test_loci_that_are_not_there(locus):
    with pytest.raises(InputError):
        find_residues(DIPLOID.bins, locus)


@pytest.mark.parametrize(
    ("path", "beads", "chains"),
    [
        ("stevens2017/Cell_1.model_1.nucle3d.gz", 25_724, 20),
        ("tan2018/gm12878_11.impute.3dg.txt.gz", 57_864 - 18, 46),  # it gives ends, and 18 of them are 0
        ("scl_models/831/x_500kb_model.pdb", 334, 1),
        ("scl_models/831/chrx/x_500kb_model.txt", 334, 1),
        ("scl_models/Th1_cell1/chrX/50k/Th1_Cell1_chrX_model", 3_328, 1),
    ],
)
def test_published_structures(shared, path, beads, chains):
    bins = read_structure(shared / "data" / path, "chrX", "500kb").bins
    assert (len(bins), len(bins.names)) == (beads, chains)
