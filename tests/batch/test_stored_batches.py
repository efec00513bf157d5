"""A batch folder of an earlier release is studied and resumed without loss. The fixtures are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lj3dkit
from lj3dkit.batch import batch
from lj3dkit.study import differences, distance_maps, study
from lj3dkit.study.storage import anndata

pytestmark = pytest.mark.usefixtures("in_process")
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def project(request, tmp_path):
    return shutil.copytree(FIXTURES / f"release-{request.param}-batch", tmp_path / "project")


@pytest.mark.parametrize("project", ["0.1", "0.2"], indirect=True)
def test_its_cells_make_a_study_with_the_radii_that_it_tabled(project):
    root = project / "study"
    data = study(root, project / "new.h5ad", names=["radial"]).load()
    assert data.obs_names.tolist() == pd.read_csv(root / "cells.csv")["cell"].tolist()
    tabled = pd.read_csv(root / "radial.csv")["mean"].to_numpy()
    assert np.nanmean(data.layers["radial"], axis=0) == pytest.approx(tabled, abs=0.02)
    assert distance_maps(root)["all"].is_file()


@pytest.mark.parametrize("project", ["0.2"], indirect=True)
def test_its_study_is_read_and_made_again_alike(project):
    root = project / "study"
    stored, found = anndata().read_h5ad(root / "study.h5ad"), differences(root, "type", "T", names=["radial"]).table
    assert len(found) == stored.n_vars
    again = study(root, names=["radial", "contact_span", "territory_gyration"], overwrite=True)
    assert again.notes == []
    for name, layer in stored.layers.items():
        np.testing.assert_allclose(again.load().layers[name], layer, rtol=1e-5)


@pytest.mark.parametrize("project", ["0.2"], indirect=True)
def test_a_cells_settings_repeat_it_and_a_new_run_keeps_it(project):
    root = project / "study"
    again = lj3dkit.fold(config=root / "cells/a/run.toml")
    assert again.ensemble.xyz == pytest.approx(lj3dkit.load_result(root / "cells/a").ensemble.xyz, abs=1e-4)
    before = {path.read_bytes() for path in root.glob("cells/*/*")}
    options = {"barcodes": project / "types.csv", "resolution": "4Mb", "models": 1, "ploidy": 1, "write": "none"}
    assert [row["contacts"] for row in batch(project / "library.tsv.gz", root, **options).cells] == [80] * 6
    assert before == {path.read_bytes() for path in root.glob("superseded/*/*/*")}
