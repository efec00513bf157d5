"""`bench`: run the jobs of a suite that are not done yet, and write the tables and plots."""

import os
import platform
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from lj3dkit.errors import InputError
from lj3dkit.executor import WorkerDied, open_executor
from lj3dkit.harness.jobs import Job, make_jobs
from lj3dkit.harness.plots import PLOTS, write_plots
from lj3dkit.harness.results import Row, make_rows, markdown
from lj3dkit.harness.runner import forget, obstacle_to, outcome, read_record, run_job, write_record
from lj3dkit.harness.suite import find_suite, read_suite
from lj3dkit.io.atomic import atomic_file, refuse_existing
from lj3dkit.io.tables import write_csv
from lj3dkit.parameters import unknown

MARK, CSV, TABLES = "bench.json", "results.csv", "results.md"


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
) -> list[Row]:
    """Returns the rows of results.csv, which cover every finished job of the suite.

    `datasets` and `methods` limit what runs now. `retry` repeats jobs that failed or timed out, and `overwrite` all of
    them. Jobs run one at a time unless `workers` or `scheduler` says otherwise, so that they do not slow each other.
    """
    path, folder = find_suite(suite), Path(os.path.abspath(output))
    described = read_suite(path, data)
    for kind, chosen, known in (("dataset", datasets, described.datasets), ("method", methods, described.methods)):
        for name in set(chosen) - known.keys():
            raise unknown(kind, name, known)
    jobs = make_jobs(described, path, folder)
    selected = [
        job
        for job in jobs
        if job.dataset_name in (datasets or described.datasets) and job.method_name in (methods or described.methods)
    ]
    if not selected:
        raise InputError(f"{path} runs none of these methods on these datasets; see the methods' `datasets`")

    outcomes: dict[Path, dict[str, Any] | None] = {job.folder: outcome(job) for job in jobs}
    with open_executor(1 if workers is None and scheduler is None else workers, scheduler) as executor:
        _claim(folder, path, overwrite)
        pending = []
        for job in selected:
            known_outcome = outcomes[job.folder]
            again = known_outcome and (overwrite or (retry and known_outcome["status"] != "ok"))
            if again and not obstacle_to(job):
                forget(job)
            elif known_outcome and not known_outcome.get("unscored"):  # scoring is cheap to try again
                continue
            pending.append(job)
        log(f"{len(pending)} jobs to run; {len(selected) - len(pending)} are done already")
        for number, (job, ended) in enumerate(executor.run(run_job, pending), 1):
            ended = {"status": "failed", "reason": ended.reason} if isinstance(ended, WorkerDied) else ended
            outcomes[job.folder] = ended
            log(f"[{number}/{len(pending)}] {_in_words(job, ended)}")

    rows = make_rows([(job, found) for job in jobs if (found := outcome(job) or outcomes[job.folder])])
    names = list(dict.fromkeys(name for row in rows for name in row))
    write_csv(folder / CSV, names, rows, overwrite=True)
    with atomic_file(folder / TABLES, overwrite=True) as scratch:
        scratch.write_text(markdown(rows, described.columns), encoding="utf-8")
    write_plots(rows, folder)
    if "beads" in names and (absent := [name for name in described.columns or () if name not in names]):
        log(f"Note: no job has the scores {', '.join(absent)}")
    return rows


def _claim(folder: Path, suite: Path, overwrite: bool) -> None:
    """The tables are rewritten at every run, so they must be this suite's own."""
    if read_record(folder / MARK).get("suite") != suite.name:
        for name in (MARK, CSV, TABLES, *(f"{plot}.png" for plot in PLOTS)):
            refuse_existing(folder / name, overwrite)
    write_record(folder / MARK, {"suite": suite.name, "platform": platform.platform(), "cores": os.cpu_count()})


def _in_words(job: Job, ended: dict[str, Any]) -> str:
    cost = f", {ended['cpu_seconds']:.1f} s of CPU" if "cpu_seconds" in ended else ""
    return f"{job.label}: {ended['status']}{cost}" + (f" ({ended['reason']})" if "reason" in ended else "")
