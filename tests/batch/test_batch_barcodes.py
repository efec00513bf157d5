"""Experiments as they are published: barcoded files, archives, a file for each chromosome, and pools."""

import gzip
import tarfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from dask_cluster import dask_cluster
from hypothesis import given, settings
from hypothesis import strategies as st

import lj3dkit
from lj3dkit.batch import batch, cell_seed, survey, work
from lj3dkit.io.contacts import pool, split
from lj3dkit.reading import Ends, Labels, Rows, Stream

QUICK = {"resolution": "2Mb", "models": 1, "write": "3dg"}
CELLS = ["AAACCCAAGT", "CCGTTACGGA", "TTGACCGTAC"]
HEADER = "## pairs format v1.0\n#chromsize: chr1 20000000\n#chromsize: chrX 10000000\n"
COLUMNS = "#columns: readID chrom1 pos1 chrom2 pos2 strand1 strand2 pair_type"

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """Three cells among 40 barcodes in one unsorted file, with repeats and duplicates; and each cell in its own."""
    folder, rng, rows = tmp_path_factory.mktemp("experiment"), np.random.default_rng(0), []
    empty = ["".join(rng.choice(list("ACGT"), 10)) for _ in range(37)]
    for seed, name in enumerate(CELLS):
        cell = lj3dkit.simulate(2, length="20Mb", resolution="500kb", depth=300, seed=seed).contacts
        ends = zip(
            np.take(cell.names, cell.chrom1), cell.pos1, np.take(cell.names, cell.chrom2), cell.pos2, strict=True
        )
        own = [f".\t{a}\t{x + 1}\t{b}\t{y + 1}\t+\t-\t" for a, x, b, y in ends]
        rows += [(f"{row}UU", name) for row in own + own[:5]] + [(f"{row}DD", name) for row in own[-5:]]
    rows += [(rows[number][0], name) for number, name in enumerate(empty)]
    rows += [(rows[0][0], "G" * 10)] * 50  # deep only until its repeats are dropped
    rows = [rows[index] for index in rng.permutation(len(rows))]
    with gzip.open(folder / "run.pairs.gz", "wt") as file:
        file.write(f"{HEADER}{COLUMNS} barcode\n" + "".join(f"{row}\t{name}\n" for row, name in rows))
    (folder / "own").mkdir()
    for cell in CELLS:
        lines = "".join(f"{row}\n" for row, name in rows if name == cell)
        (folder / f"own/{cell}.pairs").write_text(f"{HEADER}{COLUMNS}\n{lines}")
    return folder


@pytest.fixture(scope="module")
def alone(experiment):
    folds = {name: lj3dkit.fold(experiment / f"own/{name}.pairs", seed=cell_seed(0, name), **QUICK) for name in CELLS}
    return {name: result.ensemble.xyz.tobytes() for name, result in folds.items()}


def models(folder):
    return {cell.name: lj3dkit.load_result(cell).ensemble.xyz.tobytes() for cell in folder.glob("cells/*")}


def repeated(result):
    return lj3dkit.fold(config=result / "run.toml").ensemble.xyz.tobytes()


def test_a_barcoded_cell_folds_as_from_its_own_file(experiment, alone, tmp_path):
    study = batch(experiment / "run.pairs.gz", tmp_path, **QUICK)
    assert models(tmp_path) == alone
    assert [(row["cell"], row["contacts"]) for row in study.cells] == [(name, 300) for name in CELLS]
    assert "37 of 41 barcodes" in study.notes[0]
    assert repeated(tmp_path / "cells" / CELLS[1]) == alone[CELLS[1]]


