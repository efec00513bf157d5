from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lj3dkit.batch.cells import CellInput, find_inputs, told_apart
from lj3dkit.errors import InputError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("chr1\t100\tchr1\t5000\n")
    return [folder / name for name in names]


def find_cells(sources, group_by, notes):
    return told_apart(find_inputs(sources, group_by, notes), notes)


def names(*sources):
    return [cell.name for cell in find_cells(sources, None, [])]


def test_a_folder_gives_its_contact_files_once(tmp_path):
    touch(tmp_path, "a.v2.pairs.gz", "b.con.txt", "a.truth.3dg.gz", "README.txt", ".hidden", "mm10.chrom.sizes", "x/c")
    (tmp_path / "all.txt").write_text("b.con.txt\n")
    notes = []
    assert [cell.name for cell in find_cells([tmp_path, tmp_path / "b.con.txt"], None, notes)] == ["a.v2", "b"]
    assert "README.txt" in notes[0]


def test_inputs_of_one_name_are_told_apart_in_any_order(tmp_path):
    paths = touch(tmp_path, "x/c.pairs", "y/c.pairs", "y/C.txt", "x_c.pairs", "p/z/d.pairs", "q/z/d.pairs", "e.pairs")
    found = find_cells(paths, None, [])
    assert found == find_cells(paths[::-1], None, [])
    assert len({cell.folder.lower() for cell in found}) == len(paths)
    assert {"p_z_d", "q_z_d", "e"} <= {cell.name for cell in found}


@given(st.lists(st.text(min_size=1) | st.text("./\\ a\n", min_size=1), min_size=2, max_size=2, unique=True))
def test_any_name_gives_a_plain_folder_of_its_own(texts):
    folders = {CellInput(text, ()).folder for text in texts}
    assert len(folders) == 2
    assert all(Path(folder).name == folder and folder[0] not in ".-" and len(folder) < 255 for folder in folders)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.pairs\nd/b 1.pairs\n", ["a", "b 1"]),
        ('\ufeffMy cells\r\n\r\n# note\r\n"a.pairs"\r\nd/b 1.pairs \r\n', ["a", "b 1"]),
        ("gone.pairs\na.pairs\n", ["a", "gone"]),
        ("Study\nSample;Path;Age\nfirst;a.pairs;3\n;;\n../second;d/b 1.pairs;4\n", ["../second", "first"]),
        ("file,cell\na.pairs,one\n", ["one"]),
    ],
)
def test_lists_as_people_write_them(tmp_path, text, expected):
    touch(tmp_path, "a.pairs", "d/b 1.pairs")
    (tmp_path / "cells.txt").write_text(text, encoding="utf-8")
    assert names(tmp_path / "cells.txt") == expected


def test_nothing_to_fold_and_ambiguous_paths_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no cells"):
        names(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        names(tmp_path / "typo")
    touch(tmp_path, "a.pairs", "d/a.pairs")
    (tmp_path / "d/cells.txt").write_text("a.pairs\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"line 1: .* may mean"):
        names("d/cells.txt")
