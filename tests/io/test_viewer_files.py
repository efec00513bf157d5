"""PDB and mmCIF as viewers connect them with no script, and arbitrary copy labels in every output."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
import pytest
from made_up import made_up
from matplotlib.figure import Figure
from PIL import Image

import lj3dkit
from lj3dkit import Bins, Chromosome, Structure, report

BINS = Bins.regular([Chromosome(f"chr{beads}", beads) for beads in (40, 60, 30)], 1)
MOLSTAR = """
const part = name => require(`${process.env.LJ3DKIT_MOLSTAR}/lib/commonjs/${name}`);
const text = require("fs").readFileSync(process.argv[1], "utf8"), formats = "mol-model-formats/structure/";
(async () => {
  const block = async () => (await part("mol-io/reader/cif").CIF.parse(text).run()).result.blocks[0];
  const task = process.argv[1].endsWith("cif")
    ? part(formats + "mmcif").trajectoryFromMmCIF(await block())
    : part(formats + "pdb").trajectoryFromPDB((await part("mol-io/reader/pdb/parser").parsePDB(text).run()).result);
  const model = (await task.run()).representative, {polymerRanges, cyclicPolymerMap} = model.atomicRanges;
  const bonds = part("mol-model/structure").Structure.ofModel(model).bondCount;
  console.log(JSON.stringify([polymerRanges.length / 2, cyclicPolymerMap.size, bonds]));
})();
"""


@pytest.fixture(params=["m.cif", "m.pdb"])
def path(request, tmp_path):
    """Crowded open rings, with some bonds six times the usual length."""
    steps = np.where(np.arange(len(BINS)) % 11 == 5, 6.0, 1.0)
    angle = np.concatenate([5 * steps[own].cumsum() / steps[own].sum() for own in BINS.slices])
    xyz = np.column_stack([np.cos(angle), np.sin(angle), 0.02 * BINS.chain])
    lj3dkit.write_structure(Structure(BINS, xyz), tmp_path / request.param)
    return tmp_path / request.param


def test_gemmi_finds_whole_chains_and_the_bonds_along_them(path):
    read = gemmi.read_structure(str(path))
    atoms = list(read[0].all())
    if path.suffix == ".cif":
        assert [entity.subchains for entity in read.entities] == [["A"], ["B"], ["C"]]
        assert [chain.get_polymer().make_one_letter_sequence() for chain in read[0]] == ["G" * n for n in (40, 60, 30)]
        ends = [[read[0].find_cra(end).atom.serial for end in (c.partner1, c.partner2)] for c in read.connections]
    else:
        ends = [[a, b] for a, others in read.conect_map.items() for b in others if a < b]
    assert ends == [[atoms[bead].atom.serial, atoms[bead + 1].atom.serial] for bead in BINS.bonds]


def test_pymol_bonds_only_neighbours(path, pymol):
    ask = "print('=', cmd.count_atoms(), sorted(sorted(bond.index) for bond in cmd.get_model().bond))"
    assert f"= 130 {[[bead, bead + 1] for bead in BINS.bonds.tolist()]}" in pymol(path.parent, path.name, "-d", ask)


def test_molstar_traces_each_chain_in_one_open_piece(path):
    if not (shutil.which("node") and os.environ.get("LJ3DKIT_MOLSTAR")):
        pytest.skip("set LJ3DKIT_MOLSTAR to the folder of the npm package molstar")
    assert json.loads(subprocess.check_output(["node", "-e", MOLSTAR, path])) == [3, 0, len(BINS.bonds)]


@pytest.mark.parametrize("name", ["model.cif", "model.pdb"])
def test_stored_files_of_layout_2_come_back_whole(name):
    read = lj3dkit.read_structure(Path(__file__).parents[1] / "fixtures/layout-2" / name)
    assert (read.bins.names, read.bins.end[:3].tolist()) == (("chr1a", "chr1b", "chrX"), [1000, 2000, 2500])
    assert (read.arbitrary_copies, read.single_copy_haplotypes, read.unit) == (("chr1",), {"chrX": 0}, "steps")
    assert read.xyz == pytest.approx(np.arange(27).reshape(9, 3) ** 2 % 7, abs=0.002)
    assert read.values["support"] == pytest.approx(np.arange(9))


@pytest.fixture(scope="module")
def unphased():
    result = made_up(("chr1a", "chr1b", "chr2a", "chr2b", "chrX"), beads=12)
    return replace(result, summary=result.summary | {"arbitrary_copies": ["chr1", "chr2"]})


@pytest.mark.parametrize("name", ["m.3dg", "m.cif", "m.pdb"])
def test_structure_files_keep_arbitrary_labels(tmp_path, unphased, name):
    lj3dkit.write_structure(unphased.structure, tmp_path / name)
    assert lj3dkit.read_structure(tmp_path / name).arbitrary_copies == ("chr1", "chr2")


def test_every_other_output_says_that_labels_are_arbitrary(tmp_path, monkeypatch, cli, unphased):
    monkeypatch.chdir(tmp_path)
    lj3dkit.save(unphased, "out", write="cif,pdb")
    cli("export", "out", "radial", "a.bedGraph", "--copy", "a")
    cli("export", "out", "all", "beads.csv")
    remark = "Which copy is a and which b is arbitrary for each chromosome"
    for name in ("out/model.cif", "out/model.pdb", "out/model.pml", "out/model.cxc", "a.bedGraph"):
        assert remark in Path(name).read_text()
    assert remark in report.summary_html(unphased)
    assert remark in cli("locate", "out", "chr1").stderr
    assert "is (pat) and which (mat) is arbitrary" in cli("convert", "out", "d.3dg", "--dialect", "dip-c").stderr
    table = lj3dkit.read_structure("beads.csv")
    assert (table.arbitrary_copies, table.bins.end.tolist()) == (("chr1", "chr2"), unphased.ensemble.bins.end.tolist())
    assert len(lj3dkit.read_track("a.bedGraph", table.bins)) == 60
    for name, structure in (("a.png", unphased.structure), ("b.png", replace(unphased.structure, arbitrary_copies=()))):
        report.write_picture(structure, name, size=200)
    assert Image.open("a.png").height > Image.open("b.png").height
    for plot in (report.plot_distance_map, report.plot_radial_position, report.plot_theta_classes):
        assert remark in [text.get_text() for text in plot(unphased, Figure().add_subplot()).texts]
