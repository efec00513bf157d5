"""The stage `assess`: the models in their unit, with per-bead values and a summary of how good they are."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lj3dkit.analysis.fit import contacts_satisfied, frequency_spearman, tally
from lj3dkit.analysis.scores import Evidence, score_numbers
from lj3dkit.contacts import Contacts
from lj3dkit.folding.build import Built
from lj3dkit.folding.layout import Layout, accuracy_note, infer_haplotypes, lone_haplotypes
from lj3dkit.folding.select import as_ensemble
from lj3dkit.folding.units import VOLUME_UNIT, volume_scale
from lj3dkit.folding.verdict import judge_cell, judge_population
from lj3dkit.result import Haplotypes
from lj3dkit.structure import Ensemble
from lj3dkit.summary import Summary


@dataclass(frozen=True, eq=False)
class Assessed:
    ensemble: Ensemble
    contacts: Contacts  # on the ensemble's chains
    haplotypes: Haplotypes | None
    summary: Summary
    notes: tuple[str, ...]


def assess(layout: Layout, built: Built, selected: int, cleaning: Mapping[str, Any], consensus: bool) -> Assessed:
    problem, model, bins = built.problem, built.models[selected], built.problem.bins
    layout, fit, ensemble = infer_haplotypes(layout, problem, model.xyz), problem.figures(model.xyz), _in_unit(built)
    contacts, copies = layout.contacts, layout.copies
    support, bead_pairs, pairs = tally(contacts, bins)
    values = {"support": support}
    if consensus:
        correlation = frequency_spearman(pairs, ensemble.xyz[selected])
        summary, uncertainty = judge_population(ensemble, selected, values["support"], built, correlation)
    else:
        summary, uncertainty = judge_cell(ensemble, selected, values["support"], built, layout, cleaning)
    if uncertainty is not None:
        values["uncertainty"] = uncertainty
    summary |= Summary(
        contacts=_plain(contacts.count.sum()),
        contacts_kept=_plain(support.sum() / 2),
        bead_pairs=bead_pairs,
        chains=list(bins.names),
        beads=len(bins),
        resolution=bins.resolution,
        selected=selected,
        energy=model.energy,
        unit=ensemble.unit,
        consensus=consensus,
        fit=fit,
        contacts_satisfied=contacts_satisfied(ensemble[selected], pairs),
        unsupported_beads=int((values["support"] == 0).sum()),
        per_bead={name: _spread(column) for name, column in values.items()},
        copies=dict(copies.found),
    )
    notes = [f"Fit: {', '.join(f'{name} = {value:.4g}' for name, value in fit.items())}."] * bool(fit)
    if scores := {part.entry.name: part.plugin for part in problem.recipe.all("score")}:
        numbers = score_numbers(scores, Evidence(replace(ensemble[selected], values=values), contacts))
        summary["scores"] = {name: number if math.isfinite(number) else None for name, number in numbers.items()}
    if copies.only is not None:
        summary |= Summary(single_copy=copies.single, single_copy_haplotypes=lone_haplotypes(copies))
    if copies.arbitrary:
        summary["arbitrary_copies"] = list(copies.arbitrary)
    if copies.accuracy is not None:
        summary["haplotypes"] = dict(copies.accuracy)
        notes.append(accuracy_note(copies.accuracy))
    if consensus:
        summary["spearman"] = None if math.isnan(correlation) else correlation
        notes.append(
            "This model is a population consensus: it sums up many cells, and no one cell need have its shape."
            + ("" if math.isnan(correlation) else f" Spearman(frequency, distance) is {correlation:.3f}.")
        )
    haplotypes = None if copies.chances is None else Haplotypes(copies.contacts, copies.chances)
    return Assessed(replace(ensemble, values=values), contacts, haplotypes, summary, tuple(notes))


def _in_unit(built: Built) -> Ensemble:
    ensemble = as_ensemble(built.models)
    if built.problem.recipe.method.unit == "volume":
        sized = [(model - model.mean(axis=0)) * volume_scale(ensemble.bins, model) for model in ensemble.xyz]
        return replace(ensemble, xyz=np.stack(sized), unit=VOLUME_UNIT)
    unit, length = built.problem.unit
    return replace(ensemble, xyz=ensemble.xyz / length, unit=unit)


def _spread(column: np.ndarray) -> dict[str, float]:
    ordered = np.sort(column)
    shares = {"min": 0, "median": 0.5, "p90": 0.9, "max": 1}
    return {name: float(ordered[round(share * (len(ordered) - 1))]) for name, share in shares.items()}


def _plain(count: float) -> float:
    return int(count) if count == int(count) else float(count)
