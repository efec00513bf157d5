"""Each feature, on a geometry whose answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import lj3dkit
from lj3dkit import Bins, Chromosome, InputError, Pairs, Specimen, Structure
from lj3dkit.analysis.features import choose_features, measure, measure_all
from lj3dkit.io.contacts.assemblies import assembly_sizes
from lj3dkit.registry import installed

MB = 1_000_000
RNG = np.random.default_rng(0)
CELL = lj3dkit.simulate(2, length="20Mb", resolution="1Mb", depth=800, ploidy=2, phased=1)


def built(track=None, **chains):
    bins = Bins.regular([Chromosome(name, len(xyz) * MB) for name, xyz in chains.items()], MB)
    values = {} if track is None else {"track": np.asarray(track, float)}
    return Structure(bins, np.concatenate(list(chains.values())).astype(float), values=values)


def value(name, structure, pairs=None, **parameters):
    feature = choose_features(installed(), name, {f"{name}.{key}": each for key, each in parameters.items()})[name]
    return measure(name, feature, Specimen(structure, pairs))


def box(*sides):
    return np.indices(sides).reshape(3, -1).T


def rod(beads, step=(1, 0, 0), origin=(0, 0, 0)):
    return np.outer(np.arange(beads), step) + origin


def test_radial_position_of_two_shells():
    axes = np.vstack([np.eye(3), -np.eye(3)])
    assert value("radial", built(chr1=axes + 7, chr2=3 * axes + 7)) == pytest.approx([0.5] * 6 + [1.5] * 6)


def test_depth_in_a_flat_nucleus_is_the_distance_to_its_nearest_face():
    xyz = box(22, 22, 9)
    turn = np.linalg.qr(RNG.normal(size=(3, 3)))[0]
    error = value("surface_depth", built(chr1=2 * xyz @ turn)) / 2 - np.minimum(xyz, xyz.max(axis=0) - xyz).min(axis=1)
    assert np.abs(error).mean() < 0.15
    assert np.abs(error).max() < 1.2  # a step of its grid


def test_the_surface_follows_a_cleft_and_passes_over_a_closed_cavity():
    xyz = box(21, 21, 21) - 10
    radius = np.linalg.norm(xyz, axis=1)
    shell = xyz[(radius > 6) & (radius <= 10)]
    inner = np.linalg.norm(shell, axis=1) < 6.5
    assert value("surface_depth", built(chr1=shell))[inner].mean() == pytest.approx(3.5, abs=0.4)
    cup = shell[shell[:, 2] <= 0]
    assert value("surface_depth", built(chr1=cup), probe=0.2)[np.linalg.norm(cup, axis=1) < 6.5].mean() < 0.4


def test_density_of_a_random_gas():
    xyz = RNG.uniform(0, 10, (4000, 3))
    inside = (np.abs(xyz - 5) < 3.5).all(axis=1)
    assert value("density", built(chr1=xyz))[inside].mean() == pytest.approx(4, rel=0.06)


def test_compaction_of_rods_is_their_megabases_per_length():
    found = value("compaction", built(chr1=rod(7, (0.5, 0, 0)), chr2=rod(5, (0, 3, 4)), chr3=rod(2)))
    assert found == pytest.approx([*[np.nan] * 2, 2, 2, 2, *[np.nan] * 4, 0.2, *[np.nan] * 4], nan_ok=True)


def test_intermingling_of_interleaved_and_of_distant_chains():
    structure = built(chr1=rod(9, (2, 0, 0)), chr2=rod(9, (2, 0, 0), (1, 0, 0)), chr3=rod(9, origin=(0, 99, 0)))
    found = value("intermingling", structure, neighbours=4)
    assert found[[3, 4, 12, 13]].tolist() == [0.5] * 4
    assert not found[18:].any()


def test_a_track_in_space_is_that_of_the_other_nearest_beads():
    xyz, track = RNG.normal(size=(60, 3)), np.append(np.nan, RNG.random(59))
    nearest = np.linalg.norm(xyz[:, None] - xyz, axis=2).argsort(axis=1)[:, 1:6]
    found = value("track_in_space", built(track, chr1=xyz[:30], chr2=xyz[30:]), neighbours=5)
    assert found == pytest.approx(np.nanmean(track[nearest], axis=1))


def test_features_of_contacts_are_weighted_means_over_partners():
    structure = built([1, 2, 3, 4, np.nan, 10], chr1=rod(5), chr2=rod(1))
    pairs = Pairs.summed(np.array([0, 0, 0, 1]), np.array([1, 4, 5, 5]), np.array([3.0, 1, 1, 1]))
    expected = [(3 * 2 + 10) / 4, (3 * 1 + 10) / 4, np.nan, np.nan, 1, 1.5]
    assert value("track_in_contacts", structure, pairs) == pytest.approx(expected, nan_ok=True)
    expected = [2 / 4, 0, np.nan, np.nan, 2, np.nan]
    assert value("contact_span", structure, pairs) == pytest.approx(expected, nan_ok=True)


def test_size_and_shape_of_a_cube_a_square_and_a_rod():
    structure = built(chr1=3 * box(2, 2, 2), chr2=box(2, 2, 1), chr3=rod(3, (0, 2, 0)))
    assert value("territory_gyration", structure) == pytest.approx(np.sqrt([27 / 4, 1 / 2, 8 / 3]))
    assert value("territory_volume", structure) == pytest.approx([27, 0, 0])
    assert value("territory_asphericity", structure) == pytest.approx([0, 0.25, 1])


def test_rabl_polarity_runs_from_the_centromeres(tmp_path):
    (bed := tmp_path / "c.bed").write_text("1\t4000000\t5000000\n2\t0\t1\n3\t8999999\t9000000\n4\t0\t1\n")
    hairpin = np.column_stack([np.abs(np.arange(9) - 4), np.sign(np.arange(9) - 4), np.zeros(9)])
    structure = built(chr1=hairpin, chr2=rod(9), chr3=rod(9)[::-1], chr4=rod(9)[::-1], chr5=rod(9))
    assert value("rabl", structure, centromeres=bed) == pytest.approx([1, 1, 1, -1, np.nan], nan_ok=True)
    assert value("rabl", structure) is None


@pytest.mark.parametrize(("assembly", "place"), [("mm10", 0), ("hg19", 125 * MB)])
def test_centromeres_of_known_genomes(assembly, place):
    sizes = assembly_sizes(assembly)
    bins = Bins.regular([Chromosome(f"chr{n}", sizes[str(n)] // MB * MB) for n in range(1, 20)], MB)
    assert lj3dkit.centromeres(bins)[0] == pytest.approx(place, abs=2 * MB)


def test_homologues_that_are_shifted_mirrored_or_unrelated():
    walks = RNG.normal(size=(42, 80, 3)).cumsum(axis=1)
    structure = built(chr1a=walks[0], chr1b=walks[0] + [3, 4, 0], chr2a=walks[1], chr2b=-2 * walks[1], chrX=walks[2])
    assert value("homologue_distance", structure)[:160] == pytest.approx(5)
    assert value("homologue_likeness", structure) == pytest.approx([1, 1, 1, 1, np.nan], nan_ok=True)
    unrelated = built(**{f"chr{n // 2}{'ab'[n % 2]}": walk for n, walk in enumerate(walks)})
    assert abs(value("homologue_likeness", unrelated).mean()) < 0.12
    assert value("homologue_distance", built(chr1=walks[0])) is None


@settings(max_examples=15)
@given(st.lists(st.integers(1, 14), min_size=1, max_size=4), st.sampled_from([0, 1, 2, 3]), st.integers(0, 99))
@pytest.mark.filterwarnings("error")
def test_tiny_flat_and_coincident_chains_give_numbers_or_nan(lengths, dimensions, seed):
    rng = np.random.default_rng(seed)
    chains = (rng.integers(0, 3, (length, 3)) * (np.arange(3) < dimensions) for length in lengths)
    structure = built(rng.random(sum(lengths)), **dict(zip(("chr1a", "chr1b", "chr2", "chr3"), chains, strict=False)))
    found = measure_all(choose_features(installed()), Specimen(structure))
    assert len(found["density"]) == sum(lengths)


def test_without_trans_contacts_nothing_rests_on_the_places_of_chromosomes():
    structure = built([0] * 9 + [1] * 9, chr1=rod(9), chr2=rod(9, origin=(0, 0.1, 0)))
    specimen = Specimen(structure, Pairs.summed(np.array([0, 9]), np.array([3, 12]), np.ones(2)))
    found = measure_all(choose_features(installed()), specimen)
    assert not {"radial", "surface_depth", "intermingling", "rabl"} & set(found)
    assert found["track_in_space"].tolist() == [0] * 9 + [1] * 9


def test_unmapped_stretches_have_no_features_and_are_nobodys_neighbours():
    structure = built([0] * 30 + [1] * 10, chr1=np.vstack([rod(30), rod(10, origin=(0, 0.1, 0))]))
    structure.values["support"] = np.array([50.0] * 30 + [0] * 10)
    found = lj3dkit.features(structure)
    assert found.beads["track_in_space"].tolist() == pytest.approx([0] * 30 + [np.nan] * 10, nan_ok=True)
    assert found.chains["territory_asphericity"][0] == pytest.approx(1)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lj3dkit.write_structure(CELL.truth, "cell.3dg")
    lj3dkit.write_pairs(CELL.contacts, "cell.pairs")
    (tmp_path / "t.bedGraph").write_text("".join(f"chr1\t{n * MB}\t{(n + 1) * MB}\t{n}\n" for n in range(20)))


def test_the_command_measures_any_structure_file(cli, files):
    command = "features", "cell.3dg", "-o", "out", "--track", "t.bedGraph", "--contacts", "cell.pairs"
    assert "rabl" in cli(*command, "--set", "density.neighbours=5").output
    beads, chains = pd.read_csv("out/beads.csv"), pd.read_csv("out/chains.csv")
    assert beads[["chrom", "chain"]].iloc[20].tolist() == ["chr1", "chr1b"]
    assert beads["density"].to_numpy() == pytest.approx(value("density", CELL.truth, neighbours=5), rel=0.01)
    assert beads["track_in_contacts"][:20].corr(beads["track"][:20]) > 0.5
    assert chains["territory_gyration"][0] == pytest.approx(lj3dkit.radius_of_gyration(CELL.truth.xyz[:20]), rel=1e-3)
    assert "--overwrite" in cli(*command).output
    assert "--track" in cli("features", "cell.3dg", "-o", "no", "--feature", "track_in_space").output
    assert "did you mean 'density'" in cli("features", "cell.3dg", "-o", "no", "--feature", "densty").output


def test_export_and_picture_take_any_feature(cli, files, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import dataclasses, lj3dkit\n@dataclasses.dataclass(frozen=True)\nclass Beads(lj3dkit.PerChain):\n"
        "    def measure(self, specimen): return [len(beads) for beads in specimen.chains]\n"
        "@lj3dkit.hookimpl\ndef register_features(register): register('count', Beads)\n"
    )
    cli("export", "cell.3dg", "count", "a.bedGraph", "--copy", "mean", "--plugin", "mine.py")
    assert pd.read_csv("a.bedGraph", sep="\t", header=None)[3].tolist() == [20] * 20 + [10] * 10
    cli("picture", "cell.3dg", "a.png", "--colour", "track_in_space", "--track", "t.bedGraph", "--size", 200)
    lj3dkit.report.write_picture(lj3dkit.read_structure("cell.3dg"), "b.png", colour="density", size=200)
    assert Image.open("a.png").tobytes() != Image.open("b.png").tobytes()


def test_replicate_models_give_each_feature_a_spread():
    truth, summary = CELL.truth, {"arbitrary_copies": ["chr1"]}
    ensemble = lj3dkit.Ensemble(truth.bins, np.stack([truth.xyz, 3 * truth.xyz]), np.zeros(2))
    contacts = lj3dkit.Copies(CELL.contacts, np.array([-1, -1])).laid_out()
    result = lj3dkit.Result(ensemble, 0, replace(contacts, phase1=None, phase2=None), np.zeros(0), summary, {})
    chains = lj3dkit.features(result, names="territory_gyration").chains
    assert chains["territory_gyration_sd"].to_numpy() == pytest.approx(np.sqrt(2) * chains["territory_gyration"])
    assert chains["arbitrary_copy"].tolist() == [True, True, False, False]
    with pytest.raises(InputError, match="no model 3"):
        lj3dkit.features(result, model=3)
