"""Every format gives the same contacts, however it was saved."""

import gzip
import re
import subprocess
import sys

import numpy as np
import pytest
from contact_files import (
    BED,
    BIN_INDEX,
    BINS,
    LISTS,
    PIXELS,
    SIZES,
    WIDTH,
    matrix_of,
    pixels,
    pixels_of,
    random_cell,
    rows_of,
    text_of,
)

from lj3dkit import InputError
from lj3dkit.genome import Bins
from lj3dkit.io.contacts import list_cells, parser, read_contacts, write_pairs
from lj3dkit_plugins.readers import coolers

CELL = random_cell()


def with_separator(separator):
    return lambda text: re.sub(r"(?m)^(?!#.*:|##).*", lambda line: re.sub(r"[\t ,]", separator, line[0]), text)


def in_upper_case_header(text):
    return re.sub(
        r"(?m)^(#.*:|##.*|#?(chr\w+|pos2)[\t,]\w*(oord|os_|hr[12],|hr1\t).*)", lambda line: line[0].upper(), text
    )


SAVED = {
    "as is": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "commas": with_separator(","),
    "semicolons": with_separator(";"),
    "spaces": with_separator(" "),
    "runs of spaces": with_separator("   "),
    "comma and space": with_separator(", "),
    "quoted": lambda text: (
        re.sub(r"(?m)^[^#\n].*", lambda line: re.sub(r"\S+", r'"\g<0>"', line[0]), text) if "\t" in text else text
    ),
    "upper case": in_upper_case_header,
    "title": lambda text: "Contacts of one cell, exported 2024\n\n" + text,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n \t\n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n"),
    "no last newline": str.rstrip,
}


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    path = tmp_path_factory.mktemp("bins") / "bins.bed"
    path.write_text(BED)
    return path


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", [*LISTS, *PIXELS, "dense"])
def test_text_gives_the_same_contacts_however_it_is_saved(name, saved, bed, tmp_path):
    path = tmp_path / "cell.txt"
    path.write_bytes(SAVED[saved](text_of(name, CELL)).encode())
    contacts = read_contacts(path, bins=bed if name in ("hic-pro", "dense") else None)
    assert contacts.source.format == {**LISTS, **PIXELS}.get(name, [name])[0]
    assert pixels_of(contacts) == pixels(CELL)
    if name in LISTS:
        assert rows_of(contacts) == CELL
        assert contacts.phase1 is None
    else:
        assert contacts.bin_size == WIDTH


@pytest.mark.parametrize("name", LISTS)
def test_rows_survive_block_boundaries_and_compression(name, tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "BLOCK", 150)
    path = tmp_path / "cell.gz"
    path.write_bytes(gzip.compress(text_of(name, CELL[::-1]).encode() * (1 if "ncc" in name else 2)))
    assert rows_of(read_contacts(path)) == CELL


@pytest.mark.parametrize("prefix", ["chr", ""])
@pytest.mark.parametrize("name", [name for name, (_, header, _) in (LISTS | PIXELS).items() if not header])
def test_a_table_that_lost_a_chromosome_or_position_column_is_refused(name, prefix, tmp_path):
    text = text_of(name, random_cell(30)).replace("chrX", "chr3").replace("chr", prefix)
    rows, template = ([re.split(r"[\s,]", line) for line in t.splitlines()] for t in (text, (LISTS | PIXELS)[name][2]))
    for column in (index for index, field in enumerate(template[0]) if re.fullmatch("{[abpqxy]}", field)):
        (tmp_path / "x.txt").write_text("".join("\t".join(row[:column] + row[column + 1 :]) + "\n" for row in rows))
        with pytest.raises(InputError, match="line"):
            read_contacts(tmp_path / "x.txt", resolution=WIDTH)


