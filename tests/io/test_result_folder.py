import json
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from made_up import made_up
from numpy.testing import assert_array_equal

from lj3dkit import InputError
from lj3dkit.io.results import check_destination, load_result, result_folder, write_result
from lj3dkit.io.structures import archive, read_structure

RESULT = made_up()
ALWAYS = {"ensemble.npz", "summary.json", "run.toml"}


def save(folder, formats=("3dg",), overwrite=False, result=RESULT):
    with result_folder(folder, overwrite) as scratch:
        return write_result(result, scratch, formats)


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_result_comes_back_exactly(tmp_path):
    folder = tmp_path / "new" / "out"
    assert save(folder, ("cif", "pdb", "3dg")) == []
    assert names(folder) == ALWAYS | {"model.cif", "model.pdb", "model.3dg"}
    back = load_result(folder)
    written = json.loads((folder / "summary.json").read_text())
    assert written.pop("bead_values")["support"] == RESULT.ensemble.values["support"].tolist()
    assert back.summary == RESULT.summary == written
    assert back.settings == RESULT.settings == tomllib.loads((folder / "run.toml").read_text())
    assert (back.selected, back.ensemble.unit, back.contacts.source) == (1, "test units", RESULT.contacts.source)
    assert back.contacts.chromosomes == RESULT.contacts.chromosomes
    assert_array_equal(back.trace, RESULT.trace)
    assert_array_equal(back.ensemble.xyz, RESULT.ensemble.xyz)
    assert_array_equal(back.ensemble.values["uncertainty"], RESULT.ensemble.values["uncertainty"])
    for column in ("chrom1", "pos1", "chrom2", "pos2", "count"):
        assert_array_equal(getattr(back.contacts, column), getattr(RESULT.contacts, column), strict=True)
    assert_array_equal(read_structure(folder).xyz, RESULT.ensemble.xyz[1])
    assert_array_equal(read_structure(folder / "ensemble.npz", model=1).xyz, RESULT.ensemble.xyz[0])


def test_a_newer_archive_is_refused(tmp_path):
    np.savez(tmp_path / "ensemble.npz", version=99)
    with pytest.raises(InputError, match=r"version 99.*upgrade"):
        load_result(tmp_path)


def test_a_large_map_is_stored_in_coarser_bins(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_STORED_CONTACTS", 100)
    save(tmp_path)
    stored, whole = load_result(tmp_path).contacts, RESULT.contacts
    assert len(stored) <= 100
    for row in range(len(stored)):
        inside = (whole.chrom1 == stored.chrom1[row]) & (whole.chrom2 == stored.chrom2[row])
        for ours, theirs in ((whole.pos1, stored.pos1), (whole.pos2, stored.pos2)):
            inside &= ours // stored.bin_size == theirs[row] // stored.bin_size
        assert stored.count[row] == whole.count[inside].sum()
    assert stored.count.sum() == whole.count.sum()


def test_pdb_is_left_out_with_a_note(tmp_path):
    (note,) = save(tmp_path, ("pdb",), result=made_up([f"c{number}" for number in range(63)], beads=2))
    assert "62 chains" in note
    assert names(tmp_path) == ALWAYS


def test_overwriting_replaces_only_the_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cell.pairs").write_text("mine")
    save(".", ("pdb",))
    with pytest.raises(InputError, match="--overwrite"):
        check_destination(".", False)
    save(".", ("3dg",), overwrite=True)
    assert names(tmp_path) == ALWAYS | {"cell.pairs", "model.3dg"}


def test_files_that_only_share_a_name_with_a_result_are_kept(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"report\.html"):
        save(tmp_path)
    save(tmp_path, overwrite=True)
    assert (tmp_path / "report.html").read_text() == "mine"
    with pytest.raises(InputError, match="not a folder"):
        check_destination(tmp_path / "report.html" / "out", True)


def test_a_failure_leaves_things_as_they_were(tmp_path):
    save(tmp_path / "old")
    broken = replace(RESULT, selected=0, ensemble=replace(RESULT.ensemble, xyz=RESULT.ensemble.xyz * np.nan))
    for name in ("old", "new"):
        with pytest.raises(InputError, match="finite"):
            save(tmp_path / name, overwrite=True, result=broken)
    assert names(tmp_path) == {"old"}
    assert names(tmp_path / "old") == ALWAYS | {"model.3dg"}
    assert load_result(tmp_path / "old").selected == 1


def test_at_no_moment_does_a_part_look_like_a_result(tmp_path, monkeypatch):
    save(tmp_path, ("pdb",))
    seen = []

    def watched(step):
        def watching(*arguments, **options):
            step(*arguments, **options)
            seen.append({name for name in names(tmp_path) if not name.startswith(".")})

        return watching

    for step in ("replace", "unlink"):
        monkeypatch.setattr(Path, step, watched(getattr(Path, step)))
    save(tmp_path, ("3dg",), overwrite=True)
    loadable = [present for present in seen if "ensemble.npz" in present]
    assert len(loadable) < len(seen)
    assert all(present in (ALWAYS | {"model.pdb"}, ALWAYS | {"model.3dg"}) for present in loadable)
