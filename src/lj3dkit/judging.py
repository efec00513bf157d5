"""`evaluate` and `compare`, from file names."""

import os
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from lj3dkit.analysis.comparison import compare, superposed
from lj3dkit.analysis.copy_labels import with_arbitrary_copies
from lj3dkit.analysis.evaluation import gather_evidence
from lj3dkit.analysis.scores import ScoreValue, apply_scores, every_score
from lj3dkit.errors import InputError
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.fish import read_fish
from lj3dkit.io.inputs import check_outputs
from lj3dkit.io.structures import position_notes, read_structure, write_structure
from lj3dkit.io.traces import read_traces
from lj3dkit.io.tracks import load_track
from lj3dkit.parameters import assignments
from lj3dkit.registry import Registry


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
    relabel: bool | None = None,
    positions: str | None = None,
    plugins: Sequence[str] = (),
    parameters: Sequence[str] = (),
    resolution: str | None = None,
    **reading: Any,
) -> tuple[list[ScoreValue], list[str]]:
    """The scores, and notes on what was assumed. `reading` holds the options of `read_contacts`."""
    if fish and traces:
        raise InputError("give --fish or --traces, not both")
    if (trace is not None and not traces) or (loci and not (fish or traces)):
        raise InputError("--trace needs --traces, and --loci needs --fish or --traces")
    registry = Registry(plugins)
    scores = every_score(registry, assignments(parameters, "SCORE.PARAMETER=VALUE"))
    model = read_structure(structure, resolution=resolution, positions=positions)
    seen = read_contacts(contacts, resolution=resolution, registry=registry, **reading)
    evidence = gather_evidence(
        model,
        seen,
        read_contacts(test, resolution=resolution, registry=registry, **reading) if test else seen,
        read_structure(reference, resolution=resolution) if reference else None,
        load_track(track).points(model.bins) if track else None,
        read_fish(fish, loci) if fish else read_traces(traces, loci).distances(trace) if traces else None,
        within,
        relabel,
    )
    notes = [f"Not loaded: {problem}" for problem in registry.problems]
    notes += [] if positions else position_notes(structure, evidence.structure)
    notes += position_notes(reference, evidence.reference) if reference and evidence.reference else []
    if evidence.relabelled:
        notes.append("Which copy is a and which b is arbitrary, so the labels were fitted to any phases or reference.")
    return apply_scores(scores, evidence), notes


def compare_files(
    structures: Sequence[str],
    *,
    per_chromosome: bool = False,
    relabel: bool | None = None,
    output: str | None = None,
    write: str = "3dg",
    overwrite: bool = False,
    **reading: Any,
) -> tuple[list[dict[str, Any]], list[str]]:
    """`compare` for every two files, the later as the reference, and notes. `reading` is for `read_structure`."""
    if len(structures) < 2:
        raise InputError("comparing needs at least two structures")
    paths = list(map(os.fspath, structures))
    # Numbered, because result folders all call their model the same.
    names = (f"{number}-{Path(path).name.partition('.')[0]}.{write}" for number, path in enumerate(paths, 1))
    targets = [Path(output, name) for name in names] if output else []
    check_outputs(paths, targets, overwrite)
    models = [with_arbitrary_copies(read_structure(path, **reading), relabel) for path in paths]
    pairs = []
    for (first, a), (second, b) in combinations(zip(paths, models, strict=True), 2):
        try:
            pairs.append({"structure": first, "reference": second} | compare(a, b, per_chromosome=per_chromosome))
        except InputError as error:
            raise InputError(f"cannot compare {first} with {second}: {error}") from None
    for model, target in zip(models, targets, strict=False):
        write_structure(superposed(model, models[-1]), target, overwrite=overwrite)
    notes = [note for each in zip(paths, models, strict=True) for note in position_notes(*each)]
    return pairs, [] if reading.get("positions") else notes
