"""The further layouts, binary files and side tables, damaged at random, give finite numbers or a message."""

import json
import random
from contextlib import suppress

import numpy as np
import pytest
from contact_files import BIN_INDEX, SIZES, WIDTH, matrix_of, pixels, random_cell
from damage import survives

import lj3dkit
from lj3dkit.batch.sheets import Barcodes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TIMES = 12
CELL = random_cell(14)
CIS = [row for row in random_cell(60) if row[0] == row[2]]


def listed(row, contacts=CELL):
    """a and b are chromosomes, p and q positions, i and j bins on them, u and v bins of the genome; k is a cell."""
    places = (
        {"a": a, "p": x + 1, "i": x // WIDTH, "u": BIN_INDEX[a, x], "k": n % 2}
        | {"b": b, "q": y + 1, "j": y // WIDTH, "v": BIN_INDEX[b, y], "c": count}
        for n, ((a, x, b, y), count) in enumerate(pixels(contacts).items())
    )
    return "".join(row.format_map(each) + "\n" for each in places)


ON_CHR1 = [row for row in CIS if row[0] == "chr1"]
LAYOUTS = {
    "a column of cells": ("chr1 pos1 chr2 pos2 cell\n" + listed("{a} {p} {b} {q} c{k}"), {"cell": "c1"}),
    "barcodes in read names": (listed("ACGTACGTACGT-{k}:r {a} {p} {b} {q} + -"), {"pool": True}),
    "two species": (listed("mm10_{a} {p} mm10_{b} {q}") + "hg38_chr1 5 hg38_chr1 900000\n", {"assembly": "mm10"}),
    "one-chromosome": (listed("{a} {p} {q}", CIS), {}),
    "positions": ("pos1,pos2,count\n" + listed("{p},{q},{c}", ON_CHR1), {}),
    "chromosome-bins": (listed("{a} {i} {b} {j} {c}"), {"format": "chromosome-bins"}),
    "bin-indices": (listed("{i} {j} {c}", [row for row in ON_CHR1 if row[1] >= WIDTH]), {"format": "bin-indices"}),
    "schicluster": (listed("{i} {j} {c}", ON_CHR1), {"format": "schicluster"}),
    "ramani": (listed("{u} {v} {c} 0.3 mouse_{a} mouse_{b}"), {"chrom_sizes": True}),
    "sprite": (listed("DPM.Y{k}\t{a}:{p}\t{b}:{q}\tchr1:77"), {}),
}


@pytest.fixture(scope="module")
def truth():
    return lj3dkit.simulate(2, length="3Mb", resolution="500kb", depth=1).truth


@pytest.mark.parametrize("name", LAYOUTS)
def test_published_layouts(name, tmp_path):
    text, options = LAYOUTS[name]
    if "chrom_sizes" in options:
        options = {"chrom_sizes": tmp_path / "sizes"}
        options["chrom_sizes"].write_text("".join(f"mouse_{name} {size}\n" for name, size in SIZES.items()))
    survives(lambda path: lj3dkit.inspect(path, resolution=WIDTH, **options), text, tmp_path / "c_chr1.txt", TIMES)


def size_of(path):
    structure = lj3dkit.read_structure(path)
    assert (structure.bins.start < structure.bins.end).all()
    return lj3dkit.radius_of_gyration(structure.xyz)


def test_traces(truth, tmp_path):
    lj3dkit.write_structure(truth, path := tmp_path / "x.csv", assembly="mm10")
    survives(size_of, path.read_text(), path, 3 * TIMES)
    spots = "".join(
        f"chr2 {1000 * n} {1000 * n + 300} {x:.3f} {y:.3f} {z:.3f}\n" for n, (x, y, z) in enumerate(truth.xyz)
    )
    survives(size_of, f"##format=sw1 name=x genome=mm10\ntrace 0\n{spots}", tmp_path / "x.swt", 3 * TIMES)


def test_tracks_and_sheets(truth, tmp_path):
    def track(path):
        values = lj3dkit.read_track(path, truth.bins)
        return values[~np.isnan(values)].tolist()

    def fish(path):
        return lj3dkit.read_fish(path).distance.tolist()

    def sheet(path):
        return Barcodes(path).columns([["a"], ["b"]], ())

    survives(track, "chrom\tstart\tend\tvalue\n" + listed("{a}\t{p}\t9{p}\t{c}"), tmp_path / "x.txt", 3 * TIMES)
    survives(
        fish, "chrom1,pos1,chrom2,pos2,distance\n" + listed("{a},{p},{b},{q},0.{c}"), tmp_path / "x.txt", 3 * TIMES
    )
    survives(sheet, "cell,type,age\na,T,3\nb,B,4.5\nc,B,7\n", tmp_path / "x.csv", 3 * TIMES)


@pytest.mark.parametrize("suffix", ["npy", "mcool", "sw"])
def test_binary_files(suffix, truth, examples, tmp_path, capfd):
    path, read = tmp_path / f"x.{suffix}", lambda path: lj3dkit.inspect(path, resolution=WIDTH)
    match suffix:
        case "npy":
            np.save(path, matrix_of(CELL))
        case "mcool":
            path.write_bytes((examples / "bulk.mcool").read_bytes())
        case "sw":
            lj3dkit.write_structure(truth, path, assembly="mm10")
            read = size_of
    read(path)
    whole, rng = path.read_bytes(), random.Random(0)
    for _ in range(TIMES):
        start = rng.randrange(len(whole))
        rest = whole[start + 4 :] if rng.random() < 0.8 else b""
        path.write_bytes(whole[:start] + rng.randbytes(4) + rest)
        with suppress(lj3dkit.InputError):
            json.dumps(read(path), allow_nan=False)
    assert not capfd.readouterr().err


def test_a_bigwig_with_damaged_values(truth, tmp_path, capfd):  # Rust prints its panic
    rows, path = [("chr1", 500_000 * n, 500_000 * n + 900, n / 2) for n in range(6)], tmp_path / "x.bw"
    pytest.importorskip("pybigtools").open(str(path), "w").write({"chr1": 3_000_000}, iter(rows))
    whole = bytearray(path.read_bytes())
    values = int.from_bytes(whole[16:24], "little") + 8  # past the count of blocks
    whole[values : values + 8] = bytes(8)
    path.write_bytes(whole)
    with pytest.raises(lj3dkit.InputError, match="damaged bigWig"):
        lj3dkit.read_track(path, truth.bins)
