"""Each constraint moves a simulated cell the way that it says."""

from functools import cache

import numpy as np
import pytest

import lj3dkit

METHODS = ["multiscale", "lj3d", "stress"]


@cache
def contacts(ploidy=1):
    return lj3dkit.simulate(2, length="40Mb", resolution="250kb", depth=1500 * ploidy, ploidy=ploidy, phased=1).contacts


def fold(method="multiscale", ploidy=1, resolution="500kb", **parameters):
    settings = {key.replace("_", "."): value for key, value in parameters.items()}
    add = sorted({key.partition(".")[0] for key in settings})
    if method == "stress":
        settings |= {"energy.alpha": 0.5, "schedule.kicks": 0, "schedule.replicas": 1}  # spares the search
        resolution = "1Mb"
    options = {"method": method, "resolution": resolution, "models": 1, "add": add, "parameters": settings}
    return lj3dkit.fold(contacts(ploidy), **options).structure


free = cache(fold)


def radial(structure):
    """Each bead's distance from the centre, as a rank from 0 to 1."""
    distance = np.linalg.norm(structure.xyz - structure.xyz.mean(axis=0), axis=1)
    return distance.argsort().argsort() / (len(distance) - 1)


def apart(structure, chain, first, second):
    """In diameters of a ball of the same spread."""
    points = structure.locate(np.full(2, structure.bins.names.index(chain)), np.array([first, second]))
    return np.linalg.norm(points[0] - points[1]) / (2 * np.sqrt(5 / 3) * lj3dkit.radius_of_gyration(structure.xyz))


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize("method", ["lj3d", "stress"])
def test_the_nucleus_confines(method):
    loose, tight = (lj3dkit.radius_of_gyration(fold(method, nucleus_size=size).xyz) for size in (1, 0.6))
    assert tight < 0.9 * loose < 0.95 * lj3dkit.radius_of_gyration(free(method).xyz)


def test_the_nucleus_rounds_a_model_that_is_rescaled_afterwards():
    def reach(structure):
        return np.linalg.norm(structure.xyz, axis=1).max() / lj3dkit.radius_of_gyration(structure.xyz)

    assert reach(fold(nucleus_size=0.8)) < min(0.95 * reach(free()), 1.4)


@pytest.mark.parametrize(("method", "resolution"), [*((name, "500kb") for name in METHODS), ("multiscale", "100kb")])
def test_loci_go_to_the_periphery_and_the_centre_at_once(tmp_path, method, resolution):
    one, two = (
        written(tmp_path / "1.bed", "chr1\t8000000\t12000000\n"),
        written(tmp_path / "2.bed", "1 28000000 32000000"),
    )
    for outer, inner in ((one, two), (two, one)):
        model = fold(method, resolution=resolution, periphery_bed=outer, centre_bed=inner)
        out, within = (radial(model)[lj3dkit.bed_coverage(bed, model.bins) > 0].mean() for bed in (outer, inner))
        assert out > 0.5 > within
        assert out - within > 0.3


def test_both_homologues_are_drawn(tmp_path):
    bed = written(tmp_path / "loci.bed", "chr1\t18000000\t22000000\n")
    outer, inner = fold(ploidy=2, periphery_bed=bed), fold(ploidy=2, centre_bed=bed)
    for copy in ("chr1a", "chr1b"):
        beads = (lj3dkit.bed_coverage(bed, outer.bins) > 0) & (outer.bins.chain == outer.bins.names.index(copy))
        assert radial(outer)[beads].mean() - radial(inner)[beads].mean() > 0.3


@pytest.mark.parametrize(("method", "ploidy"), [*((name, 1) for name in METHODS), ("multiscale", 2)])
def test_measured_distances_are_approached(tmp_path, method, ploidy):
    reached = {}
    for microns in (1, 8):
        table = written(tmp_path / "fish.tsv", f"chr1\t5000000\tchr1\t35000000\t{microns}\n")
        model = fold(method, ploidy, fish_distances=table, fish_diameter=10)
        reached[microns] = np.array([10 * apart(model, n, 5_000_000, 35_000_000) for n in model.bins.names if "1" in n])
    assert len(reached[1]) == ploidy
    assert (reached[1] < 3).all()
    assert (reached[8] > 5.5).all()


def test_a_matrix_of_distances_sets_its_own_scale(tmp_path):
    """Four probes at the corners of a square whose diagonals join neighbours along the chain."""
    table = written(tmp_path / "fish.csv", "0,1.41,1,1\n1.41,0,1,1\n1,1,0,1.41\n1,1,1.41,0\n")
    model = fold(fish_distances=table, fish_loci="chr1:0-40Mb", fish_strength=50)
    diagonal, side = (apart(model, "chr1", 5_000_000, other) for other in (15_000_000, 35_000_000))
    assert diagonal / side == pytest.approx(1.41, abs=0.25)


def test_constraints_that_cannot_apply_are_refused(tmp_path):
    lone = written(tmp_path / "fish.tsv", "chr1\t5000000\tchr1\t35000000\t900\n")
    for parameters, cause in [
        ({"centre_strength": 1}, "--set centre.bed="),
        ({"centre_bed": tmp_path / "none.bed"}, "no such file"),
        ({"centre_bed": written(tmp_path / "other.bed", "chr7\t0\t100\n")}, "shares no chromosome"),
        ({"periphery_bed": written(tmp_path / "past.bed", "chr1\t90000000\t91000000\n")}, "no interval"),
        ({"fish_distances": lone}, "too few pairs"),
        ({"fish_distances": lone, "fish_diameter": 10}, "one unit"),
    ]:
        with pytest.raises(lj3dkit.InputError, match=cause):
            fold(**parameters)
    with pytest.raises(lj3dkit.InputError, match="use --add"):
        lj3dkit.fold(contacts(), method="lj3d", energy="nucleus")
