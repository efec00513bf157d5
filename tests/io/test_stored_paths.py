"""A result names no folder, and still repeats."""

import shutil
import tomllib

import numpy as np
import pytest
import tomli_w
from numpy.testing import assert_array_equal

import lj3dkit
from lj3dkit.io.stored_paths import public_result, restore_paths, without_folders

PLUGIN = """
from dataclasses import dataclass
import lj3dkit

@dataclass(frozen=True)
class First:
    def select(self, ensemble):
        return 0

@lj3dkit.hookimpl
def register_selectors(register):
    register("first", First)
"""
DATA = "project/private lab7/raw"


@pytest.fixture
def folded(tmp_path, monkeypatch, examples):
    """A project whose result used a plugin and two BED files of one name."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    data = tmp_path / DATA
    data.mkdir(parents=True)
    (other := data.with_name("other")).mkdir()
    monkeypatch.chdir(data.parent.parent)
    shutil.copy(examples / "cell.pairs.gz", data)
    (data / "first.py").write_text(PLUGIN)
    (data / "loci.bed").write_text("chr1\t0\t6000000\n")
    (other / "loci.bed").write_text("chr2\t0\t9000000\n")
    return lj3dkit.fold(
        data / "cell.pairs.gz",
        "out",
        write="3dg",
        resolution="5Mb",
        models=1,
        exclude="private lab7/raw/loci.bed",
        plugins=[data / "first.py"],
        selector="first",
        add="centre",
        parameters={"centre.bed": other / "loci.bed"},
    )


def assert_repeats(folded, config, *contacts):
    assert_array_equal(lj3dkit.fold(*contacts, config=config).structure.xyz, folded.structure.xyz)


def test_no_file_names_a_folder(folded, tmp_path):
    folded.summary["notes"] += ["Read from private lab7/raw/loci.bed.", f"Not loaded ({tmp_path}/x.py, line 3)"]
    lj3dkit.save(folded, "again", write="3dg,cif,report")
    texts = [path.read_text() for path in (tmp_path / "project/again").iterdir() if path.suffix != ".npz"]
    texts += [str(array) for array in np.load("again/ensemble.npz").values()]
    assert not [word for word in ("private lab7", "lab7", tmp_path.name) for text in texts if word in text]
    assert lj3dkit.load_result("again").summary["notes"][-2:] == ["Read from loci.bed.", "Not loaded (x.py, line 3)"]


@pytest.mark.parametrize(("moved", "config"), [("project", "far/out/run.toml"), ("project/out", "far/run.toml")])
def test_a_moved_project_or_result_repeats_from_anywhere(folded, tmp_path, monkeypatch, moved, config):
    monkeypatch.chdir(tmp_path)
    shutil.move(moved, "far")
    assert_repeats(folded, config)


def test_missing_contacts_are_asked_for(folded, tmp_path):
    elsewhere = shutil.move(tmp_path / DATA / "cell.pairs.gz", tmp_path / "renamed.pairs.gz")
    with pytest.raises(lj3dkit.InputError, match=r"cannot find cell\.pairs\.gz.*beside --config"):
        lj3dkit.fold(config="out/run.toml")
    assert_repeats(folded, "out/run.toml", elsewhere)


def test_the_paths_of_release_0_1_repeat(folded, tmp_path):
    folded.settings["input"]["path"] = "private lab7/raw/cell.pairs.gz"
    (tmp_path / "old.toml").write_text(tomli_w.dumps(folded.settings))
    assert_repeats(folded, tmp_path / "old.toml")


def test_a_route_through_the_root_is_left_out(folded):
    stored = tomllib.loads(tomli_w.dumps(public_result(folded, "/results/out").settings))
    assert stored["input"]["path"] == ".../cell.pairs.gz"
    assert restore_paths(stored, "/results/out/run.toml")["input"] == folded.settings["input"]


def test_other_slashes_stay():
    text = "1/2 of the rows and/or x.scool::/cells/a, see https://host/a/b"
    assert without_folders(text, ["/data/x.scool"]) == text
