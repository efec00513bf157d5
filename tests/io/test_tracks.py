import gzip

import numpy as np
import pybigtools
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lj3dkit import Bins, Chromosome, InputError
from lj3dkit.io.text import read_table
from lj3dkit.io.tracks import bed_coverage, read_bed, read_track

BINS = Bins.regular([Chromosome("chr1a", 45), Chromosome("chr1b", 45), Chromosome("chr2", 60, 20)], 10)
INTERVAL = st.tuples(st.sampled_from("12"), st.integers(0, 70), st.integers(1, 25), st.integers(-5, 5))


@given(st.lists(INTERVAL, min_size=1, max_size=8))
def test_coverage_and_means_match_a_count_of_bases(tmp_path_factory, intervals):
    path = tmp_path_factory.getbasetemp() / "track.bedGraph"
    path.write_text("track type=bedGraph\n" + "".join(f"{c}\t{s}\t{s + n}\t{v}\n" for c, s, n, v in intervals))
    shares, means = [], []
    for chain, start, end in zip(BINS.chain, BINS.start, BINS.end, strict=True):
        name = BINS.names[chain][3]
        hits = [(base, v) for c, s, n, v in intervals for base in range(s, s + n) if c == name and start <= base < end]
        shares.append(len({base for base, _ in hits}) / (end - start))
        means.append(np.mean([value for _, value in hits]) if hits else np.nan)
    np.testing.assert_allclose(bed_coverage(path, BINS), shares)
    np.testing.assert_allclose(read_track(path, BINS), means)


def test_a_track_of_centres(tmp_path):
    (tmp_path / "cpg.txt").write_text("2 30 0.1\n2 40 0.3\n")
    np.testing.assert_allclose(read_track(tmp_path / "cpg.txt", BINS), [np.nan] * 10 + [0.1, 0.2, 0.3, np.nan])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.bed", "1 5 9\n1 9 5\n", "line 2: the interval ends"),
        ("x.bed", "1 5 9\n1 5 9\n1 9\n", "line 3: column 3 is missing"),
        ("x.bed", "", "no intervals"),
        ("x.reg", "1 0 5 9\n", "Dip-C region"),
    ],
)
def test_bad_masks(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_bed(tmp_path / name)


@pytest.mark.parametrize(("text", "message"), [("1 5 9\n", "no value"), ("7 5 9 1\n", "shares no chromosome")])
def test_bad_tracks(tmp_path, text, message):
    (tmp_path / "x.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_track(tmp_path / "x.txt", BINS)


def test_a_table_from_a_spreadsheet(tmp_path):
    (tmp_path / "x.csv").write_bytes(b'\xef\xbb\xbfCell 1;;\r\n;;\r\nName;X;Y\r\n"a;b";1; 2.5\r\nc;NA;3\r\n')
    table = read_table(tmp_path / "x.csv")
    assert (table.header, table.texts(0), [row.line for row in table.rows]) == (
        ["name", "x", "y"],
        ["a;b", "c"],
        [4, 5],
    )
    np.testing.assert_array_equal(table.numbers(1), [1, np.nan])


@pytest.fixture
def bigwig(tmp_path):
    """Uneven intervals with gaps, as a bigWig without its usual suffix and as a bedGraph."""
    rng, sizes = np.random.default_rng(0), {"chr1": 10_007, "chr2": 4_000}
    rows = [
        (name, int(start), int(end), float(rng.integers(-8, 9)) / 4)
        for name, size in sizes.items()
        for start, end in np.sort(rng.choice(size + 1, 80, replace=False)).reshape(-1, 2)
    ]
    pybigtools.open(str(tmp_path / "x.bw"), "w").write(sizes, iter(rows))
    (tmp_path / "x.bedGraph").write_text("".join("{}\t{}\t{}\t{}\n".format(*row) for row in rows))
    return (tmp_path / "x.bw").rename(tmp_path / "x.dat")


@pytest.mark.parametrize("is_large", [False, True])
def test_a_bigwig_equals_its_bedgraph(bigwig, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("lj3dkit.io.bigwig.WHOLE_BYTES", 0)
        monkeypatch.setattr("lj3dkit.io.bigwig.MAX_WINDOWS", 200)
    bins = Bins.regular([Chromosome("1a", 10_007), Chromosome("1b", 10_007), Chromosome("2", 4_000)], 500)
    expected = read_track(bigwig.with_suffix(".bedGraph"), bins)
    assert np.isfinite(expected).sum() > 40
    np.testing.assert_allclose(read_track(bigwig, bins), expected, atol=1e-12)


def test_a_bigwig_may_be_compressed(bigwig):
    (packed := bigwig.with_suffix(".gz")).write_bytes(gzip.compress(bigwig.read_bytes()))
    np.testing.assert_array_equal(read_track(packed, BINS), read_track(bigwig, BINS))


def test_a_truncated_bigwig_is_named(bigwig, capfd):
    whole = bigwig.read_bytes()
    for length in (10, 70, 400, 700):
        bigwig.write_bytes(whole[:length])
        with pytest.raises(InputError, match="truncated or damaged bigWig"):
            read_track(bigwig, BINS)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("header", ["Value,End,Name,Start,Chr", "score,chromEnd,name,chromStart,chrom\n-,bp,-,bp,-"])
def test_a_track_is_read_by_its_header(tmp_path, header):
    (tmp_path / "x.csv").write_text(f"{header}\n0.5,20,a,0,chr1\n-2,30,b,20,chr1\n")
    assert read_track(tmp_path / "x.csv", Bins.regular([Chromosome("chr1", 30)], 10)).tolist() == [0.5, 0.5, -2]