def test_lists_on_one_chromosome(tmp_path):
    cis = [row for row in random_cell(300) if row[0] == row[2] == "chr1"]
    tables = {
        "two-column": [(x + 1, y + 1) for _, x, _, y in cis],
        "positions": [(x, y, count) for (_, x, _, y), count in pixels(cis).items()],
        "bin-indices": [(x // WIDTH, y // WIDTH, count) for (_, x, _, y), count in pixels(cis).items()],
    }
    for name, table in tables.items():
        np.savetxt(tmp_path / name, table)  # as 1.000000000000000000e+06
        contacts = read_contacts(tmp_path / name, chrom="chr1", resolution=WIDTH)
        assert (contacts.source.format, pixels_of(contacts)) == (name, pixels(cis))


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    """The cell as a cooler of each kind and as .hic, written by their own libraries, with counts halved."""
    import cooler
    import hictkpy
    import pandas as pd

    folder = tmp_path_factory.mktemp("binary")
    bins = pd.DataFrame(BINS, columns=["chrom", "start", "end"]).assign(weight=[np.nan] + [2.0] * (len(BINS) - 1))
    rows = [(BIN_INDEX[a, x], BIN_INDEX[b, y], count / 2) for (a, x, b, y), count in pixels(CELL).items()]
    table, floats = pd.DataFrame(rows, columns=["bin1_id", "bin2_id", "count"]), {"count": float}
    cooler.create_cooler(str(folder / "x.cool"), bins, table, dtypes=floats)
    cooler.zoomify_cooler(str(folder / "x.cool"), str(folder / "x.mcool"), [WIDTH, 2 * WIDTH], 1000, dtypes=floats)
    cooler.create_scool(str(folder / "x.scool"), bins, {"one": table, "two": table[:3]}, dtypes=floats)
    writer = hictkpy.hic.FileWriter(str(folder / "x.hic"), SIZES, WIDTH, chunk_size=1000)
    writer.add_pixels(table)
    writer.finalize()
    return folder


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("x.cool", {}),
        ("x.mcool", {"resolution": "1.5Mb"}),
        (f"x.mcool::resolutions/{WIDTH}", {}),
        ("x.scool", {"cell": "one"}),
        ("x.scool::/cells/one", {}),
        ("x.hic", {}),
    ],
)
def test_binary_formats_keep_float_counts(binary, name, options):
    halved = pixels(CELL, [0.5] * len(CELL))
    assert pixels_of(read_contacts(f"{binary}/{name}", **options)) == halved
    cis = {key: count for key, count in halved.items() if key[0] == key[2] == "chr2"}
    assert pixels_of(read_contacts(f"{binary}/{name}", chrom="2", **options)) == cis
    inside = {key: count for key, count in halved.items() if key[2] == "chr1" and key[1] >= 1e6 and key[3] < 8e6}
    assert pixels_of(read_contacts(f"{binary}/{name}", region="1:1.1Mb-8.1Mb", **options)) == inside


def test_stored_weights_apply_on_request(binary):
    expected = {key: 2 * count for key, count in pixels(CELL).items() if key[:2] != ("chr1", 0)}
    assert pixels_of(read_contacts(binary / "x.cool", balance="weight")) == expected


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("x.mcool", {"resolution": "200kb"}, "holds 500kb, 1Mb"),
        ("x.hic", {"resolution": "200kb"}, "holds 500kb"),
        ("x.cool", {"resolution": "750kb"}, "not a whole multiple"),
        ("x.mcool::/resolutions/7", {}, "/resolutions/500000"),
        ("x.scool", {}, "--cell among one, two"),
        ("x.scool", {"cell": "three"}, "no cell 'three'"),
        ("x.cool", {"cell": "one"}, "no cell to choose"),
        ("x.cool", {"balance": "KR"}, "it has weight"),
        ("x.hic", {"balance": "KR"}, "no weights"),
        ("x.cool", {"format": "pairs"}, "is an HDF5 file"),
        ("x.cool", {"chrom": "7"}, "no chromosome '7'; it has chr1, chr2, chrX"),
        ("x.hic", {"chrom": "7"}, "no chromosome '7'"),
    ],
)
def test_binary_formats_explain_a_wrong_choice(binary, name, options, message):
    with pytest.raises(InputError, match=message):
        read_contacts(f"{binary}/{name}", **options)


@pytest.mark.parametrize("name", ["x.cool", "x.hic"])
def test_truncated_binary_files(binary, name, tmp_path):
    data = (binary / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match="truncated or damaged"):
        read_contacts(tmp_path / name)


def test_reading_one_cell_does_not_walk_the_others(binary, monkeypatch):
    monkeypatch.delattr(coolers, "_coolers")
    assert len(read_contacts(binary / "x.scool", cell="two")) == len(read_contacts(f"{binary}/x.scool::cells/two")) == 3


@pytest.mark.parametrize(("name", "attributes"), [("GW_SCALE", {}), ("ICE", {"divisive_weights": True})])
def test_weights_from_hic_files_divide(binary, name, attributes, tmp_path):
    import h5py

    (tmp_path / "x.cool").write_bytes((binary / "x.cool").read_bytes())
    with h5py.File(tmp_path / "x.cool", "a") as file:
        file["bins"].create_dataset(name, data=np.full(len(BINS), 0.5)).attrs.update(attributes)
    assert pixels_of(read_contacts(tmp_path / "x.cool", balance=name)) == pixels(CELL, [2] * len(CELL))


