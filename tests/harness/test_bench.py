import csv
import json
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
import tomli_w
from dask_cluster import wait_for

from lj3dkit import InputError
from lj3dkit.harness.bench import bench
from lj3dkit.harness.datasets import prepare
from lj3dkit.harness.jobs import make_jobs
from lj3dkit.harness.suite import SHIPPED, read_suite
from lj3dkit.io.contacts import read_contacts
from lj3dkit.kinds import ROLES
from lj3dkit.registry import Registry

DATASET = """
seeds = 1
[datasets.cell]
contacts = "cell.pairs.gz"
reference = "cell.truth.3dg.gz"
resolution = "2Mb"
"""
PLUGIN = """
from dataclasses import dataclass
import lj3dkit

@dataclass(frozen=True)
class Cone:
    slope: float = 0.5

    def terms(self, level):
        yield lj3dkit.ListedPairs(level.pairs, lambda distance: self.slope * distance)

@lj3dkit.hookimpl
def register_energies(register):
    register("cone", Cone)
"""
READER = """
from dataclasses import dataclass
import lj3dkit
from lj3dkit.reading import row_stream

@dataclass(frozen=True)
class MadeUp:
    def sniff(self, file):
        return True

    def stream(self, file):
        return row_stream(file, [("chr1", 1 + row, "chr1", 9 + row * 300_001) for row in range({rows})])

@lj3dkit.hookimpl
def register_readers(register):
    register("made-up", MadeUp)
"""
# Knows the answer, and keeps what it was given.
ORACLE = """
import gzip, os, shutil, sys
contacts, output, truth, megabytes = sys.argv[1:5]
ballast = b"x" * (int(megabytes) * 10**6)
shutil.copy(contacts, "seen.pairs")
open("arguments", "w").write(repr((sys.argv[5:], os.listdir(os.path.dirname(contacts)), os.getenv("LJ3DKIT_DATA"))))
open(output, "wb").write(gzip.open(truth).read())
"""
HANG = "import subprocess; child = subprocess.Popen(['sleep', '99']); print(child.pid, flush=True); child.wait()"
METHODS = f"""
[methods.cone]
plugin = "cone.py"
energy = "cone"

[methods.oracle]
command = ['{sys.executable}', "{{suite}}/oracle.py", "{{contacts}}", "{{output}}", "{{suite}}/cell.truth.3dg.gz",
    "{{mb}}", "$(touch x); {{seed}} {{other}}"]
grid = {{ mb = [0, 150] }}
seeds = [4, 5]

[methods.crash]
command = ["sh", "-c", "echo '=1|<b>' >&2; exit 3"]

[methods.garbage]
command = ["sh", "-c", "echo nonsense > model.3dg"]

[methods.hang]
command = ['{sys.executable}', "-c", "{HANG}"]
timeout = 1

[methods.absent]
command = ["no-such-program"]

[methods.walk]
baseline = "random-walk"
"""


def write_suite(folder, examples, text):
    for name in ("cell.pairs.gz", "cell.truth.3dg.gz"):
        shutil.copy(examples / name, folder)
    (folder / "cone.py").write_text(PLUGIN)
    (folder / "oracle.py").write_text(ORACLE)
    (folder / "suite.toml").write_text(text)
    return folder / "suite.toml"


