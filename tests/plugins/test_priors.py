"""The energies that add what is known of chromatin in general: stiffness, compartments and the Rabl arrangement."""

import numpy as np
import pytest
from term_sums import chains, objective_of

import lj3dkit
from lj3dkit.core.annealer import Annealer
from lj3dkit.core.tables import tabulate
from lj3dkit_plugins.energies.bending import Bending

MB = 1_000_000


@pytest.fixture(scope="module")
def contacts():
    return lj3dkit.simulate(4, length="60Mb", resolution="500kb", depth=150, seed=3).contacts


def fold(contacts, *add, **options):
    return lj3dkit.fold(contacts, resolution="1Mb", models=1, threads=1, ploidy=1, add=add, **options).structure


@pytest.mark.parametrize(("stiffness", "temperature"), [(3, 1), (4, 0.5)])
def test_a_stiff_chain_has_its_analytic_persistence_length(stiffness, temperature):
    copies, bins, rng = 200, chains(*[6] * 200), np.random.default_rng(0)
    terms = [*Bending(stiffness).terms(lj3dkit.Level(bins, None, None)), lj3dkit.Bonds(lambda d: (d - 6) ** 2 / 3)]
    start, steps = np.outer(np.arange(len(bins)) % 6, [6, 0, 0]), {"steps": lj3dkit.Steps(lj3dkit.lattice_vectors(2))}
    annealer = Annealer(tabulate(objective_of(bins, terms)), bins, start, steps, rng, lambda: None)
    states = [annealer.sweep(np.full(60, temperature)) and annealer.positions() for _ in range(40)]
    bonds = np.diff(np.reshape(states[8:], (-1, copies, 6, 3)), axis=2)
    bonds /= np.linalg.norm(bonds, axis=3, keepdims=True)
    k = stiffness / temperature
    for apart in (1, 2, 3):
        correlation = (bonds[:, :, apart:] * bonds[:, :, :-apart]).sum(axis=3).mean()
        assert -apart / np.log(correlation) == pytest.approx(-1 / np.log(1 / np.tanh(k) - 1 / k), rel=0.04)


@pytest.mark.parametrize("schedule", ["multilevel", "gradient"])
def test_bending_straightens_a_fold(contacts, schedule):
    def mean_cosine(structure):
        bonds = np.diff(structure.xyz[structure.bins.slices[0]], axis=0)
        bonds /= np.linalg.norm(bonds, axis=1, keepdims=True)
        return (bonds[1:] * bonds[:-1]).sum(axis=1).mean()

    stiff = fold(contacts, {"name": "bending", "stiffness": 30}, schedule=schedule)
    assert mean_cosine(stiff) > mean_cosine(fold(contacts, schedule=schedule)) + 0.2


def test_compartments_bring_like_beads_together_whatever_the_tracks_sign(contacts, tmp_path):
    bins = lj3dkit.Bins.regular(contacts.chromosomes, MB)
    is_a, structures = np.arange(len(bins)) // 4 % 2 == 0, []
    for sign in (1, -7):
        rows = zip(np.array(bins.names)[bins.chain], bins.start, bins.end, sign * is_a, strict=True)
        (track := tmp_path / f"{sign}.bedgraph").write_text("".join("{}\t{}\t{}\t{}\n".format(*row) for row in rows))
        structures.append(fold(contacts, {"name": "compartments", "track": track, "strength": 1.5, "reach": 14}))

    def share_alike(structure):
        nearest = np.linalg.norm(structure.xyz[:, None] - structure.xyz, axis=2).argsort(axis=1)[:, 1:9]
        return (is_a[nearest] == is_a[:, None]).mean()

    assert min(map(share_alike, structures)) > share_alike(fold(contacts)) + 0.08


def test_a_track_without_values_in_what_is_folded_is_refused(contacts, tmp_path):
    (track := tmp_path / "far.bedgraph").write_text("chr1\t900000000\t900000001\t1\n")
    with pytest.raises(lj3dkit.InputError, match=r"far\.bedgraph has no value"):
        fold(contacts, {"name": "compartments", "track": track})


def test_rabl_points_every_chain_up_from_its_centromere(contacts, tmp_path):
    (bed := tmp_path / "centromeres.bed").write_text(
        "".join(
            f"{c.name}\t{n % 2 * (c.end - 1)}\t{n % 2 * (c.end - 1) + 1}\n" for n, c in enumerate(contacts.chromosomes)
        )
    )
    structure = fold(contacts, {"name": "rabl", "centromeres": bed, "strength": 10})
    for number, chain in enumerate(structure.bins.slices):
        height = structure.xyz[chain, 2]
        assert (-1) ** number * np.corrcoef(height, np.arange(len(height)))[0, 1] > 0.7
    with pytest.raises(lj3dkit.InputError, match=r"rabl\.centromeres"):
        fold(contacts, "rabl")
