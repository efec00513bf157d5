from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from lj3dkit import Bins, Chromosome, InputError, Structure
from lj3dkit.batch import across
from lj3dkit.batch.similarity import BLOCK, correlations
from lj3dkit.io.locus_pairs import chosen_pairs

MB = 1_000_000


def structure(names=("chr1", "chr2"), seed=0, resolution=MB):
    bins = Bins.regular([Chromosome(name, 10 * MB) for name in names], resolution)
    xyz = np.random.default_rng(seed).normal(size=(len(bins), 3))
    return Structure(bins, xyz, values={"support": np.ones(len(bins))})


@pytest.fixture
def tables(tmp_path):
    def make(structures, pairs=()):
        cells = {name: across.on_common_scale(each) for name, each in structures.items()}
        notes = across.write_across(tmp_path, cells, chosen_pairs(pairs, None), tmp_path / "scratch")
        return SimpleNamespace(notes=notes, **{path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")})

    return make


def test_tables_match_a_direct_sum_whatever_the_size_hand_and_spelling(tables):
    cells = {"a": structure(), "big": structure(("1", "2")), "other": structure(seed=1)}
    cells["big"].xyz[:] = cells["big"].xyz[:, ::-1] * 50 + 7
    centred = np.array([cell.xyz - cell.xyz.mean(axis=0) for cell in cells.values()])
    scaled = centred / np.linalg.norm(centred, axis=2).mean(axis=1)[:, None, None]
    made = tables(cells, [("chr1:2Mb-3Mb", "2:500kb"), ("chr1:1Mb", "chr1:90Mb")])
    np.testing.assert_allclose(made.radial["mean"], np.linalg.norm(scaled, axis=2).mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(made.radial["sd"], np.linalg.norm(scaled, axis=2).std(axis=0, ddof=1), atol=1e-5)
    np.testing.assert_allclose(
        made.distances.distance[::2], np.linalg.norm(scaled[:, 2] - scaled[:, 10], axis=1), atol=1e-5
    )
    np.testing.assert_allclose(
        made.similarity.set_index("cell"), np.corrcoef([pdist(xyz) for xyz in scaled]), atol=1e-4
    )
    assert made.distances.distance[1::2].isna().all()
    assert "chr1:90000000" in made.notes[0]


def test_loci_that_a_cell_lacks_or_does_not_hold_are_not_counted(tables):
    cells = {"a": structure(), "b": structure(("chr2",)), "fine": structure(resolution=MB // 2)}
    cells["a"].values["support"][3] = 0
    made = tables(cells, [("chr1:3.5Mb", "chr2:0")])
    assert made.radial.cells.tolist() == [2, 2, 2, 1] + [2] * 6 + [3] * 10
    assert made.distances.supported.tolist() == [False, False, True]
    assert made.distances.distance.isna().tolist() == [False, True, False]


def test_copies_are_kept_apart(tables):
    cell = structure(("chr1a", "chr1b", "chrX"))
    made = tables({"a": cell}, [("chr1:0", "chr1:5Mb"), ("chr1:0", "chrX:0"), ("chr1a:0", "chr1b:0")])
    assert (made.distances.chain1 + made.distances.chain2).tolist() == [
        *("chr1achr1a", "chr1bchr1b", "chr1achrX", "chr1bchrX", "chr1achr1b")
    ]
    assert made.radial.groupby("chrom").size().to_dict() == {"chr1": 20, "chrX": 10}


def test_correlations_in_blocks_agree_with_pandas(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.random((2 * BLOCK + 3, 40), np.float32)
    values[rng.random(values.shape) < 0.3] = values[5] = np.nan
    values.tofile(tmp_path / "rows")
    expected = pd.DataFrame(values.T).corr(min_periods=3)
    np.testing.assert_allclose(list(correlations(tmp_path / "rows", *values.shape)), expected, atol=1e-6)


def test_pairs_from_a_file(tmp_path):
    path = tmp_path / "loops.bedpe"
    for text in ("chr1\t0\t10\tchr2\t20\t40\tloop\n", "Loops\nchrom1;pos1;chrom2;pos2\n1;5;2;30\n"):
        path.write_text(text)
        assert [(pair.pos1, pair.chrom2[-1], pair.pos2) for pair in chosen_pairs((), path)] == [(5, "2", 30)]
    path.write_text("chr1\t0\t10\n")
    with pytest.raises(InputError, match="should have rows"):
        chosen_pairs((), path)