def test_cells_are_listed(binary):
    assert (list_cells(binary / "x.scool"), list_cells(binary / "x.cool")) == (["one", "two"], [])


def test_matrices_in_memory(bed, tmp_path):
    import pandas as pd
    from scipy import sparse

    matrix = matrix_of(CELL)
    np.save(tmp_path / "x.npy", matrix.astype(np.int16))
    with_gaps = np.where(matrix > 0, matrix, np.nan)
    for source in (matrix, np.triu(matrix), np.tril(matrix), with_gaps, tmp_path / "x.npy", pd.DataFrame(matrix)):
        assert pixels_of(read_contacts(source, bins=bed)) == pixels(CELL)
    for source in (sparse.csr_array(matrix), sparse.coo_matrix(np.tril(matrix))):
        assert pixels_of(read_contacts(source, bins=bed)) == pixels(CELL)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_data_frames(library):
    frame = pytest.importorskip(library).DataFrame
    a, x, b, y = map(list, zip(*CELL, strict=True))
    columns = {"chrom1": a, "pos1": np.add(x, 1), "Chr2": b, "pos2": np.add(y, 1.0)}
    assert rows_of(read_contacts(frame(columns))) == CELL
    with pytest.raises(InputError, match="row 0: pos2 is not a whole number"):
        read_contacts(frame({**columns, "pos2": np.add(y, 0.25)}))
    with pytest.raises(InputError, match="it needs"):
        read_contacts(frame({"chrom1": a, "pos1": x, "pos2": y}))


@pytest.mark.parametrize("labels", ["loci", "columns", "numbers", "starts", "no corner", "words"])
def test_labelled_matrices(labels, tmp_path):
    import pandas as pd

    cis = [row for row in random_cell(300) if row[0] == row[2] == "chr2"]
    chosen = [index for index, (name, _, _) in enumerate(BINS) if name == "chr2"]
    bins, frame = [BINS[index] for index in chosen], pd.DataFrame(matrix_of(cis)[np.ix_(chosen, chosen)])
    if labels == "loci":
        frame.index = frame.columns = [f"{name}:{start}-{end}" for name, start, end in bins]
    elif labels == "columns":
        frame.index = pd.MultiIndex.from_tuples(bins)
    elif labels in ("starts", "no corner"):
        frame.index = frame.columns = [start for _, start, _ in bins]
    elif labels == "words":
        frame.index = frame.columns = [f"bin{index}" for index in chosen]
    corner = False if labels == "no corner" else None
    frame.to_csv(tmp_path / "x.tsv", sep="\t", header=labels != "columns", index_label=corner)
    width = WIDTH if labels in ("numbers", "words") else None
    assert pixels_of(read_contacts(tmp_path / "x.tsv", chrom="chr2", resolution=width)) == pixels(cis)


def test_written_pairs_read_back(tmp_path):
    (tmp_path / "x.con").write_text("1,900,1\t1,5,0\n1,7,.\tX,0,1\n")
    contacts = read_contacts(tmp_path / "x.con")
    write_pairs(contacts, tmp_path / "x.pairs.gz", phase_probabilities=np.array([[0, 1, 0, 0], [0, 0.2, 0, 0.8]]))
    assert gzip.decompress((tmp_path / "x.pairs.gz").read_bytes()).decode().splitlines()[-1].split() == (
        [".", "1", "8", "X", "1", ".", ".", "UU", ".", "1", "0.000", "0.200", "0.000", "0.800"]
    )
    again = read_contacts(tmp_path / "x.pairs.gz")
    assert rows_of(again) == rows_of(contacts)
    assert [chromosome.end for chromosome in again.chromosomes] == [902, 2]  # hickit needs a spare base
    assert (again.phase1.tolist(), again.phase2.tolist()) == ([0, 1], [1, 1])
    with pytest.raises(InputError, match="--overwrite"):
        write_pairs(contacts, tmp_path / "x.pairs.gz")


