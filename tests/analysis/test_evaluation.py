import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import mannwhitneyu, spearmanr

from lj3dkit import Bins, Chromosome, InputError, Structure, read_fish, read_traces
from lj3dkit.analysis.comparison import compare
from lj3dkit.analysis.evaluation import evaluate
from lj3dkit.analysis.imaging import imaging_agreement
from lj3dkit.analysis.polymer import region_shape
from lj3dkit.analysis.theta import gaussian_theta
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.structures import read_structure, write_structure
from lj3dkit.simulation import simulate

BANDS = ("near", "far", "trans")
REGION = "chr21:1Mb-1.6Mb"


@pytest.fixture(scope="module")
def cell():
    return simulate(3, length="30Mb", depth=6000)


def part(structure, chromosomes, resolution):
    """The same shape on other beads."""
    bins = Bins.regular(chromosomes, resolution)
    chain = np.array([structure.bins.names.index(name) for name in bins.names])[bins.chain]
    return Structure(bins, structure.locate(chain, bins.centre))


def test_the_truth_predicts_contacts_and_a_shuffled_structure_is_at_chance(cell):
    truth, contacts = cell
    shuffled = replace(truth, xyz=np.random.default_rng(0).permutation(truth.xyz))
    good, bad = (evaluate(model, contacts, test=contacts, reference=truth) for model in (truth, shuffled))
    assert good["satisfied"] == 1
    assert good["rmsd"] == pytest.approx(0, abs=1e-6)
    assert max(good["far"], good["trans"]) < 0.05
    assert [bad[band] for band in BANDS] == pytest.approx([0.5] * 3, abs=0.035)
    assert bad["theta_pearson"] == pytest.approx(0, abs=0.03)
    assert bad["rmsd"] > 1.3


def test_distance_decay_alone_earns_nothing(cell):
    line = replace(cell.truth, xyz=np.outer(np.arange(len(cell.truth.xyz)), [1.0, 0, 0]))
    scores = evaluate(line, cell.contacts, test=cell.contacts)
    assert [scores["near"], scores["far"]] == pytest.approx([0.5, 0.5], abs=0.03)


def test_the_papers_criteria_match_a_dense_calculation(cell):
    truth, contacts = cell
    scores, pairs = evaluate(truth, contacts), contacts.binned(truth.bins)
    sparse, theta = gaussian_theta(pairs, truth.bins), np.zeros((len(truth.xyz),) * 2)
    theta[sparse.first, sparse.second] = sparse.weight
    theta, distances = squareform(theta, checks=False), pdist(truth.xyz)
    assert scores["theta_pearson"] == pytest.approx(np.corrcoef(theta, distances)[0, 1])
    middle = distances[(theta > 0.7) & (theta < 1)]
    assert scores["theta_middle_median"] == pytest.approx(np.median(middle))
    assert scores["theta_high_middle_p"] == pytest.approx(mannwhitneyu(distances[theta == 1], middle).pvalue)


def test_a_bulk_map_that_falls_with_distance_has_a_spearman_of_minus_one():
    structure = Structure(Bins.regular([Chromosome("chr5", 40_000)], 1000), np.random.default_rng(0).random((40, 3)))
    contacts = read_contacts(squareform(1 / pdist(structure.xyz)), resolution=1000)
    assert evaluate(structure, contacts)["spearman"] == pytest.approx(-1)


def test_ends_without_a_haplotype_take_the_closer_copy():
    truth, contacts = simulate(2, length="15Mb", ploidy=2, phased=0.3, depth=4000)
    scores = evaluate(truth, contacts, test=contacts)
    assert scores["satisfied"] > 0.99
    assert scores["far"] < 0.15
    swapped = replace(truth, bins=replace(truth.bins, names=("chr1b", "chr1a", "chrXb", "chrXa")))
    assert evaluate(swapped, contacts)["satisfied"] < 0.9


def test_a_structure_of_a_region_is_judged_only_there(cell):
    truth, contacts = cell
    region = part(truth, [Chromosome("chr2", 15_000_000, 5_000_000)], 100_000)
    inside = (contacts.chrom1 == 1) & (contacts.chrom2 == 1) & (contacts.pos1 >= 5e6) & (contacts.pos2 < 15e6)
    assert evaluate(region, contacts)["contacts"] == inside.sum()
    same = {"beads": 100, "rmsd": 0, "tm_score": 1, "mirrored": False, "tm_mirrored": False}
    assert compare(region, truth) == pytest.approx(same, abs=1e-6)
    with pytest.raises(InputError, match="no loci in common"):
        evaluate(replace(region, bins=replace(region.bins, names=("chr9",))), contacts)


def test_compare_matches_by_locus_across_order_names_resolution_and_mirroring(cell, cli, tmp_path):
    coarse = part(cell.truth, cell.contacts.chromosomes[::-1], 200_000)
    names = tuple(name.removeprefix("chr") for name in coarse.bins.names)
    write_structure(cell.truth, tmp_path / "fine.3dg")
    write_structure(Structure(replace(coarse.bins, names=names), -3 * coarse.xyz), tmp_path / "coarse.3dg")
    words = "compare", tmp_path / "fine.3dg", tmp_path / "coarse.3dg", "--per-chromosome", "-o", tmp_path / "out"
    result = json.loads(cli(*words, "--json").stdout)
    assert (result["rmsd"], result["tm_score"]) == pytest.approx((0, 1), abs=1e-3)
    assert list(result["pairs"][0]["chromosomes"]) == ["X", "2", "1"]
    assert read_structure(tmp_path / "out/1-fine.3dg").xyz == pytest.approx(-3 * cell.truth.xyz, abs=0.01)
    assert "--overwrite" in cli(*words).output


