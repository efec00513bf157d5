"""Running a method. lj3dkit's own run as programs too, so that all are timed alike, from start-up to output."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.suite import DATA_VARIABLE, listed
from lj3dkit.io.contacts import write_pairs

WORK, LOG = "output", "log.txt"
_INPUT_NAMES = {"pairs": "contacts.pairs", "two-column": "contacts.txt", "ncc": "contacts.ncc"}
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def find_program(job: Job) -> str | None:
    """The executable of an external command: on PATH, or, if it has a slash, relative to the suite."""
    name = _filled((job.method.command or [""])[0], job)
    found = shutil.which(job.suite_folder / name if os.sep in name else name)
    return found and os.path.abspath(found)


def output_path(job: Job) -> Path:
    return job.folder / WORK / ("ensemble.npz" if job.method.is_fold else _filled(job.method.output, job))


def run_program(job: Job, train: Contacts) -> dict[str, Any]:
    """Run the job's method on a file that holds only `train`. Returns its status and cost."""
    work = job.folder / WORK
    work.mkdir()
    environment = {key: value for key, value in os.environ.items() if key != DATA_VARIABLE}
    environment |= dict.fromkeys(_THREAD_VARIABLES, str(job.threads))
    with tempfile.TemporaryDirectory(prefix="lj3dkit-") as scratch, (job.folder / LOG).open("wb") as log:
        contacts = Path(scratch, _INPUT_NAMES[job.method.input])
        _write_input(train, contacts, job.method.input)
        if job.method.command:
            files = {"contacts": contacts, "output": output_path(job)}
            command = [str(find_program(job)), *(_filled(word, job, **files) for word in job.method.command[1:])]
        else:
            command = _fold_command(job, contacts, train)
        meter = [sys.executable, "-I", "-S", str(Path(__file__).with_name("_meter.py")), str(job.timeout), *command]
        # The meter ends the command when this pipe closes, however this process ends.
        listening, held = os.pipe()
        with open(listening, "rb") as pipe, open(held, "wb"):
            ended = subprocess.Popen(
                meter, stdin=pipe, stdout=subprocess.PIPE, stderr=log, cwd=work, env=environment, start_new_session=True
            ).communicate()[0]
    cost = json.loads(ended or '{"exit": 127}')
    code = cost.pop("exit")
    if code and cost.get("wall_seconds", 0) >= job.timeout:
        return cost | {"status": "timeout", "reason": f"stopped after {job.timeout:g} s"}
    if code or not output_path(job).is_file():
        cause = f"signal {-code}" if code < 0 else f"exit code {code}" if code else f"no {output_path(job).name}"
        return cost | {"status": "failed", "reason": f"{cause}: {_last_line(job.folder / LOG)}".rstrip(": ")}
    return cost | {"status": "ok"}


def _fold_command(job: Job, contacts: Path, train: Contacts) -> list[str]:
    method = job.method
    options: list[tuple[str, Any]] = [("output", "."), ("write", "3dg"), ("resolution", job.dataset.resolution)]
    options += [("seed", job.seed), ("threads", job.threads), ("method", method.method), ("models", method.models)]
    options += [("plugin", path) for path in listed(method.plugin)]
    options += [(role, name) for role, names in method.parts.items() for name in names]
    for key, value in (method.set | job.parameters).items():
        options.append(("set", f"{key}={','.join(map(_text, listed(value)))}"))
    if len(train.chromosomes) == 1 and (only := train.chromosomes[0]).start:  # a pairs file cannot say this
        options.append(("region", f"{only.name}:{only.start}-{only.end}"))
    words = [f"--{option}={value}" for option, value in options if value is not None]
    return [sys.executable, "-m", "lj3dkit", "fold", str(contacts), *words]


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _filled(word: str, job: Job, **files: Path) -> str:
    """`word` with its {placeholders} replaced, once. Other braces stay."""
    bases = int(job.dataset.resolution)
    sizes = {"resolution": bases, "resolution_kb": f"{bases / 1e3:g}", "resolution_mb": f"{bases / 1e6:g}"}
    values = job.parameters | sizes | files | {"seed": job.seed, "threads": job.threads, "suite": job.suite_folder}
    return re.sub(r"\{([\w.-]+)\}", lambda found: _text(values.get(found[1], found[0])), word)


def _write_input(contacts: Contacts, path: Path, layout: str) -> None:
    if layout == "pairs":
        write_pairs(contacts, path)
    elif layout == "two-column":
        if len(np.union1d(contacts.chrom1, contacts.chrom2)) > 1:
            raise InputError("two-column input holds one chromosome; choose it with the dataset's `read.chrom`")
        np.savetxt(path, np.column_stack([contacts.pos1, contacts.pos2]) + 1, "%d")
    else:
        # Reads and fragments shrink to points; "1.1" marks an unambiguous, active contact.
        ends = (
            (f"{contacts.names[chrom]}{f' {position + 1}' * 4} +" for chrom, position in zip(*end, strict=True))
            for end in ((contacts.chrom1, contacts.pos1), (contacts.chrom2, contacts.pos2))
        )
        path.write_text("".join(f"{a} {b} 1.1 {row} 0\n" for row, (a, b) in enumerate(zip(*ends, strict=True))))


def _last_line(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 500, 0))
        lines = file.read().decode(errors="replace").strip().splitlines()
    return "".join(filter(str.isprintable, lines[-1])) if lines else ""
