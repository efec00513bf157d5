"""Suites whose best method is known: a program that blurs the true structure by as much as it is told."""

import csv
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lj3dkit
from lj3dkit.analysis import heldout
from lj3dkit.harness import programs, runner, search
from lj3dkit.harness.bench import bench
from lj3dkit.harness.datasets import prepare
from lj3dkit.harness.jobs import make_jobs
from lj3dkit.harness.suite import read_suite

pytestmark = pytest.mark.usefixtures("in_process")
DATASET = "seeds = 1\n[datasets.cell]\ncontacts = 'cell.pairs.gz'\nresolution = '500kb'\nholdout = 0.3\n"
BLUR = "[methods.blur]\ncommand = ['true', '{x}']\n"


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(2, length="40Mb", resolution="500kb", depth=2000, seed=1)


@pytest.fixture
def suite(tmp_path, cell, monkeypatch):
    """Writes a suite. The program is best at x = 2, and fails above 50; `suite.runs` lists what it was given."""

    def blur(job, data, scratch):
        x = (job.point | job.tuned)["x"]
        write.runs.append((x, data))
        if x > 50:
            return {"status": "failed", "reason": "too much"}
        noise = np.random.default_rng(job.seed).normal(size=cell.truth.xyz.shape) * lj3dkit.bond_length(cell.truth)
        programs.output_path(job).parent.mkdir()
        blurred = lj3dkit.Structure(cell.truth.bins, cell.truth.xyz + (0.3 + abs(np.log(x / 2))) * noise)
        lj3dkit.write_structure(blurred, programs.output_path(job))
        return {"status": "ok", "cpu_seconds": 1.0}

    def write(text):
        (tmp_path / "suite.toml").write_text(text)
        return tmp_path / "suite.toml"

    write.runs = []
    lj3dkit.write_cell(cell, tmp_path)
    for module in (runner, search):
        monkeypatch.setattr(module, "run_program", blur)
    monkeypatch.setattr(heldout, "DECOYS", 30_000)
    monkeypatch.setattr("lj3dkit.harness.plots.MAX_PANEL_ROWS", 1)
    return write


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("lj3dkit.harness.plots._draw", lambda *_: None)


def table(path):
    return list(csv.DictReader(path.open()))


def loci(contacts):
    return set(zip(contacts.chrom1, contacts.pos1, contacts.chrom2, contacts.pos2, strict=True))


