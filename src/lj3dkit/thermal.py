"""Thermal ensembles: structures that the lattice kernel draws from the Boltzmann distribution around a fold."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.analysis.superposition import radius_of_gyration, superpose
from lj3dkit.capabilities import OptimisesOnly, can
from lj3dkit.errors import InputError
from lj3dkit.folding.build import MOST_POINTS
from lj3dkit.folding.guidance import Guidance
from lj3dkit.folding.problem import Problem
from lj3dkit.folding.recipe import make_recipe
from lj3dkit.io import thermal_files as files
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.inputs import check_outputs
from lj3dkit.io.locus_pairs import chosen_pairs
from lj3dkit.io.results import DISTANCES, MAP, SAMPLES, load_result
from lj3dkit.io.stored_paths import public_result
from lj3dkit.io.structures.archive import write_archive
from lj3dkit.io.tables import write_csv
from lj3dkit.parameters import whole_number
from lj3dkit.pipeline import available_cores
from lj3dkit.registry import Registry
from lj3dkit.result import Result
from lj3dkit.settings import make_settings

WARM_UP = 10  # times the sweeps between two samples
LATTICE_SIZES = 2.0 ** np.arange(1, 10, 1 / 8)  # radii of gyration to try for a model that was rescaled


def sample(
    result: Result | str | Path,
    samples: int = 100,
    *,
    temperature: float = 1.0,
    sweeps: int = 30,
    seed: int = 0,
    threads: int | None = None,
) -> Result:
    """A result like `result` (or the one in that folder), whose models are thermal samples in its frame and unit.

    The samples are shared evenly among the fold's replicates, and lie `sweeps` apart. None of them is an average.
    """
    folded = result if isinstance(result, Result) else load_result(result)
    ensemble, threads = folded.ensemble, whole_number("threads", threads, 1, 4096) or available_cores()
    whole_number("samples", samples, 1, MOST_POINTS // len(ensemble.bins))
    whole_number("sweeps", sweeps, 1, 10**6)
    whole_number("seed", seed, 0, 2**63 - 1)
    if not 0 < temperature <= 1000:
        raise InputError(f"the temperature must lie above 0 and at most at 1,000, not {temperature}")
    problem = _problem(
        folded,
        Path(result, "run.toml") if isinstance(result, str | Path) and Path(result).is_dir() else folded.settings,
    )
    models = np.roll(np.arange(len(ensemble)), -folded.selected)[:samples]
    counts = [len(part) for part in np.array_split(np.arange(samples), len(models))]

    def around(model: int, count: int, stream: np.random.SeedSequence) -> list[tuple[np.ndarray, float]]:
        own, xyz = _as_folded(problem, folded, model)
        replica = own.lattice(xyz, np.random.default_rng(stream))
        replica.sweep(np.full(WARM_UP * sweeps, temperature))
        drawn = []
        for _ in range(count):
            replica.sweep(np.full(sweeps, temperature))
            drawn.append((replica.positions(), replica.energy()))
        size = np.mean([radius_of_gyration(xyz) for xyz, _ in drawn])  # each keeps its size beside the others
        return [
            (superpose(xyz, folded.structure.xyz) * radius_of_gyration(xyz) / size, energy) for xyz, energy in drawn
        ]

    with ThreadPoolExecutor(threads) as pool:
        try:
            chains = list(pool.map(around, models, counts, np.random.SeedSequence(seed).spawn(len(models))))
        finally:
            problem.stop.set()
    xyz, energies = map(np.array, zip(*(each for chain in chains for each in chain), strict=True))
    thermal = {"temperature": float(temperature), "sweeps": sweeps, "seed": seed}
    summary = folded.summary | {"thermal": thermal, "models": samples, "selected": 0, "energy": float(energies[0])}
    summary.pop("energy_terms", None)  # they are the fold's
    return replace(folded, ensemble=replace(ensemble, xyz=xyz, energies=energies), selected=0, summary=summary)


def sample_files(
    result: str,
    output: str | None,
    pairs: Iterable[Sequence[str]],
    pairs_file: str | None,
    with_map: bool,
    within: float | None,
    overwrite: bool,
    **options: Any,
) -> tuple[list[tuple], list[Path]]:
    """The command `sample`. Returns the rows of distances, and the files written."""
    folder, loci = Path(output or result), chosen_pairs(pairs, pairs_file)
    wanted = {SAMPLES: True, DISTANCES: loci, MAP: with_map}
    targets = [folder / name for name, is_wanted in wanted.items() if is_wanted]
    check_outputs([result, pairs_file], targets, overwrite)
    if loci:  # a mistyped locus should not cost the sampling
        files.distance_rows(load_result(result).ensemble, loci)
    thermal = sample(result, **options)
    rows = files.distance_rows(thermal.ensemble, loci, within) if loci else []
    if with_map:
        files.write_map(thermal.ensemble, folder / MAP, within, overwrite)
    if rows:
        write_csv(folder / DISTANCES, files.DISTANCE_COLUMNS, rows, overwrite)
    with atomic_file(folder / SAMPLES, overwrite) as scratch:
        write_archive(public_result(thermal, folder), scratch)
    return rows, targets


def _problem(folded: Result, config: dict[str, Any] | Path) -> Problem:
    if folded.summary["consensus"] or "thermal" in folded.summary:
        what = "a population's consensus" if folded.summary["consensus"] else "a thermal ensemble already"
        raise InputError(f"this result is {what}; thermal samples are drawn around the fold of a single cell")
    settings = make_settings(config=config)
    recipe = make_recipe(settings, Registry(settings.plugins), str(settings.method))
    if not (samplers := recipe.all("sampler")):
        raise InputError(f"the {recipe['schedule'].owner} has no sampler; fold with a schedule that uses the lattice")
    if biased := [part.owner for part in samplers if can(part.plugin, OptimisesOnly)]:
        raise InputError(f"the {biased[0]} breaks detailed balance, so its samples are not thermal; fold with another")
    return Problem(recipe, folded.contacts, folded.ensemble.bins)


def _as_folded(problem: Problem, folded: Result, model: int) -> tuple[Problem, np.ndarray]:
    """The problem that a model ended on, and its points in lattice units."""
    xyz = folded.ensemble.xyz[model]
    if (guide := folded.summary.get("guide")) is None:
        return problem, _in_lattice_units(problem, xyz)
    xyz = xyz * guide["radius_of_gyration"] / (radius_of_gyration(folded.structure.xyz) or 1)
    return problem.guided_as(Guidance(guide["name"], guide["weight"], guide["length"], guide["broken"]), xyz), xyz


def _in_lattice_units(problem: Problem, xyz: np.ndarray) -> np.ndarray:
    if problem.recipe.method.unit == "native":
        return xyz * problem.unit[1]
    sizes = LATTICE_SIZES / (radius_of_gyration(xyz) or 1)
    return xyz * min(sizes, key=lambda size: problem.energy(xyz * size))