@pytest.fixture(scope="module")
def run(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("a suite")
    rows = bench(write_suite(folder, examples, DATASET + METHODS), folder / "out")
    return folder, {(row["method"], row["parameters"], row["seed"]): row for row in rows}


def test_a_plugin_energy_takes_three_lines(run):
    folder, rows = run
    assert rows["cone", "", 1]["trans"] < 0.3
    assert rows["walk", "", 1]["far"] == pytest.approx(0.5, abs=0.12)
    assert 'name = "cone"' in next(folder.glob("out/jobs/cell/cone-*/output/run.toml")).read_text()


def test_a_method_sees_only_training_contacts(run):
    folder, rows = run
    job = make_jobs(read_suite(folder / "suite.toml"), folder / "suite.toml", folder / "out")[1]
    seen, test = read_contacts(job.folder / "output/seen.pairs"), prepare(job.dataset, 4).test
    assert (len(seen), len(test), rows["oracle", "mb=0", 4]["training_contacts"]) == (9000, 1000, 9000)
    assert not set(zip(seen.pos1, seen.pos2, strict=True)) & set(zip(test.pos1, test.pos2, strict=True))
    assert (job.folder / "output/arguments").read_text() == repr((["$(touch x); 4 {other}"], ["contacts.pairs"], None))


def test_memory_is_the_commands_own(run):
    small, large = (run[1]["oracle", f"mb={mb}", 4] for mb in (0, 150))
    assert small["peak_mb"] < 30
    assert large["peak_mb"] - small["peak_mb"] == pytest.approx(150, abs=5)
    assert (small["rmsd"], small["stability"]) == pytest.approx((0, 0), abs=1e-6)


def test_failures_are_reported_and_the_rest_goes_on(run):
    folder, rows = run
    statuses = {name: rows[name, "", 1]["status"] for name in ("crash", "garbage", "hang", "absent")}
    assert statuses == {"crash": "failed", "garbage": "failed", "hang": "timeout", "absent": "skipped"}
    grandchild = int(next(folder.glob("out/jobs/cell/hang-*/log.txt")).read_text())
    assert not psutil.pid_exists(grandchild) or psutil.Process(grandchild).status() == psutil.STATUS_ZOMBIE
    table = (folder / "out/results.md").read_text()
    assert r"exit code 3: =1\|\<b\>" in table
    assert "no-such-program is not on PATH" in table
    assert "| oracle mb=150 | 2 |" in table
    assert len(list(csv.DictReader((folder / "out/results.csv").open()))) == len(rows) == 10
    assert all((folder / "out" / name).read_bytes().startswith(b"\x89PNG") for name in ("time.png", "depth.png"))


def test_resuming_runs_only_what_is_new_changed_or_asked_for(cli, tmp_path, examples):
    counted = '[methods.{0}]\ncommand = ["sh", "-c", "echo {1} >> $0/calls; exit 1", "{{suite}}"]\n'

    def calls(methods, *options):
        (tmp_path / "calls").write_text("")
        result = cli("bench", write_suite(tmp_path, examples, DATASET + methods), "-o", tmp_path / "out", *options)
        assert "no job succeeded" in result.output
        return (tmp_path / "calls").read_text().split()

    both = counted.format("a", "a") + counted.format("b", "b")
    assert calls(both, "--method", "a") == ["a"]
    assert calls(both) == ["b"]
    assert calls(counted.format("a", "a") + counted.format("b", "changed")) == ["changed"]
    assert calls(both, "--retry", "--method", "b") == ["b"]
    assert json.loads((tmp_path / "out/bench.json").read_text())["format_version"] == 1


def test_the_results_name_no_folder(run):
    files = [path for path in (run[0] / "out").rglob("*") if path.is_file()]
    assert not [path for path in files if run[0].name.encode() in path.read_bytes()]


@pytest.mark.usefixtures("in_process")
def test_a_file_in_set_starts_from_the_suite_and_counts_by_its_content(tmp_path, examples):
    suite = write_suite(tmp_path, examples, DATASET + "[methods.x]\nadd = 'centre'\nset = { centre.bed = 'x.bed' }")
    said = []
    for end in (6, 6, 9):
        (tmp_path / "x.bed").write_text(f"chr1\t0\t{end}000000\n")
        assert bench(suite, tmp_path / "out", log=said.append)[0]["status"] == "ok"
    assert [line[0] for line in said if "to run" in line] == ["1", "0", "1"]


@pytest.mark.usefixtures("in_process")
def test_a_reader_of_the_suite_reads_its_dataset(tmp_path, examples):
    suite = write_suite(tmp_path, examples, f"plugin = 'reader.py'{DATASET}[methods.line]\nbaseline = 'line'")
    for rows in (100, 200):
        (tmp_path / "reader.py").write_text(READER.format(rows=rows))
        assert bench(suite, tmp_path / "out")[0]["training_contacts"] == 0.9 * rows


def test_no_input_is_replaced(tmp_path, examples):
    suite = write_suite(tmp_path, examples, DATASET + "track = 'results.csv'\n[methods.line]\nbaseline = 'line'")
    (tmp_path / "results.csv").write_text("chr1,0,5000000,1\n")
    with pytest.raises(InputError, match="is an input"):
        bench(suite, tmp_path, overwrite=True)


def test_ctrl_c_leaves_no_contacts_behind(tmp_path, examples, monkeypatch):
    suite = write_suite(tmp_path, examples, DATASET + "[methods.x]\ncommand = ['sh', '-c', 'touch began; sleep 99']")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-m", "lj3dkit", "bench", suite, "-o", tmp_path / "out"]) as process:
        try:
            wait_for(lambda: any(tmp_path.glob("out/jobs/*/*/output/began")))
            assert any(tmp_path.rglob("contacts.pairs"))
        finally:
            process.send_signal(signal.SIGINT)
    assert not any(tmp_path.rglob("contacts.pairs"))


def test_every_role_can_be_filled(tmp_path, examples):
    registry = Registry()
    parts = {role: next(iter(registry.entries[kind])) for role, kind in ROLES.items()}
    path = write_suite(tmp_path, examples, DATASET + "[methods.x]\n" + tomli_w.dumps(parts))
    assert read_suite(path).methods["x"].parts == parts


def test_false_contacts_and_thinning_leave_the_test_set_alone(tmp_path, examples):
    path = write_suite(tmp_path, examples, DATASET + "keep = [1, 0.5]\nfalse = [0, 0.1]\n[methods.multiscale]")
    prepared = [prepare(job.dataset, job.seed) for job in make_jobs(read_suite(path), path, tmp_path)]
    assert [len(data.train) for data in prepared] == [9000, 9900, 4500, 4950]
    assert len({data.test.pos1.tobytes() for data in prepared}) == 1


def test_someone_elses_results_are_not_replaced(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        bench("quick", tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[methods.multiscal]", "did you mean 'multiscale'"),
        ("[methods.mine]\nenergy = 'nothing'", "unknown energy"),
        ("[methods.lj3d]\ngrid = { energy.m = [1] }", "parameter 'm'"),
        ("[methods.lj3d]\nmodles = 3", r"\[methods.lj3d\].*modles"),
        ("[methods.x]\ncommand = 'hickit -i {contacts}'", "Expected `array"),
        ("[methods.x]\ncommand = ['a']\ngrid = { k = [1] }", "has no {k}"),
        ("[methods.x]\ncommand = ['a']\noutput = '../b'", "working folder"),
        ("[methods.'../x']\ncommand = ['a']", "use letters"),
        ("[methods.lj3d]\ndatasets = ['other']", "unknown dataset"),
        ("test = 'cell.pairs.gz'\n[methods.lj3d]", "is the training file"),
        ("track = 'absent.txt'\n[methods.lj3d]", "does not exist"),
        ("[methods.x]\nsearch = { energy.reach = [9, 4] }", "two numbers for energy.reach"),
        ("[methods.x]\nsearch = { energy.power = [0, 2] }", "power"),
        ("[methods.x]\ncommand = ['a']\nsearch = { k = [1, 2] }", "has no {k}"),
        ("[methods.x]\nsearch = { energy.reach = [4, 9] }\ntune_on = ['far', 'banded_auc']", "cannot be averaged"),
        ("holdout = 0\nsplits = 2\n[methods.lj3d]", "needs a `holdout`"),
        ("[methods", "line 7|end of document"),
    ],
)
def test_a_faulty_suite_is_refused_before_anything_runs(tmp_path, examples, text, message):
    with pytest.raises(InputError, match=message):
        bench(write_suite(tmp_path, examples, DATASET + text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_shipped_suites_are_valid_and_only_quick_needs_no_data(path, tmp_path, monkeypatch):
    monkeypatch.delenv("LJ3DKIT_DATA", raising=False)
    jobs = make_jobs(read_suite(path), path, tmp_path)
    assert all(job.obstacle is None for job in jobs) == (path.stem == "quick")


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_shipped_suites_find_their_public_files(path, tmp_path, shared):
    assert {job.obstacle for job in make_jobs(read_suite(path, shared), path, tmp_path)} == {None}
