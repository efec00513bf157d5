"""Telling a single cell from a population."""

from dataclasses import replace

import numpy as np
import pytest

import lj3dkit
from lj3dkit.analysis.patchiness import patchiness
from lj3dkit.folding.choice import classify

CELLS = (
    "bench/*/*.pairs.gz",
    "data/flyamer2017/*",
    "data/nagano2013/*",
    "data/ulianov2021/*",
    "data/chrommovie/*",
    "data/stevens2017/*.txt*",
    "data/stevens2017/*.ncc.gz",
    "data/tan2018/Human*",
    "data/tan2018/*.con.txt.gz",
    "data/formats/hickit*",
)
POPULATIONS = ("4dn.*", "dSRR*", "hg19.*", "hic2cool*", "*.hic")


def population(depth, chromosomes=3, length=60_000_000):
    """Contacts that fall off as 1 / separation, a fifth of them between chromosomes, with uneven coverage."""
    rng = np.random.default_rng(0)
    chrom1, pos1 = rng.integers(chromosomes, size=depth), rng.integers(length, size=depth)
    chrom2 = np.where(rng.random(depth) < 0.3, rng.integers(chromosomes, size=depth), chrom1)
    near = pos1 + np.exp(rng.uniform(np.log(1e4), np.log(length), depth)).astype(np.int64)
    pos2 = np.where(chrom1 == chrom2, near, rng.integers(length, size=depth))
    coverage = rng.uniform(0.3, 1, 2 * length // 10**6 + 1)
    kept = (
        (pos2 < length) & (chrom1 <= chrom2) & (rng.random(depth) < coverage[pos1 // 10**6] * coverage[pos2 // 10**6])
    )
    names = tuple(lj3dkit.Chromosome(f"chr{number + 1}", length) for number in range(chromosomes))
    return lj3dkit.Contacts(names, chrom1.astype(np.int16), pos1, chrom2.astype(np.int16), pos2, np.ones(depth))[kept]


@pytest.mark.parametrize("depth", [30_000, 300_000, 3_000_000])
def test_a_population_scores_one_at_any_depth(depth):
    contacts = population(depth)
    assert patchiness(contacts)[0].ratio == pytest.approx(1, abs=0.25)
    assert classify(contacts).kind == "population"


def test_duplicates_do_not_make_a_cell():
    contacts = population(30_000)
    assert classify(contacts[np.repeat(np.arange(len(contacts)), 5)]).kind == "population"


@pytest.mark.parametrize("name", ["cell", "diploid"])
def test_the_example_cells_are_cells_whole_thinned_and_in_part(examples, name):
    path = examples / f"{name}.pairs.gz"
    whole = lj3dkit.read_contacts(path)
    parts = [lj3dkit.read_contacts(path, **part) for part in ({"chrom": "chr2"}, {"region": "chr1:5Mb-35Mb"})]
    for contacts in (whole, whole.split(0.2, np.random.default_rng(0))[0], *parts):
        assert classify(contacts).kind == "cell"


def test_a_few_contacts_on_one_chromosome_go_to_multiscale(examples):
    contacts = lj3dkit.read_contacts(examples / "cell.pairs.gz", chrom="chr1").split(0.02, np.random.default_rng(0))[0]
    summary = lj3dkit.fold(contacts, models=1).summary
    assert (summary["method"], summary["consensus"]) == ("multiscale", False)
    assert any("too few to tell" in note for note in summary["notes"])


def test_sparse_contacts_fold_as_a_cell_and_get_an_honest_verdict():
    summary = lj3dkit.fold(population(600), models=2).summary
    assert (summary["method"], summary["verdict"]) == ("multiscale", "poorly determined")
    assert any("taken for a cell" in note for note in summary["notes"])


def test_a_small_genome_has_small_patches():
    smooth, rng = population(60_000, 4, 25_000_000), np.random.default_rng(1)
    patches = smooth[np.flatnonzero(smooth.pos2 < 24_900_000)[::10]]
    beside = replace(patches, pos1=patches.pos1 + rng.integers(20_000, size=len(patches)), pos2=patches.pos2 + 15_000)
    columns = ("chrom1", "pos1", "chrom2", "pos2", "count")
    patchy = replace(smooth, **{name: np.append(getattr(smooth, name), getattr(beside, name)) for name in columns})
    assert (classify(smooth).kind, classify(patchy).kind) == ("population", "cell")


def test_a_short_region_with_more_contacts_than_a_cell_can_have():
    contacts = population(300_000, 1, 1_500_000)
    assert classify(contacts).kind == "population"
    assert classify(contacts[::100]).kind == "unclear"


def test_a_population_folded_as_a_cell_is_still_labelled():
    summary = lj3dkit.fold(population(30_000), method="multiscale", resolution="5Mb", models=1).summary
    assert summary["consensus"]
    assert any("try --method sammon" in note for note in summary["notes"])


def test_public_cells_get_multiscale(shared):
    paths = [path for pattern in CELLS for path in shared.glob(pattern)]
    scool = shared / "data/formats/scool_test_file.scool"
    kinds = {path: classify(lj3dkit.read_contacts(path)).kind for path in paths}
    kinds |= {cell: classify(lj3dkit.read_contacts(scool, cell=cell)).kind for cell in lj3dkit.list_cells(scool)}
    assert len(kinds) > 30
    assert {name: kind for name, kind in kinds.items() if kind == "population"} == {}


def test_public_bulk_maps_are_never_taken_for_cells(shared):
    formats = shared / "data/formats"
    maps = [lj3dkit.read_contacts(path, resolution="1Mb") for path in shared.glob("data/bulk_gm06990/lordg/*")]
    maps += [lj3dkit.read_contacts(path) for pattern in POPULATIONS for path in formats.glob(pattern)]
    maps += [lj3dkit.read_contacts(formats / "hicpro_test_matrix.matrix.gz", bins=formats / "hicpro_test_matrix.bed")]
    assert [classify(contacts).kind for contacts in maps] == ["population"] * 31
    for pattern in ("test_juicer*", "test_merged*"):
        assert {classify(lj3dkit.read_contacts(path)).kind for path in formats.glob(pattern)} == {"unclear"}
