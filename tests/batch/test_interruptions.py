"""A library goes from its file to a study, though it is killed at random moments or runs out of room."""

import itertools
import os
import random
import signal
import sys
import warnings
from functools import partial

import numpy as np
import pytest

import lj3dkit
from lj3dkit.batch import batch
from lj3dkit.study import distance_maps, study

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks")
QUICK = {"resolution": "4Mb", "models": 1, "write": "none", "ploidy": 1, "filter": "none"}
FILE_EVENTS = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    truth, path = lj3dkit.simulate(2, resolution="2Mb").truth, tmp_path_factory.mktemp("library") / "library.tsv"
    rows = [
        f"{cell.names[a]}\t{x + 1}\t{cell.names[b]}\t{y + 1}\tcell{number}\n"
        for number, cell in enumerate(lj3dkit.draw_contacts(truth, 600, seed=seed) for seed in range(4))
        for a, x, b, y in zip(cell.chrom1, cell.pos1, cell.chrom2, cell.pos2, strict=True)
    ]
    random.Random(0).shuffle(rows)
    path.write_text("chrom1\tpos1\tchrom2\tpos2\tcell\n" + "".join(rows))
    return path


def in_a_child(prepare, work):
    """Its exit status: 0, 1 for a full disk, or minus the signal."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        status = 2
        try:
            sys.dont_write_bytecode = True
            prepare()
            work()
            status = 0
        except lj3dkit.Lj3dkitError as error:
            status = 1 if "the disk is full" in str(error) and ".partial" not in str(error) else 2
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def killed_until_done(work, folder, longest, seed):
    """Each attempt is killed at a random one of its dealings with `folder`, ever later. Yields after each kill."""
    rng = random.Random(seed)
    for attempt in itertools.count(1):
        moment, events = rng.randrange(attempt * longest), itertools.count()

        def kill(event, arguments, moment=moment, events=events):
            if event in FILE_EVENTS and str(folder) in str(arguments[0]) and next(events) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        if (status := in_a_child(lambda kill=kill: sys.addaudithook(kill), work)) == 0:
            return
        assert status == -signal.SIGKILL
        yield


def models(folder):
    return {cell.name: lj3dkit.load_result(cell).ensemble.xyz.tobytes() for cell in folder.glob("cells/*")}


def test_kills_lose_nothing(library, tmp_path, in_process, monkeypatch):
    monkeypatch.setattr("lj3dkit.io.contacts.split.RUN_ROWS", 500)
    monkeypatch.setattr("lj3dkit.io.contacts.parser.BLOCK", 20_000)
    whole, out = tmp_path / "whole", tmp_path / "killed"
    batch(library, whole, **QUICK)
    expected, counts = study(whole).load(), []
    for _ in killed_until_done(lambda: batch(library, out, **QUICK), out, 16, seed=0):
        assert models(out).items() <= models(whole).items()
        counts.append(len(models(out)))
    assert counts == sorted(counts) and len(set(counts)) > 2
    assert models(out) == models(whole)
    assert (out / "similarity.csv").read_bytes() == (whole / "similarity.csv").read_bytes()

    def study_that_resumes():
        assert any("measured already" in note for note in study(out, overwrite=True).notes)

    assert len([*killed_until_done(study_that_resumes, out, 6, seed=0)]) > 2
    for name, layer in lj3dkit.study.storage.anndata().read_h5ad(out / "study.h5ad").layers.items():
        np.testing.assert_array_equal(layer, expected.layers[name])
    assert not [*out.glob(".study*"), *out.glob(".lj3dkit-batch/scratch*")]

    cell, tables = out / "cells/cell0", tmp_path / "tables"
    for _ in killed_until_done(lambda: lj3dkit.features(cell, tables, overwrite=True), tables, 3, seed=0):
        assert not (tables / "beads.csv").exists() or (tables / "chains.csv").exists()
    assert (tables / "beads.csv").read_text().count("\n") == 1 + len(lj3dkit.load_result(cell).ensemble.bins)


def test_a_stopped_study_measures_again_if_a_parameters_file_was_edited(library, tmp_path, in_process, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    batch(library, "out", **QUICK)
    again = partial(study, "out", names="rabl", parameters={"rabl.centromeres": "centromeres.bed"})
    (tmp_path / "centromeres.bed").write_text("chr1 0 1000\nchrX 0 1000\n")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("lj3dkit.study.build._lay_out", stop)
        again()
    (tmp_path / "centromeres.bed").write_text("chr1 9000000 9001000\nchrX 0 1000\n")
    assert not any("measured already" in note for note in again().notes)


def test_a_full_disk_gets_one_message(library, tmp_path, in_process, capfd):
    import resource

    def little_room(size=2000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    result = lj3dkit.fold(library, tmp_path / "kept", cell="cell0", **QUICK)
    for work in (
        lambda: lj3dkit.fold(library, tmp_path / "kept", cell="cell1", overwrite=True, **QUICK),
        lambda: batch(library, tmp_path / "batch", **QUICK),
        lambda: lj3dkit.write_structure(result.structure, tmp_path / "model.sw", assembly="mm10"),
    ):
        assert in_a_child(little_room, work) == 1
    batch(library, cells := tmp_path / "batch", **QUICK)
    for work in (study, distance_maps):  # HDF5 itself would print tracebacks
        assert in_a_child(partial(little_room, 20_000), partial(work, cells)) == 1
    assert not capfd.readouterr().err
    assert (lj3dkit.load_result(tmp_path / "kept").ensemble.xyz == result.ensemble.xyz).all()
    assert not [*tmp_path.rglob(".partial-*")]
