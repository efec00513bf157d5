"""Every stage takes plugins, and the host treats its own no differently."""

import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import lj3dkit
import lj3dkit_plugins
from lj3dkit.kinds import KINDS

PAGE = (Path(__file__).parents[2] / "docs/stages.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(from dataclasses.*?)```\n\n```sh\n(.*?)```", PAGE, re.DOTALL)
CELL = lj3dkit.simulate(2, length="30Mb", resolution="500kb", depth=1500, seed=2).contacts
QUICK = {"resolution": "2Mb", "models": 1, "ploidy": 1}


def plugin(tmp_path, kind, body, base=""):
    plural = KINDS[kind].plural
    (tmp_path / "mine.py").write_text(
        "from dataclasses import dataclass, replace\nimport numpy as np\nfrom lj3dkit import *\n"
        f"@dataclass(frozen=True)\nclass Mine({base}):\n    'Mine.'\n    {body}\n"
        f"@hookimpl\ndef register_{plural}(register):\n    register('mine', Mine)\n"
    )
    return tmp_path / "mine.py"


@pytest.mark.parametrize(("example", "lines"), list(zip(EXAMPLES, (15, 40), strict=True)), ids=["start", "tempering"])
def test_the_documented_plugins_fold_the_example_cell(tmp_path, monkeypatch, cli, examples, example, lines):
    (code, command), truth = example, lj3dkit.read_structure(examples / "cell.truth.3dg.gz")
    assert len(code.splitlines()) <= lines
    monkeypatch.chdir(tmp_path)
    shutil.copytree(examples, "data")
    Path(re.search(r"\w+\.py", command)[0]).write_text(code)
    ran = cli(*shlex.split(command)[1:], "--models", 1, "--write", "3dg")
    assert ran.exit_code == 0, ran.output
    assert lj3dkit.compare(lj3dkit.load_result("out").structure, truth)["rmsd"] < 0.55
    if "--start" in command:  # after a single step the model still lies in the frame of the file
        model = lj3dkit.fold(
            config="out/run.toml", parameters={"schedule.steps": 1, "schedule.coarsest": "1Mb"}
        ).structure
        start = truth.locate(model.bins.chain, model.bins.centre.astype(int))
        assert np.corrcoef((start - start.mean(axis=0)).ravel(), model.xyz.ravel())[0, 1] > 0.9


def test_a_copy_of_the_default_method_folds_a_partly_phased_cell_alike(tmp_path, examples):
    text = (Path(lj3dkit_plugins.__file__).parent / "methods/multiscale.py").read_text()
    (tmp_path / "copy.py").write_text(text.replace('"multiscale"', '"copy"'))
    options = {
        "contacts": examples / "diploid.pairs.gz",
        "resolution": "2Mb",
        "models": 1,
        "plugins": tmp_path / "copy.py",
    }
    own, copy = lj3dkit.fold(**options), lj3dkit.fold(**options, method="copy")
    assert (own.summary["method"], copy.summary["method"]) == ("multiscale", "copy")
    assert np.array_equal(own.ensemble.xyz, copy.ensemble.xyz)


