"""`bench`: run the jobs of a suite that are not done yet, and write the tables and plots."""

import os
import platform
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from lj3dkit import InputError
from lj3dkit.harness.jobs import Job, make_jobs
from lj3dkit.harness.plots import PLOTS, write_plots
from lj3dkit.harness.results import ResultRow, make_rows
from lj3dkit.harness.runner import forget, is_settled, obstacle_to, outcome, run_job
from lj3dkit.harness.scoring import added_columns
from lj3dkit.harness.standings import INTERVAL_COLUMNS, interval_rows, make_standings
from lj3dkit.harness.suite import find_suite, listed, read_suite
from lj3dkit.harness.tables import COLUMNS, markdown
from lj3dkit.io.atomic import atomic_file, refuse_existing
from lj3dkit.io.inputs import protect_inputs
from lj3dkit.io.tables import write_csv
from lj3dkit.jobs import DIED, Record, open_workspace, private_folder
from lj3dkit.parameters import refuse_unknown

MARK, CSV, INTERVALS, TABLES = "bench.json", "results.csv", "intervals.csv", "results.md"
OWN_FILES = (MARK, CSV, INTERVALS, TABLES, *(f"{plot}.png" for plot in PLOTS))


def bench(
    suite: str | Path,
    output: str | Path,
    *,
    data: str | Path | None = None,
    datasets: Collection[str] = (),
    methods: Collection[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    retry: bool = False,
    overwrite: bool = False,
    log: Callable[[str], None] = lambda _: None,
) -> list[ResultRow]:
    """Returns the rows of results.csv, which cover every finished job of the suite.

    `datasets` and `methods` limit what runs now. `retry` repeats jobs that failed or timed out, and `overwrite` all of
    them. Jobs run one at a time unless `workers` or `scheduler` says otherwise, so that they do not slow each other.
    """
    path, folder = find_suite(suite), Path(os.path.abspath(output))
    described = read_suite(path, data)
    refuse_unknown("dataset", datasets, described.datasets)
    refuse_unknown("method", methods, described.methods)
    jobs = make_jobs(described, path, folder)
    selected = [
        job
        for job in jobs
        if job.dataset_name in (datasets or described.datasets) and job.method_name in (methods or described.methods)
    ]
    if not selected:
        raise InputError(f"{path} runs none of these methods on these datasets; see the methods' `datasets`")

    private, own = private_folder(folder, "bench"), [folder / name for name in OWN_FILES]
    named = {file for job in jobs for file in (*job.fingerprint.files, *job.scoring.files)}
    protect_inputs([path, *named], [private, folder / "jobs", *own])
    # The tables are rewritten at every run, so they must be this suite's own.
    for file in () if Record.read(folder / MARK, path.name) else own:
        refuse_existing(file, overwrite)

    outcomes = {job.folder: outcome(job) for job in jobs}
    with open_workspace(private, 1 if workers is None and scheduler is None else workers, scheduler) as executor:
        Record(settings=path.name, row={"platform": platform.platform(), "cores": os.cpu_count()}).write(folder / MARK)
        pending = []
        for job in selected:
            known = outcomes[job.folder]
            if known and (overwrite or (retry and known["status"] != "ok")) and not obstacle_to(job):
                forget(job)
            elif known and is_settled(job, known):
                continue
            pending.append(job)
        log(f"{len(pending)} jobs to run; {len(selected) - len(pending)} are done already")
        for number, (job, answer) in enumerate(executor.run(partial(run_job, private), pending), 1):
            outcomes[job.folder] = ended = answer or {"status": "failed", "reason": DIED}
            log(f"[{number}/{len(pending)}] {_in_words(job, ended)}")

    finished = [(job, found) for job in jobs if (found := outcomes[job.folder])]
    rows, standings = make_rows(finished), make_standings(finished)
    names = list(dict.fromkeys(name for row in rows for name in row))
    write_csv(folder / CSV, names, rows, overwrite=True)
    write_csv(folder / INTERVALS, INTERVAL_COLUMNS, interval_rows(standings), overwrite=True)
    shown = described.columns or [*COLUMNS, *added_columns(described.plugin, names)]
    with atomic_file(folder / TABLES, overwrite=True) as scratch:
        scratch.write_text(markdown(rows, standings, shown), encoding="utf-8")
    write_plots(rows, standings, folder)
    wanted = dict.fromkeys([*(described.columns or ()), *listed(described.rank_by)])
    if "beads" in names and (absent := [name for name in wanted if name not in names]):
        log(f"Note: no job has the scores {', '.join(absent)}")
    return rows


def _in_words(job: Job, ended: dict[str, Any]) -> str:
    cost = f", {ended['cpu_seconds']:.1f} s of CPU" if "cpu_seconds" in ended else ""
    label = f"{job.dataset_name}/{job.folder.name} {job.setting}".strip()
    return f"{label}: {ended['status']}{cost}" + (f" ({ended['reason']})" if "reason" in ended else "")
