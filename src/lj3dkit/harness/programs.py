"""Running a method. lj3dkit's own run as programs too, so that all are timed alike, from start-up to output."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit import Contacts, InputError, write_pairs
from lj3dkit.harness.datasets import Data
from lj3dkit.harness.jobs import Job, as_word
from lj3dkit.harness.suite import DATA_VARIABLE, listed
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.stored_paths import without_folders

WORK, LOG = "output", "log.txt"
_INPUT_NAMES = {"pairs": "contacts.pairs", "two-column": "contacts.txt", "ncc": "contacts.ncc"}
_LARGEST_KEPT = 200_000_000  # bytes of input that stay in memory for the next job
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def find_program(job: Job) -> str | None:
    """The executable of an external command: on PATH, or, if it has a slash, relative to the suite."""
    name = job.filled((job.method.command or [""])[0])
    found = shutil.which(Path(job.suite.folder, name) if os.sep in name else name)
    return found and os.path.abspath(found)


def output_path(job: Job) -> Path:
    return job.folder / WORK / ("ensemble.npz" if job.method.is_fold else job.filled(job.method.output))


def run_program(job: Job, data: Data, scratch: Path) -> dict[str, Any]:
    """Run the job's method on a file in `scratch` of the training contacts alone. Returns its status and cost."""
    work, limit = job.folder / WORK, job.method.timeout or job.suite.timeout
    shutil.rmtree(work, ignore_errors=True)  # of an interrupted run
    work.mkdir()
    scratch.mkdir(0o700)
    environment = {key: value for key, value in os.environ.items() if key != DATA_VARIABLE}
    environment |= dict.fromkeys(_THREAD_VARIABLES, str(job.suite.threads))
    contacts, paths = scratch / _INPUT_NAMES[job.method.input], [str(output_path(job)), *job.fingerprint.files]
    if job.method.input in data.written:
        contacts.write_bytes(data.written[job.method.input])
    else:
        _write_input(data.train, contacts, job.method.input)
        if contacts.stat().st_size <= _LARGEST_KEPT:
            data.written[job.method.input] = contacts.read_bytes()
    if job.method.command:
        more = job.tuned | {"contacts": contacts, "output": output_path(job)}
        command = [str(find_program(job)), *(job.filled(word, more) for word in job.method.command[1:])]
    else:
        command = _fold_command(job, contacts, data.train)
    meter = [sys.executable, "-I", "-S", str(Path(__file__).with_name("_meter.py")), str(limit), *command]
    # The meter ends the command when this pipe closes, however this process ends.
    listening, held = os.pipe()
    with open(listening, "rb") as pipe, open(held, "wb"), (job.folder / LOG).open("wb") as log:
        ended = subprocess.Popen(
            meter, stdin=pipe, stdout=subprocess.PIPE, stderr=log, cwd=work, env=environment, start_new_session=True
        ).communicate()[0]
    last_line = _make_public(job.folder / LOG, [str(contacts), *paths])
    cost = json.loads(ended or '{"exit": 127}')
    code = cost.pop("exit")
    if code and cost.get("wall_seconds", 0) >= limit:
        return cost | {"status": "timeout", "reason": f"stopped after {limit:g} s"}
    if code or not output_path(job).is_file():
        cause = f"signal {-code}" if code < 0 else f"exit code {code}" if code else f"no {output_path(job).name}"
        return cost | {"status": "failed", "reason": f"{cause}: {last_line}".rstrip(": ")}
    return cost | {"status": "ok"}


def _fold_command(job: Job, contacts: Path, train: Contacts) -> list[str]:
    method = job.method
    options: list[tuple[str, Any]] = [("output", "."), ("write", "3dg"), ("resolution", job.resolution)]
    options += [("seed", job.seed), ("threads", job.suite.threads)]
    options += [("method", method.method), ("models", method.models)]
    options += [("plugin", path) for path in listed(method.plugin)]
    options += [(role, name) for role, names in method.parts.items() for name in listed(names)]
    values = job.parameters | job.tuned
    options += [("set", f"{key}={','.join(map(as_word, listed(value)))}") for key, value in values.items()]
    if len(train.chromosomes) == 1 and (only := train.chromosomes[0]).start:  # a pairs file cannot say this
        options.append(("region", f"{only.name}:{only.start}-{only.end}"))
    words = [f"--{option}={value}" for option, value in options if value is not None]
    return [sys.executable, "-m", "lj3dkit", "fold", str(contacts), *words]


def _write_input(contacts: Contacts, path: Path, layout: str) -> None:
    if layout == "pairs":
        write_pairs(contacts, path)
    elif layout == "two-column":
        if len(np.union1d(contacts.chrom1, contacts.chrom2)) > 1:
            raise InputError("two-column input holds one chromosome; choose it with the dataset's `read.chrom`")
        np.savetxt(path, np.column_stack([contacts.pos1, contacts.pos2]) + 1, "%d")
    else:
        # Reads and fragments shrink to points; a group of its own makes each contact unambiguous.
        ends = (
            (f"{contacts.names[chrom]}{f' {position + 1}' * 4} +" for chrom, position in zip(*end, strict=True))
            for end in ((contacts.chrom1, contacts.pos1), (contacts.chrom2, contacts.pos2))
        )
        path.write_text("".join(f"{a} {b} {n} {n} 0\n" for n, (a, b) in enumerate(zip(*ends, strict=True), 1)))


def _make_public(log: Path, paths: list[str]) -> str:
    """Take the folders out of a log, and return its last line."""
    last = ""
    with log.open(errors="replace") as lines, atomic_file(log, overwrite=True) as new, new.open("w") as file:
        while line := without_folders(lines.readline(1 << 16), paths):
            file.write(line)
            last = line.strip() or last
    return "".join(filter(str.isprintable, last[-500:]))