def test_weights_of_a_filter_act_as_counts_do(tmp_path):
    body = "def clean(self, c): return Cleaned(replace(c, weight=1.0 + (c.pos1 % 2)), {'odd': 0.5}, ('Weighed.',))"
    result = lj3dkit.fold(CELL, plugins=plugin(tmp_path, "filter", body), filter="mine", **QUICK)
    doubled = lj3dkit.fold(CELL[np.repeat(np.arange(len(CELL)), 1 + CELL.pos1 % 2)], filter="none", **QUICK)
    assert np.array_equal(result.ensemble.xyz, doubled.ensemble.xyz)
    assert (result.summary["cleaning"], result.summary["contacts"]) == ({"odd": 0.5}, len(CELL))
    assert "Weighed." in result.summary["notes"]


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("filter", "def clean(self, c): return c", "not lj3dkit.Cleaned"),
        ("filter", "def clean(self, c): return Cleaned(replace(c, weight=-c.count))", "0 or more"),
        ("phaser", "def phase(self, task): return task.contacts", "must return lj3dkit.Copies"),
        ("start", "def place(self, level, bond, rng): return np.zeros((2, 3))", "finite points"),
        ("schedule", "def build(self, problem, rng, advance): return problem.start(rng)", "not an lj3dkit.Model"),
        ("schedule", "def build(self, problem, rng, advance): return 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_faulty_stage_is_named(tmp_path, kind, body, cause):
    with pytest.raises(lj3dkit.PluginError, match=f"{kind} 'mine'.*{cause}"):
        lj3dkit.fold(CELL, plugins=plugin(tmp_path, kind, body), **QUICK | {kind: "mine"})


@pytest.mark.parametrize(
    "options",
    [
        {"sampler": "pivot"},
        {"parameters": {"sampler.share": 2}},
        {"start": "chains", "parameters": {"schedule.start": "ball"}},
    ],
)
def test_a_part_that_the_schedule_would_ignore_is_an_error(options):
    with pytest.raises(lj3dkit.InputError, match="schedule 'gradient' has no use for"):
        lj3dkit.fold(CELL, method="sammon", **options)


def test_an_unused_part_is_not_recorded_and_a_stored_one_gives_way(tmp_path):
    lj3dkit.write_pairs(CELL, tmp_path / "cell.pairs")
    assert "sampler" in lj3dkit.fold(tmp_path / "cell.pairs", tmp_path / "a", write="none", **QUICK).settings
    assert "sampler" not in lj3dkit.fold(config=tmp_path / "a/run.toml", schedule="gradient").settings


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("OtherPairs(lambda d: 1.0 * (d < 3))", "acts between all pairs"),
        ("Bonds(lambda d: np.where(d > 50, np.inf, 0))", "energy 'mine' forbids"),
    ],
)
def test_a_change_of_optimiser_is_reported(tmp_path, term, cause):
    file = plugin(tmp_path, "energy", f"def terms(self, level): yield {term}")
    notes = lj3dkit.fold(CELL, plugins=file, add="mine", parameters={"schedule.hardening": 0}, **QUICK).summary["notes"]
    assert any("annealed on the lattice" in note and cause in note for note in notes)


@pytest.mark.parametrize("schedule", ["multilevel", "gradient"])
def test_a_steep_core_does_not_derail_an_optimiser(tmp_path, schedule):
    file = plugin(tmp_path, "energy", "def terms(self, level): yield ListedPairs(level.pairs, lambda d: (2 / d) ** 12)")
    options = QUICK | {"resolution": "500kb", "schedule": schedule}
    plain, cored = (
        lj3dkit.fold(CELL, **options | more).summary["energy"] for more in ({}, {"plugins": file, "add": "mine"})
    )
    assert cored < 1.1 * plain
    assert lj3dkit.fold(CELL, energy="lj", **options).trace["energy"][-1] < 1e4


def test_an_energy_that_no_model_can_lower_is_named(tmp_path):
    file = plugin(tmp_path, "energy", "def terms(self, level): yield Bonds(lambda d: 1e17 + 0 * d)")
    with pytest.raises(lj3dkit.InputError, match="most of it from the energy 'mine'"):
        lj3dkit.fold(CELL, plugins=file, add="mine", **QUICK)


def terms(self, level):
    return lj3dkit.Bonds(np.sqrt)


def no_moves(self, problem, rng, advance):
    xyz = problem.minimise(problem.start(rng))[0]
    return lj3dkit.Model(problem.bins, xyz, problem.energy(xyz))


@pytest.mark.parametrize(
    ("bases", "members", "cause"),
    [
        ((), {"terms": terms, "is_constrant": True}, "did you mean `is_constraint`"),
        ((), {"terms": terms, "figure": terms}, "did you mean `figures`"),
        ((), {"terms": terms, "unit": "nm"}, "as lj3dkit.HasUnit declares"),
        ((lj3dkit.HasUnit,), {"terms": terms}, "no `unit` of its own"),
        ((), {"build": no_moves}, "never uses the sampler"),
        ((), {"build": no_moves, "follows_guide": lambda self: True}, "no `guidance`"),
        ((), {"place": lambda _, level, *__: np.eye(len(level.bins), 3), "resumption": lambda *_: "1Mb"}, "bead size"),
        (
            (),
            {"place": lambda self, level, bond, rng: np.random.default_rng().random((len(level.bins), 3))},
            "another answer",
        ),
        ((), {"phase": lambda self, task: lj3dkit.Copies(task.contacts, np.full(2, -1))}, "`ploidy` is 1"),
    ],
)
def test_the_kit_verifies_capabilities_and_stages(bases, members, cause):
    with pytest.raises(lj3dkit.PluginError, match=cause):
        lj3dkit.check_plugin(dataclass(frozen=True)(type("Faulty", bases, {"__doc__": "Faulty."} | members)))


