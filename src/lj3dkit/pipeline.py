"""`fold`: read -> clean -> copies -> build -> select -> assess -> write."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from lj3dkit.folding.account import account
from lj3dkit.folding.assess import assess
from lj3dkit.folding.build import build
from lj3dkit.folding.clean import clean
from lj3dkit.folding.layout import lay_out
from lj3dkit.folding.read import Reading, read
from lj3dkit.folding.recipe import check_settings
from lj3dkit.folding.select import select
from lj3dkit.folding.snapshots import watch_again
from lj3dkit.io.results import check_destination
from lj3dkit.io.stored_paths import public_summary
from lj3dkit.io.tracks import load_track
from lj3dkit.parameters import whole_number
from lj3dkit.registry import Registry
from lj3dkit.result import Result
from lj3dkit.saving import TRAJECTORY, chosen_outputs, save
from lj3dkit.settings import make_settings
from lj3dkit.summary import Summary


def fold(
    contacts: Any = None,
    output: str | Path | None = None,
    *,
    write: str | Iterable[str] | None = None,
    track: str | Path | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Result:
    """Fold `contacts` (anything that `read_contacts` takes), and write the result folder if `output` is given.

    `options` are those of the command: `method`, `resolution`, `models`, `seed`, `ploidy`, `single_copy`, a plugin for
    any role (`filter`, `phaser`, `start`, `schedule`, `imputer`, `energy`, `add`, `guide`, `sampler`, `selector`,
    `score`), `parameters` (for `--set`: `{"energy.n": 2}`), `plugins`, `config`, and the fields of `ReadOptions`.
    """
    settings, outputs = make_settings(**options), chosen_outputs(write)
    threads = whole_number("threads", threads, 1, 4096) or available_cores()
    if output is not None:
        named = msgspec.to_builtins(settings, enc_hook=str)
        check_destination(output, overwrite, [contacts, options.get("config"), track, named])
    registry = Registry(settings.plugins)
    check_settings(settings, registry)
    reading = read(contacts, settings, registry)
    if output is not None:  # only now is it known which parameters are files
        check_destination(output, overwrite, [[part.values for part in reading.recipe.components]])
    result = run(reading, track, threads, progress, TRAJECTORY in outputs)
    if output is not None:
        save(result, output, write=outputs, overwrite=overwrite)
    return result


def run(
    reading: Reading, track: str | Path | None = None, threads: int = 1, progress: bool = False, snapshots: bool = False
) -> Result:
    """The stages between reading and writing."""
    recipe = reading.recipe
    if values := track and load_track(track):  # a faulty track should not cost a fold
        values.intervals.require_shared(reading.contacts.names)
    cleaned = clean(reading.contacts, recipe)
    layout = lay_out(cleaned.contacts, recipe, reading.is_cell)
    built = build(layout, recipe, threads, progress)
    selected = select(built.models, recipe, threads)
    assessed = assess(layout, built, selected, cleaned.found, consensus=not reading.is_cell)
    course = account(built.problem, built.models[selected])

    if values:
        assessed.ensemble.values["track"] = values.per_bead(assessed.ensemble.bins)
        assessed.summary["track"] = Path(values.intervals.path).name
    notes = [*reading.notes, *cleaned.notes, *layout.copies.notes, *built.notes, *course.notes, *assessed.notes]
    summary = reading.summary | Summary(cleaning=dict(cleaned.found)) | assessed.summary | course.summary
    summary["notes"] = notes
    settings = built.problem.recipe.record(built.problem.bins.resolution) | {"input": reading.described}
    result = Result(
        assessed.ensemble, selected, assessed.contacts, course.trace, summary, settings, assessed.haplotypes
    )
    if snapshots:
        trajectory = watch_again(built.problem, selected, result.structure, layout.copies.arbitrary)
        result = replace(result, trajectory=trajectory)
    return replace(result, trace_terms=course.trace_terms, summary=public_summary(result))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
