"""Energy by term, snapshots, and starts from a structure."""

import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import lj3dkit
from lj3dkit import report
from lj3dkit.analysis.superposition import is_mirrored
from lj3dkit.jobs.fingerprints import Fingerprint, checked_settings

TRUTH, CELL = lj3dkit.simulate(3, length="40Mb", resolution="500kb", depth=3000, seed=5)
QUICK = {"method": "multiscale", "resolution": "500kb", "models": 1, "ploidy": 1, "filter": "none"}
ONE_CHAIN = CELL.among([0])
LATTICE = {"method": "lj3d", "models": 1, "resolution": "1Mb"}


@cache
def plain():
    return lj3dkit.fold(CELL, **QUICK)


def begun(file, contacts=CELL, options=QUICK, **parameters):
    return lj3dkit.fold(contacts, start=lj3dkit.Part("structure", {"file": file, **parameters}), **options)


def test_each_terms_energy_is_its_own_sum_and_is_stored(tmp_path):
    result = lj3dkit.fold(ONE_CHAIN, tmp_path, write="none", **LATTICE | {"method": "scl", "imputer": "none"})
    terms, pairs = result.summary["energy_terms"], result.contacts.binned(result.ensemble.bins)
    assert terms["scl/ListedPairs1"] == pytest.approx(((pairs.distances(result.structure.xyz) / 8 - 1) ** 2).sum())
    assert sum(terms.values()) == pytest.approx(result.summary["energy"])
    assert terms["scl/OtherPairs"] > 0 == terms["lattice-rules/Bonds"]
    stored = lj3dkit.load_result(tmp_path)
    assert list(stored.trace_terms) == list(terms)
    assert sum(stored.trace_terms.values()) == pytest.approx(stored.trace["energy"])


def test_the_trace_shows_the_guide_give_way():
    result = lj3dkit.fold(CELL, energy="lj", **QUICK)
    guide, own = (np.isfinite(result.trace_terms[name]) for name in ("contact", "lj"))
    assert guide[0] and own[-1] and (guide != own).all()
    assert np.isfinite(result.trace_terms["chain"]).all()


@pytest.mark.parametrize(
    ("contacts", "options"),
    [(CELL, QUICK | {"models": 3, "seed": 1}), (ONE_CHAIN, LATTICE), (ONE_CHAIN, LATTICE | {"method": "sammon"})],
    ids=["relaxation", "lattice", "gradient"],
)
def test_snapshots_lead_to_the_selected_model_and_change_nothing(contacts, options):
    watched, unwatched = (lj3dkit.fold(contacts, write=write, **options) for write in ("trajectory", None))
    assert np.array_equal(watched.ensemble.xyz, unwatched.ensemble.xyz) and unwatched.trajectory is None
    frames, model = watched.trajectory.xyz, watched.structure.xyz
    away = np.sqrt(((frames - model) ** 2).sum(axis=2).mean(axis=1)) / lj3dkit.radius_of_gyration(model)
    assert len(frames) > 10 and away[-2] < 0.1 < away[0]
    last = {name: column[-1] for name, column in watched.trajectory.energies.items()}
    assert last == pytest.approx(watched.summary["energy_terms"])


def test_a_trajectory_is_not_written_over_unasked(tmp_path):
    result = lj3dkit.fold(CELL, write="trajectory", **QUICK | {"resolution": "4Mb"})
    (frames := tmp_path / "trajectory.dcd").write_text("mine")
    with pytest.raises(lj3dkit.InputError, match="exists"):
        report.write_trajectory(result.trajectory, result.structure, str(tmp_path))
    assert frames.read_text() == "mine"
    report.write_trajectory(result.trajectory, result.structure, str(tmp_path), overwrite=True)
    assert b"CORD" in frames.read_bytes()