def test_reading_a_list_imports_no_heavy_library(tmp_path):
    (tmp_path / "x.pairs").write_text(text_of("pairtools", CELL))
    script = (
        "import sys; from lj3dkit.io.contacts import read_contacts; read_contacts(sys.argv[1], assembly='mm10');"
        "print(*{'pandas', 'scipy', 'h5py', 'matplotlib'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script, tmp_path / "x.pairs"]).strip()


PUBLIC_ROWS = {
    "stevens2017/Cell_1_contacts.ncc.gz": 105_700,
    "stevens2017/GSM2219497_Cell_1_contact_pairs.txt.gz": 111_838,
    "stevens2017/ES_Cell1_chr1.txt": 6_969,
    "stevens2017/ES_Cell1_chr3.txt": 4_288,
    "stevens2017/ES_Cell1_chr11.txt": 4_137,
    "nagano2013/GSM1173493_cell-1.txt.gz": 30_665,
    "nagano2013/Th1_Cell1_chrX.txt": 616,
    "tan2018/Human_Cell3_clean_chrX_0.txt": 66,
    "tan2018/Human_Cell3_clean_chrX_1.txt": 67,
    "tan2018/Human_Cell3_imput3round4_chrX_0.txt.gz": 12_893,
    "tan2018/Human_Cell3_imput3round4_chrX_1.txt.gz": 11_416,
    "tan2018/gm12878_11.impute.con.txt.gz": 249_817,
    "tan2018/gm12878_11.clean.chr21_22.con.txt.gz": 33_849,
    "flyamer2017/37420_CAGATC-R1-DpnII_200kb.chr3.csv": 2_643,
    "formats/hg19.GM12878-MboI.matrix.2000kb.cool": 38_156,
    "formats/hg19.GM12878-MboI.matrix.2000kb.bg2.gz": 38_156,
    "formats/4dn.bsorted.chr21_22_only.pairs.gz": 21_006,
    "formats/test_merged_nodups.txt.gz": 1_000,
    "formats/test_juicer_shortform.txt": 1_000,
    "formats/hickit_test.pairs.gz": 1_973,
    "formats/hickit_test.impute.pairs.gz": 1_973,
    "formats/dSRR3467178_hg19_chr22.bwt2pairs.validPairs.gz": 37_880,
    "formats/hicpro_test_matrix.matrix.gz": 57_034,
}


@pytest.mark.parametrize("name", PUBLIC_ROWS)
def test_public_files_have_their_published_rows(shared, name):
    contacts = read_contacts(shared / "data" / name)
    assert contacts.source.rows == PUBLIC_ROWS[name] == len(contacts) + sum(contacts.source.dropped.values())


def test_public_bulk_maps(shared):
    lists = (shared / "data/bulk_gm06990/lordg").iterdir()
    assert sum(read_contacts(path, resolution="1Mb").source.rows for path in lists) == 211_316
    folder = shared / "data/wang2016_imr90"
    tads = read_contacts(folder / "hic_tads_level_5kb.txt", bins=folder / "tads_chr21_hg19.txt", chrom="chr21")
    pairs, matrix = tads.binned(tads.uneven_bins), np.loadtxt(folder / "hic_tads_level_5kb.txt", delimiter=",")
    assert len(pairs) == 34 * 33 // 2
    assert np.array_equal(pairs.weight, matrix[pairs.first, pairs.second])


def test_public_binary_files(shared):
    import hictkpy

    folder = shared / "data/formats"
    twins = (folder / f"hg19.GM12878-MboI.matrix.2000kb.{end}" for end in ("cool", "bg2.gz"))
    cool, bg2 = (read_contacts(path, scaffolds=True) for path in twins)
    assert (pixels_of(cool), cool.count.sum()) == (pixels_of(bg2), 100_000)
    assert read_contacts(folder / "hic2cool_0.7.0_multi_res.mcool", resolution="5Mb").count.sum() == 59_758
    scool = folder / "scool_test_file.scool"
    sums = sorted(read_contacts(scool, cell=cell, scaffolds=True).count.sum() for cell in list_cells(scool))
    assert (len(sums), sums[0], sums[-1]) == (5, 173_065, 395_465)
    assert read_contacts(folder / "toy.symm.upper.2.mcool", resolution=32).count.sum() == 96
    assert read_contacts(folder / "toy.symm.upper.var.cool").uneven_bins is not None
    for name, chrom, width in (("straw_test.hic", "1", 2_500_000), ("test_hic_no_norms.hic", "chr1", 1_000_000)):
        file = hictkpy.File(folder / name, width)
        total = file.fetch(next(iter(file.chromosomes())), count_type="float64").sum()
        assert read_contacts(folder / name, chrom=chrom, resolution=width).count.sum() == total


def test_a_chromosome_reads_the_same_alone_or_from_its_genome(shared):
    alone = read_contacts(shared / "data/nagano2013/Th1_Cell1_chrX.txt", chrom="X")
    chosen = read_contacts(shared / "data/nagano2013/GSM1173493_cell-1.txt.gz", chrom="chrX")
    assert (rows_of(alone), alone.chromosomes) == (rows_of(chosen), chosen.chromosomes)
    assert (len(alone), len(Bins.regular(alone.chromosomes, 500_000))) == (616, 333)
