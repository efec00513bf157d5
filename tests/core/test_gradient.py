"""The gradient optimiser and its schedule."""

from dataclasses import replace

import numpy as np
import pytest

import lj3dkit
from lj3dkit.core import gradient
from lj3dkit.core.gradient import Landscape, descend, minimise
from lj3dkit.core.objective import Objective
from lj3dkit.core.smoothing import smoothed
from lj3dkit.folding.problem import Problem, Stopped
from lj3dkit.folding.recipe import make_recipe
from lj3dkit.registry import Registry
from lj3dkit.settings import make_settings


@pytest.fixture(scope="module")
def cell():
    return lj3dkit.simulate(2, length="12Mb", resolution="500kb", depth=400, seed=1).contacts


def problem_for(cell, method, **options):
    recipe = make_recipe(make_settings(**options), Registry(), method)
    return Problem(recipe, cell, lj3dkit.Bins.regular(cell.chromosomes, 500_000))


def objective_of(beads, *terms):
    objective = Objective(lj3dkit.Bins.regular([lj3dkit.Chromosome("chr1", beads)], 1))
    for term in terms:
        objective.add(term, "test")
    return objective


@pytest.mark.parametrize(
    ("method", "options"),
    [
        *((method, {}) for method in ("lj3d", "scl", "multiscale", "lorentzian", "mogen", "stress", "sammon")),
        ("stress", {"parameters": {"energy.loop": True}}),
        ("sammon", {"add": "nucleus", "parameters": {"nucleus.size": 0.5}}),
    ],
)
def test_gradient_agrees_with_finite_differences(cell, method, options):
    problem, rng = problem_for(cell, method, **options), np.random.default_rng(0)
    objective = problem.objective
    xyz = rng.normal(0, 12, (len(problem.bins), 3))
    energy, slope = Landscape(objective)(xyz)
    exact = smoothed(objective).total
    assert energy == pytest.approx(exact(xyz), rel=1e-9)
    for direction in rng.normal(size=(4, *xyz.shape)):
        difference = (exact(xyz + 1e-5 * direction) - exact(xyz - 1e-5 * direction)) / 2e-5
        assert (slope * direction).sum() == pytest.approx(difference, abs=1e-5 * np.linalg.norm(slope))


def test_gradient_equals_the_derivative_of_stress():
    rng = np.random.default_rng(1)
    first, second = np.triu_indices(200, 1)  # more pairs than are taken at once
    target, xyz = rng.uniform(1, 5, len(first)), rng.normal(size=(200, 3))
    term = lj3dkit.ListedPairs(lj3dkit.Pairs(first, second, np.ones(len(first))), lambda d, t: (d / t - 1) ** 2, target)
    apart = xyz[first] - xyz[second]
    length = np.linalg.norm(apart, axis=1)
    pull, expected = (2 * (length - target) / target**2 / length)[:, None] * apart, np.zeros_like(xyz)
    np.add.at(expected, first, pull)
    np.subtract.at(expected, second, pull)
    np.testing.assert_allclose(Landscape(objective_of(200, term))(xyz)[1], expected, atol=1e-4)


def test_neighbour_lists_give_the_same_as_all_pairs(monkeypatch):
    objective = objective_of(300, lj3dkit.OtherPairs(lambda d: np.maximum(6 - d, 0) ** 2))
    rng, landscape = np.random.default_rng(2), Landscape(objective)
    path = rng.normal(0, 15, (300, 3)) + np.cumsum(rng.normal(0, 0.1, (20, 300, 3)), axis=0)
    listed = [landscape(xyz) for xyz in path]
    monkeypatch.setattr(gradient, "MOST_NEIGHBOURS", 0)
    for xyz, (energy, slope) in zip(path, listed, strict=True):
        walked = Landscape(objective)(xyz)
        assert energy == pytest.approx(walked[0]) == pytest.approx(objective.total(xyz))
        np.testing.assert_allclose(slope, walked[1], atol=1e-9)


