import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from scipy.stats import mannwhitneyu, spearmanr

import lj3dkit
from lj3dkit import Bins, Chromosome, InputError, Pairs, Structure
from lj3dkit.analysis import theta as theta_module
from lj3dkit.analysis.fit import contacts_satisfied
from lj3dkit.analysis.polymer import contact_probability, radial_position
from lj3dkit.analysis.statistics import mann_whitney, spearman
from lj3dkit.analysis.superposition import pairwise_rmsd, radius_of_gyration, rmsd, superpose
from lj3dkit.analysis.theta import gaussian_theta, theta_classes, theta_correlation
from lj3dkit.analysis.tmscore import most_typical, pairwise_tm_scores, tm_score


def chains(*lengths):
    return Bins.regular([Chromosome(f"chr{index + 1}", beads * 1000) for index, beads in enumerate(lengths)], 1000)


def walk(beads, seed=0):
    return np.random.default_rng(seed).normal(size=(beads, 3)).cumsum(axis=0)


def random_pairs(beads, count, seed=0):
    return Pairs.summed(*np.random.default_rng(seed).integers(0, beads, (2, count)), np.ones(count))


def dense(pairs, beads):
    matrix = np.zeros((beads, beads))
    matrix[pairs.first, pairs.second] = pairs.weight
    return matrix


def papers_sum(pairs, bins, mu2, window):
    theta, bead = np.zeros((len(bins), len(bins))), np.arange(len(bins))
    for x, y in [*zip(pairs.first, pairs.second, strict=True), *zip(pairs.second, pairs.first, strict=True)]:
        rows = (abs(bead - x) <= window) & (bins.chain == bins.chain[x])
        columns = (abs(bead - y) <= window) & (bins.chain == bins.chain[y])
        theta += np.outer(rows, columns) * np.exp(-((bead[:, None] - x) ** 2 + (bead - y) ** 2) / mu2)
    return np.triu(np.minimum(theta, 1), 1)


@given(st.integers(0, 999), st.floats(1e-3, 1e3), st.sampled_from([1, -1]), st.integers(3, 60))
def test_a_turned_scaled_or_mirrored_copy_is_identical(seed, scale, hand, beads):
    xyz = walk(beads, seed)
    copy = scale * Rotation.random(rng=seed).apply(xyz * [hand, 1, 1]) + 7
    assert rmsd(copy, xyz) == pytest.approx(0, abs=1e-6)
    assert tm_score(copy, xyz) == pytest.approx(1)
    assert superpose(copy, xyz) == pytest.approx(xyz, abs=1e-6)


def test_rmsd_is_what_superposition_leaves():
    models = np.array([walk(50, seed) for seed in range(4)])
    left = np.sqrt(((superpose(models[1], models[3]) - models[3]) ** 2).sum(axis=1).mean())
    assert pairwise_rmsd(models)[3, 1] == pytest.approx(left / radius_of_gyration(models[3]))


def test_a_fit_on_some_beads_ignores_the_others():
    target = walk(30)
    mobile = np.vstack([-2 * target[:20], walk(10, 1)])
    assert superpose(mobile, target, fit_on=np.arange(20))[:20] == pytest.approx(target[:20])


def test_tm_score_falls_with_noise_and_survives_thinning():
    xyz, noise = walk(200), np.random.default_rng(1).normal(size=(200, 3))
    assert tm_score(xyz, xyz + 0.3 * noise) > tm_score(xyz, xyz + 2 * noise) > tm_score(xyz, noise)
    assert tm_score(xyz, xyz + 2 * noise, max_beads=70) == pytest.approx(tm_score(xyz, xyz + 2 * noise), abs=0.05)


def test_tm_score_refuses_what_would_hang_tmtools():
    with pytest.raises(InputError, match="finite"):
        tm_score(walk(9), walk(9) * np.nan)
    assert 0 < tm_score(np.zeros((30, 3)), walk(30)) < 1
    assert pairwise_tm_scores(walk(9)[None]).tolist() == [[1]]


def test_worker_processes_need_no_main_guard(tmp_path):
    models = np.array([walk(30, seed) for seed in range(4)])
    np.save(tmp_path / "models.npy", models)
    (tmp_path / "script.py").write_text(
        "import numpy as np\nfrom lj3dkit.analysis import tmscore\ntmscore._SERIAL_WORK = 0\n"
        "np.save('scores.npy', tmscore.pairwise_tm_scores(np.load('models.npy'), workers=2))\n"
    )
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    assert np.load(tmp_path / "scores.npy") == pytest.approx(pairwise_tm_scores(models))


