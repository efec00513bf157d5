"""The structures that a job produced, and their scores."""

from collections.abc import Iterable
from typing import Any
from zipfile import BadZipFile

import numpy as np

from lj3dkit import Bins, Influence, ReadOptions, Structure, load_result, load_track, read_structure
from lj3dkit.analysis.evaluation import gather_evidence
from lj3dkit.analysis.polymer import region_shape
from lj3dkit.analysis.scores import apply_scores, every_score
from lj3dkit.harness.datasets import Data
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.programs import output_path
from lj3dkit.harness.suite import listed
from lj3dkit.io.atomic import atomic_file
from lj3dkit.registry import BUILT_IN, Registry

INFLUENCES = "influences.npz"


def score(job: Job, data: Data) -> tuple[list[dict[str, Any]], dict[str, Influence]]:
    """The scores of the selected model and, if the suite asks for them, of the others; and the first's influences."""
    lone = data.train.names[0] if len(data.train.names) == 1 else None
    models = _baseline(job, data) if job.method.baseline else read_models(job, lone)
    track = load_track(job.dataset.track).points(models[0].bins) if job.dataset.track else None
    scores, given = every_score(Registry(listed(job.suite.plugin)), {}), (data.reference, track, data.measured)
    rows: list[dict[str, Any]] = []
    for model in models if job.suite.every_model else models[:1]:
        evidence = gather_evidence(model, data.train, data.test, *given, job.suite.within, job.dataset.relabel)
        values = apply_scores(scores, evidence)
        if not rows:
            influences = {each.name: each.influence for each in values if each.influence}
        row = {each.name: each.value for each in values}
        for name, text in job.dataset.regions.items():
            if region := ReadOptions(region=text).window:
                row[f"{name}_size"], row[f"{name}_straightness"] = region_shape(model, region)
        rows.append(row)
    return [rows[0] | _stated(job), *rows[1:]] if job.method.is_fold else rows, influences


def write_influences(job: Job, influences: dict[str, Influence]) -> None:
    arrays: dict[str, Any] = {"scores": np.array(list(influences), str)}
    for number, each in enumerate(influences.values()):
        arrays |= {f"contacts{number}": each.contacts, f"values{number}": each.values}
    with atomic_file(job.folder / INFLUENCES, overwrite=True) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def read_influences(job: Job) -> dict[str, Influence] | None:
    """None if the file is absent or damaged."""
    try:
        with (job.folder / INFLUENCES).open("rb") as stream, np.load(stream) as file:
            names = enumerate(file["scores"].tolist())
            return {name: Influence(file[f"contacts{number}"], file[f"values{number}"]) for number, name in names}
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return None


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
        path = job.method.structure or output_path(job)
        return [read_structure(path, chrom, job.resolution, positions=job.method.positions)]
    result = load_result(output_path(job))
    others = [model for model in range(len(result.ensemble)) if model != result.selected]
    return [result.ensemble[model] for model in (result.selected, *others)]


def _baseline(job: Job, data: Data) -> list[Structure]:
    """Shapes that know nothing of the contacts. Their bonds are as long as the suite's `within`, or else 1."""
    chromosomes, resolution = data.train.chromosomes, job.resolution or 0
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