def test_a_sweep_is_ranked_compared_and_drawn(suite, tmp_path):
    rows = bench(suite(DATASET + "splits = 3\n" + BLUR + "grid = { x = [16, 2, 0.7] }"), tmp_path / "out")
    assert len({frozenset(loci(data.test)) for _, data in suite.runs}) == 3
    intervals = [row for row in table(tmp_path / "out/intervals.csv") if row["score"] == "far"]
    own = [row for row in intervals if not row["minus_method"]]
    assert [(row["rank"], row["parameters"]) for row in own] == [("1", "x=2"), ("2", "x=0.7"), ("3", "x=16")]
    far = {x: np.mean([row["far"] for row in rows if row["parameters"] == x]) for x in ("x=2", "x=0.7", "x=16")}
    gaps = [row for row in intervals if row["minus_method"]]
    assert len(gaps) == 3
    for row in gaps:
        assert 0 < float(row["low"]) < float(row["mean"])
        assert float(row["mean"]) == pytest.approx(far[row["parameters"]] - far[row["minus_parameters"]])
    assert f"**+{far['x=16'] - far['x=2']:.3f}**" in (tmp_path / "out/results.md").read_text()
    assert (tmp_path / "out/sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("undrawn")
def test_a_suite_says_what_to_rank_by(suite, tmp_path):
    for keys, best in (("rank_by = 'banded_auc'", "x=2"), ("rank_by = 'far'\nhigher_is_better = ['far']", "x=16")):
        bench(suite(f"{keys}\n{DATASET}{BLUR}grid = {{ x = [16, 2] }}"), tmp_path / "out")
        assert table(tmp_path / "out/intervals.csv")[0]["parameters"] == best
    assert len(suite.runs) == 2


@pytest.mark.usefixtures("undrawn")
def test_chromosomes_are_folded_alone_and_pooled(suite, tmp_path):
    text = f"columns = ['n_far']\n{DATASET}each_chrom = ['chr1', 'chrX']\n{BLUR}grid = {{ x = [2] }}"
    rows = bench(suite(text), tmp_path / "out")
    assert [data.train.names for _, data in suite.runs] == [("chr1",), ("chrX",)]
    assert f"| 2 | {sum(row['n_far'] for row in rows)} |" in (tmp_path / "out/results.md").read_text()


@pytest.mark.usefixtures("undrawn")
def test_failing_on_a_chromosome_wins_no_rank(suite, tmp_path, monkeypatch):
    def run(job, data, scratch, blur=runner.run_program):
        fails = job.point["x"] == 2 and data.train.names == ("chrX",)
        return {"status": "failed", "reason": "too hard"} if fails else blur(job, data, scratch)

    monkeypatch.setattr(runner, "run_program", run)
    bench(suite(f"{DATASET}each_chrom = ['chr1', 'chrX']\n{BLUR}grid = {{ x = [2, 16] }}"), tmp_path / "out")
    assert table(tmp_path / "out/intervals.csv")[0]["parameters"] == "x=16"


@pytest.mark.usefixtures("undrawn")
def test_a_search_finds_the_best_value_without_the_test_contacts_and_resumes(suite, tmp_path, monkeypatch):
    path, tried = suite(DATASET + BLUR + "search = { x = [0.1, 300] }\ntrials = 12"), search._tried

    def interrupted(*arguments):
        if len(suite.runs) == 5:
            raise KeyboardInterrupt
        return tried(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(search, "_tried", interrupted)
        bench(path, tmp_path / "out")
    (row,) = bench(path, tmp_path / "out")
    *trials, (chosen, whole) = suite.runs
    assert (len(trials), row["tuned"]) == (12, f"x={chosen}")
    assert 1.5 < chosen < 2.7
    assert loci(whole.test) == loci(prepare(read_suite(path).datasets["cell"], 1).test)
    for _, data in trials:
        assert loci(data.train) | loci(data.test) == loci(whole.train)
        assert not loci(data.train) & loci(data.test)
    assert {row["status"] for row in table(next(tmp_path.glob("out/jobs/*/*/search.csv")))} == {"ok", "failed"}


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(
    ("keys", "reason"),
    [("search = { x = [60, 90] }", "the last with too much"), ("search = { x = [1, 9] }\ntune_on = 'rmsd'", "no rmsd")],
)
def test_a_search_that_cannot_choose_fails(suite, tmp_path, keys, reason):
    text = f"{DATASET}reference = 'cell.truth.3dg.gz'\n{BLUR}trials = 3\n{keys}"
    assert reason in bench(suite(text), tmp_path / "out")[0]["reason"]


def test_trials_without_a_search_are_refused(suite):
    with pytest.raises(lj3dkit.InputError, match=r"methods\.multiscale.*need a `search`"):
        read_suite(suite(DATASET + "[methods.multiscale]\ntrials = 5"))


def test_a_folds_parameter_says_whether_it_is_whole(suite, tmp_path):
    path = suite(DATASET + "[methods.x]\nsearch = { energy.power = [0, 1], crowding.side = [4, 12] }")
    (job,) = make_jobs(read_suite(path), path, tmp_path)
    assert json.dumps(job.method.search) == '{"energy.power": [0.0, 1.0], "crowding.side": [4, 12]}'


ends = st.integers(-1000, 1000) | st.floats(-1e6, 1e6).map(lambda end: round(end, 6))


@given(st.lists(ends, min_size=2, max_size=2, unique=True).map(sorted), st.floats(0, 1))
def test_a_range_keeps_to_its_ends(ends, share):
    span = search.Range(*ends)
    assert ends[0] <= span.value(share) <= ends[1]
    assert span.is_whole or span.share(span.value(share)) == pytest.approx(share, abs=0.01)


def test_proposals_beat_random_search_on_noisy_bowls():
    misses = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        best, tried, losses = rng.random(3), np.empty((0, 3)), []
        for _ in range(30):
            tried = np.vstack([tried, search.propose(tried, losses, 30, seed)])
            losses.append(((tried[-1] - best) ** 2).sum() + rng.normal(0, 0.002))
        blind = np.linalg.norm(rng.random((30, 3)) - best, axis=1).min()
        misses.append([np.linalg.norm(tried[np.argmin(losses)] - best), blind])
    ours, blind = np.mean(misses, axis=0)
    assert ours < blind / 2


@pytest.mark.usefixtures("undrawn")
def test_a_folder_of_release_02_gains_intervals_without_running_again(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/release-0.2-bench", tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr("lj3dkit.jobs.fingerprints._versions", lambda: {"lj3dkit": "later"})
    monkeypatch.setattr(runner, "run_program", None)
    (before,), (job,) = table(tmp_path / "out/results.csv"), tmp_path.glob("out/jobs/cell/*")
    stored = (job / "scores.json").read_bytes()
    (job / "output").rename(tmp_path / "away")
    assert bench(tmp_path / "suite.toml", tmp_path / "out")[0]["status"] == "failed"
    assert (job / "scores.json").read_bytes() == stored
    (tmp_path / "away").rename(job / "output")
    (row,) = bench(tmp_path / "suite.toml", tmp_path / "out")
    for name in ("near", "far", "cpu_seconds"):
        assert row[name] == pytest.approx(float(before[name]))
    assert float(table(tmp_path / "out/intervals.csv")[0]["high"]) > 0


def test_a_method_with_beads_of_its_own_is_compared_on_the_same_contacts(suite, tmp_path, undrawn, monkeypatch):
    monkeypatch.setattr(runner, "run_program", programs.run_program)
    methods = "[methods.line]\nbaseline = 'line'\n[methods.fine]\nresolution = '250kb'\nmodels = 1"
    line, fine = bench(suite(DATASET + methods), tmp_path / "out")
    assert fine["beads"] == pytest.approx(2 * line["beads"], abs=2)
    assert line["n_far"] == fine["n_far"]
    (gap,) = (row for row in table(tmp_path / "out/intervals.csv") if row["minus_method"] and row["score"] == "far")
    assert float(gap["mean"]) == pytest.approx(line["far"] - fine["far"]) and float(gap["low"]) > 0
    with pytest.raises(lj3dkit.InputError, match=r"\[methods.fine\].*tiny"):
        bench(suite(DATASET + methods.replace("250kb", "tiny")), tmp_path / "other")


def test_a_search_that_was_sent_to_a_worker_ends_in_the_jobs_own_folder(suite, tmp_path):
    path = suite(DATASET + BLUR + "search = { x = [0.5, 8.0] }\ntrials = 2")
    (job,) = make_jobs(read_suite(path), path, tmp_path / "out")
    assert runner.run_job(tmp_path, pickle.loads(pickle.dumps(job)))["status"] == "ok"
    assert programs.output_path(job).is_file()
