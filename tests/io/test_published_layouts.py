"""Layouts of published experiments: barcodes, two species, indices, and binary tables."""

import gzip
import io
import json
import pickle
import zipfile
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from contact_files import BIN_INDEX, BINS, SIZES, WIDTH, pixels, pixels_of, random_cell, rows_of

import lj3dkit
from lj3dkit import InputError, read_contacts
from lj3dkit.io.contacts.assemblies import assembly_sizes

CELL = random_cell(120)
CIS = [row for row in random_cell(300) if row[0] == row[2]]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="x.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def listing(row, rows=CELL, header=""):
    """a and b are chromosomes, p and q positions; k is one of three cells, and m one of two."""
    fields = (
        {"a": a, "x": x, "y": y, "p": x + 1, "b": b, "q": y + 1, "n": n, "k": n % 3, "m": n % 2}
        for n, (a, x, b, y) in enumerate(rows)
    )
    return header + "".join(row.format_map(each) + "\n" for each in fields)


def depths(path, **options):
    return {cell["name"]: cell["contacts"] for cell in lj3dkit.inspect(path, **options)["cells"]}


@pytest.mark.parametrize(
    ("header", "row", "column", "cell", "step"),
    [
        ("", "{a} {p} {b} {q} {k}", 5, "1", 3),
        ("", "{a} {p} {b} {q} 1 {k}", "6", "1", 3),
        ("", "{k} {a} {p} {b} {q}", None, "1", 3),
        ("chr1 pos1 chr2 pos2 Plate well\n", "{a} {p} {b} {q} {k} {m}", ["plate", "6"], "1_1", 6),
        ("chr1 pos1 chr2 pos2 cell\n", "{a} {p} {b} {q} {k}", None, "1", 3),
        ("chr1 pos1 chr2 pos2 bc1 bc2\n", "{a} {p} {b} {q} ACGTAC{k} GGTTAA{m}", None, "ACGTAC1_GGTTAA1", 6),
        ("", "{a} {x} {p} {b} {y} {q} r{n} 60 60 + - ACGTAC{k} GGTTAA{m} HIC_7 9", None, "ACGTAC1_GGTTAA1", 6),
        ("", "ACGTACGTACGT-{k}:r{n} {a} {p} {b} {q} + -", None, "ACGTACGTACGT-1", 3),
    ],
)
def test_cells_by_one_column_or_several(saved, header, row, column, cell, step):
    path = saved(listing(row, header=header))
    assert rows_of(read_contacts(path, cell=cell, cell_column=column)) == CELL[1::step]
    assert list(depths(path, cell_column=column).values()) == [len(CELL) / step] * step


def test_thousands_of_cells_in_any_order_but_not_thousands_of_reads(saved):
    rows = CELL * 100
    with pytest.raises(InputError, match="holds 3,000 cells in column 5"):
        read_contacts(saved("".join(f"{a} {x} {b} {y} well{n % 3000}\n" for n, (a, x, b, y) in enumerate(rows))))
    reads = "".join(f"V30L1C{n // 2} {a} {x + 1} {b} {y + 1}\n" for n, (a, x, b, y) in enumerate(rows))
    assert rows_of(read_contacts(saved(reads))) == CELL


def test_a_cell_column_can_be_denied_or_mistaken(saved):
    path = saved(listing("{a} {p} {b} {q} lane{k}"))
    assert rows_of(read_contacts(path, cell_column="none")) == CELL
    for column in ("CB", 2, 9):
        with pytest.raises(InputError, match=r"can name cells|line 1"):
            read_contacts(path, cell_column=column)


def test_rows_without_a_barcode_belong_to_no_cell(saved):
    contacts = read_contacts(saved("chr1,pos1,chr2,pos2,CB\n1,5,1,9,AC\n1,6,1,9,\n1,7,1,9,.\n"))
    assert (contacts.pos1.tolist(), contacts.source.dropped) == ([4], {"in no cell": 2})


