"""`fold` as a command and a function: its folder, its settings and its refusals."""

import json
import signal
import subprocess
import sys
import tomllib

import numpy as np
import pytest

import lj3dkit

QUICK = ("--resolution", "2Mb", "--write", "3dg")


@pytest.fixture(scope="module")
def cell(examples):
    return examples / "cell.pairs.gz"


def models(folder):
    return lj3dkit.load_result(folder).ensemble.xyz


def test_the_default_folder_holds_every_output_and_the_function_agrees(cli, cell, tmp_path):
    printed = cli("fold", cell, "-o", tmp_path / "out", "--json")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert len(summary.pop("bead_values")["uncertainty"]) == summary["beads"]
    assert json.loads(printed.stdout) == summary
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written >= {"model.cif", "model.pdb", "model.3dg", "ensemble.npz", "run.toml", "report.html"}
    assert (summary["method"], summary["models"]) == ("multiscale", 4)
    notes = " ".join(summary["notes"])
    assert "The resolution is" in notes
    assert "The cell has one copy" in notes
    assert np.array_equal(lj3dkit.fold(cell).ensemble.xyz, models(tmp_path / "out"))


@pytest.mark.parametrize("method", ["multiscale", "lj3d"])
def test_a_seed_gives_one_result_at_any_thread_count(cell, method):
    def run(seed, threads):
        options = {"method": method, "chrom": "chr3", "resolution": "2Mb", "models": 3}
        return lj3dkit.fold(cell, seed=seed, threads=threads, **options).ensemble.xyz

    assert np.array_equal(run(1, 1), run(1, 3))
    assert not np.array_equal(run(1, 1), run(2, 1))


def test_run_toml_repeats_the_run_and_options_override_it(cli, cell, tmp_path):
    changes = ("--chrom", "chr2", "--seed", 7, "--set", "energy.reach=6", "--sampler", "step", "--sampler", "shift")
    assert cli("fold", cell, "-o", tmp_path / "a", *QUICK, *changes).exit_code == 0
    again = ("fold", "--config", tmp_path / "a/run.toml", "--write", "3dg", "-o")
    cli(*again, tmp_path / "b")
    assert np.array_equal(models(tmp_path / "a"), models(tmp_path / "b"))
    cli(*again, tmp_path / "c", "--set", "contact.strength=5")
    energy = tomllib.loads((tmp_path / "c/run.toml").read_text())["energy"]
    assert (energy["reach"], energy["strength"]) == (6, 5)


def test_a_changed_input_is_not_passed_off_as_a_repeat(cli, tmp_path):
    path = tmp_path / "contacts.txt"
    path.write_text("100 5000000\n900000 3000000\n")
    cli("fold", path, "-o", tmp_path / "a", "--method", "multiscale", *QUICK)
    path.write_text("100 5000000\n900000 4000000\n")
    assert "has changed" in cli("fold", "--config", tmp_path / "a/run.toml", "-o", tmp_path / "b").stderr


def test_a_result_is_replaced_only_when_asked(cli, cell, tmp_path):
    cli("fold", cell, "-o", tmp_path, *QUICK)
    first = models(tmp_path)
    assert "--overwrite" in cli("fold", cell, "-o", tmp_path, *QUICK, "--seed", 1).stderr
    assert np.array_equal(models(tmp_path), first)
    cli("fold", cell, "-o", tmp_path, *QUICK, "--seed", 1, "--overwrite")
    assert not np.array_equal(models(tmp_path), first)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--chrom chr9", "chr9"),
        ("--method lj3", "did you mean 'lj3d'"),
        ("--energy morse", "unknown energy 'morse'"),
        ("--set energy.rech=2", "did you mean 'reach'"),
        ("--set energy.reach=far", "reach = 'far'"),
        ("--set energy.reach=nan", "must be a number"),
        ("--set reach=2", "write it as energy.reach"),
        ("--set energy.reach", "needs a value"),
        ("--models 0", "models must be a whole number"),
        ("--resolution 0.5", "give the unit"),
        ("--resolution 10", "the limit is"),
        ("--resolution 1Gb --chrom chr1 --method multiscale", "no usable contacts"),
        ("--write pbd", "unknown output 'pbd'"),
        ("--ploidy 1 --single-copy chr1", "leave out --single-copy"),
        ("--config absent.toml", "absent.toml"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(cli, cell, tmp_path, options, message):
    refused = cli("fold", cell, "-o", tmp_path / "out", *options.split())
    assert refused.exit_code == 1
    assert message in refused.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cell.txt"),
        ("", "cell.txt"),
        ("chr1 5 chr1 9000000\nchr1 x chr1 70\n", "line 2"),
        ("chr1 5 chr1 900000000\n", "900,000,000"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(cli, tmp_path, text, message):
    if text is not None:
        (tmp_path / "cell.txt").write_text(text)
    refused = cli("fold", tmp_path / "cell.txt", "--assembly", "mm10", "-o", tmp_path / "out")
    assert refused.exit_code == 1
    assert message in refused.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("method", ["multiscale", "lj3d", "scl"])
def test_two_beads_and_a_one_bin_chromosome_fold(tmp_path, method):
    (tmp_path / "cell.txt").write_text("chr1 5 chr1 700000\nchr1 9 chr2 50\n")
    result = lj3dkit.fold(tmp_path / "cell.txt", tmp_path / "out", method=method, resolution="500kb", models=3)
    assert result.ensemble.xyz.shape == (3, 3, 3)
    assert np.isfinite(result.ensemble.xyz).all()
    assert result.summary["verdict"] == "poorly determined"


def test_ctrl_c_stops_an_endless_run_that_shows_its_progress(cell, tmp_path):
    endless = ["--set", "schedule.sweeps=10000000", "--progress", "-o", tmp_path / "out"]
    # A test run in the background may have inherited an ignored SIGINT.
    start = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); from lj3dkit.cli import main; main()"
    with subprocess.Popen([sys.executable, "-c", start, "fold", cell, *endless], stderr=subprocess.PIPE) as process:
        try:
            assert b"remaining" in process.stderr.read1(200)
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode != 0
    assert not list(tmp_path.iterdir())
