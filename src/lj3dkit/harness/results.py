"""Outcomes as the rows of results.csv."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from lj3dkit import InputError, match_loci, rmsd
from lj3dkit.harness.goals import is_defined
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.scoring import read_models
from lj3dkit.harness.suite import listed

ResultRow = dict[str, Any]
CONDITION = ("dataset", "keep", "false", "method", "parameters")
COSTS: tuple[str, ...] = ("cpu_seconds", "wall_seconds", "peak_mb")
STABILITY_SEEDS = 10


def make_rows(outcomes: list[tuple[Job, ResultRow]]) -> list[ResultRow]:
    """One row per job, or per scored model of a job."""
    rows, replicates = [], defaultdict(list)
    for job, outcome in outcomes:
        condition = job.dataset_name, job.dataset.keep, job.dataset.false, job.method_name, job.setting
        row = dict(zip(CONDITION, condition, strict=True)) | {"seed": job.seed, "status": outcome["status"]}
        row |= {key: outcome.get(key) for key in ("reason", "training_contacts", *COSTS)} | {"split": job.split}
        row |= {"chrom": ",".join(listed(job.dataset.read["chrom"]))} if "chrom" in job.dataset.read else {}
        if "tuned" in outcome:
            row["tuned"] = " ".join(f"{key}={value}" for key, value in outcome["tuned"].items())
            row["search_cpu_seconds"] = outcome["search_cpu_seconds"]
        own = [row | {"selected": not rank} | scores for rank, scores in enumerate(outcome.get("models", [{}]))]
        rows += own
        if outcome["status"] == "ok" and not (job.method.baseline or job.dataset.is_single_traces):
            replicates[condition, job.sample].append((job, own[0]))
    for group in replicates.values():
        _add_stability(group[:STABILITY_SEEDS])
    return rows


def _add_stability(group: list[tuple[Job, ResultRow]]) -> None:
    """Each seed's mean RMSD to the other seeds."""
    if len(group) < 2:
        return
    total = np.zeros(len(group))
    try:
        structures = [read_models(job)[0] for job, _ in group]
        for a, b in combinations(range(len(group)), 2):
            matched = match_loci(structures[a], structures[b])
            total[[a, b]] += rmsd(matched.xyz, matched.reference)
    except InputError:  # the structures have been deleted, which need not cost the other scores
        return
    for (_, row), summed in zip(group, total, strict=True):
        row["stability"] = float(summed / (len(group) - 1))


def grouped(rows: Iterable[ResultRow], *keys: str) -> dict[tuple[Any, ...], list[ResultRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def values(rows: Iterable[ResultRow], column: str) -> list[float]:
    """The defined values of the jobs that succeeded."""
    return [row[column] for row in rows if row["status"] == "ok" and is_defined(row.get(column))]