def test_inspect_lists_cells_deepest_first(saved, cli):
    path = saved("cell chr1 pos1 chr2 pos2 count\nA 1 5 1 90 2\nB 1 6 1 90 4\nA 1 7 1 91 1\n")
    assert list(depths(path).items()) == [("B", 4), ("A", 3)]
    assert "Cells 2, named in the column 'cell' Contacts per cell median 3.5 B 4 A 3" in " ".join(
        cli("inspect", path).output.split()
    )
    assert [
        json.loads(cli("inspect", path, "--json", *words).output)["contacts"] for words in (["--pool"], ["--cell", "A"])
    ] == [7, 3]


def test_a_cell_of_a_barcoded_file_folds_as_from_its_own(saved):
    many, own = saved(listing("{a} {p} {b} {q} c{m}")), saved(listing("{a} {p} {b} {q}", CELL[1::2]), "own.txt")
    folds = [lj3dkit.fold(path, cell=cell, resolution="1Mb", models=1) for path, cell in ((many, "c1"), (own, None))]
    assert np.array_equal(*(result.ensemble.xyz for result in folds))


@pytest.mark.parametrize(("mouse", "human"), [("mm10_", "hg38_"), ("mouse_", "human_"), ("GRCm38___", "GRCh38.")])
def test_one_of_two_species_is_kept(saved, mouse, human):
    own = listing(f"{mouse}{{a}} {{p}} {mouse}{{b}} {{q}}")
    assert [c.end for c in read_contacts(saved(own), assembly="mm10", chrom="1").chromosomes] == [195_471_971]
    header = f"#chromsize: {mouse}chr1 9300000\n#chromsize: {human}chr1 250000000\n"
    path = saved(f"{header}{own}{human}chr1 5 {human}chr1 240000000\n{mouse}chr1 5 {human}chr2 7\n")
    with pytest.raises(InputError, match=r"mouse .* and human .*--assembly"):
        read_contacts(path)
    contacts = read_contacts(path, assembly="mm10")
    assert rows_of(contacts) == [(mouse + a, x, mouse + b, y) for a, x, b, y in CELL]
    assert (contacts.source.dropped, contacts.chromosomes[0].end) == ({"other species": 2}, 9_300_000)
    assert any("those of human are left out" in note for note in contacts.source.notes)
    assert rows_of(read_contacts(path, chrom=f"{human}chr1")) == [(f"{human}chr1", 4, f"{human}chr1", 239_999_999)]


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "{a} {p} {q}"), ("", "{a} {p} {q} 1"), ("", "c7 {a} {p} {q} 1"), ("count,binB,chr,binA\n", "1,{q},{a},{p}")],
)
def test_one_chromosome_column(saved, header, row):
    assert rows_of(read_contacts(saved(listing(row, CIS, header)))) == CIS


def test_tables_without_chromosomes(saved):
    import pandas as pd

    frame = pd.DataFrame({"pos2": [9001, 7003], "distance": [5, 6], "pos1": [11, 22]})
    contacts = read_contacts(frame, chrom="X")
    assert (rows_of(contacts), set(contacts.count)) == ([("X", 10, "X", 9000), ("X", 21, "X", 7002)], {1})
    path = saved("cell,pos1,pos2,count\nA,0,2000,3\nB,1000,2000,4\n")
    assert read_contacts(path, cell="B").count.tolist() == [4]
    with pytest.raises(InputError, match="names cells in the column 'cell'"):
        read_contacts(saved("cell,bin1,bin2,count\nA,0,2,3\nB,1,2,4\n"), resolution=WIDTH)
    with pytest.raises(InputError, match="leave out --cell-column"):
        read_contacts(np.ones((3, 3)), resolution=WIDTH, cell_column=1)


def test_a_track_is_not_a_list_of_contacts(saved):
    with pytest.raises(InputError, match="no known layout"):
        read_contacts(saved("".join(f"{name} {start} {end} 3\n" for name, start, end in BINS)))


def test_midpoints(saved):
    assert rows_of(read_contacts(saved(listing("{a} {p}.5 {b} {q}.0")))) == CELL
    with pytest.raises(InputError, match=r"line 121: .*midpoint"):
        read_contacts(saved(listing("{a} {p}.5 {b} {q}.0") + "chr1 5.3 chr1 9.0\n"))


