"""`evaluate` and `compare`, from file names."""

import os
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from lj3dkit.analysis.comparison import compare, superposed
from lj3dkit.analysis.evaluation import evaluate
from lj3dkit.errors import InputError
from lj3dkit.io.atomic import refuse_existing
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.imaging import read_fish, read_traces
from lj3dkit.io.inputs import protect_inputs
from lj3dkit.io.structures import read_structure, write_structure
from lj3dkit.io.tracks import load_track


def evaluate_files(
    structure: str,
    contacts: str,
    *,
    test: str | None = None,
    reference: str | None = None,
    track: str | None = None,
    fish: str | None = None,
    traces: str | None = None,
    trace: int | None = None,
    loci: str | None = None,
    within: float | None = None,
    resolution: str | None = None,
    **reading: Any,
) -> dict[str, float]:
    """`reading` holds the options of `read_contacts`."""
    if fish and traces:
        raise InputError("give --fish or --traces, not both")
    if (traces and not loci) or (trace is not None and not traces) or (loci and not (fish or traces)):
        raise InputError("--traces needs --loci, such as chr21:28Mb-29.95Mb; --trace and --loci need measurements")
    model = read_structure(structure, resolution=resolution)
    seen = read_contacts(contacts, resolution=resolution, **reading)
    measured = read_traces(traces, loci).distances(trace) if traces and loci else None
    return evaluate(
        model,
        seen,
        test=read_contacts(test, resolution=resolution, **reading) if test else seen,
        reference=read_structure(reference, resolution=resolution) if reference else None,
        track=load_track(track).points(model.bins) if track else None,
        measured=read_fish(fish, loci) if fish else measured,
        within=within,
    )


def compare_files(
    structures: Sequence[str],
    *,
    per_chromosome: bool = False,
    output: str | None = None,
    write: str = "3dg",
    overwrite: bool = False,
    **reading: Any,
) -> list[dict[str, Any]]:
    """`compare` for every two files, the later as the reference. `reading` holds the options of `read_structure`."""
    if len(structures) < 2:
        raise InputError("comparing needs at least two structures")
    # Numbered, because result folders all call their model the same.
    names = (f"{number}-{Path(path).name.partition('.')[0]}.{write}" for number, path in enumerate(structures, 1))
    targets = [Path(output, name) for name in names] if output else []
    protect_inputs(structures, targets)
    for target in targets:
        refuse_existing(target, overwrite)
    models = [read_structure(path, **reading) for path in structures]
    pairs = []
    for (first, a), (second, b) in combinations(zip(map(os.fspath, structures), models, strict=True), 2):
        try:
            pairs.append({"structure": first, "reference": second} | compare(a, b, per_chromosome=per_chromosome))
        except InputError as error:
            raise InputError(f"cannot compare {first} with {second}: {error}") from None
    for model, target in zip(models, targets, strict=False):
        write_structure(superposed(model, models[-1]), target, overwrite=overwrite)
    return pairs