def test_region_shape_tells_a_straight_stretch_from_a_folded_one(cell):
    xyz = cell.truth.xyz.copy()
    xyz[:30] = xyz[30] + np.outer(np.arange(30, 0, -1), [1, 0, 0])
    size, straightness = region_shape(replace(cell.truth, xyz=xyz), Chromosome("chr1", 3_000_000))
    assert size > 3
    assert straightness == pytest.approx(1)


@pytest.fixture
def traces(tmp_path):
    xyz = np.random.default_rng(0).normal(size=(4, 20, 3)).cumsum(axis=1).round(3)
    xyz[1, 4] = np.nan
    lines = ["Positions in nm", "Chromosome index,Segment index,Z,X,Y,Cell cycle"]
    for trace, segment in np.ndindex(4, 20):  # numbering restarts in the second phase
        lines.append(f"{trace % 2 + 1},{segment + 1},{','.join(map(str, xyz[trace, segment]))},G{trace // 2 + 1}")
    (tmp_path / "traces.csv").write_text("\n".join(lines))
    return tmp_path / "traces.csv", xyz


def test_traces_keep_restarted_numbers_apart_and_skip_missing_probes(traces):
    path, xyz = traces
    read = read_traces(path, REGION)
    assert np.array_equal(read.xyz, xyz[..., [1, 2, 0]], equal_nan=True)
    assert read.structure(2).bins.start[3:5].tolist() == [1_090_000, 1_150_000]
    assert read.distances().distance == pytest.approx(np.nanmedian([pdist(each) for each in xyz], axis=0))
    own, other = (imaging_agreement(read.structure(number), read.distances(1)) for number in (1, 3))
    assert (own["imaging_pearson"], own["imaging_partial"]) == pytest.approx((1, 1))
    assert other["imaging_baseline"] == own["imaging_baseline"] < 0.95
    assert other["imaging_partial"] < 0.6


def test_fish_as_a_matrix_a_triangle_or_a_list(traces, tmp_path):
    structure, distances = read_traces(traces[0], REGION).structure(1), pdist(traces[1][2])
    np.savetxt(tmp_path / "full.csv", squareform(distances), delimiter=",")
    np.savetxt(tmp_path / "lower.txt", np.tril(squareform(distances)))
    first, second = structure.bins.centre[np.array(np.triu_indices(20, 1))].astype(int)
    listed = (f"21\t{a}\t21\t{b}\t{d}\n" for a, b, d in zip(first, second, distances, strict=True))
    (tmp_path / "list.tsv").write_text("chrom1\tpos1\tchrom2\tpos2\tmicrons\n" + "".join(listed))
    for name, loci in (("full.csv", REGION), ("lower.txt", REGION), ("list.tsv", None)):
        scores = imaging_agreement(structure, read_fish(tmp_path / name, loci))
        assert scores["imaging_spearman"] == pytest.approx(spearmanr(pdist(structure.xyz), distances).statistic)


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_traces, "1,1,0,0,0\n1,1,1,1,1\n", "line 2: this trace has segment 1 already"),
        (read_traces, "1,0,0,0,0\n", "count from 1"),
        (read_traces, "", "no traces"),
        (read_fish, "0,1,2\n1,0,-3\n2,3,0\n", "line 2.*not a distance"),
        (read_fish, "0,1,2,3\n1,0,3,4\n", "square matrix"),
        (read_fish, "9,1\n1,9\n", "diagonal"),
    ],
)
def test_bad_imaging_files_are_explained(tmp_path, reader, text, message):
    (tmp_path / "file.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        reader(tmp_path / "file.csv", REGION)


def test_evaluate_and_compare_agree_with_the_referee(shared, cli, tmp_path):
    published, test = shared / "bench/es1/published.3dg.gz", shared / "bench/es1/test.pairs.gz"
    track, model = shared / "data/genomes/mm10.cpg.1m.txt", tmp_path / "model.3dg"
    truth = read_structure(published)
    ends = truth.bins.end[truth.bins.offsets[1:] - 1].tolist()
    coarse = part(truth, list(map(Chromosome, truth.bins.names, ends)), 500_000)
    write_structure(replace(coarse, xyz=np.random.default_rng(0).normal(coarse.xyz, 0.1 * coarse.xyz.std())), model)
    options = ["--test", test, "--reference", published, "--track", track]
    referee = json.loads(subprocess.check_output([sys.executable, shared / "tools/score.py", model, *options]))
    ours = json.loads(cli("evaluate", model, test, *options, "--json").stdout)
    assert {name: ours[name] for name in referee} == pytest.approx(referee, abs=0.005)
    assert compare(read_structure(model), truth)["rmsd"] == pytest.approx(referee["rmsd"], abs=0.005)