def test_bins_counted_on_each_chromosome(saved):
    path = saved("".join(f"{a} {x // WIDTH} {b} {y // WIDTH} {n}\n" for (a, x, b, y), n in pixels(CELL).items()))
    assert pixels_of(read_contacts(path, format="chromosome-bins", resolution=WIDTH)) == pixels(CELL)


def test_bins_with_one_chromosome_column(saved):
    path = saved("".join(f"{a} {x // WIDTH} {y // WIDTH} {n}\n" for (a, x, _, y), n in pixels(CIS).items()))
    with pytest.raises(InputError, match="--format chromosome-bins"):
        read_contacts(path)
    assert pixels_of(read_contacts(path, format="chromosome-bins", resolution=WIDTH)) == pixels(CIS)


def test_bins_counted_across_the_genome(saved):
    def text(index):
        return "".join(
            f"{index(a, x)} {index(b, y)} {n} 0.3 mouse_{a} mouse_{b}\n" for (a, x, b, y), n in pixels(CELL).items()
        )

    expected = {(f"mouse_{a}", x, f"mouse_{b}", y): n for (a, x, b, y), n in pixels(CELL).items()}
    mm10 = [
        (f"chr{name.upper()}", start)
        for name, size in assembly_sizes("mm10").items()
        for start in range(0, size, WIDTH)
    ]
    for header in ("", "bin1 bin2 count norm chrom1 chrom2\n"):
        path = saved(header + text(lambda *locus: mm10.index(locus)), "c_500000.matrix")
        assert pixels_of(read_contacts(path)) == expected
    path = saved(text(lambda *locus: BIN_INDEX[locus]))
    with pytest.raises(InputError, match="does not lie on its chromosome"):
        read_contacts(path, resolution=WIDTH)
    sizes = saved("human_chr1 70000000\n" + "".join(f"mouse_{name} {size}\n" for name, size in SIZES.items()), "sizes")
    assert pixels_of(read_contacts(path, resolution=WIDTH, chrom_sizes=sizes)) == expected


@pytest.mark.parametrize("form", ["chr1:{}", "DPM[+,AS:1]_chr1:{0}-{0}9"])
def test_sprite_clusters(saved, form):
    clusters = [range(1, 1002), [7], [30, 90], [100, 5000, 800]]
    lines = ["\t".join([f"DPM.Y{n}", *map(form.format, reads), "RPM[+]_chr2:5-9"]) for n, reads in enumerate(clusters)]
    expected = sorted(
        ("chr1", a - 1, "chr1", b - 1) for reads in clusters[1:] for a, b in combinations(sorted(reads), 2)
    )
    assert rows_of(read_contacts(saved("\n".join(lines)))) == expected