def test_pymol_plays_every_frame_on_the_right_atoms(tmp_path, pymol):
    many = lj3dkit.simulate(64, length="8Mb", resolution="1Mb", depth=3000, seed=1).contacts  # chain AA sorts early
    result = lj3dkit.fold(many, tmp_path, write="trajectory", **QUICK | {"resolution": "1Mb"})
    (tmp_path / "dump.py").write_text(
        "import numpy as np\nfrom pymol import cmd\nrows = []\n"
        "cmd.iterate_state(0, 'fold', 'rows.append((state, ID, x, y, z))', space=locals())\n"
        "np.save('played.npy', sorted(rows))\n"
    )
    assert "rror" not in pymol(tmp_path, "trajectory.pml", "dump.py")
    played, frames = np.load(tmp_path / "played.npy")[:, 2:], result.trajectory.xyz
    expected = (frames - result.structure.xyz.mean(axis=0)).reshape(-1, 3)
    assert played / played.std() == pytest.approx(expected / expected.std(), abs=1e-3)
    with open(tmp_path / "trajectory.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(frames) and float(rows[-1]["total"]) == pytest.approx(result.summary["energy"])


@pytest.mark.parametrize("name", ["start.3dg", "start.cif", "start.pdb"])
def test_a_start_keeps_its_hand_in_any_unit(tmp_path, name):
    mirrored = replace(plain().structure, xyz=plain().structure.xyz * [-1000, 1000, 1000])
    lj3dkit.write_structure(mirrored, tmp_path / name)
    result = begun(tmp_path / name)
    assert lj3dkit.rmsd(result.structure.xyz, mirrored.xyz) < 0.3
    assert not is_mirrored(result.structure.xyz, mirrored.xyz)
    assert set(result.trace["resolution"]) == {500_000}


def test_a_coarser_result_is_refined_recorded_and_fingerprinted(tmp_path):
    coarse, options = tmp_path / "coarse", {"start": "structure", "parameters": {"start.file": tmp_path / "coarse"}}
    lj3dkit.fold(CELL, coarse, write="none", **QUICK | {"resolution": "2Mb"})
    result = lj3dkit.fold(CELL, tmp_path / "fine", write="none", **QUICK | options)
    assert set(result.trace["resolution"]) == {2_000_000, 1_000_000, 500_000}
    assert np.array_equal(lj3dkit.fold(CELL, config=tmp_path / "fine/run.toml").structure.xyz, result.structure.xyz)
    assert str(tmp_path) not in (tmp_path / "fine/run.toml").read_text() + " ".join(result.summary["notes"])
    before = Fingerprint.of(checked_settings(**options)).digest
    lj3dkit.fold(CELL, coarse, write="none", overwrite=True, seed=1, **QUICK | {"resolution": "2Mb"})
    assert Fingerprint.of(checked_settings(**options)).digest != before


def test_a_word_is_not_taken_for_the_result_of_that_name(tmp_path, monkeypatch):
    lj3dkit.save(plain(), tmp_path / "coarse", write="none")
    monkeypatch.chdir(tmp_path)
    given = {"schedule.start": "coarse", "start.file": "coarse"}
    found = checked_settings(method="sammon", start="structure", parameters=given).parameters
    assert found == given | {"start.file": str(tmp_path / "coarse/ensemble.npz")}


def test_what_a_start_lacks_is_folded_in(tmp_path):
    lj3dkit.write_structure(TRUTH, whole := tmp_path / "whole.3dg")
    rows = [row for row in whole.read_text().splitlines() if not row.startswith(("chr2", "#"))]
    (tmp_path / "part.3dg").write_text("\n".join(rows[15:30] + rows[40:]))
    result = begun(tmp_path / "part.3dg")
    assert any("none of chr2" in note for note in result.summary["notes"])
    assert lj3dkit.rmsd(result.structure.xyz, TRUTH.xyz) < lj3dkit.rmsd(plain().structure.xyz, TRUTH.xyz) + 0.05


def test_a_wrong_start_does_not_pass_for_a_well_determined_model(tmp_path):
    other = lj3dkit.simulate(3, length="40Mb", resolution="500kb", depth=10, seed=6)[0]
    lj3dkit.write_structure(other, tmp_path / "other.3dg")
    stuck = {"models": 2, "parameters": {"schedule.longest_step": 0.01}}
    assert begun(tmp_path / "other.3dg", options=QUICK | stuck).summary["verdict"] == "poorly determined"


def test_fits_of_a_population_from_one_start_do_not_pass_for_independent(tmp_path, examples):
    options = {"method": "sammon", "models": 2, "resolution": "1Mb", "chrom": "chr1"}
    assert "uncertainty" in lj3dkit.fold(examples / "bulk.mcool", tmp_path, write="none", **options).structure.values
    result = begun(tmp_path, examples / "bulk.mcool", options)
    assert result.summary["verdict"] == "not assessed" and "uncertainty" not in result.structure.values


@pytest.mark.parametrize("method", ["lj3d", "sammon"])
@pytest.mark.parametrize("hand", [1, -1])
def test_other_schedules_begin_from_it_too(tmp_path, examples, method, hand):
    contacts = ONE_CHAIN if method == "lj3d" else examples / "bulk.mcool"
    options = {"method": method, "models": 1, "resolution": "1Mb", "chrom": "chr1"}
    given = lj3dkit.fold(contacts, seed=1, **options).structure
    lj3dkit.write_structure(given := replace(given, xyz=hand * given.xyz), tmp_path / "given.3dg")
    model = begun(tmp_path / "given.3dg", contacts, options).structure.xyz
    assert lj3dkit.rmsd(model, given.xyz) < 0.5 and not is_mirrored(model, given.xyz)


def test_a_result_is_not_replaced_by_a_fold_that_begins_from_it(tmp_path, monkeypatch):
    lj3dkit.save(plain(), tmp_path, write="none")
    monkeypatch.setattr("lj3dkit.pipeline.run", None)  # refused before any folding
    with pytest.raises(lj3dkit.InputError, match="is an input"):
        begun(tmp_path, options=QUICK | {"output": tmp_path, "overwrite": True})


def test_a_start_of_other_chromosomes_is_refused(tmp_path):
    (tmp_path / "yeast.3dg").write_text("".join(f"chrIV {n}000 {n} {n % 2} 0\n" for n in range(1, 9)))
    with pytest.raises(lj3dkit.InputError, match=r"yeast\.3dg.*no loci in common"):
        begun(tmp_path / "yeast.3dg")


def test_bare_coordinates_are_given_their_loci_by_the_starts_own_parameters(tmp_path):
    np.savetxt(bare := tmp_path / "bare.txt", TRUTH.xyz[TRUTH.bins.slices[0]])
    with pytest.raises(lj3dkit.InputError, match=r"--set start\.resolution and --set start\.chrom"):
        begun(bare, ONE_CHAIN)
    notes = begun(bare, ONE_CHAIN, chrom="chr1", resolution="500kb").summary["notes"]
    assert any("places 80 of its 80 beads" in note for note in notes)
