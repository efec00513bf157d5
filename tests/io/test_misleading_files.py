"""Files that look like something that they are not, and files that we write for other programs."""

import shutil
import subprocess

import numpy as np
import pytest
from contact_files import BINS, SIZES, WIDTH, pixels, pixels_of, random_cell, rows_of, text_of

import lj3dkit
from lj3dkit import InputError, read_contacts

CELL = random_cell(120)
HEADER = "## pairs format v1.0\n#columns: readID chrom1 pos1 chrom2 pos2 strand1 strand2"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="x.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


# The header, a row, and how the column is called. c is the cell.
BARCODED = {
    "barcodes": (f"{HEADER} pair_type barcode1 barcode2\n", "{c}:{n} {a} {p} {b} {q} + - UU {c} {c}", "'barcode1'"),
    "CB": (f"{HEADER} CB\n", ". {a} {p} {b} {q} + - {c}", "'CB'"),
    "strange name": (f"{HEADER} umi XC\n", ". {a} {p} {b} {q} + - ACGTAC {c}", "'XC'"),
    "bare pairs": ("", ". {a} {p} {b} {q} + - .. {c} 2", "column 9"),
    "first": ("", "{c} {a} {p} {b} {q}", "column 1"),
    "last": ("", "{a} {p} {b} {q} {c}", "column 5"),
    "after a count": ("", "{a} {p} {b} {q} 1 {c}", "column 6"),
    "juicer": ("", "0 {a} {p} 0 16 {b} {q} 1 {c}", "column 9"),
    "higashi": ("cell_name cell_id chrom1 pos1 chrom2 pos2 count\n", "{c} 0 {a} {p} {b} {q} 1", "'cell_name'"),
}


@pytest.mark.parametrize("names", [("AACCGGTT", "ACGTACGT", "TTGGCCAA"), ("A1,B4", "A2,B5", "well_7")])
@pytest.mark.parametrize("layout", BARCODED)
def test_many_cells_are_never_read_as_one(saved, layout, names):
    header, row, column = BARCODED[layout]
    rows = (row.format(a=a, p=x + 1, b=b, q=y + 1, n=n, c=names[n % 3]) for n, (a, x, b, y) in enumerate(CELL))
    path = saved((header + "\n".join(rows)).replace(" ", "\t"))
    with pytest.raises(InputError, match=f"holds 3 cells in .*{column}.*--cell.*batch"):
        read_contacts(path)
    assert rows_of(read_contacts(path, cell=names[1])) == CELL[1::3]
    with pytest.raises(InputError, match="has no cell 'B'"):
        read_contacts(path, cell="B")


