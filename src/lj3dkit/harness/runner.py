"""One job from start to finish."""

import shutil
from pathlib import Path
from typing import Any

from lj3dkit.harness.datasets import prepare
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.programs import find_program, output_path, run_program
from lj3dkit.harness.scoring import score
from lj3dkit.jobs import Record, new_scratch, reason

# The run is recorded before it is scored, so that a fault in scoring never costs a long run.
RUN, SCORES = "run.json", "scores.json"


def run_job(private: Path, job: Job) -> dict[str, Any]:
    """Do what is left of the job, and return its `outcome`. One that cannot start leaves no record."""
    run, scratch = Record.read(job.folder / RUN), new_scratch(private)
    if obstacle := None if run else obstacle_to(job):
        return {"status": "skipped", "reason": obstacle}
    try:
        job.fingerprint.check()
        data = prepare(job.dataset, job.seed, job.readers)
        if not run:
            forget(job)
            job.folder.mkdir(parents=True)
            is_stored = job.method.structure or job.method.baseline
            row: dict[str, Any] = {"status": "ok"} if is_stored else run_program(job, data.train, scratch)
            row["training_contacts"] = round(data.train.count.sum())
            run = Record(settings=job.fingerprint.digest, row=row)
            run.write(job.folder / RUN)
        scores: dict[str, Any] = {"models": score(job, data)} if run.row["status"] == "ok" else {}
    except Exception as error:  # whatever a method wrote must not end the other jobs
        why = reason(error, [str(output_path(job)), *job.fingerprint.files])
        scores = {"status": "failed", "reason": why, "unscored": True}
    shutil.rmtree(scratch, ignore_errors=True)
    if run:
        Record(settings=job.scoring.digest, row=scores).write(job.folder / SCORES)
    return (run.row if run else {}) | scores


def obstacle_to(job: Job) -> str | None:
    if job.method.command and not job.obstacle and not find_program(job):
        return f"{Path(job.method.command[0]).name} is not on PATH, or cannot be executed"
    return job.obstacle


def outcome(job: Job) -> dict[str, Any] | None:
    """The status, cost and scores of a finished job."""
    run, scores = Record.read(job.folder / RUN), Record.read(job.folder / SCORES, job.scoring.digest)
    return run.row | scores.row if run and scores else None


def forget(job: Job) -> None:
    (job.folder / RUN).unlink(missing_ok=True)  # first, so that an interruption leaves no finished-looking job
    if job.folder.exists():
        shutil.rmtree(job.folder)
