import errno
import json
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from dask_cluster import dask_cluster, wait_for
from pages import page_data

import lj3dkit
from lj3dkit.batch import batch, cell_seed, work
from lj3dkit.jobs import workspace
from lj3dkit.simulation import simulate

QUICK = {"resolution": "2Mb", "models": 1, "write": "3dg"}
WORDS = [word for name, value in QUICK.items() for word in (f"--{name}", str(value))]
# An energy that also lets a test hold a cell midway: while `hold` exists, each process says so and waits.
PLUGIN = """
import os, time
from dataclasses import dataclass
from pathlib import Path
import lj3dkit

@dataclass(frozen=True)
class Spring:
    def terms(self, level):
        here = Path(__file__).parent
        while (here / "hold").exists() and any(here.glob("out/cells/*")):
            (here / f"held-{os.getpid()}").touch()
            time.sleep(0.02)
        yield lj3dkit.ListedPairs(level.pairs, lambda distance: distance / 4)

@lj3dkit.hookimpl
def register_energies(register):
    register("test-spring", Spring)
"""


def tiny(seed, depth=300):
    return simulate(2, length="20Mb", resolution="500kb", depth=depth, seed=seed).contacts


@pytest.fixture
def cells(tmp_path):
    for seed, name in enumerate("abc"):
        lj3dkit.write_pairs(tiny(seed), tmp_path / "in" / f"{name}.pairs")
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def models(folder):
    return {cell.name: lj3dkit.load_result(cell).ensemble.xyz.tobytes() for cell in folder.glob("cells/*")}


def links(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page.read_text())
    assert [tag for tag, _ in found].count("script") == 3  # the page's own
    tables = [attributes["href"] for tag, attributes in found if tag == "a"]
    return [*tables, *filter(None, page_data(page)["columns"]["link"])]


def test_bad_cells_are_recorded_and_the_rest_finish(cli, cells, out):
    (cells / "empty.pairs").touch()
    (cells / "corrupt.pairs.gz").write_bytes(b"\x1f\x8b\x08" + bytes(range(99)))
    lj3dkit.write_pairs(tiny(5, depth=8), cells / "sparse.pairs")
    done = cli("batch", cells, "-o", out, "-r", "2Mb", "--models", 2, "--write", "3dg", "--json")
    assert done.exit_code == 3
    assert json.loads(done.stdout)["failed"] == 3
    table = pd.read_csv(out / "cells.csv", index_col="cell")
    assert set(table.index[table.status == "done"]) == set(models(out)) == set("abc")
    assert "too sparse" in table.reason["sparse"]
    assert "corrupt.pairs.gz" in table.reason["corrupt"]
    assert "empty.pairs" in table.reason["empty"]
    rows = pd.read_csv(cells / "a.pairs", sep="\t", comment="#", header=None)
    assert table.contacts["a"] == len(rows)
    assert table.cis_share["a"] == pytest.approx((rows[1] == rows[3]).mean())
    assert table.replicate_rmsd["a"] == pytest.approx(lj3dkit.load_result(out / "cells/a").summary["replicate_rmsd"])
    assert "cells/a/" in links(out / "index.html")
    assert all((out / link).exists() for link in links(out / "index.html"))


