"""No command writes over a file that it reads."""

import os
import shutil

import pytest
from made_up import made_up

import lj3dkit

RESULT = made_up()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    lj3dkit.save(RESULT, "out", write="3dg")
    shutil.copy(examples / "cell.pairs.gz", "cell.pairs.gz")
    shutil.copy("cell.pairs.gz", "out/haplotypes.pairs.gz")
    (tmp_path / "out/run.toml").write_text('[input]\npath = "cell.pairs.gz"\n')
    for name in ("out/model.pdb", "track.png", "track.html", "cell.truth.3dg.gz", "1-model.3dg"):
        shutil.copy("out/model.3dg", name)
    os.symlink("out", "link")
    os.symlink("out/model.3dg", "soft.3dg")
    os.link("out/model.3dg", "hard.3dg")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "fold out/haplotypes.pairs.gz -o out --write 3dg",
        "fold link/haplotypes.pairs.gz -o new/../out",
        "fold --config out/run.toml -o out",
        "fold cell.pairs.gz -o out --track out/model.pdb",
        "fold cell.pairs.gz -o out --exclude soft.3dg",
        "fold cell.pairs.gz -o out --plugin out/model.pdb",
        "fold cell.pairs.gz -o out --add centre --set centre.bed=out/model.pdb",
        "convert out/model.3dg link/model.3dg",
        "convert soft.3dg out/model.3dg",
        "convert hard.3dg new/../out/model.3dg",
        "convert out out/model.pdb --track out/model.pdb",
        "export out radial out/ensemble.npz",
        "picture out track.png --track track.png",
        "report out -o out/ensemble.npz",
        "report out -o track.html --track track.html",
        "compare out/model.3dg 1-model.3dg -o .",
        "simulate -o . --structure cell.truth.3dg.gz",
    ],
)
def test_an_input_is_never_an_output(cli, project, command):
    before = contents(project)
    ended = cli(*command.split(), "--overwrite")
    assert ended.exit_code == 1
    assert "is an input" in ended.stderr
    assert contents(project) == before


def test_the_rest_of_a_result_folder_may_be_replaced(cli, project):
    assert cli("convert", "out", "out/model.pdb", "--overwrite").exit_code == 0
    assert "ATOM" in (project / "out/model.pdb").read_text()


def test_saving_spares_the_contacts_of_the_result(project):
    result = lj3dkit.fold("out/haplotypes.pairs.gz", resolution="5Mb", models=1)
    with pytest.raises(lj3dkit.InputError, match="is an input"):
        lj3dkit.save(result, "out", overwrite=True)