def test_forbidden_distances_become_walls():
    too_long = lj3dkit.Bonds(lambda d: np.where(d > 5, np.inf, 0))
    too_close = lj3dkit.OtherPairs(lambda d: np.where(d < 3, np.inf, 0))
    start = np.random.default_rng(3).normal(0, 6, (30, 3))
    xyz, _ = minimise(Landscape(objective_of(30, too_long, too_close)), start, 2000, 0)
    distances = np.linalg.norm(xyz[:, None] - xyz, axis=2)
    assert np.diag(distances, 1).max() < 5.05
    assert distances[np.triu_indices(30, 1)].min() > 2.95


def test_crowding_is_close_to_its_mean_over_shifted_grids():
    objective, rng = objective_of(400, lj3dkit.Crowding(lambda n: n * (n - 1) / 2, 8)), np.random.default_rng(4)
    xyz = rng.normal(0, 12, (400, 3))
    mean = np.mean([objective.total(xyz + shift) for shift in rng.uniform(0, 8, (200, 3))])
    assert Landscape(objective)(xyz)[0] == pytest.approx(mean, rel=0.05)


@pytest.mark.parametrize(
    "term",
    [
        lj3dkit.Crowding(lambda n: n**3),
        lj3dkit.ListedPairs(
            lj3dkit.Pairs(np.array([0]), np.array([1]), np.ones(1)), lambda d, t: np.where(d > t, np.inf, 0), np.ones(1)
        ),
    ],
)
def test_terms_without_a_gradient_are_refused(term):
    with pytest.raises(lj3dkit.InputError, match=r"has no gradient.*--schedule"):
        Landscape(objective_of(10, term))


def test_plain_descent_survives_a_rate_that_is_too_high():
    landscape = Landscape(objective_of(10, lj3dkit.Bonds(lambda d: (d - 2) ** 2)))
    xyz, energies = descend(landscape, np.random.default_rng(5).normal(size=(10, 3)), 3000, 1e-9, rate=100)
    assert (np.diff(energies) <= 0).all()
    np.testing.assert_allclose(np.linalg.norm(np.diff(xyz, axis=0), axis=1), 2, atol=1e-3)


@pytest.mark.parametrize("method", ["lj3d", "scl", "multiscale"])
def test_single_cell_energies_fold_by_gradient(cell, method):
    result = lj3dkit.fold(
        cell,
        method=method,
        schedule="gradient",
        resolution="500kb",
        models=1,
        parameters={"schedule.steps": 200, "schedule.replicas": 1},
    )
    assert result.trace["energy"][-1] < result.trace["energy"][0]
    assert np.linalg.norm(np.diff(result.structure.xyz, axis=0), axis=1)[result.ensemble.bins.bonds].max() < (
        2 * lj3dkit.radius_of_gyration(result.structure.xyz)
    )


def test_a_radial_constraint_acts_under_the_gradient_schedule(cell):
    squeezed = {"add": "nucleus", "parameters": {"nucleus.size": 0.5}}
    problems = [problem_for(cell, "multiscale", schedule="gradient", **options) for options in ({}, squeezed)]
    free, held = (problem.solve(np.random.default_rng(0)).xyz for problem in problems)
    assert lj3dkit.radius_of_gyration(held) < 0.8 * lj3dkit.radius_of_gyration(free)


def test_the_ball_start_lies_in_the_energys_unit_ball(cell):
    parameters = {"schedule.start": "ball", "schedule.rate": 1e-12, "schedule.steps": 1, "energy.alpha": 1}
    result = lj3dkit.fold(cell, method="lorentzian", resolution="500kb", parameters=parameters)
    assert 0.9 < np.linalg.norm(result.ensemble.xyz, axis=2).max() <= 1


def test_a_stop_ends_the_optimiser(cell):
    problem = problem_for(cell, "stress")
    assert problem.objective.listed
    problem.stop.set()
    with pytest.raises(Stopped):
        replace(problem.recipe["schedule"].plugin, steps=10**6).build(problem, np.random.default_rng(0), float)
