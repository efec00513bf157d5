"""Outcomes as rows, and as Markdown tables."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations, islice
from typing import Any

import numpy as np

from lj3dkit import InputError, match_loci, rmsd
from lj3dkit.analysis.heldout import BANDS
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.scoring import read_models

ResultRow = dict[str, Any]
CONDITION = ("dataset", "keep", "false", "method", "parameters")
COSTS = ("cpu_seconds", "wall_seconds", "peak_mb")
IMAGING = ("imaging_pearson", "imaging_baseline", "imaging_partial")
COLUMNS = (*BANDS, "copies", "rmsd", "radial", *IMAGING, "satisfied", "stability", *COSTS)
STABILITY_SEEDS = 10


def make_rows(outcomes: list[tuple[Job, ResultRow]]) -> list[ResultRow]:
    """One row per job, or per scored model of a job."""
    rows, replicates = [], defaultdict(list)
    for job, outcome in outcomes:
        condition = job.dataset_name, job.dataset.keep, job.dataset.false, job.method_name, job.setting
        row = dict(zip(CONDITION, condition, strict=True)) | {"seed": job.seed, "status": outcome["status"]}
        row |= {key: outcome.get(key) for key in ("reason", "training_contacts", *COSTS)}
        own = [row | {"selected": not rank} | scores for rank, scores in enumerate(outcome.get("models", [{}]))]
        rows += own
        if outcome["status"] == "ok" and not (job.method.baseline or job.dataset.is_single_traces):
            replicates[condition].append((job, own[0]))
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
    found = (row.get(column) for row in rows if row["status"] == "ok")
    return [value for value in found if isinstance(value, int | float) and math.isfinite(value)]


def markdown(rows: list[ResultRow], columns: list[str] | None) -> str:
    """A table per dataset. A cell is the mean ± the standard deviation over seeds or models; a p-value, the median."""
    sections = []
    for (dataset,), own in grouped(rows, "dataset").items():
        shown = [column for column in columns or COLUMNS if values(own, column)]
        varied = [key for key, usual in (("keep", 1), ("false", 0)) if any(row[key] != usual for row in own)]
        table, notes = [["method", *varied, "runs", *shown], ["---"] * (len(varied) + len(shown) + 2)], []
        for (*_, method, parameters), group in grouped(own, *CONDITION).items():
            name, levels = _escaped(f"{method} {parameters}".strip()), [f"{group[0][key]:g}" for key in varied]
            runs = [row for row in group if row["selected"]]
            good = sum(row["status"] == "ok" for row in runs)
            count = str(good) if good == len(runs) else f"{good} of {len(runs)}"
            if good:
                table.append([name, *levels, count, *(_cell(runs, column) for column in shown)])
            if len(group) > len(runs):
                spread = ("" if column in COSTS else _cell(group, column) for column in shown)
                table.append([f"{name}, all {len(group)} models", *levels, count, *spread])
            problems = Counter((row["status"], row["reason"]) for row in runs if row["status"] != "ok")
            for (status, reason), times in islice(problems.items(), 3):
                why = f" ({_escaped(reason)})" if reason else ""
                notes.append(f"- {name}: {times} of {len(runs)} {status}{why}")
        lines = [f"| {' | '.join(cells)} |" for cells in table] if len(table) > 2 else []
        sections += [f"### {dataset}", *filter(None, ["\n".join(lines), "\n".join(dict.fromkeys(notes))])]
    return "\n\n".join(sections) + "\n"


def _cell(rows: list[ResultRow], column: str) -> str:
    found = values(rows, column)
    if not found:
        return ""
    if column.endswith("_p"):
        return f"{np.median(found):.1g}"
    if len(set(found)) == 1 and isinstance(found[0], int):
        return f"{found[0]:,}"
    mean = float(np.mean(found))
    decimals = 0 if abs(mean) >= 100 else 1 if abs(mean) >= 10 else 2 if abs(mean) >= 2 or column in COSTS else 3
    return f"{mean:.{decimals}f}" + (f" ± {np.std(found, ddof=1):.{decimals}f}" if len(found) > 1 else "")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