@given(st.lists(st.integers(1, 25), min_size=1, max_size=3), st.integers(0, 40), st.floats(0.5, 9), st.integers(0, 7))
def test_theta_equals_the_papers_sum(lengths, count, mu2, window):
    bins = chains(*lengths)
    pairs = random_pairs(len(bins), count)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(theta_module, "_BLOCK_TERMS", 500)
        theta = gaussian_theta(pairs, bins, mu2, window)
    assert np.allclose(dense(theta, len(bins)), papers_sum(pairs, bins, mu2, window), rtol=1e-12, atol=0)


def test_the_default_window_drops_only_negligible_terms():
    bins, pairs = chains(80), random_pairs(80, 60)
    assert np.allclose(dense(gaussian_theta(pairs, bins), 80), papers_sum(pairs, bins, 2, 80), atol=1e-6)


@pytest.mark.parametrize(("beads", "tolerance"), [(90, 1e-9), (1600, 1e-3)])
def test_theta_statistics_match_the_dense_ones(beads, tolerance):
    structure = Structure(chains(beads), walk(beads))
    first = np.random.default_rng(0).integers(0, beads - 20, beads)
    theta = gaussian_theta(Pairs.summed(first, first + np.arange(beads) % 20, np.ones(beads)), structure.bins)
    values, distances = dense(theta, beads)[np.triu_indices(beads, 1)], pdist(structure.xyz)
    assert theta_correlation(structure, theta) == pytest.approx(np.corrcoef(values, distances)[0, 1], abs=tolerance)
    classes = theta_classes(structure, theta)
    assert classes["high"] == pytest.approx(distances[values == 1])
    assert classes["middle"] == pytest.approx(distances[(values > 0.7) & (values < 1)])
    assert classes["low"].mean() == pytest.approx(distances[values <= 0.7].mean(), rel=5 * tolerance)


@pytest.mark.parametrize("scale", [0.01, 50])
def test_contacts_satisfied_ignores_scale_and_chain_neighbours(scale):
    hairpin = [(x, 0, 0) for x in range(10)] + [(x, 1, 0) for x in range(9, -1, -1)]
    pairs = Pairs.summed(np.array([0, 2, 0, 4]), np.array([19, 17, 10, 5]), np.ones(4))
    assert contacts_satisfied(Structure(chains(20), scale * np.array(hairpin)), pairs) == pytest.approx(2 / 3)


def test_an_ideal_chain_has_a_contact_slope_of_minus_three_halves():
    curve = contact_probability(Structure(chains(*[400] * 100), walk(40_000)))
    assert curve.slope(30_000, 200_000) == pytest.approx(-1.5, abs=0.15)


def test_radial_position_is_relative_to_the_mean():
    xyz = np.array([[-3.0, 0, 0], [-1, 0, 0], [1, 0, 0], [3, 0, 0]]) + 5
    assert radial_position(Structure(chains(4), xyz)) == pytest.approx([1.5, 0.5, 0.5, 1.5])


def test_without_thinning_the_score_is_that_of_tmtools():
    from tmtools import tm_align

    a = walk(60)
    a *= 3 * (1.24 * 45 ** (1 / 3) - 1.8) / radius_of_gyration(a)
    b, sequence = superpose(a + walk(60, 1), a), "G" * 60
    expected = tm_align(b, a, sequence, sequence, alignment=[sequence] * 2).tm_norm_chain1
    assert tm_score(b, a) == pytest.approx(expected, abs=1e-4)


@given(st.integers(0, 999), st.integers(3, 50))
def test_rank_statistics_equal_scipys_with_ties(seed, levels):
    a, b = np.random.default_rng(seed).integers(0, levels, (2, 60)) + np.array([[0], [seed % 4]])
    assert spearman(a, b) == pytest.approx(spearmanr(a, b).statistic)
    assert mann_whitney(a[:25], b) == pytest.approx(mannwhitneyu(a[:25], b).pvalue, rel=1e-9, abs=0)


def test_the_most_typical_model_is_the_one_that_the_others_scatter_around():
    models = walk(40) + np.random.default_rng(0).normal(size=(12, 40, 3))
    models[7] = -2 * walk(40)
    assert most_typical(models) == most_typical(models[:8]) == 7


def test_tm_score_takes_the_better_hand_even_where_rmsd_takes_the_other():
    """Most beads keep their places, and a far-flung minority is mirrored."""
    rng = np.random.default_rng(0)
    core, arm = rng.normal(size=(90, 3)), 3 * rng.normal(size=(30, 3))
    a, b = np.vstack([core, arm]), np.vstack([core, -arm])
    bins = lj3dkit.Bins.regular([lj3dkit.Chromosome("chr1", 120)], 1)
    found = lj3dkit.compare(lj3dkit.Structure(bins, a), lj3dkit.Structure(bins, b))
    assert (found["mirrored"], found["tm_mirrored"]) == (True, False)
    assert found["tm_score"] == pytest.approx(tm_score(-a, b), abs=1e-6)
    assert found["tm_score"] > 0.74
