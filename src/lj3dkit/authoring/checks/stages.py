"""What filters, phasers, starts and schedules must do by themselves."""

import copy
from dataclasses import replace

import numpy as np

from lj3dkit.authoring.checks.trial import RESOLUTION, Trial, trial_cell
from lj3dkit.capabilities import Guided, LeavesOut, Resumes, can
from lj3dkit.copies import PhasingTask
from lj3dkit.core.objective import checked_points
from lj3dkit.errors import PluginError
from lj3dkit.folding.build import build
from lj3dkit.folding.layout import lay_out


def cleans(trial: Trial) -> None:
    for contacts in copy.deepcopy([trial_cell().contacts, trial_cell(diploid=True).contacts]):
        cleaned = trial.answers(trial.instance.clean, contacts).contacts
        if cleaned.names != contacts.names or (cleaned.phase1 is None) != (contacts.phase1 is None):
            raise PluginError("it must keep the chromosomes and the phase columns; index or `replace` the contacts")


def settles_copies(trial: Trial) -> None:
    contacts = copy.deepcopy(trial_cell(diploid=True).contacts)
    trial.answers(trial.instance.phase, PhasingTask(contacts))
    if trial.instance.phase(PhasingTask(contacts, ploidy=1)).laid_out().names != contacts.names:
        raise PluginError("it folds two copies though the task's `ploidy` is 1")
    if trial.instance.phase(task := PhasingTask(contacts, needs_chances=True)).chances is None:
        laid_out = trial.instance.phase(task).laid_out()
        if np.any(laid_out.phase1 == -1) or np.any(laid_out.phase2 == -1):
            raise PluginError("it leaves ends unknown, though the task `needs_chances`")
    lay_out(contacts, trial.reading().recipe, True)


def places_beads(trial: Trial) -> None:
    for level in trial.levels():
        points = trial.answers(lambda given: trial.instance.place(given, 4.0, np.random.default_rng(0)), level)
        checked_points(points, len(level.bins))
    for level in trial.levels() if can(trial.instance, Resumes) else ():
        match trial.answers(trial.instance.resumption, level):
            case (int() | np.integer() as size, str()) if size > 0:
                pass
            case other:
                raise PluginError(f"`resumption` must return a bead size in base pairs and a note, not {other!r}")


def builds(trial: Trial) -> None:
    reading = trial.reading(models=1)
    layout = lay_out(reading.contacts, reading.recipe, True)
    built = build(layout, reading.recipe, 1, False)
    model, problem = built.models[0], built.problem
    if model.bins.resolution != RESOLUTION:
        raise PluginError("its model must be on `problem.bins`")
    if "start" in (part.role for part in reading.recipe.components):
        start = problem.energy(problem.start(np.random.default_rng(0)))
        if not problem.energy(model.xyz) < start:
            raise PluginError("its model has no lower an energy than a start")
    for role in {"start", "sampler"} - set(trial.instance.unused_roles() if can(trial.instance, LeavesOut) else ()):
        without = tuple(part for part in reading.recipe.components if part.role != role)
        try:
            build(layout, replace(reading.recipe, components=without), 1, False)
        except PluginError:
            continue
        raise PluginError(f"it never uses the {role}; declare that with lj3dkit.LeavesOut, so that users are told")


def uses_its_guide(trial: Trial) -> None:
    """The summary speaks of a guide only if the model does, so one that is silent would hide it."""
    if not (can(trial.instance, Guided) and trial.instance.follows_guide()):
        return
    reading = trial.reading(models=1)
    recipe = reading.recipe
    recipe = replace(recipe, components=(*recipe.components, replace(recipe["energy"], role="guide")))
    model = build(lay_out(reading.contacts, recipe, True), recipe, 1, False).models[0]
    if model.guidance is None or model.guided is None:
        raise PluginError("it says that it follows a guide, but its model has no `guidance` and `guided`")
