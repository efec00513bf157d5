"""Chooses the parameters that a method leaves to the data, by folding one small model for each value."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.contracts import Scan
from lj3dkit.errors import InputError
from lj3dkit.folding.consensus import frequency_spearman
from lj3dkit.folding.figures import own_figures
from lj3dkit.folding.job import Job
from lj3dkit.folding.recipe import Recipe
from lj3dkit.sizes import format_size

MOST_BEADS = 400  # larger maps are scanned at a coarser resolution...
FEWEST_PER_CHAIN = 8  # ...that still shows each chain


def run_scans(job: Job, seed: int, threads: int, notes: list[str]) -> Recipe:
    """The recipe with the best value for each scan. Trials have their own random stream, and leave no other trace."""
    recipe, scans = job.recipe, [scan for scan in job.recipe.method.scans if _applies(scan, job.recipe)]
    if not scans:
        return recipe
    small, stop = _small(job), Event()
    chosen: dict[str, Any] = {}

    quick = {key: value for key, value in recipe.method.while_scanning.items() if _is_free(key, recipe)}

    def score(scan: Scan, value: Any) -> float:
        try:
            tried = recipe.changed({**quick, **chosen, scan.parameter: value})
        except InputError:  # it clashes with a value that the user set
            return -math.inf
        return _score(replace(small, recipe=tried, stop=stop), scan, seed)

    with ThreadPoolExecutor(threads) as pool:
        try:
            for scan in scans:
                scores = list(pool.map(score, [scan] * len(scan.values), scan.values))
                if max(scores) > -math.inf:
                    chosen[scan.parameter] = scan.values[int(np.argmax(scores))]
        finally:
            stop.set()
    if chosen:
        where = "" if small is job else f" at {format_size(small.bins.resolution)}"
        values = ", ".join(f"{key} = {value}" for key, value in chosen.items())
        notes.append(f"A scan{where} chose {values}; --set fixes a value and skips its scan.")
    return recipe.changed(chosen)


def _score(trial: Job, scan: Scan, seed: int) -> float:
    xyz = trial.recipe["schedule"].instance.build(trial, np.random.default_rng(seed), lambda _: None).xyz
    if scan.maximise is not None:
        return own_figures(trial, xyz).get(scan.maximise, -math.inf)
    correlation = frequency_spearman(trial.counts(trial.bins.resolution).pairs, xyz)
    return -math.inf if math.isnan(correlation) else -correlation


def _is_free(key: str, recipe: Recipe) -> bool:
    """Whether the recipe has this parameter, and the user left it alone."""
    holder = recipe.holder(key)
    return holder is not None and key.rpartition(".")[2] not in holder.given


def _applies(scan: Scan, recipe: Recipe) -> bool:
    def has_value(key: str) -> bool:
        return (part := recipe.holder(key)) is not None and key.rpartition(".")[2] in part.values

    return (
        _is_free(scan.parameter, recipe)
        and (scan.only_with is None or has_value(scan.only_with))
        and (scan.only_without is None or not has_value(scan.only_without))
    )


def _small(job: Job) -> Job:
    """The job on few beads, with its contacts merged into pixels so that no trial bins them all again."""
    resolution, most = job.bins.resolution, max(MOST_BEADS, 4 * FEWEST_PER_CHAIN * len(job.bins.names))
    while len(job.bins) * job.bins.resolution > most * resolution:
        resolution *= 4
    level = job.counts(resolution)
    bins, pairs = level.bins, level.pairs
    if not len(pairs) or (bins is job.bins and len(job.contacts) <= len(bins) ** 2):
        return job
    chain, centre = bins.chain.astype(np.int16), bins.centre.astype(np.int64)
    ends = chain[pairs.first], centre[pairs.first], chain[pairs.second], centre[pairs.second]
    return Job(Contacts(job.contacts.chromosomes, *ends, pairs.weight, bin_size=resolution), bins, job.recipe)