@pytest.mark.usefixtures("in_process")
class TestResuming:
    def test_a_cell_depends_on_the_seed_and_its_name_alone(self, cells, out, tmp_path):
        options = QUICK | {"method": "multiscale", "chrom": "chr1", "assembly": "mm10", "resolution": "4Mb"}
        batch(cells, out, seed=7, **options)
        batch(cells / "b.pairs", tmp_path / "one", seed=7, **options)
        alone = lj3dkit.fold(cells / "b.pairs", seed=cell_seed(7, "b"), **options)
        again = lj3dkit.fold(config=out / "cells/b/run.toml")
        assert models(out)["b"] == models(tmp_path / "one")["b"] == alone.ensemble.xyz.tobytes()
        assert models(out)["b"] == again.ensemble.xyz.tobytes()
        assert len({cell_seed(seed, name) for seed in (0, 1) for name in "ab"}) == 4

    def test_only_changed_or_damaged_cells_are_folded_again(self, cells, out):
        batch(cells, out, **QUICK)
        before, text = models(out), (out / "cells/b/model.3dg").read_text()
        assert batch(cells, out, **QUICK | {"resolution": 2_000_000}).reused == 3
        lj3dkit.write_pairs(tiny(9), cells / "a.pairs", overwrite=True)
        (out / "cells/b/model.3dg").write_text(text[:100])
        assert batch(cells, out, **QUICK).reused == 1
        assert [name for name, xyz in models(out).items() if xyz != before[name]] == ["a"]
        assert (out / "cells/b/model.3dg").read_text() == text
        (cells / "c.pairs").write_text("")
        assert len(batch(cells, out, **QUICK).failed) == 1
        assert set(models(out)) == set(pd.read_csv(out / "similarity.csv").cell) == set("ab")

    def test_other_settings_set_results_aside_and_lose_none(self, cells, out):
        batch(cells, out, **QUICK)
        before = models(out)
        (out / "cells/a/mine.txt").write_text("notes")
        assert batch(cells / "a.pairs", out, seed=1, **QUICK).reused == 0
        assert set(models(out)) == {"a"}
        assert batch(cells, out, **QUICK).reused == 3
        assert models(out) == before
        batch(cells, out, seed=2, overwrite=True, **QUICK)
        assert [path.name for path in (out / "superseded").rglob("*.*")] == ["mine.txt"]

    def test_a_file_that_the_settings_name_counts_by_its_content(self, cells, out, tmp_path):
        bed, plugin = tmp_path / "x.bed", tmp_path / "plugin.py"
        options = QUICK | {"exclude": bed, "plugins": [plugin], "energy": "test-spring"}
        reused = []
        for end, slope in ((10, "4"), (10, "4"), (20, "4"), (20, "5")):
            bed.write_text(f"chr1\t0\t{end}00000\n")
            plugin.write_text(PLUGIN.replace("/ 4", f"/ {slope}"))
            reused.append(batch(cells / "a.pairs", out, **options).reused)
        assert reused == [0, 1, 0, 0]

    def test_a_scool_can_grow_and_its_names_stay_text(self, out, tmp_path):
        import cooler

        bins = cooler.binnify(pd.Series({"chr1": 20_000_000}), 1_000_000)
        first, second = np.triu_indices(len(bins), 1)
        pixels = pd.DataFrame({"bin1_id": first, "bin2_id": second, "count": 1})[second - first < 4]
        names = ["..", "=1+1", "<script>x"]
        for count in (2, 3):
            cooler.create_scool(str(tmp_path / "x.scool"), bins, dict.fromkeys(names[:count], pixels), ordered=True)
            study = batch(tmp_path / "x.scool", out, method="multiscale", **QUICK)
        assert (study.reused, study.failed) == (2, [])
        assert set(pd.read_csv(out / "cells.csv").cell) == {"..", "'=1+1", "<script>x"}
        assert len(models(out)) == 3
        (pool,) = batch(tmp_path / "x.scool", tmp_path / "pool", pool=True, **QUICK).cells
        assert pool["contacts"] == 3 * len(pixels)
        assert all((out / link).exists() for link in links(out / "index.html"))

    def test_a_full_disk_ends_the_run_and_it_resumes(self, cli, cells, out, monkeypatch):
        def save_one(*arguments, **options):
            if models(out):
                raise OSError(errno.ENOSPC, "No space left on device")
            lj3dkit.save(*arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(work, "save", save_one)
            done = cli("batch", cells, "-o", out, *WORDS)
        assert done.exit_code == 1
        assert "the disk is full" in done.stderr
        assert batch(cells, out, **QUICK).reused == 1

    def test_mistakes_are_refused_before_anything_is_touched(self, cells, out):
        for wrong in ({"method": "nope"}, {"parameters": {"energy.nope": 1}}, {"pairs": [("chr1", "chr2:1")]}):
            with pytest.raises(lj3dkit.InputError):
                batch(cells, out, **wrong)
        assert not out.exists()
        out.mkdir()
        (out / "cells.csv").write_text("mine")
        with pytest.raises(lj3dkit.InputError, match="not written by batch"):
            batch(cells, out)
        with pytest.raises(lj3dkit.InputError, match="where results go"):
            batch(shutil.copytree(cells, out / "cells"), out, overwrite=True)
        assert (out / "cells.csv").read_text() == "mine"

    def test_no_input_is_replaced_by_a_table(self, cells, monkeypatch):
        monkeypatch.chdir(cells)
        (cells / "cells.csv").write_text("a.pairs\n")
        (cells / "radial.csv").write_text("chr1,0,10\n")
        for source, options in (("cells.csv", {}), ("a.pairs", {"exclude": "radial.csv"})):
            with pytest.raises(lj3dkit.InputError, match="is an input"):
                batch(source, ".", overwrite=True, **options)
        assert (cells / "cells.csv").read_text() == "a.pairs\n"

    def test_a_study_names_no_folder_and_resumes_and_repeats_after_a_move(self, cells, tmp_path):
        (cells / "broken.pairs").write_text("nonsense")
        project = tmp_path / "private lab7"
        batch(shutil.move(cells, project / "raw7"), project / "study7", **QUICK)
        stored = b"".join(path.read_bytes() for path in (project / "study7").rglob("*") if path.is_file())
        words = ("lab7", "raw7", "study7", tmp_path.name)
        assert not [word for word in words for code in ("utf-8", "utf-32-le") if word.encode(code) in stored]
        moved = project.rename(tmp_path / "moved")
        assert batch(moved / "raw7", moved / "study7", **QUICK).reused == 3
        again = lj3dkit.fold(config=moved / "study7/cells/a/run.toml")
        assert again.ensemble.xyz.tobytes() == models(moved / "study7")["a"]

    def test_a_study_of_release_0_1_opens_and_resumes_without_loss(self, tmp_path):
        project = shutil.copytree(Path(__file__).parents[1] / "fixtures/release-0.1-batch", tmp_path / "old")
        out = project / "study"
        assert set(models(out)) == set("ab")
        before = {path.read_bytes() for path in out.rglob("*") if path.with_name("cell.json").exists()}
        assert not batch(project / "in", out, **QUICK).failed
        assert before == {path.read_bytes() for path in out.glob("superseded/*/*/*")}
        assert batch(project / "in", out, **QUICK).reused == 2

    def test_two_runs_do_not_share_a_folder(self, cells, out):
        taken = workspace.open_workspace(workspace.private_folder(out, "batch"), 1, None)
        with taken, pytest.raises(lj3dkit.InputError, match="another run"):
            batch(cells, out, **QUICK)

    def test_five_real_nuclei(self, shared, out):
        study = batch(shared / "data/formats/scool_test_file.scool", out, **QUICK | {"resolution": "10Mb"})
        assert [row["contacts"] for row in study.cells] == [395_465, 204_331, 302_129, 251_982, 173_065]
        assert len(models(out)) == 5


@pytest.fixture
def held(cells, tmp_path):
    """A command whose cells wait once one is finished, and the result of the same run left alone."""
    for seed, name in enumerate("def", 3):
        lj3dkit.write_pairs(tiny(seed), cells / f"{name}.pairs")
    (tmp_path / "plugin.py").write_text(PLUGIN)
    options = QUICK | {"plugins": [tmp_path / "plugin.py"], "energy": "test-spring"}
    batch(cells, tmp_path / "reference", **options)
    (tmp_path / "hold").touch()
    words = ["batch", "in", "-o", "out", *WORDS, "--plugin", "plugin.py", "--energy", "test-spring"]
    return SimpleNamespace(command=[sys.executable, "-m", "lj3dkit", *words], options=options)


@pytest.mark.usefixtures("in_process")
def test_a_killed_run_resumes_to_the_same_results(held, cells, out, tmp_path):
    with subprocess.Popen([*held.command, "--workers", "1"], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: any(tmp_path.glob("held-*")))
        finally:
            process.kill()
    (tmp_path / "hold").unlink()
    assert not (out / "cells.csv").exists()
    assert batch(cells, out, **held.options).reused == 1
    assert models(out) == models(tmp_path / "reference")
    for table in ("radial.csv", "similarity.csv"):
        assert (out / table).read_bytes() == (tmp_path / "reference" / table).read_bytes()


@pytest.mark.usefixtures("in_process")
def test_dask_gives_the_local_result_though_a_worker_is_killed(held, out, tmp_path, tmp_path_factory):
    pytest.importorskip("distributed")
    with dask_cluster(tmp_path_factory.mktemp("dask")) as cluster:
        process = subprocess.Popen([*held.command, "--scheduler", cluster.address], cwd=tmp_path)
        try:
            busy = wait_for(lambda: [each for each in cluster.workers if (tmp_path / f"held-{each.pid}").exists()])
            busy[0].kill()
            (tmp_path / "hold").unlink()
            assert process.wait(120) == 0
        finally:
            process.kill()
    assert models(out) == models(tmp_path / "reference")