def test_a_constraint_written_for_the_first_release_still_gets_its_reference(tmp_path):
    ends = "Pairs.summed(np.array([0]), np.array([len(level.bins) - 1]), [1e4])"
    pull = f"ListedPairs({ends}, lambda d: (d / radius_of_gyration(level.xyz)) ** 2)"
    file = plugin(tmp_path, "energy", f"is_constraint = True\n    def terms(self, level): yield {pull}")
    free, held = (lj3dkit.fold(CELL, **QUICK | more).structure.xyz for more in ({}, {"plugins": file, "add": "mine"}))
    assert np.linalg.norm(held[0] - held[-1]) < np.linalg.norm(free[0] - free[-1]) / 2


def test_a_mistyped_hook_gets_the_real_ones(tmp_path):
    file = plugin(tmp_path, "start", "place = print")
    file.write_text(file.read_text().replace("register_starts", "register_start"))
    with pytest.raises(
        lj3dkit.PluginError, match=r"did you mean 'register_starts'.*register_energies.*register_scores"
    ):
        lj3dkit.fold(CELL, plugins=file)


def test_a_region_far_along_its_chromosome_folds_at_its_own_bins(tmp_path):
    rows = [
        f"chr2 {i * 5000} {i * 5000 + 5000} chr2 {j * 5000} {j * 5000 + 5000} {200 // (j - i)}\n"
        for i in range(20_000, 20_040)
        for j in range(i + 1, 20_040)
    ]
    (tmp_path / "region.bg2").write_text("".join(rows))
    result = lj3dkit.fold(tmp_path / "region.bg2", models=1)
    assert (result.summary["resolution"], result.summary["beads"], result.summary["consensus"]) == (5000, 40, True)
    assert result.ensemble.bins.start[0] == 100_000_000
    assert lj3dkit.inspect(tmp_path / "region.bg2")["supported_resolution"] == 5000


def test_bulk_methods_use_stored_weights_and_the_run_repeats(tmp_path):
    import cooler
    import pandas as pd

    rng, (first, second) = np.random.default_rng(0), np.triu_indices(40, 1)
    helix = np.column_stack([np.cos(np.arange(40) / 2), np.sin(np.arange(40) / 2), np.arange(40) / 10])
    bias = rng.uniform(0.2, 1, 40)
    count = np.ceil(2000 * bias[first] * bias[second] / np.linalg.norm(helix[first] - helix[second], axis=1) ** 2)
    bins = cooler.binnify(pd.Series({"chr1": 40_000_000}), 1_000_000).assign(weight=1 / bias)
    cooler.create_cooler(
        str(tmp_path / "map.cool"), bins, pd.DataFrame({"bin1_id": first, "bin2_id": second, "count": count})
    )
    options = {"contacts": tmp_path / "map.cool", "method": "sammon", "models": 1}
    balanced, raw = (
        lj3dkit.fold(output=tmp_path / "out", write="none", **options),
        lj3dkit.fold(balance="none", **options),
    )
    assert lj3dkit.rmsd(balanced.structure.xyz, helix) < 0.02 < 0.15 < lj3dkit.rmsd(raw.structure.xyz, helix)
    assert any("weights" in note for note in balanced.summary["notes"])
    assert np.array_equal(lj3dkit.fold(config=tmp_path / "out/run.toml").ensemble.xyz, balanced.ensemble.xyz)


def test_a_score_goes_into_the_summary(tmp_path):
    file = plugin(tmp_path, "score", "def score(self, structure, evidence): return radius_of_gyration(structure.xyz)")
    result = lj3dkit.fold(CELL, plugins=file, score="mine", **QUICK)
    assert result.summary["scores"] == {
        "mine": pytest.approx(result.structure.xyz.std(axis=0).dot(result.structure.xyz.std(axis=0)) ** 0.5)
    }
