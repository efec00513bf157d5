"""Runs one recipe on contacts whose chains are settled: builds the models, selects one and describes them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.errors import InputError
from lj3dkit.folding.choice import Kind
from lj3dkit.folding.consensus import describe_consensus, place_unmapped
from lj3dkit.folding.ensemble import as_ensemble, build_models, select_model, try_selector
from lj3dkit.folding.figures import own_figures, own_unit
from lj3dkit.folding.halves import half_jobs
from lj3dkit.folding.job import Job
from lj3dkit.folding.phasing import Phasing, phasing_note
from lj3dkit.folding.recipe import Recipe
from lj3dkit.folding.request import FORMAT_VERSION, Request
from lj3dkit.folding.resolution import choose_bins
from lj3dkit.folding.scans import run_scans
from lj3dkit.folding.starts import refined
from lj3dkit.folding.summary import assess
from lj3dkit.folding.units import VOLUME_UNIT, volume_scale
from lj3dkit.genome import Bins
from lj3dkit.result import TRACE, Result
from lj3dkit.sizes import format_size

MOST_POINTS = 200_000_000  # models x beads


@dataclass(frozen=True)
class Modelling:
    request: Request
    recipe: Recipe
    kind: Kind
    threads: int
    progress: bool
    notes: list[str]

    def run(self, contacts: Contacts, phasing: Phasing | None = None) -> Result:
        request, method, notes = self.request, self.recipe.method, self.notes
        bins = choose_bins(contacts, request.resolution, self.recipe, notes)
        count = request.models or method.models
        if count * len(bins) > MOST_POINTS:
            raise InputError(f"{count:,} models of {len(bins):,} beads are past the limit of {MOST_POINTS:,} points")
        job = Job(contacts, bins, self.recipe)
        pairs = job.counts(bins.resolution).pairs
        if not len(pairs):
            raise InputError(
                f"{contacts.source.path or 'the input'} has no usable contacts: at {format_size(bins.resolution)} "
                "each joins a bead to itself; choose a finer --resolution, or other chromosomes"
            )

        recipe = job.recipe = run_scans(job, request.seed, self.threads, notes)
        unit, length = own_unit(job, bins.resolution)
        checks = half_jobs(job, np.random.default_rng(request.seed)) if method.check_halves and count > 1 else []
        try_selector(job, count)
        models = build_models([job] * count + checks, request.seed, self.threads, self.progress)
        models, halves = models[:count], [refined(half.bins, half.xyz, bins, 1) for half in models[count:]]
        if method.consensus:
            mapped = job.problem(bins.resolution).level.pairs.per_bead(len(bins)) > 0
            models = [replace(model, xyz=place_unmapped(bins, model.xyz, mapped)) for model in models]
        selected = select_model(job, models, self.threads)
        found: dict[str, Any] = {"fit": own_figures(job, models[selected].xyz)}
        if found["fit"]:
            notes.append(f"Fit: {', '.join(f'{name} = {value:.4g}' for name, value in found['fit'].items())}.")
        haplotypes = None
        if phasing is not None:
            contacts, haplotypes, found["haplotypes"] = phasing.conclude(job, models[selected].xyz)
            pairs = contacts.binned(bins)
            notes.append(phasing_note(found["haplotypes"]))
        del job, checks  # a dense map's terms take more memory than all that follows

        ensemble = as_ensemble(models)
        if method.unit == "volume":
            sized = [(model - model.mean(axis=0)) * volume_scale(bins, model) for model in ensemble.xyz]
            ensemble = replace(ensemble, xyz=np.stack(sized), unit=VOLUME_UNIT)
        else:
            ensemble = replace(ensemble, xyz=ensemble.xyz / length, unit=unit)
        ensemble, figures = assess(ensemble, selected, pairs, halves)
        if method.consensus or self.kind == "population":
            figures = describe_consensus(figures, pairs, ensemble.xyz[selected], notes)

        choices = {"method": recipe.name, "resolution": bins.resolution, "models": count, "seed": request.seed}
        model = {"selected": selected, "energy": models[selected].energy, "unit": ensemble.unit, "consensus": False}
        summary = _describe_input(contacts, bins, pairs) | choices | model | figures | found | {"notes": notes}
        trace = np.array(models[selected].trace, TRACE)
        return Result(ensemble, selected, contacts, trace, summary, _settings(request, recipe, choices), haplotypes)


def _describe_input(contacts: Contacts, bins: Bins, pairs: Pairs) -> dict[str, Any]:
    return {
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
    }


def _settings(request: Request, recipe: Recipe, choices: dict[str, Any]) -> dict[str, Any]:
    copies = {"ploidy": request.ploidy, "single_copy": request.single_copy}
    versions = {part.entry.origin: part.entry.version for part in recipe.parts if part.entry.version}
    return {
        "format_version": FORMAT_VERSION,
        **choices,
        **{name: value for name, value in copies.items() if value is not None},
        "plugins": list(request.plugins),
        **recipe.settings(),
        "versions": versions | {"numpy": np.__version__},
    }


def _plain(count: float) -> float:
    return int(count) if count == int(count) else float(count)
