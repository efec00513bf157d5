"""One job from start to finish."""

import shutil
from pathlib import Path
from typing import Any

from lj3dkit.harness.datasets import Data, data_of
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.programs import find_program, output_path, run_program
from lj3dkit.harness.scoring import read_influences, score, write_influences
from lj3dkit.harness.search import search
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
        data = data_of(job)
        if not run:
            run = Record(settings=job.fingerprint.digest, row=_run(job, data, scratch))
            run.write(job.folder / RUN)
        scores: dict[str, Any] = {}
        if run.row["status"] == "ok":
            scores["models"], influences = score(job, data)
            write_influences(job, influences)
    except Exception as error:  # whatever a method wrote must not end the other jobs
        why = reason(error, [str(output_path(job)), *job.fingerprint.files])
        scores = {"status": "failed", "reason": why, "unscored": True}
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if run and not (scores.get("unscored") and (job.folder / SCORES).exists()):  # a failure replaces no scores
        Record(settings=job.scoring.digest, row=scores).write(job.folder / SCORES)
    return (run.row if run else {}) | scores


def _run(job: Job, data: Data, scratch: Path) -> dict[str, Any]:
    job.folder.mkdir(parents=True, exist_ok=True)  # an interrupted search goes on from what it left there
    (job.folder / SCORES).unlink(missing_ok=True)
    row: dict[str, Any] = {"status": "ok", "training_contacts": round(data.train.count.sum())}
    if job.method.structure or job.method.baseline:
        return row
    row |= search(job, data, scratch) if job.method.search else {}
    return row | run_program(job.with_tuned(row.get("tuned", {})), data, scratch)


def obstacle_to(job: Job) -> str | None:
    if job.method.command and not job.obstacle and not find_program(job):
        return f"{Path(job.method.command[0]).name} is not on PATH, or cannot be executed"
    return job.obstacle


def outcome(job: Job) -> dict[str, Any] | None:
    """The status, cost and scores of a finished job."""
    run, scores = Record.read(job.folder / RUN), Record.read(job.folder / SCORES, job.scoring.digest)
    return run.row | scores.row if run and scores else None


def is_settled(job: Job, ended: dict[str, Any]) -> bool:
    """Scoring is cheap, so it is repeated if it failed or left no influences."""
    return read_influences(job) is not None if ended["status"] == "ok" else not ended.get("unscored")


def forget(job: Job) -> None:
    (job.folder / RUN).unlink(missing_ok=True)  # first, so that an interruption leaves no finished-looking job
    if job.folder.exists():
        shutil.rmtree(job.folder)
