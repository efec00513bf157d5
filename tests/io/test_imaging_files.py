"""FOF-CT, Spacewalk and FISH tables."""

import json
import re
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest
from made_up import HOSTILE, made_up
from scipy.spatial.distance import pdist

import lj3dkit
from lj3dkit import Bins, Chromosome, InputError, Structure

XYZ = np.random.default_rng(0).normal(size=(3, 5, 3)).cumsum(axis=1).round(3)
SPOTS = [(trace, 1000 * probe, 1000 * probe + 300, *XYZ[trace, probe]) for trace, probe in np.ndindex(3, 5)]
HEAD = "##FOF-CT_version=v0.1\n##XYZ_unit=micron\n"
TITLES = "Spot_ID, Trace_ID, X, Y, Z, Chrom, Chrom_Start, Chrom_End, Cell_ID"
ROWS = "".join(f"{n}, {t + 7}, {x}, {y}, {z}, chr2, {a}, {b}, 1\n" for n, (t, a, b, x, y, z) in enumerate(SPOTS))
BLOCKS = "".join(f"trace {t}\n" * (a == 0) + f"chr2 {a} {b} {x} {y} {z}\n" for t, a, b, x, y, z in SPOTS)
FILES = {
    "fofct": f"{HEAD}##columns=({TITLES})\n{ROWS}",
    "through a spreadsheet": f'{HEAD}"##Columns=({TITLES})",,\n{ROWS}'.replace(", ", ";").replace("\n", "\r\n"),
    "titles in words": f"{HEAD}##Columns=({TITLES.replace('_', ' ')})\n{ROWS}",
    "a plain header": f"{TITLES}\n{ROWS}".replace(", ", "\t"),
    "a spot of no trace": f"{HEAD}##columns=({TITLES})\n{ROWS}99, , 1, 1, 1, chr2, 0, 300, 1\n",
    "spacewalk": f"##format=sw1 name=x genome=mm10\nchromosome\tstart\tend\tx\ty\tz\n{BLOCKS}",
}


