"""What a batch says of its cells side by side: quality, the sheet's columns, one ploidy, and the embedding."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pages import page_data

import lj3dkit
from lj3dkit import Bins, Chromosome, Contacts, Structure
from lj3dkit.analysis.cell_cycle import cycle_shares
from lj3dkit.batch import across, batch
from lj3dkit.batch.sheets import Barcodes
from lj3dkit.io.locus_pairs import chosen_pairs

MB = 1_000_000
QUICK = {"resolution": "4Mb", "models": 1, "write": "none"}
# It takes cells of over 250 contacts for diploid, and cannot tell the others.
PHASER = """
import dataclasses, lj3dkit

@dataclasses.dataclass(frozen=True)
class ByDepth:
    def phase(self, task):
        is_deep = len(task.contacts) > 250
        by = "user" if task.ploidy else "contacts" if is_deep else "default"
        return lj3dkit.Copies(task.contacts, found={"ploidy": task.ploidy or 1 + is_deep, "decided_by": by})

@lj3dkit.hookimpl
def register_phasers(register):
    register("by-depth", ByDepth)
"""


def write_cell(path, depth, seed=0):
    lj3dkit.write_pairs(lj3dkit.simulate(2, length="24Mb", resolution="1Mb", depth=depth, seed=seed).contacts, path)


def test_the_shares_of_the_cell_cycle():
    span = np.array([500, 23_000, 24_000, 2 * MB, 2.2 * MB, 11.8 * MB, 12 * MB, 5 * MB], np.int64)
    zeros, count = np.zeros(8, np.int16), np.array([9.0, 1, 1, 2, 1, 1, 5, 5])
    chromosomes = Chromosome("1", 99 * MB), Chromosome("2", 99 * MB)
    contacts = Contacts(chromosomes, zeros, 0 * span, zeros + (np.arange(8) == 7), span, count)
    assert cycle_shares(contacts) == {"near_share": 0.3, "mitotic_share": 0.2, "trans_share": 0.2}
    assert cycle_shares(replace(contacts, bin_size=MB))["near_share"] is None


@pytest.mark.parametrize(
    "text",
    [
        "cell,type,age\nb,L2/3 IT,-3\na,007,41\n",
        "\ufeffSheet 1\r\n\r\ntype;age;Sample\r\nx;2;lost\r\n007;41;a\r\nL2/3 IT;-3;b\r\n;;\r\n",
        '"type"\t"age"\n"a"\t"007"\t41\n"b"\t"L2/3 IT"\t-3\n',
        'cell,type,age\nb,"L2/3\nIT",-3\na,007,41\n',
        "file,cell,type,age\n./in/a.pairs,a,007,41\n../in/b.pairs,b,L2/3 IT,-3\n",
        "file,type,age\n./in/a.pairs,007,41\n../in/b.pairs,L2/3 IT,-3\n",
    ],
)
def test_a_sheet_as_people_save_it(tmp_path, text):
    (tmp_path / "sheet.csv").write_bytes(text.encode())
    found = Barcodes(tmp_path / "sheet.csv").columns([[name, f"in/{name}.pairs"] for name in "abc"], ["age"])
    assert found == {"type": ["007", "L2/3 IT", None], "sheet_age": [41, -3, None]}


def test_a_sheet_without_a_header_gets_none_from_a_cell(tmp_path):
    (tmp_path / "sheet.txt").write_text("lost\tx\na\tx\nb\ty\n")
    assert Barcodes(tmp_path / "sheet.txt").columns([["a"], ["b"]], []) == {"column2": ["x", "y"]}


def test_the_deepest_cells_settle_the_ploidy_once(tmp_path, in_process):
    (plugin := tmp_path / "phaser.py").write_text(PHASER)

    def ploidies(**more):
        made = batch(tmp_path / "in", tmp_path / "out", phaser="by-depth", plugins=[plugin], **QUICK | more)
        return [row["ploidy"] for row in made.cells], made.reused

    write_cell(tmp_path / "in/a.pairs", 100)
    write_cell(tmp_path / "in/b.pairs", 120)
    assert ploidies() == ([1, 1], 0)
    write_cell(tmp_path / "in/c.pairs", 400)
    assert ploidies() == ([2, 2, 2], 0)
    result = lj3dkit.load_result(tmp_path / "out/cells/a")
    assert (result.settings["ploidy"], result.summary["copies"]["decided_by"]) == (2, "batch")
    (tmp_path / "in/c.pairs").unlink()
    assert ploidies() == ([2, 2], 2)
    assert ploidies(ploidy=1) == ([1, 1], 0)


def test_the_tables_never_compare_arbitrary_labels(tmp_path):
    bins = Bins.regular([Chromosome(name, 10 * MB) for name in ("chr1a", "chr1b", "chr2a", "chr2b")], MB)
    xyz = np.random.default_rng(0).normal(size=(40, 3))
    cell = Structure(bins, xyz, values={"support": np.ones(40)}, arbitrary_copies=("chr1",))
    cells = {"a": cell, "b": replace(cell, xyz=xyz[np.r_[10:20, 0:10, 20:40]])}
    cells = {name: across.on_common_scale(each) for name, each in cells.items()}
    pairs = chosen_pairs([("chr1:1Mb", "chr1:5Mb"), ("chr1a:1Mb", "chr2:1Mb"), ("chr2a:1Mb", "chr2b:1Mb")], None)
    across.write_across(tmp_path, cells, pairs, tmp_path / "scratch")
    radial, distances = pd.read_csv(tmp_path / "radial.csv"), pd.read_csv(tmp_path / "distances.csv")
    assert radial["chain"].unique().tolist() == ["chr1", "chr2a", "chr2b"]
    assert radial["sd"].max() == 0
    assert pd.read_csv(tmp_path / "similarity.csv")["b"].tolist() == [1, 1]
    assert distances["arbitrary_copy"][:4].tolist() == [True, True, False, False]
    assert distances["distance"][:4].isna().tolist() == [False, False, True, False]


def test_the_overview_holds_the_cells_with_the_labels_of_their_sheet(tmp_path, in_process):
    attack = "</script><img src=x onerror=alert(1)>"
    for seed, name in enumerate("abc"):
        write_cell(tmp_path / f"{name}.pairs", 300, seed)
    (tmp_path / "sheet.csv").write_text(f"path,type\na.pairs,=1+1\nb.pairs,{attack}\nc.pairs,=1+1\n")
    root = batch(tmp_path / "sheet.csv", tmp_path / "out", ploidy=1, **QUICK).folder
    table = pd.read_csv(root / "cells.csv")
    assert table["type"].tolist() == ["'=1+1", attack, "'=1+1"]
    assert (table["cis_share"] + table["trans_share"]).tolist() == pytest.approx([1, 1, 1])

    assert page_data(root / "index.html")["labels"] == [["type", ["=1+1", attack, "=1+1"]]]
    assert page_data(root / "index.html", "embedding")["first"] == "type"

    (tmp_path / "more.tsv").write_text("cell\tdonor\na\t1\nb\t2\nc\t2\n")
    data = lj3dkit.study.study(root, sheet=tmp_path / "more.tsv").load()
    shown = page_data(root / "index.html", "embedding")
    assert data.obs["type"].tolist() == ["=1+1", attack, "=1+1"]
    assert dict(shown["columns"])["donor"] == [1, 2, 2]
    assert np.transpose(shown["points"]) == pytest.approx(data.obsm["X_pca"], abs=1e-4)
