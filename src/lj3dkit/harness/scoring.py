"""The structures that a job produced, and their scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lj3dkit import Bins, ReadOptions, Structure, evaluate, load_result, load_track, read_structure
from lj3dkit.analysis.polymer import region_shape
from lj3dkit.harness.datasets import Data
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.programs import output_path
from lj3dkit.registry import BUILT_IN, Registry


def score(job: Job, data: Data) -> list[dict[str, Any]]:
    """The scores of the selected model, and then, if the suite asks for them, those of the others."""
    lone = data.train.names[0] if len(data.train.names) == 1 else None
    models = _baseline(job, data) if job.method.baseline else read_models(job, lone)
    track = load_track(job.dataset.track).points(models[0].bins) if job.dataset.track else None
    rows = []
    for model in models if job.suite.every_model else models[:1]:
        row = evaluate(
            model,
            data.train,
            test=data.test,
            reference=data.reference,
            track=track,
            measured=data.measured,
            within=job.suite.within,
            relabel=job.dataset.relabel,
            plugins=job.suite.plugin,
        )
        for name, text in job.dataset.regions.items():
            if region := ReadOptions(region=text).window:
                row[f"{name}_size"], row[f"{name}_straightness"] = region_shape(model, region)
        rows.append(row)
    return [rows[0] | _stated(job), *rows[1:]] if job.method.is_fold else rows


def _stated(job: Job) -> dict[str, Any]:
    """What a fold says of itself, to set beside what it scores."""
    summary = load_result(output_path(job).parent).summary
    findings = "; ".join(finding["name"] for finding in summary.get("findings", ()))
    return {key: summary.get(key) for key in ("verdict", "expected_error", "misfit")} | {"findings": findings}


def added_columns(plugins: Iterable[str], columns: Iterable[str]) -> list[str]:
    """The columns that are named after a score which is not built in."""
    added = [entry.name for entry in Registry(plugins).entries["score"].values() if entry.origin != BUILT_IN]
    return [column for column in columns if any(f"{column}_".startswith(f"{name}_") for name in added)]


def read_models(job: Job, chrom: str | None = None) -> list[Structure]:
    """The selected model first. `chrom` names the chromosome of a file that names none."""
    if not job.method.is_fold:
        return [read_structure(job.method.structure or output_path(job), chrom, job.dataset.resolution)]
    result = load_result(output_path(job))
    others = [model for model in range(len(result.ensemble)) if model != result.selected]
    return [result.ensemble[model] for model in (result.selected, *others)]


def _baseline(job: Job, data: Data) -> list[Structure]:
    """Shapes that know nothing of the contacts. Their bonds are as long as the suite's `within`, or else 1."""
    chromosomes, resolution = data.train.chromosomes, int(job.dataset.resolution or 0)
    diploid = data.reference and data.train.phase1 is not None
    bins = data.reference.bins if data.reference and diploid else Bins.regular(chromosomes, resolution)
    bond = job.suite.within or 1.0
    if job.method.baseline == "line":
        return [Structure(bins, np.outer(np.arange(len(bins)), [bond, 0, 0]))]
    count = job.method.models or 1 if job.suite.every_model else 1
    steps = np.random.default_rng(job.seed).normal(size=(count, len(bins), 3))
    return [
        Structure(bins, walk) for walk in (bond * steps / np.linalg.norm(steps, axis=2, keepdims=True)).cumsum(axis=1)
    ]
