"""How the selected model came about: its energy by term, in the end and along the run, and what guided it."""

import math
from dataclasses import dataclass

import numpy as np

from lj3dkit.analysis.superposition import radius_of_gyration, rmsd
from lj3dkit.folding.problem import Model, Problem
from lj3dkit.folding.trace import Step, evaluated
from lj3dkit.summary import GuideSummary, Summary


@dataclass(frozen=True, eq=False)
class Account:
    trace: np.ndarray
    trace_terms: dict[str, np.ndarray]
    summary: Summary
    notes: tuple[str, ...]


def account(problem: Problem, model: Model) -> Account:
    trace, columns = evaluated(model.trace)
    ends_on_step = bool(model.trace) and isinstance(model.trace[-1], Step)
    if ends_on_step and math.isclose(trace["energy"][-1], model.energy):
        energies = {name: float(column[-1]) for name, column in columns.items() if not np.isnan(column[-1])}
    elif len(names := problem.term_names) == 1:  # a dense map is not summed again
        energies, columns = {names[0]: model.energy}, columns or {names[0]: trace["energy"].copy()}
    else:
        xyz = model.xyz / (model.guidance.length if model.guidance else 1)
        last = problem.given(xyz)
        energies = (last.guided_as(model.guidance, xyz) if model.guidance else last).energies(xyz)
    summary = Summary(energy_terms={name: each if math.isfinite(each) else None for name, each in energies.items()})
    if (guidance := model.guidance) is None or model.guided is None:
        return Account(trace, columns, summary, ())
    summary["guide"] = guide = GuideSummary(
        name=guidance.guide,
        weight=guidance.weight,
        length=guidance.length,
        broken=guidance.broken,
        left_out=guidance.left_out,
        moved=rmsd(model.xyz, model.guided),
        radius_of_gyration=radius_of_gyration(model.xyz) / guidance.length,
    )
    return Account(trace, columns, summary, (_in_words(guide, problem.recipe["energy"].owner),))


def _in_words(guide: GuideSummary, energy: str) -> str:
    spared = f" It never lets go, so it was spared the {guide['left_out']:,} pairs that the guide left broken."
    return (
        f"The energy {guide['name']!r} guided this fold and found its overall shape. The {energy} then took over and "
        f"moved the model by {guide['moved']:.3f} radii of gyration. To balance the other terms it was used as "
        f"{guide['weight']:g} x E({guide['length']:g} x distance).{spared * bool(guide['left_out'])} "
        "--guide none folds without any of this."
    )