def written(folder, text, name="file.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize("layout", FILES)
def test_traces_bring_their_own_loci(tmp_path, layout):
    path = written(tmp_path, FILES[layout])
    traces, second = lj3dkit.read_traces(path), lj3dkit.read_structure(path, model=2)
    assert (traces.xyz == XYZ).all()
    assert traces.distances().distance == pytest.approx(np.median([pdist(each) for each in XYZ], axis=0))
    assert (second.bins.names, second.bins.end.tolist()) == (("chr2",), [300, 1300, 2300, 3300, 4300])
    assert (second.xyz == XYZ[1]).all()
    with pytest.raises(InputError, match="no trace 4; choose one from 1 to 3"):
        lj3dkit.read_structure(path, model=4)


def test_a_point_cloud_stands_at_its_centre_and_a_missing_spot_is_left_out(tmp_path):
    path = written(tmp_path, "trace 0\nc 0 9 0 0 0\nc 0 9 2 4 6\nc 10 19 nan nan nan\nc 20 29 1 1 1\n", "x.swt")
    assert lj3dkit.read_structure(path).xyz.tolist() == [[1, 2, 3], [1, 1, 1]]
    assert lj3dkit.read_traces(path).found.tolist() == [[True, False, True]]


def test_spacewalks_text_may_have_the_suffix_of_its_binary_form(tmp_path):
    path = written(tmp_path, "##format=sw1 name=x genome=mm10\ntrace 0\nc 0 9 1 2 3\nc 10 19 4 5 6\n", "x.sw")
    assert lj3dkit.read_structure(path).xyz.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_genome_wide_table_gives_a_cell_and_distances_within_each_chromosome(tmp_path):
    rows = ROWS.replace(", 9, ", ", 1, ").splitlines(keepends=True)
    other = [row.replace("chr2", "chrX") for row in rows[10:13]]
    later = [row[:-2] + "2\n" for row in rows[10:]]  # its trace has a number that the first cell used
    path = written(tmp_path, "".join([f"{HEAD}##columns=({TITLES})\n", *rows[:10], *other, *later]))
    cell = lj3dkit.read_structure(path)
    assert (cell.bins.names, cell.arbitrary_copies, cell.unit) == (("chr2a", "chr2b", "chrX"), ("chr2",), "micron")
    assert (lj3dkit.read_structure(path, model=2).xyz == XYZ[2]).all()
    expected = [*np.median([pdist(each) for each in XYZ], axis=0), *pdist(XYZ[2, :3])]
    assert lj3dkit.read_traces(path).distances().distance == pytest.approx(expected)


@pytest.mark.parametrize("names", [("chr1a", "chr1b"), HOSTILE, ("-1", "Header", "a,b")])
@pytest.mark.parametrize("name", ["m.csv", "m.csv.gz", "m.sw"])
def test_our_own_come_back_whole(tmp_path, name, names):
    structure = replace(made_up(names, beads=5).structure, arbitrary_copies=("chr1",))
    lj3dkit.write_structure(structure, tmp_path / name)
    back = lj3dkit.read_structure(tmp_path / name)
    assert (back.bins.names, back.arbitrary_copies, back.bins.resolution) == (names, ("chr1",), 100_000)
    assert (back.bins.end == structure.bins.end).all()
    assert back.xyz == pytest.approx(structure.xyz, abs=1e-4)


def mouse():
    bins = Bins.regular([Chromosome(name, 61_431_566) for name in ("chr19a", "chr19b")], 10_000_000)
    return Structure(bins, np.random.default_rng(0).normal(size=(14, 3)))


def test_fofct_is_written_as_its_specification_asks(tmp_path):
    lj3dkit.write_structure(mouse(), tmp_path / "m.csv")
    header = dict(re.findall(r"^#+(\w[\w-]*)(?:=|: )(.+)", (tmp_path / "m.csv").read_text(), re.MULTILINE))
    software = "Title Type Authors Description Repository PreferredCitationID"
    required = {"XYZ_Unit", "Lab_Name", "Experimenter_Name", "Experimenter_Contact", "Description", "Additional_Tables"}
    assert header.keys() >= required | {f"Software_{name}" for name in software.split()}
    first = [("FOF-CT_Version", "v1.0"), ("Table_Namespace", "4dn_FOF-CT_core"), ("Genome_Assembly", "GRCm38")]
    assert (list(header.items())[:3], header["Columns"]) == (first, f"({TITLES})")
    table = pd.read_csv(tmp_path / "m.csv", comment="#", names=TITLES.split(", "))
    assert (table.Spot_ID.is_unique, set(table.Chrom), table.Trace_ID.tolist()) == (True, {"chr19"}, [1] * 7 + [2] * 7)
    assert table[["X", "Y", "Z"]].to_numpy() == pytest.approx(mouse().xyz, abs=1e-5)


def test_spacewalk_gets_the_names_that_its_source_reads(tmp_path, cli):
    assert lj3dkit.write_structure(mouse(), tmp_path / "m.sw") == []
    with h5py.File(tmp_path / "m.sw") as file:
        assert list(file) == ["1 chr19a", "2 chr19b", "Header"]
        assert [file["Header"].attrs[key] for key in ("genome", "point_type")] == ["mm10", "single_point"]
        assert file["2 chr19b/genomic_position/regions"][-1].tolist() == [b"chr19", b"60000000", b"61431566"]
        assert (file["2 chr19b/spatial_position/t_0"][:] == mouse().xyz[7:]).all()
    assert "--assembly" in cli("convert", written(tmp_path, FILES["fofct"]), tmp_path / "n.sw").stderr


@pytest.mark.parametrize(
    "text",
    [
        "chrom1,pos1,chrom2,pos2,distance,sd\nchr1,50,chr2,350,2.4,0.3\n",
        "SD\tDistance (µm)\tChr_B\tPos_B\tChr_A\tPos_A\n0.3\t2.4\tchr2\t350\tchr1\t50\n",
        "chr1,chr2,pos1,pos2,microns\n,,bp,bp,um\nchr1,chr2,50,350,2.4\n",
        "#chrom1 start1 end1 chrom2 start2 end2 n mean_distance_nm\nchr1 0 100 chr2 300 400 17 2.4\n",
    ],
)
def test_fish_is_read_by_its_header(tmp_path, text):
    loci, distance = (read := lj3dkit.read_fish(written(tmp_path, text))).loci, read.distance
    assert (loci.names[loci.chrom1[0]], *loci.pos1, *loci.pos2, *distance) == ("chr1", 50, 350, 2.4)


@pytest.mark.parametrize(
    ("reader", "name", "text", "message"),
    [
        (lj3dkit.read_fish, "f", "chrom1,pos1,chrom2,pos2,a,b\n1,5,1,9,2,3\n", "the title `distance`"),
        (lj3dkit.read_traces, "f", "1,1,0,0,0\n", "give --loci"),
        (lj3dkit.read_traces, "f", f"{HEAD}##columns=(Cell_ID, Volume)\n1, 3\n", "core table"),
        (lj3dkit.read_traces, "f", f"{HEAD}##columns=({TITLES})\n", "no spots"),
        (lj3dkit.read_traces, "f", FILES["fofct"] + "99, 7, 1, 1, 1, chr2, 9, 3, 1\n", "line 19: this locus ends"),
        (lj3dkit.read_structure, "f.swt", "c 0 9 1 2 3\n", "line 1: a spot comes before"),
        (lj3dkit.read_structure, "f.sw", "hello", "not a Spacewalk file"),
    ],
)
def test_faults_are_named(tmp_path, reader, name, text, message):
    with pytest.raises(InputError, match=message):
        reader(written(tmp_path, text, name))


def test_the_commands_take_traces_without_loci(tmp_path, cli, in_process):
    path = written(tmp_path, FILES["fofct"])
    assert cli("simulate", "-o", tmp_path, "--traces", path, "--trace", 2, "--depth", 20).exit_code == 0
    words = "evaluate", tmp_path / "cell.truth.3dg.gz", tmp_path / "cell.pairs.gz", "--traces", path, "--trace", 2
    assert json.loads(cli(*words, "--json").stdout)["imaging_pairs"] == 10
    suite = 'seeds = 1\n[methods.line]\nbaseline = "line"\n[datasets.imaged]\nresolution = 1000\ntraces = "file.txt"\n'
    (row,) = lj3dkit.bench(written(tmp_path, suite + "simulate = { depth = 20 }", "suite.toml"), tmp_path / "out")
    assert row["imaging_pairs"] == 10
