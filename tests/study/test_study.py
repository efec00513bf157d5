"""Studies of made-up results, whose structures and groups are known."""

import shutil
import sys
from dataclasses import replace

import anndata
import cooler
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

import lj3dkit
from lj3dkit import Bins, Chromosome, InputError, Structure
from lj3dkit.analysis.embedding import embed, standardise
from lj3dkit.io.structures.archive import write_archive
from lj3dkit.io.tables import read_columns, write_csv
from lj3dkit.study import differences, distance_maps, study
from lj3dkit.study.contrasts import Contrast, _compared, _covariate
from lj3dkit.study.regression import adjusted_difference

MB = 1_000_000
BINS = Bins.regular([Chromosome(name, 20 * MB) for name in ("chr1a", "chr1b", "chr2a", "chr2b")], MB)
SWAPPED = np.r_[20:40, 0:20, 40:80]
SHAPES = np.random.default_rng(0).normal(size=(2, 80, 3))
PAIR = "chr1:2.5Mb", "chr2:4.5Mb"


def scaled(xyz):
    xyz = xyz - xyz.mean(axis=0)
    return xyz / np.linalg.norm(xyz, axis=1).mean()


def write_batch(root, models, arbitrary=("chr1", "chr2"), cis_only=False):
    rows, chromosomes = [], tuple(Chromosome(name, 20 * MB) for name in BINS.names)
    for number, (name, xyz) in enumerate(models.items()):
        near = np.triu(cdist(xyz, xyz) < 2, 1) & (np.equal.outer(BINS.chain, BINS.chain) | (not cis_only))
        first, second = np.nonzero(near | np.eye(80, k=1, dtype=bool) & np.equal.outer(BINS.chain, BINS.chain))
        chain, centre = BINS.chain.astype(np.int16), BINS.centre.astype(np.int64)
        ends = chain[first], centre[first], chain[second], centre[second]
        contacts = lj3dkit.Contacts(chromosomes, *ends, np.ones(len(first)))
        ensemble = lj3dkit.Ensemble(
            BINS, xyz[None], np.zeros(1), values={"support": contacts.binned(BINS).per_bead(80)}
        )
        (folder := root / "cells" / str(number)).mkdir(parents=True)
        result = lj3dkit.Result(ensemble, 0, contacts, np.zeros(0), {"arbitrary_copies": list(arbitrary)}, {})
        write_archive(result, folder / "ensemble.npz")
        rows.append([name, f"cells/{number}", f"{name}.pairs", 1000 + 100 * (number // 2 % 3), MB])
    write_csv(root / "cells.csv", ["cell", "folder", "input", "contacts", "resolution"], rows)
    return root


@pytest.fixture(scope="module")
def models():
    rng = np.random.default_rng(1)
    return {f"{n:03}": (n + 1) ** 0.1 * (SHAPES[n % 2] + rng.normal(scale=0.05, size=(80, 3))) for n in range(12)}


@pytest.fixture(scope="module")
def made(tmp_path_factory, models):
    root = write_batch(tmp_path_factory.mktemp("study"), models)
    rows = "".join(f"{name};{'AB'[int(name) % 2]};{int(name) // 6}\n" for name in reversed(models))
    (root / "sheet.csv").write_text(f"My cells\n\nCell;Cell type;day/night\n{rows}")
    (root / "t.bedGraph").write_text(
        "".join(f"{c}\t{n * MB}\t{n * MB + MB}\t{n * c}\n" for c in (1, 2) for n in range(20))
    )
    return study(root, sheet=root / "sheet.csv", track=root / "t.bedGraph")


def test_a_study_holds_cells_by_loci_with_their_sheet(made, models):
    data = anndata.read_h5ad(made.path)
    radii = np.array([np.linalg.norm(scaled(xyz), axis=1) for xyz in models.values()])
    assert data.obs_names.tolist() == list(models)
    assert data.obs["Cell type"].tolist() == list("AB" * 6)
    assert data.obs["day_night"].tolist() == [0] * 6 + [1] * 6
    assert data.var.loc["chr2:3000000-4000000"].tolist() == ["chr2", 3 * MB, 4 * MB, "chr2", 6]
    assert data.layers["radial"] == pytest.approx(radii.reshape(12, 2, 2, 20).mean(axis=2).reshape(12, 40), abs=1e-5)
    gyration = [lj3dkit.radius_of_gyration(scaled(models["003"])[beads]) for beads in BINS.slices[2:]]
    assert data.obsm["territory_gyration"].loc["003", "chr2"] == pytest.approx(np.mean(gyration))
    assert np.isfinite(data.X).all()
    assert abs(np.corrcoef(data.obsm["X_pca"][:, 0], np.arange(12) % 2)[0, 1]) > 0.95


def test_arbitrary_labels_change_nothing_and_phased_ones_can_be_kept(tmp_path, models):
    xyz = models["000"]
    cells = {"a": xyz, "b": xyz[SWAPPED]}
    for options in ({}, {"copies_apart": True}):
        shutil.rmtree(tmp_path / "one", ignore_errors=True)
        data = study(write_batch(tmp_path / "one", cells, ["chr1"]), **options).load()
        for layer in (*data.layers.values(), data.obsm["territory_volume"].to_numpy()):
            assert layer[0] == pytest.approx(layer[1], nan_ok=True, abs=1e-5)
    assert data.var["chain"].unique().tolist() == ["chr1", "chr2a", "chr2b"]


def test_cis_only_cells_get_nothing_that_chance_decides(tmp_path, models):
    root = write_batch(tmp_path, dict(list(models.items())[:2]), cis_only=True)
    found = study(root)
    assert "radial" not in found.features
    assert "Left out in 2 of 2 cells" in found.notes[0]
    pixels = cooler.Cooler(f"{distance_maps(root)['all']}::resolutions/{MB}").pixels(join=True)[:]
    assert (pixels["chrom1"] == pixels["chrom2"]).all()


def test_differences_have_the_size_that_was_built_in(made, models, cli):
    def nearest(xyz):
        return cdist(*scaled(xyz)[[[2, 22], [44, 64]]]).min()

    options = "--group-by", "cell_type", "--feature", "radial", "--feature", "territory_gyration", "--pair", *PAIR
    assert "distance, B against A: 1 of 1 differ" in cli("differences", made.path.parent, "b", *options).output
    table = pd.read_csv(made.path.with_name("differences.csv")).groupby("feature")
    radii = np.array([np.linalg.norm(scaled(xyz), axis=1) for xyz in SHAPES]).reshape(2, 2, 2, 20).mean(axis=2)
    assert table.get_group("radial")["difference"].to_numpy() == pytest.approx((radii[1] - radii[0]).ravel(), abs=0.05)
    assert table.get_group("territory_gyration")["chrom"].tolist() == ["chr1", "chr2"]
    (pair,) = table.get_group("distance").itertuples()
    assert pair.mean == pytest.approx(np.mean([nearest(xyz) for xyz in list(models.values())[1::2]]), abs=1e-5)
    assert pair.low < nearest(SHAPES[1]) - nearest(SHAPES[0]) < pair.high
    with pytest.raises(InputError, match="'1,5' among numbers"):
        _covariate(pd.Series(["1,5", "2,25", "3"]))
    assert differences(made.path, "day night", names="radial").significant.empty
    assert differences(made.path, "cell type", covariates="Cell type").table["p"].isna().all()
    assert differences(made.path, "cell type", pairs=[("chr1a:1Mb", "chr2:1Mb")]).table["p"].isna().all()


def test_a_groups_map_is_the_mean_of_its_cells(made, models, tmp_path, monkeypatch):
    monkeypatch.setattr("lj3dkit.study.maps.TILE", 10)
    path = distance_maps(made.path.parent, "cell type", output=tmp_path)["A"]
    each = np.array([cdist(scaled(xyz), scaled(xyz)) for xyz in list(models.values())[::2]])
    found, coarse = (cooler.Cooler(f"{path}::resolutions/{size}").matrix(balance=False) for size in (MB, 2 * MB))
    assert found.fetch("chr1") == pytest.approx((each[:, :20, :20] + each[:, 20:40, 20:40]).mean(axis=0) / 2, abs=1e-5)
    trans = each[:, :40, 40:].reshape(6, 2, 20, 2, 20).min(axis=(1, 3)).mean(axis=0)
    assert found.fetch("chr1", "chr2") == pytest.approx(trans, abs=1e-5)
    assert cooler.fileops.is_multires_file(str(path))
    assert len(cooler.fileops.list_coolers(str(path))) == 3
    assert coarse.fetch("chr1", "chr2")[0, 1] == pytest.approx(trans[:2, 2:4].mean(), abs=1e-5)


def test_refusals_name_their_cause_and_lose_nothing(made, cli, tmp_path, monkeypatch):
    root, before = made.path.parent, made.path.read_bytes()
    (tmp_path / "other.csv").write_text("cell,type\nx,1\n")
    (tmp_path / "twice.csv").write_text("cell,type\n000,a\n001,a\n000,b\n")
    out = "-o", tmp_path / "out"
    for words, cause in {
        ("study", root): "--overwrite",
        ("study", tmp_path): "batch",
        ("study", root, *out, "--sheet", tmp_path / "other.csv"): "lists none of the cells",
        ("study", root, *out, "--sheet", tmp_path / "twice.csv"): "line 4",
        ("study", root, *out, "--feature", "track_in_space"): "--track",
        ("study", root, "-o", root / "cells.csv", "--overwrite"): "is an input",
        ("study", root, "-o", next(root.glob("cells/*/ensemble.npz")), "--overwrite"): "is an input",
        ("differences", root, *out, "--group-by", "typ"): "unknown column",
        ("differences", root, *out, "C", "--group-by", "cell type"): "unknown group",
        ("differences", root, *out, "A", "A", "--group-by", "cell type"): "two different groups",
        ("differences", root, *out, "--group-by", "cell type", "--feature", "depth"): "unknown feature",
        ("differences", tmp_path, "--group-by", "type"): "lj3dkit study",
        ("maps", root, *out, "--resolution", "1kb"): "--chrom",
    }.items():
        ran = cli(*words)
        assert (ran.exit_code, cause in ran.output) == (1, True), ran.output
    assert made.path.read_bytes() == before
    assert not (tmp_path / "out").exists()
    monkeypatch.setitem(sys.modules, "anndata", None)
    assert "lj3dkit[study]" in cli("study", root, *out).output


def test_a_batch_of_the_first_release_can_be_studied(tmp_path, examples):
    root = shutil.copytree(examples.parent / "tests/fixtures/release-0.1-batch/study", tmp_path / "old")
    assert study(root).load().layers["radial"].mean(axis=1) == pytest.approx([1, 1], abs=1e-5)


@settings(max_examples=15)
@given(st.lists(st.text('ab=-;," \t', min_size=1, max_size=5), min_size=1))
def test_a_table_reads_back_as_it_was_given(tmp_path_factory, texts):
    write_csv(path := tmp_path_factory.mktemp("table") / "t.csv", ["=a", "b"], [[text, None] for text in texts])
    assert read_columns(path) == {"=a": texts, "b": [None] * len(texts)}


def test_the_regression_is_welchs_test_or_least_squares():
    rng, in_group = np.random.default_rng(0), np.arange(30) < 9
    values = rng.normal(size=(30, 5)) * (1 + 3 * in_group[:, None])
    values[rng.random(values.shape) < 0.15] = np.nan
    fit = adjusted_difference(values, in_group, np.empty((30, 0)))
    welch = stats.ttest_ind(values[in_group], values[~in_group], equal_var=False, nan_policy="omit")
    assert fit.difference / fit.error == pytest.approx(welch.statistic)
    assert fit.freedom == pytest.approx(welch.df)
    depth, known = rng.normal(size=(30, 1)) + in_group[:, None], np.isfinite(values[:, 0])
    direct = np.linalg.lstsq(np.column_stack([in_group, np.ones(30), depth])[known], values[known, 0])[0]
    assert adjusted_difference(values, in_group, np.hstack([depth, 2 * depth])).difference[0] == pytest.approx(
        direct[0]
    )


@pytest.mark.parametrize("is_thinned", [False, True], ids=["depth shapes the feature", "biology shapes the depth"])
def test_depth_does_not_pass_for_a_difference(is_thinned):
    rng, in_group = np.random.default_rng(0), np.arange(60) < 25
    own = rng.normal(size=(60, 1))
    depth = own - 2 * in_group[:, None]
    values = (own if is_thinned else depth) + rng.normal(size=(60, 400)) * (0.3 + 0.3 * in_group[:, None])
    values[:, :20] += 6 * in_group[:, None]
    p = _compared(values, Contrast("a", "b", np.arange(60), in_group, depth))["p"]
    assert np.flatnonzero(stats.false_discovery_control(p, method="by") < 0.05).tolist() == list(range(20))


def test_the_embedding_parts_types_and_neither_depths_nor_sexes():
    rng, grid = np.random.default_rng(0), Bins.regular([Chromosome("chr1", 400 * MB), Chromosome("chrX", 200 * MB)], MB)
    kind, is_shallow, is_male = (np.arange(64) >> bit & 1 for bit in range(3))
    matrix = (
        rng.normal(size=(2, 600))[kind] / 2
        + rng.normal(size=(64, 600)) * (1 + is_shallow[:, None])
        + 5 * is_shallow[:, None]
    )
    matrix[:, 400:] += 5 * rng.normal(size=(2, 200))[is_male]
    matrix[rng.random(matrix.shape) < 0.3 * is_shallow[:, None]] = np.nan
    standardise(matrix, grid)
    found = embed(matrix)
    assert abs(np.corrcoef(found.points[:, 0], kind)[0, 1]) > 0.9
    assert found.variance_ratio[1] < found.variance_ratio[0] / 2
    assert np.linalg.norm(found.points, axis=0) == pytest.approx(np.linalg.svd(matrix, compute_uv=False)[:10])


def test_a_structure_is_a_data_frame():
    frame = replace(Structure(BINS, SHAPES[0]), values={"track": np.arange(80)}).to_frame()
    assert frame.iloc[21].tolist() == ["chr1", MB, 2 * MB, "chr1b", *SHAPES[0][21], 21]
    with pytest.raises(InputError, match="one for each"):
        lj3dkit.features(Structure(BINS, SHAPES[0]), track=np.ones(3))
