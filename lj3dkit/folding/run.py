"""From contacts in memory to a result."""

from dataclasses import replace
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.folding.choice import choose_method, mismatch_notes
from lj3dkit.folding.consensus import describe_consensus, place_unmapped
from lj3dkit.folding.ensemble import as_ensemble, build_models, select_model
from lj3dkit.folding.figures import own_figures, own_unit
from lj3dkit.folding.job import Job
from lj3dkit.folding.request import FORMAT_VERSION, Request
from lj3dkit.folding.resolution import choose_bins
from lj3dkit.folding.scans import run_scans
from lj3dkit.folding.summary import assess
from lj3dkit.folding.units import VOLUME_UNIT, volume_scale
from lj3dkit.registry import Registry
from lj3dkit.result import TRACE, Result
from lj3dkit.sizes import format_size

MOST_POINTS = 200_000_000  # models x beads


def fold_contacts(contacts: Contacts, request: Request, registry: Registry, threads: int, progress: bool) -> Result:
    notes = [*contacts.source.notes, *(f"An installed plugin was not loaded: {text}" for text in registry.problems)]
    method, kind = choose_method(contacts, request.method, notes)
    recipe = request.recipe(registry, method)
    notes += mismatch_notes(recipe, kind)
    bins = choose_bins(contacts, request.resolution, recipe, notes)
    count = request.models or recipe.method.models
    if count * len(bins) > MOST_POINTS:
        raise InputError(f"{count:,} models of {len(bins):,} beads are past the limit of {MOST_POINTS:,} points in all")
    job = Job(contacts, bins, recipe)
    pairs = job.counts(bins.resolution).pairs
    if not len(pairs):
        raise InputError(
            f"{contacts.source.path or 'the input'} has no usable contacts: at {format_size(bins.resolution)} each "
            "joins a bead to itself; choose a finer --resolution, or other chromosomes"
        )

    recipe = job.recipe = run_scans(job, request.seed, threads, notes)
    unit, length = own_unit(job, bins.resolution)
    models = build_models(job, count, request.seed, threads, progress)
    if recipe.method.consensus:
        mapped = job.problem(bins.resolution).level.pairs.per_bead(len(bins)) > 0
        models = [replace(model, xyz=place_unmapped(bins, model.xyz, mapped)) for model in models]
    selected = select_model(job, models, threads)
    fit = own_figures(job, models[selected].xyz)
    del job  # a dense map's terms take more memory than all that follows
    ensemble = as_ensemble(models)
    if recipe.method.unit == "volume":
        sized = [(model - model.mean(axis=0)) * volume_scale(bins, model) for model in ensemble.xyz]
        ensemble = replace(ensemble, xyz=np.stack(sized), unit=VOLUME_UNIT)
    else:
        ensemble = replace(ensemble, xyz=ensemble.xyz / length, unit=unit)
    ensemble, figures = assess(ensemble, selected, contacts, pairs)
    if recipe.method.consensus or kind == "population":
        figures = describe_consensus(figures, pairs, ensemble.xyz[selected], notes)
    if fit:
        notes.append(f"Fit: {', '.join(f'{name} = {value:.4g}' for name, value in fit.items())}.")

    choices = {"method": method, "resolution": bins.resolution, "models": count, "seed": request.seed}
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "input": contacts.source.path,
        "format": contacts.source.format,
        "rows_read": contacts.source.rows,
        "rows_dropped": contacts.source.dropped,
        "contacts": _plain(contacts.count.sum()),
        "contacts_kept": _plain(pairs.weight.sum()),  # those between different beads
        "bead_pairs": len(pairs),
        "chains": list(bins.names),
        "beads": len(bins),
        **choices,
        "selected": selected,
        "energy": models[selected].energy,
        "unit": ensemble.unit,
        "consensus": False,
        **figures,
        "fit": fit,
        "notes": notes,
    }
    versions = {part.entry.origin: part.entry.version for part in recipe.parts if part.entry.version}
    settings = {
        "format_version": FORMAT_VERSION,
        **choices,
        "plugins": list(request.plugins),
        **recipe.settings(),
        "versions": versions | {"numpy": np.__version__},
    }
    return Result(ensemble, selected, contacts, np.array(models[selected].trace, TRACE), summary, settings)


def _plain(count: float) -> float:
    return int(count) if count == int(count) else float(count)