def filled(row, header="", rows=CELL):
    """k is one of three cells, in turn; run is one of three, in order."""
    ends = ({"a": a, "p": x + 1, "b": b, "q": y + 1} for a, x, b, y in rows)
    cells = ({"n": n, "k": n % 3, "run": n // 40, "base": "ACG"[n % 3]} for n in range(len(rows)))
    lines = (row.format(**end, **cell) for end, cell in zip(ends, cells, strict=True))
    return (header + "\n".join(lines)).replace(" ", "\t")


@pytest.mark.parametrize(
    ("header", "row", "cell"),
    [
        *((f"chr1 pos1 chr2 pos2 {name}\n", "{a} {p} {b} {q} {k}", "1") for name in ("cell_idx", "Sample_ID", "well")),
        *(
            ("", "{a} {p} {b} {q} " + name, name.format(k=1, base="C"))
            for name in ("R1.0{k},R2.11", "SRR12345{k}", "0{k}:11:12:04", "Interphase_{k}", "HiC_c{k}", "1{base}1")
        ),
        ("", "{k} {a} {p} {b} {q} 1", "1"),
        ("", "c{k} {k} {a} {p} {b} {q} 1", "c1"),
        ("", "{a},{p},. {b},{q},. c{k}", "c1"),
        ("", "SRR1.{n}_ACGTACGTACGTACG{base} {a} {p} {b} {q} + -", "ACGTACGTACGTACGC"),
        ("", "ACGTACG{base}:SRR1.{n} {a} {p} {b} {q} + -", "ACGTACGC"),
        (f"{HEADER} CB1 CB2\n", ". {a} {p} {b} {q} + - . ACGTAC{base}", "ACGTACC"),
    ],
)
def test_cells_by_other_names(saved, header, row, cell):
    path = saved(filled(row, header))
    with pytest.raises(InputError, match=r"holds 3 cells.*--cell-column none"):
        read_contacts(path)
    assert len(read_contacts(path, cell=cell)) == len(CELL) / 3


def test_cells_numbered_in_order_are_not_counts(saved):
    path = saved(filled("{a} {p} {b} {q} {run}"))
    with pytest.raises(InputError, match="3 cells; give --cell-column 5"):
        read_contacts(path)
    assert rows_of(read_contacts(path, cell_column=5, cell="1")) == CELL[40:80]
    assert read_contacts(path, cell_column="none").count.sum() == 120
    assert read_contacts(saved(filled("{a} {p} {b} {q} 1") + "\nchr1\t5\tchr1\t9\t2")).count.sum() == 122


@pytest.mark.parametrize(("name", "value"), [("distance", "{q}"), ("MAPQ", "3{k}"), ("compartment", "{base}")])
def test_a_note_on_each_contact_is_neither_count_nor_cell(saved, name, value):
    contacts = read_contacts(saved(filled("{a} {p} {b} {q} " + value, f"chr1 pos1 chr2 pos2 {name}\n")))
    assert (rows_of(contacts), set(contacts.count)) == (CELL, {1})


def test_fragment_ids_are_known_by_their_header_or_their_range(saved):
    with pytest.raises(InputError, match="fragment ids"):
        read_contacts(saved(filled("{a} {p} {b} {q}", "chr1 frag1 chr2 frag2\n")))
    rows = [(f"chr{18 + n % 2}", x // 40, "chr19", y // 40) for n, (_, x, _, y) in enumerate(CELL)]
    with pytest.raises(InputError, match="fragment indices"):
        read_contacts(saved(filled("{a} {p} {b} {q}", rows=rows)))


@pytest.mark.parametrize("row", ["read{k} {a} {p} {b} {q}", "SRR7.{k} {a} {p} {b} {q} + -", "{a} {p} {b} {q} {kind}"])
def test_reads_with_several_contacts_and_kinds_of_contact_are_not_cells(saved, row):
    fields = ((a, x + 1, b, y + 1, n // 4, "cis" if a == b else "trans") for n, (a, x, b, y) in enumerate(CELL))
    text = "\n".join(row.format_map(dict(zip([*"apbqk", "kind"], each, strict=True))) for each in fields)
    assert rows_of(read_contacts(saved(text))) == CELL


@pytest.mark.parametrize("resolution", [None, WIDTH])
def test_indices_are_never_read_as_base_pairs(saved, resolution):
    bins = "".join(f"{a} {x // WIDTH} {b} {y // WIDTH} {count}\n" for (a, x, b, y), count in pixels(CELL).items())
    with pytest.raises(InputError, match="bin or fragment indices"):
        read_contacts(saved(bins), resolution=resolution)
    fragments = "".join(f"{1 + x % 9} {a} {x // 97} {b} {y // 97}\n" for a, x, b, y in CELL)
    with pytest.raises(InputError, match="fragment ids"):
        read_contacts(saved(fragments), resolution=resolution)


@pytest.mark.parametrize(("lowest", "mark"), [(0, "_"), (1, "_"), (3, "_"), (3, ".")])
def test_a_cells_chromosome_counts_its_bins_from_0(saved, lowest, mark):
    path = saved(f"{lowest}\t4\t1.0\n4\t9\t2.0\n5\t7\t1.0\n6\t6\t1.0\n", f"cell_7{mark}chr19.txt")
    expected = {
        ("chr19", a * WIDTH, "chr19", b * WIDTH): n for a, b, n in ((lowest, 4, 1), (4, 9, 2), (5, 7, 1), (6, 6, 1))
    }
    assert pixels_of(read_contacts(path, resolution=WIDTH)) == expected


def test_a_bulk_list_counts_from_1_whatever_its_name(saved):
    path = saved("".join(f"{a} {b} 7\n" for a, b in zip(*np.add(np.triu_indices(30), 1), strict=True)), "gm_chr2.txt")
    assert read_contacts(path, resolution=10).pos1.min() == 5


def test_ends_that_fit_both_haplotypes_need_no_mapping_quality(saved):
    rows = [". 1 5 1 90 + + UU 0 0 . .", ". 1 6 1 90 + + UU 0 20 . 1", ". 1 7 1 90 + + UU 0 20 0 1"]
    contacts = read_contacts(saved(f"{HEADER} pair_type mapq1 mapq2 phase1 phase2\n" + "\n".join(rows)))
    assert (contacts.pos1.tolist(), contacts.source.dropped) == ([4, 5], {"MAPQ below 1": 1})


def test_so_they_do_in_a_plain_table(saved):
    path = saved("chr1,pos1,chr2,pos2,mapq1,mapq2,phase1,phase2\n1,5,1,90,0,0,.,.\n1,7,1,90,0,20,0,1\n")
    assert read_contacts(path).pos1.tolist() == [4]


def test_twelve_columns_are_not_always_hic_pros(saved):
    text = "".join(f". {a} {x + 1} . {b} {y + 1} + - 1 0 0 0\n" for a, x, b, y in CELL)
    assert rows_of(read_contacts(saved(text))) == CELL


@pytest.mark.parametrize(
    "marks",
    [
        ("(a)", "(b)"),
        ("|pat", "|mat"),
        (".a", ".b"),
        ("-P", "-M"),
        ("_pat", "_mat"),
        ("_hap1", "_hap2"),
        ("_PATERNAL", "_MATERNAL"),
    ],
)
def test_copies_in_any_spelling(saved, marks, cli, tmp_path):
    a, b = (f"chr1{mark}" for mark in marks)
    path = saved(f"{a} 5 {a} 3000000\n{b} 5 {b} 4000000\n{a} 5 chr2{marks[1]} 9\nchr2{marks[0]} 5 chr_M 9\n")
    contacts = read_contacts(path, chrom="1", assembly="mm10")
    assert contacts.chromosomes == tuple(lj3dkit.Chromosome(name, 195_471_971) for name in ("chr1a", "chr1b"))
    assert read_contacts(path, chrom=b).names == ("chr1b",)
    assert lj3dkit.split_copies([b, a, "chr_M"]) == [("chr1", 1), ("chr1", 0), ("chr_M", -1)]
    rows = (f"{name}\t{n * WIDTH}\t{n}\t{n * n * k}\t{n % 2}\n" for k, name in enumerate((a, b)) for n in range(6))
    ran = cli("export", saved("".join(rows), "x.3dg"), "radial", tmp_path / "a.bedGraph", "--copy", "a")
    assert ran.exit_code == 0, ran.output
    assert [line.split()[0] for line in (tmp_path / "a.bedGraph").read_text().splitlines()[-6:]] == ["chr1"] * 6


def test_a_males_lone_x_is_exported_under_its_own_name(tmp_path):
    bins = lj3dkit.Bins.regular([lj3dkit.Chromosome(name, 30) for name in ("chr1a", "chr1b", "chrXb")], 10)
    structure = lj3dkit.Structure(bins, np.random.default_rng(0).normal(size=(9, 3)))
    for copy, expected in (("a", {"chr1"}), ("b", {"chr1", "chrX"})):
        lj3dkit.write_bedgraph(structure, "radial", tmp_path / copy, copy=copy)
        assert {line.split()[0] for line in (tmp_path / copy).read_text().splitlines()} == expected


@pytest.fixture
def weighted(tmp_path):
    """A cooler whose KR failed on chr2, and whose VC is 0 in one bin."""
    import cooler
    import pandas as pd

    bins = pd.DataFrame(BINS, columns=["chrom", "start", "end"])
    bins = bins.assign(KR=np.where(bins.chrom == "chr2", np.nan, 2), VC=np.where(bins.index == 1, 0, 4.0))
    first, second = np.triu_indices(len(bins))
    cooler.create_cooler(
        str(tmp_path / "x.cool"), bins, pd.DataFrame({"bin1_id": first, "bin2_id": second, "count": 16})
    )
    return tmp_path / "x.cool"


def test_stored_weights_are_named_if_they_suit_the_selection(weighted):
    assert [read_contacts(weighted, chrom=chrom).source.weights for chrom in ("1", "2", None)] == ["KR", "VC", "VC"]
    raw, balanced = (read_contacts(weighted, balance=name) for name in ("none", "VC"))
    assert (set(raw.count), set(balanced.count), balanced.source.weights) == ({16}, {1}, None)
    assert balanced.source.dropped == {"no count (nan)": len(BINS)}
    assert any("'VC' are applied" in note for note in balanced.source.notes)


def test_infinite_pixels_of_a_hic_file_are_dropped(shared):
    path = shared / "data/formats/straw_test.hic"
    contacts = read_contacts(path, balance="VC")
    assert np.isfinite(contacts.count).all() and contacts.source.dropped["no count (nan)"] > 0
    assert read_contacts(path, chrom="1").source.weights == "KR"


@pytest.mark.parametrize("command", ["hickit -i {} -o {}", "pairtools sort {} -o {}"])
def test_other_programs_read_the_pairs_that_we_write(saved, command, tmp_path):
    lj3dkit.write_pairs(read_contacts(saved(text_of("bare four", CELL))), path := tmp_path / "x.pairs")
    lines = [line.split() for line in path.read_text().splitlines()]
    sizes = {words[1]: int(words[2]) for words in lines if words[0] == "#chromsize:"}
    assert sizes.keys() == SIZES.keys() and {"chrom1", "pair_type"} < set(lines[3 + len(sizes)])
    assert all(int(row[2]) < sizes[row[1]] and int(row[4]) < sizes[row[3]] for row in lines[4 + len(sizes) :])
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    subprocess.run(
        [word.format(path if n < 3 else tmp_path / "y.pairs") for n, word in enumerate(command.split())], check=True
    )
    assert len(read_contacts(tmp_path / "y.pairs")) == len(CELL)