def test_an_interrupted_run_does_not_split_again(experiment, alone, tmp_path, monkeypatch):
    def save_one(*arguments, **options):
        if models(tmp_path):
            raise KeyboardInterrupt
        lj3dkit.save(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(work, "save", save_one)
        batch(experiment / "run.pairs.gz", tmp_path, **QUICK)
    monkeypatch.delattr(survey, "write_split")
    assert batch(experiment / "run.pairs.gz", tmp_path, **QUICK).reused == 1
    assert models(tmp_path) == alone


def test_dask_splits_and_folds_alike(cli, experiment, alone, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.undo()  # of `in_process`
    with dask_cluster(tmp_path, workers=1) as cluster:
        batch(experiment / "run.pairs.gz", tmp_path / "out", scheduler=cluster.address, **QUICK)
    assert models(tmp_path / "out") == alone


@settings(max_examples=15)
@given(st.lists(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-1, 2**40)), min_size=1), min_size=1))
def test_each_cell_gets_its_rows_in_order_across_runs(tmp_path_factory, batches):
    def rows(batch):
        position = np.array([position for _, position in batch])
        ends = Ends(*Labels.of([f"chr{at % 3}" for at in position]), position)
        return Rows(ends, ends, None, None, {"odd": position % 2 == 1}, Labels.of([cell for cell, _ in batch]))

    folder, whole = tmp_path_factory.mktemp("split") / "split", [row for batch in batches for row in batch]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(split, "RUN_ROWS", 4)
        split.write_split(Stream(batches=map(rows, batches)), folder)
    depths = split.split_depths(folder)
    assert Counter(depths) == Counter(cell for cell, position in whole if position % 2 == 0)
    for number, cell in enumerate(depths):
        found = [
            (each.first.names[chrom], start, odd)
            for each in split.SplitCell(folder, number).stream("", "").batches
            for chrom, start, odd in zip(each.first.chrom, each.second.start, each.rejected["odd"], strict=True)
        ]
        assert found == [(f"chr{at % 3}", at, at % 2) for name, at in whole if name == cell]


@pytest.mark.parametrize(
    "text",
    [
        "{0}\nGGGGGGGGGG\nACACACACAC\n",
        "\ufeffKept cells\r\n\r\nType;Barcode\r\nT cell;{0}-1\r\n;\r\nB cell;GGGGGGGGGG-1\r\nB cell;ACACACACAC-1\r\n",
        '"","depth"\n"run_{0}",3\n"run_GGGGGGGGGG",4\n"run_ACACACACAC",4\n',
    ],
)
def test_listed_barcodes_are_kept_and_accounted_for(experiment, tmp_path, text):
    (tmp_path / "keep.csv").write_text(text.format(CELLS[2]), encoding="utf-8")
    study = batch(experiment / "run.pairs.gz", tmp_path / "out", barcodes=tmp_path / "keep.csv", **QUICK)
    assert [(row["cell"], row["status"]) for row in study.cells] == [("G" * 10, "failed"), (CELLS[2], "done")]
    assert "ACACACACAC" in study.notes[0]


def test_each_group_is_pooled_as_a_consensus(experiment, tmp_path):
    groups = dict(zip(CELLS, ["T", "B", "T"], strict=True))
    (tmp_path / "barcodes.tsv").write_text("cell\ttype\n" + "".join(f"{c}\t{g}\n" for c, g in groups.items()))
    paths = "".join(f"{experiment}/own/{cell}.pairs,{group}\n" for cell, group in groups.items())
    (tmp_path / "files.csv").write_text(f"path,Type\n{paths}")
    batch(experiment / "run.pairs.gz", tmp_path / "a", barcodes=tmp_path / "barcodes.tsv", group_by="type", **QUICK)
    batch(tmp_path / "files.csv", tmp_path / "b", group_by="type", **QUICK)
    table = pd.read_csv(tmp_path / "a/cells.csv", index_col="cell")
    assert table[["contacts", "pooled_cells", "consensus"]].T.to_dict("list") == {"B": [300, 1, 1], "T": [600, 2, 1]}
    assert models(tmp_path / "a") == models(tmp_path / "b")
    assert [row["contacts"] for row in batch(experiment / "own", tmp_path / "c", pool=True, **QUICK).cells] == [900]
    with pytest.raises(lj3dkit.InputError, match="column 'kind'"):
        batch(tmp_path / "files.csv", tmp_path / "b", group_by="kind")


def test_a_pool_counts_each_cells_contacts_once(experiment, monkeypatch):
    monkeypatch.setattr(pool, "RUN_ROWS", 400)
    table = pd.read_csv(experiment / "run.pairs.gz", sep="\t", comment="#", header=None)
    table = table[table[7] == "UU"].drop_duplicates()
    pooled = lj3dkit.read_contacts(experiment / "run.pairs.gz", pool=True)
    found = dict(zip(zip(pooled.pos1 + 1, pooled.pos2 + 1, strict=True), pooled.count, strict=True))
    assert found == table.groupby([2, 4]).size().to_dict()
    assert lj3dkit.fold(experiment / "run.pairs.gz", pool=True, **QUICK).summary["consensus"]