def test_parquet(tmp_path):
    import pandas as pd

    frame = pd.DataFrame(CELL, columns=["chrom1", "pos1", "chrom2", "pos2"])
    frame.assign(pos1=frame.pos1 + 1, pos2=frame.pos2 + 1, cell=["a", "b"] * 60).to_parquet(tmp_path / "plain")
    assert rows_of(read_contacts(tmp_path / "plain", cell="b")) == CELL[1::2]
    binary = {name: frame[name].str.encode("ascii") for name in ("chrom1", "chrom2")}
    (binary := frame.assign(pos1=frame.pos1 + 1, pos2=frame.pos2 + 1, **binary)).to_parquet(tmp_path / "binary")
    assert rows_of(read_contacts(tmp_path / "binary")) == rows_of(read_contacts(binary)) == CELL
    frame[:0].to_parquet(tmp_path / "empty")
    with pytest.raises(InputError, match="has no rows"):
        read_contacts(tmp_path / "empty")
    ends = {"chrom": "chrom", "fragment_start": "pos", "fragment_end": "pos"}
    pore_c = pd.DataFrame({f"align{e}_{name}": frame[f"{own}{e}"] for name, own in ends.items() for e in "12"})
    pore_c.assign(read_name="r1", align1_haplotype=2, align2_haplotype=-1, read_length=9).to_parquet(tmp_path / "pore")
    contacts = read_contacts(tmp_path / "pore")
    assert (rows_of(contacts), set(contacts.count), set(contacts.phase1), set(contacts.phase2)) == (
        CELL,
        {1},
        {1},
        {-1},
    )
    (parts := tmp_path / "run/a.parquet").mkdir(parents=True)
    (parts / "_metadata").touch()
    for part in range(2):
        pore_c[part::2].to_parquet(parts / f"part.{part}.parquet")
    pore_c.to_csv(tmp_path / "pore.csv")
    assert rows_of(read_contacts(parts)) == rows_of(read_contacts(parts.parent, cell="a")) == CELL
    assert rows_of(read_contacts(tmp_path / "pore.csv")) == CELL
    frame[["pos1"]].to_parquet(tmp_path / "other")
    with pytest.raises(InputError, match="has the columns pos1; it needs"):
        read_contacts(tmp_path / "other")
    whole = (tmp_path / "plain").read_bytes()
    for damaged in (whole[:900], whole[:8] + bytes(900) + whole[908:], whole[:-300] + bytes(292) + whole[-8:]):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(InputError, match="not a readable Parquet file"):
            read_contacts(tmp_path / "damaged", cell="b")


def test_compressed_coolers_and_their_cells(saved, tmp_path):
    import cooler
    import pandas as pd

    rows = [(BIN_INDEX[a, x], BIN_INDEX[b, y], count) for (a, x, b, y), count in pixels(CELL).items()]
    table, bins = (
        pd.DataFrame(rows, columns=["bin1_id", "bin2_id", "count"]),
        pd.DataFrame(BINS, columns=["chrom", "start", "end"]),
    )
    cooler.create_scool(str(tmp_path / "x.scool"), bins, {"one": table, "two": table[:1]})
    path = saved(gzip.compress((tmp_path / "x.scool").read_bytes()), "x.scool.gz")
    assert pixels_of(read_contacts(path, cell="one")) == pixels(CELL)
    assert depths(path) == depths(tmp_path / "x.scool") == {"one": len(CELL), "two": rows[0][2]}
    with pytest.raises(InputError, match="holds 2 cells"):
        read_contacts(path)
    assert pixels_of(read_contacts(path, pool=True)) == Counter(pixels(CELL)) + Counter(
        dict([next(iter(pixels(CELL).items()))])
    )


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, "x")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (gzip.compress(b"BAM\x01\x10\0\0\0"), "BAM or CRAM"),
        (b"\x26\xfc\x8f\x88\x04\0", "bigWig"),
        (zipped("[Content_Types].xml"), "workbook"),
        (zipped("cell.pairs"), "zip archive"),
        (pickle.dumps([1, 2]), "pickle"),
        (b"\x07\0\x03", "not text, nor a binary format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_binary_files_are_named(saved, content, kind):
    with pytest.raises(InputError, match=kind) as caught:
        read_contacts(saved(content, "x.dat"))
    assert ("workbook" in str(caught.value).partition(" is ")[2]) == (kind == "workbook")


@pytest.mark.parametrize(
    ("name", "options", "total"),
    [
        ("cases/droplet.pairs", {"cell": "AGCTAGCACTACACCT"}, 150),
        ("cases/gage.pairs", {"cell": "A1,B4", "assembly": "mm10"}, 150),
        ("cases/ramani_500000.matrix", {}, 400),
        ("cases/cell.cool.gz", {}, 400),
        ("cases/porec.contacts.parquet", {}, 400),
        ("cases/sprite.clusters", {}, 1166),
        ("cases/phased_mapq.pairs", {}, 1000),
        ("cases/homemade_12col.txt", {}, 245),
        ("cases/schictools_indices.txt", {"format": "chromosome-bins", "resolution": "1Mb"}, 400),
    ],
)
def test_public_layouts(shared, name, options, total):
    assert read_contacts(shared / name, **options).count.sum() == total
