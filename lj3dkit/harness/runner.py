"""One job from start to finish, and the records that let a suite resume."""

import json
import shutil
from pathlib import Path
from typing import Any

from lj3dkit.errors import Lj3dkitError
from lj3dkit.harness.datasets import prepare
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.programs import find_program, run_program
from lj3dkit.harness.scoring import score
from lj3dkit.io.atomic import atomic_file

VERSION = 1
# The run is recorded before it is scored, so that a fault in scoring never costs a long run.
RUN, SCORES = "run.json", "scores.json"


def run_job(job: Job) -> dict[str, Any]:
    """Do what is left of the job, and return its `outcome`. One that cannot start leaves no record."""
    record = read_record(job.folder / RUN)
    if obstacle := None if record else obstacle_to(job):
        return {"status": "skipped", "reason": obstacle}
    try:
        data = prepare(job.dataset, job.seed)
        if not record:
            forget(job)
            job.folder.mkdir(parents=True)
            stored = job.method.structure or job.method.baseline
            record = {"status": "ok"} if stored else run_program(job, data.train)
            record |= {"training_contacts": round(data.train.count.sum())}
            write_record(job.folder / RUN, record)
        if record["status"] == "ok":
            write_record(job.folder / SCORES, {"scoring": _scoring(job), "models": score(job, data)})
    except Exception as error:  # whatever a method wrote must not end the other jobs
        reason = str(error) if isinstance(error, Lj3dkitError) else f"{type(error).__name__}: {error}"
        failure = {"status": "failed", "reason": reason}
        if record:
            write_record(job.folder / SCORES, failure | {"scoring": _scoring(job), "unscored": True})
        return record | failure
    return outcome(job) or record


def obstacle_to(job: Job) -> str | None:
    if job.method.command and not job.obstacle and not find_program(job):
        return f"{job.method.command[0]} is not on PATH, or cannot be executed"
    return job.obstacle


def outcome(job: Job) -> dict[str, Any] | None:
    """The status, cost and scores of a finished job."""
    run, scores = read_record(job.folder / RUN), read_record(job.folder / SCORES)
    finished = run and (run["status"] != "ok" or scores.get("scoring") == _scoring(job))
    return run | scores if finished else None


def _scoring(job: Job) -> dict[str, Any]:
    """The settings that change a job's scores and not its run."""
    return {"every_model": job.every_model, "within": job.within}


def forget(job: Job) -> None:
    (job.folder / RUN).unlink(missing_ok=True)  # first, so that an interruption leaves no finished-looking job
    if job.folder.exists():
        shutil.rmtree(job.folder)


def read_record(path: Path) -> dict[str, Any]:
    """Empty if the file is absent, damaged or of another version."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return record if isinstance(record, dict) and record.pop("version", None) == VERSION else {}


def write_record(path: Path, record: dict[str, Any]) -> None:
    with atomic_file(path, overwrite=True) as scratch:
        scratch.write_text(json.dumps({"version": VERSION, **record}, indent=1) + "\n")