def test_two_libraries_that_share_barcodes_are_told_apart(experiment, tmp_path):
    (tmp_path / "other.pairs").write_bytes(gzip.decompress((experiment / "run.pairs.gz").read_bytes()))
    study = batch([experiment / "run.pairs.gz", tmp_path / "other.pairs"], tmp_path / "out", cell=CELLS[0], **QUICK)
    assert [row["cell"] for row in study.cells] == [f"other_{CELLS[0]}", f"run_{CELLS[0]}"]


def test_the_cells_of_another_species_are_passed_over(experiment, tmp_path):
    lines = gzip.decompress((experiment / "run.pairs.gz").read_bytes()).decode().splitlines(keepends=True)[3:]
    text = "".join(line.replace("\tchr", "\thg38_chr" if CELLS[0] in line else "\tmm10_chr") for line in lines)
    (tmp_path / "mixed.pairs").write_text(text)
    study = batch(tmp_path / "mixed.pairs", tmp_path / "out", assembly="mm10", **QUICK)
    assert [(row["cell"], row["status"]) for row in study.cells] == [(name, "done") for name in CELLS[1:]]


def test_a_damaged_barcoded_file_is_one_failure(experiment, tmp_path):
    text = gzip.decompress((experiment / "run.pairs.gz").read_bytes()).decode()
    (tmp_path / "run.pairs").write_text(text + "broken\trow\n")
    (failed,) = batch(tmp_path / "run.pairs", tmp_path / "out", **QUICK).cells
    assert f"run.pairs, line {text.count(chr(10)) + 1}" in failed["reason"]


def test_an_archive_is_read_as_its_cells(experiment, alone, tmp_path):
    with tarfile.open(archive := tmp_path / "GSE1_RAW.tar.gz", "w:gz") as file:
        file.add(experiment / "own", "../private7")
        file.add(__file__, "README.txt")
    assert not batch(archive, tmp_path / "out", **QUICK).failed
    assert models(tmp_path / "out") == alone
    assert repeated(tmp_path / "out/cells" / CELLS[0]) == alone[CELLS[0]]
    assert not [path for path in tmp_path.glob("out/**/*.*") if path.is_file() and b"private7" in path.read_bytes()]
    assert len(lj3dkit.read_contacts(archive, cell=CELLS[1])) == 300
    with pytest.raises(lj3dkit.InputError, match="3 cells"):
        lj3dkit.fold(archive)
    with pytest.raises(lj3dkit.InputError, match="no file of contacts"):
        lj3dkit.fold(tmp_path / "out/cells" / CELLS[0])
    archive.write_bytes(archive.read_bytes()[:-3000])
    assert "truncated" in batch(archive, tmp_path / "out", **QUICK).failed[0]["reason"]


@pytest.mark.parametrize("layout", ["{cell}_{chrom}.txt", "{chrom}/{cell}_{chrom}.txt", "{cell}/{chrom}.txt"])
def test_a_file_for_each_chromosome(cli, tmp_path, layout):
    rng, expected = np.random.default_rng(0), {}
    for cell in ("c0", "c1"):
        for chrom in ("chr1", "chr2"):
            pixels = {
                (int(a), int(a + b)) for a, b in zip(rng.integers(3, 20, 60), rng.integers(1, 5, 60), strict=True)
            }
            (path := tmp_path / "in" / layout.format(cell=cell, chrom=chrom)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{a}\t{b}\t1.0\n" for a, b in sorted(pixels)))
            expected.setdefault(cell, set()).update((chrom, a, b) for a, b in pixels)
    study = batch(tmp_path / "in", tmp_path / "out", **QUICK | {"resolution": "1Mb"})
    assert {row["cell"]: row["contacts"] for row in study.cells} == {cell: len(own) for cell, own in expected.items()}
    read = lj3dkit.read_contacts(tmp_path / "in", cell="c1", resolution="1Mb")
    assert {*zip(np.take(read.names, read.chrom1), read.pos1 // 10**6, read.pos2 // 10**6, strict=True)} == expected[
        "c1"
    ]
    assert repeated(tmp_path / "out/cells/c1") == models(tmp_path / "out")["c1"]


@pytest.mark.parametrize(
    ("name", "depths"),
    [
        *((name, [150] * 3) for name in ("droplet.pairs", "gage.pairs", "higashi_data.txt", "cells.pairs.gz.tar.gz")),
        ("schicluster", [717, 709]),
    ],
)
def test_published_layouts(shared, tmp_path, name, depths):
    study = batch(shared / "cases" / name, tmp_path, **QUICK | {"resolution": "1Mb"})
    assert [(row["status"], row["contacts"]) for row in study.cells] == [("done", depth) for depth in depths]
