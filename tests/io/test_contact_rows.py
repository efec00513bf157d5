"""Which rows are kept, what they mean, and what bad input is told."""

import gzip
from collections import Counter

import numpy as np
import pytest
from contact_files import BED, WIDTH, pixels, pixels_of, random_cell, rows_of, text_of
from hypothesis import given
from hypothesis import strategies as st

from lj3dkit import Chromosome, InputError, ReadOptions
from lj3dkit.io.contacts import assemblies, collect, parser, read_contacts, spill
from lj3dkit.reading import Stream

PAIRS = "## pairs format v1.0\n#columns: readID chr1 pos1 chr2 pos2 strand1 strand2"
GOOD = "chr1 100 chr1 900\n" * 5


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Read text. Options that hold a newline are written to a file too."""
    monkeypatch.chdir(tmp_path)

    def read(text, name="x.txt", **options):
        for option, value in options.items():
            if isinstance(value, str) and "\n" in value:
                (tmp_path / option).write_text(value)
                options[option] = option
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_contacts(name, **options)

    return read


ENDS = st.tuples(st.sampled_from(["2", "10", "X"]), st.integers(0, 4).map(lambda n: n * 700), st.sampled_from("01."))


@given(rows=st.lists(st.tuples(ENDS, ENDS), min_size=1, max_size=40), is_long=st.booleans())
def test_repeats_and_mirrors_are_one_contact_in_lists_of_any_length(tmp_path_factory, rows, is_long):
    path = tmp_path_factory.getbasetemp() / "property.con"
    path.write_text("".join("{},{},{}\t{},{},{}\n".format(*first, *second) for first, second in rows))
    with pytest.MonkeyPatch.context() as patch:
        if is_long:
            for module, name, value in ((collect, "EXACT_ROWS", 0), (collect, "_RUN_ROWS", 5), (spill, "BATCH", 4)):
                patch.setattr(module, name, value)
            patch.setattr(parser, "BLOCK", 100)
        contacts = read_contacts(path, resolution=1000)

    def binned(*ends):
        return tuple(sorted((name, position // 1000, phase) for name, position, phase in ends))

    distinct, found = {tuple(sorted(row)) for row in rows}, Counter()
    phases = (np.full(len(contacts), -1) if phase is None else phase for phase in (contacts.phase1, contacts.phase2))
    for (a, x, b, y), first, second, count in zip(rows_of(contacts), *phases, contacts.count, strict=True):
        found[binned((a, x, "01."[first]), (b, y, "01."[second]))] += count
    assert found == Counter(binned(*row) for row in distinct)
    assert contacts.source.dropped.get("repeated", 0) == len(rows) - len(distinct)
    assert contacts.bin_size == (1000 if is_long else None)
    assert list(contacts.names) == [name for name in ("2", "10", "X") if name in contacts.names]
    loci = np.c_[contacts.chrom1, contacts.pos1, contacts.chrom2, contacts.pos2].tolist()
    assert all(row[:2] <= row[2:] for row in loci)
    assert contacts.phase1 is not None or loci == sorted(loci)


def test_long_binned_input_is_coarsened_while_it_is_read(read, monkeypatch):
    monkeypatch.setattr(collect, "EXACT_ROWS", 10)
    cell = random_cell(500)
    contacts = read(text_of("bg2", cell), resolution=2 * WIDTH)
    assert (contacts.bin_size, len(contacts)) == (2 * WIDTH, len(pixels(cell, width=2 * WIDTH)))
    assert pixels_of(contacts, 2 * WIDTH) == pixels(cell, width=2 * WIDTH)
    assert read(text_of("pairs", cell)).bin_size is None  # its depth, not its length, must choose the resolution
    monkeypatch.setattr(collect, "CELL_ROWS", 10)
    assert read(text_of("pairs", cell)).bin_size == 1000


def test_selection_matches_a_filter_by_hand(read):
    cell = random_cell(400)
    text, mask = text_of("pairs", cell), "track name=x\n1\t2000000\t3000000\n1\t2500000\t3500000\n"
    options = {"region": "1:1Mb-8,000,000", "chrom": "X", "exclude": mask}

    def is_kept(name, position):
        return name == "chrX" or (name == "chr1" and 1e6 <= position < 8e6 and not 2e6 <= position < 3.5e6)

    for contacts in (read(text, **options), read_contacts(read(text), **options | {"exclude": "exclude"})):
        assert rows_of(contacts) == [row for row in cell if is_kept(*row[:2]) and is_kept(*row[2:])]
        assert contacts.chromosomes == (Chromosome("chr1", 8_000_000, 1_000_000), Chromosome("chrX", 4_100_000))
        assert contacts.source.rows == 400 == len(contacts) + sum(contacts.source.dropped.values())


def test_a_mask_that_ends_on_a_bin_edge_spares_the_next_bin(read):
    contacts = read("1 0 100 1 200 300 1\n1 100 200 1 200 300 2\n", exclude="chr1 50 100\n")
    assert (contacts.count.tolist(), contacts.source.dropped) == ([2], {"excluded": 1})


def test_copies(read):
    named = "1(pat) 5 1(pat) 9\n1(mat) 5 1(mat) 8\n1(mat) 5 2(pat) 7\n"
    assert read(named, chrom="chr1", assembly="GRCh37").chromosomes == tuple(
        Chromosome(name, 249_250_621) for name in ("1a", "1b")
    )
    assert read(named, chrom="1(mat)").names == ("1b",)
    assert read("1,5,0\t1,9,1\n2,5,0\t2,9,.\n", chrom="chr1a").names == ("1",)


def test_sizes_come_from_the_most_trusted_source(read):
    header = PAIRS.replace("\n", "\n#chromsize: chr1 5000\n#chromsize: chrY 900\n") + "\n. chr1 1 chr1 80 + +\n"
    assert read(header, assembly="mm9", chrom_sizes="1\t7000\n").chromosomes == (Chromosome("chr1", 7000),)
    assert read(header, assembly="mm9").chromosomes == (Chromosome("chr1", 5000),)
    assert "without contacts are left out (chrY)" in read(header).source.notes[0]
    assert read("1 0 chr1 80\n", assembly="mm9").chromosomes == (Chromosome("chr1", 197_195_432),)
    assert rows_of(read("1 0 1 80\n")) == [("1", 0, "1", 79)]


@pytest.mark.parametrize("header", ["", "#chromsize: chr1 5000\n"])
@pytest.mark.parametrize("first", [{}, {"region": "chr1:0-900"}, {"assembly": "mm10"}])
@pytest.mark.parametrize("second", [{"assembly": "mm9"}, {"chrom_sizes": "sizes"}])
def test_sizes_given_later_rank_as_if_given_at_once(read, tmp_path, header, first, second):
    (tmp_path / "sizes").write_text("chr1 7000\n")
    selected = read_contacts(read(header + GOOD, **first), chrom="1")
    assert read_contacts(selected, **second).chromosomes == read(header + GOOD, **first | second).chromosomes


def test_assemblies_match_bioframe():
    import bioframe

    for name in assemblies.known_assemblies().keys() - {"danRer11"}:  # bioframe 0.8 gives it danRer10's chromosomes
        about, size_of = (
            bioframe.assembly_info(name),
            assemblies.size_sources(Stream(), ReadOptions(assembly=name))[name],
        )
        for alias, chrom in [*zip(about.chromnames, about.chromnames, strict=True), *about.alias_dict.items()]:
            assert size_of(alias) == about.chromsizes[chrom], (name, alias)
        for chrom, base in assemblies.assembly_column(name, "centromeres").items():
            assert about.cytobands.query(f"chrom == '{chrom}' and stain == 'acen'")["end"].min() == int(base)
    assert sum(assemblies.assembly_sizes("GRCz11").values()) == 1_345_118_429
    size_of = assemblies.size_sources(Stream(), ReadOptions(assembly="GRCh38"))["GRCh38"]
    assert [size_of(name) for name in ("NC_000001.11", "MT", "x9")] == [248_956_422, 16_569, None]


def test_scaffolds(read):
    text = "chr1 1 chr1 9\nchr1 1 chrM 9\nchrUn_gl000220 1 chr1 9\nchr1_random 1 GL000192.1 9\n"
    assert read(text).source.dropped == {"scaffolds and organelles": 3}
    assert len(read(text, scaffolds=True)) == 4
    assert len(read(text, chrom=["1", "M"])) == 2


def test_pair_types_and_unmapped_legs(read):
    rows = [". ! 0 chr1 9 - + NU", ". chr1 1 chr1 9 + + DD", ". chr1 1 chr1 8 + + uR", ". chr1 1 chr1 7 + + WW"]
    for header in (PAIRS + " pair_type\n", ""):
        contacts = read(header + "\n".join(rows))
        assert rows_of(contacts) == [("chr1", 0, "chr1", 7)]
        assert contacts.source.dropped == {"marked as duplicate": 1, "not mapped uniquely": 2}
    assert read(". ! 0 chr1 9 - +\n. chr1 1 chr1 9 + +\n").source.dropped == {"unmapped": 1}


def test_mapping_quality(read):
    text = "".join(f"r 0 1 5 0 16 1 {100 + mapq} 1 60 {mapq}\n" for mapq in (0, 10, 40))
    assert (read(text).source.dropped, len(read(text, min_mapq=30))) == ({"MAPQ below 1": 1}, 1)


@pytest.mark.parametrize(
    "names", ["phase0 phase1 phase_prob00 phase_prob01 phase_prob10 phase_prob11", "phase1 phase2 p00 p01 p10 p11"]
)
def test_phases_follow_their_ends(read, names):
    rows = [". 1 9 1 1 + + 0 . .4 .4 .1 .1", ". 1 2 1 9 + + . . .05 .05 .8 .1", ". 1 3 1 9 + + . . .25 .25 .25 .25"]
    contacts = read(f"{PAIRS} {names}\n" + "\n".join(rows))
    assert (contacts.phase1.tolist(), contacts.phase2.tolist()) == ([-1, 1, -1], [0, 0, -1])


def test_ends_that_pairtools_cannot_phase_are_unknown(read):
    contacts = read(f"{PAIRS} pair_type phase1 phase2\n. 1 5 X 9 + + UU 1 !\n. ! 0 1 9 - + MU ! 0\n")
    assert (contacts.phase1.tolist(), contacts.phase2.tolist()) == ([1], [-1])


def test_hic_pro_alleles(read):
    contacts = read("r 1 1 + 1 9 - 30 a b 42 42 1-2\nr 1 2 + 1 9 - 30 a b 42 42 3-1\n")
    assert (contacts.phase1.tolist(), contacts.phase2.tolist()) == ([0, -1], [1, 0])


@pytest.mark.parametrize(
    ("groups", "kept"),
    [("7 8 9 7", [1, 2]), ("1.1 2.1 0.1 2.0 0.1 1.0 3.1 0.0 0.0", [0, 4, 6])],
)
def test_ambiguous_ncc_groups_are_dropped(read, groups, kept):
    rows = (f"1 {n + 1} 0 0 0 + 1 0 99 0 0 - {group} 1 0\n" for n, group in enumerate(groups.split()))
    assert read("".join(rows)).pos1.tolist() == kept


def test_a_table_of_several_cells(read):
    text = "cell_id,chrom1,pos1,chrom2,pos2\nA,1,5,1,9\nB,1,6,1,9\n"
    assert read(text, cell="B").pos1.tolist() == [5]
    with pytest.raises(InputError, match=r"2 cells in the column .cell_id. \(A, B\); choose one with --cell"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        ",chrom1,pos1,chrom2,pos2,n\n0,1.0,5,1.0,100000,3\n1,1.0,6,1.0,9,2\n",  # pandas
        '"chr1" "pos1" "chr2" "pos2" "count"\n"1" "1" 5 "1" 1e+05 3\n"2" "1" 6 "1" 9 2\n',  # R
        "Cell 7\npos2;count;chr1;chr2;pos1\nbp;;;;bp\n100000;3;1;1;5\n9;2;1;1;6\n",
    ],
)
def test_tables_from_other_programs(read, text):
    contacts = read(text)
    assert (rows_of(contacts), contacts.count.tolist()) == ([("1", 4, "1", 99_999), ("1", 5, "1", 8)], [3, 2])


def test_three_decimals_are_read_where_they_cannot_be_thousands(read):
    assert rows_of(read("1 3.000 1 20.000\n1 4000.000 1 5000.000\n")) == [("1", 2, "1", 19), ("1", 3999, "1", 4999)]


def test_a_dump_of_one_chromosome_may_hold_both_triangles(read):
    assert read("0 1000 5\n1000 0 5\n1000 1000 4\n0 2000 nan\n").count.tolist() == [5, 4]


def test_counts(read):
    contacts = read("0 1000 0.5\n1000 0 0.5\n0 2000 nan\n1000 2000 0\n2000 2000 2.7\n")
    assert (contacts.count.tolist(), contacts.bin_size) == ([0.5, 2.7], 1000)
    assert contacts.source.dropped == {"no count (nan)": 1, "zero count": 1, "mirror image": 1}
    assert read("0 1000 1\n1000 0 2\n0 2000 1\n2000 0 1\n", format="positions").count.tolist() == [3, 2]
    assert read("1\t0\t10\t1\t10\t20\t\n" + "1\t0\t10\t1\t20\t30\t3\n" * 2).count.tolist() == [6]
    assert read_contacts(np.array([[0, 1], [3, 0]]), resolution=10).count.tolist() == [2]


@pytest.mark.parametrize(("start", "end"), [(0, 1000), (1, 1000), (0, 999), (0, 0)])
def test_bins_in_any_convention(read, start, end):
    contacts = read(
        "".join(f"1 {x + start} {x + end} 1 {y + start} {y + end} 2\n" for x, y in ((0, 1000), (1000, 4000)))
    )
    assert (contacts.bin_size, contacts.pos1.tolist(), contacts.pos2.tolist()) == (1000, [500, 1500], [1500, 4500])


@pytest.mark.parametrize("matrix_base", [0, 1])
@pytest.mark.parametrize("bed_base", [0, 1, None])
def test_hic_pro_ids_from_0_or_1(read, matrix_base, bed_base):
    bed = "".join(f"1 {n}001 {n + 1}000 {'' if bed_base is None else n + bed_base}\n" for n in range(4))
    contacts = read("".join(f"{i + matrix_base} {j + matrix_base} 5\n" for i, j in ((0, 1), (2, 3))), bins=bed)
    assert (contacts.pos1.tolist(), contacts.pos2.tolist()) == ([500, 2500], [1500, 3500])


def test_a_dense_matrix_is_its_region_or_holds_it():
    matrix = np.eye(4, k=1) * [0, 1, 2, 3]
    assert read_contacts(matrix, resolution=10, region="1:100-140").pos1.tolist() == [105, 115, 125]
    assert read_contacts(matrix, resolution=10, region="1:10-30").count.tolist() == [2]


def test_empty_cells_of_a_dense_matrix_are_missing(read):
    contacts = read(",0,1,2,3\n0,,,,\n1,,5,,2\n2,,,,\n3,,2,,1\n", resolution=10)
    assert (contacts.pos1.tolist(), contacts.pos2.tolist()) == ([15, 15, 35], [15, 35, 35])


def test_uneven_bins_follow_the_selection(read):
    bins = "1 0 30\n1 30 100\n1 150 160\n1 160 200\n2 0 70\n"
    whole = read("\n".join(["1 1 1 1 1"] * 5), bins=bins)
    part = read_contacts(whole, region="1:30-160")
    assert (whole.bin_size, len(whole.uneven_bins), whole.uneven_bins.names) == (None, 5, ("1", "2"))
    assert (part.uneven_bins.start.tolist(), part.pos2.tolist()) == ([30, 150], [65, 155, 155])


BAD = [
    ("", {}, "holds no contacts"),
    (PAIRS, {}, "holds no contacts"),
    ("just some words\n", {}, "line 1: found no row of contacts"),
    ("chr1 100 chr2\n" * 5, {}, "line 1: found 3 columns.*column missing"),
    ("chr1 100\n" + GOOD, {}, "line 1: found 2 columns"),
    (GOOD + "\nchr1 100 chr1\n", {}, "line 7: found 3 columns"),
    (GOOD + "chr1 100 chr1 900 5\n", {}, "line 6: found 5 columns"),
    (GOOD + "chr1 1OO chr1 900\n", {}, "line 6: column 2 holds '1OO'"),
    (GOOD + "chr1 1.5 chr1 900\n", {}, "line 6: column 2 holds '1.5'"),
    (GOOD + "chr1 NA chr1 900\n", {}, "line 6: column 2 holds 'NA'"),
    (GOOD + "# note\nchr1 -7 chr1 900\n", {}, "line 7: column 2 holds '-7'"),
    (GOOD + "chr1 -7 chr1 900\n", {}, "line 6: a position is negative"),
    (GOOD + f"chr1 {10**30} chr1 900\n", {}, "line 6"),
    (GOOD.replace(" ", "\t") + "\t100\tchr1\t900\n", {}, "line 6: column 1 is missing"),
    ("1;2;3\n1;3;3\n1;4;3\n1;5;2,5\n", {"resolution": 10}, "line 4.*decimal point"),
    ("1,5,0\t1,9,0\n" * 3 + "1,5,2\t1,9,0\n", {}, "line 4: a haplotype"),
    ("chrom1 pos1 chrom2\n1 5 1\n1 6 2\n", {"resolution": 10}, "lacks a chromosome or position"),
    (GOOD + "#N/A 5 chr1 9\n", {}, "line 6: '#N/A' is not a chromosome"),
    ("chr1\t1,000\tchr1\t2,000\n", {}, "line 1: column 2 holds '1,000'.*thousands"),
    ("".join(f"1 5 9 1 20 70 {n}\n" for n in range(20)), {}, "bg2 or as bedpe"),
    ("chr1\t3.000\tchr1\t20.000\n" * 3, {}, "line 1: column 2 holds '3.000', which may mean 3 or 3000"),
    (GOOD, {"exclude": "chr1 0 500\nchr1 600 3.000\n"}, "line 2: column 3 holds '3.000'"),
    ("1 50000 2 90000 0\n1 70000 1 80000 1\n", {}, "like haplotypes.*--format four-column"),
    ("2 50000 0 90000 1\n2 70000 1 80000 1\n", {}, "like haplotypes. Is a column missing"),
    ("0 1000 5\n1000 0 2\n1000 1000 4\n2000 3000 1\n", {}, "two different chromosomes"),
    ("0 1000 1\n3000 0 1\n", {}, "do not mirror each other.*--format positions"),
    ("1\t0\t100\t1\t100\t200\t1,5\n1\t0\t100\t1\t200\t300\t1,5\n", {}, "column 7 holds '1,5'"),
    ("chr,binA,binB,count\n1,0,1000,2\nTotal,0,1000,2\n", {}, "line 3: 'Total' is not a chromosome"),
    (f"{PAIRS} pair_type\n. 1 5 1 9 + + UU\n. 1 6 1 9 + + UU.\n", {}, "line 4: a pair type"),
    ("name id pos1 chrom2 pos2 count\nc 1 5 1 9 1\n", {}, r"header \('name id.*lacks a chromosome"),
    ("fend1 fend2 count\n5 9 1\n", {}, "fragment ids"),
    ("#chromosome: chr1 1000\nread\tchr1!5!9!+!.!60!1\tchr1!50!90!+!.!60!1\n", {}, "line 2.*segments"),
    ("chr1 5 chr1 196000000\n" * 2, {"assembly": "mm10"}, r"line 1.*196,000,000.*mm10: 2\..*fit mm9"),
    (GOOD, {"assembly": "mm99"}, "unknown assembly.*mm10"),
    (GOOD, {"chrom_sizes": "chr9 1000\n"}, "none of the chromosomes"),
    (GOOD, {"chrom_sizes": "chr1 1000\nchr2\nchr3 5\n"}, "line 2: column 2 is missing"),
    (GOOD, {"exclude": "II 1 5\n"}, "shares no chromosome"),
    (GOOD, {"exclude": "1 0 1000\n"}, r"no contacts are left.*excluded: 5"),
    (GOOD, {"resolution": "0.5"}, "give the unit"),
    (GOOD, {"resolution": 10, "assembly": "hg38"}, "limit is 5,000,000"),
    (GOOD, {"region": "chr1"}, "not a region"),
    (GOOD, {"region": "chr1:9-5"}, "must end after"),
    (GOOD, {"format": "bam"}, "unknown format"),
    (GOOD, {"format": "ncc"}, "line 1: found 4 columns"),
    (GOOD, {"bins": BED}, "has its own positions"),
    (GOOD, {"chromosome": "1"}, "not an option"),
    ("5 9\n", {"chrom": ["1", "2"]}, "one name"),
    ("scaffold_1 5 scaffold_1 9\n", {}, "--scaffolds keeps"),
    ("1 2 5\n2 3 4\n", {}, "give --resolution"),
    ("1 2 5\n2 3 -4\n", {"resolution": 10}, "line 2: the count is -4"),
    ("1 2 5\n2 3 1e300\n", {"resolution": 10}, r"line 2: the count is 1e\+300"),
    ("1 2 1e-320\n", {"resolution": 10}, "zero count: 1"),
    ("1 2 5\n2 3 4\n1 3 2\n", {"resolution": 10}, "dense or as three-column"),
    ("1 20001 5\n2 30007 4\n", {"resolution": 1000}, "bin indices or base pairs"),
    ("1 2 5\n2 99 4\n", {"bins": BED}, "line 2: a bin id is not in"),
    ("1 2 5\n2 3 4\n", {"name": "x.matrix", "resolution": 10}, "needs its bins"),
    ("1 0 10 1 10 20 . 3\n1 0 10 1 20 30 . 4\n", {}, "bedpe or as bedpe-counts"),
    ("1 0 10 1 10 20 3\n" * 3 + "1 30 20 1 20 30 4\n", {}, "line 4: an interval ends before"),
    (("1 " * 20 + "\n") * 19, {"resolution": 10}, "19 rows of 20 numbers"),
    (("1," * 19 + "1\n") * 19 + "1,1", {"resolution": 10}, "line 20: found 2 numbers"),
    ("0 " * 30_000, {"resolution": 10}, "limit for a dense matrix"),
    (gzip.compress(text_of("pairs", random_cell(500)).encode())[:-200], {"name": "x.gz"}, "truncated"),
    (GOOD.encode("utf-16"), {}, "not UTF-8"),
]


@pytest.mark.parametrize(("text", "options", "message"), BAD, ids=[message for *_, message in BAD])
def test_bad_input_is_explained(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_the_line_is_named_far_into_a_file(read, monkeypatch):
    monkeypatch.setattr(parser, "BLOCK", 500)
    with pytest.raises(InputError, match=r"x\.txt, line 602: position 9,000 lies beyond"):
        read("chr1 1 chr1 9\r\n\r\n" * 300 + "# note\nchr1 1 chr1 9000\n", chrom_sizes="chr1 1000\n")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent.pairs", "does not exist"),
        ([[1, 2]], "from a list"),
        (np.ones((5, 3)), "square"),
        (np.zeros((3, 3)), "no contacts"),
        (-np.eye(3), "row 1, column 1"),
        (np.broadcast_to(1.0, (90_000, 90_000)), "limit"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(InputError, match=message):
        read_contacts(source, resolution=1000)
