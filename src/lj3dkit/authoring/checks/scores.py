"""The checks of scores."""

import copy
import math
from dataclasses import replace

from lj3dkit.analysis.scores import Evidence, apply_scores, every_score
from lj3dkit.authoring.checks.trial import Trial, trial_cell
from lj3dkit.errors import PluginError
from lj3dkit.registry import BUILT_IN


def gives_numbers(trial: Trial) -> None:
    """With contacts alone, as in a fold, and with more; and under names that no other score uses."""
    truth, contacts = copy.deepcopy(trial_cell())
    scores = {name: plugin for name, plugin in every_score(trial.registry, {}).items() if _is_beside(trial, name)}
    own, bare = {trial.entry.name: trial.instance}, Evidence(truth, contacts)
    for evidence in (bare, replace(bare, test=contacts, reference=truth)):
        values = trial.answers(lambda given: apply_scores(own, given), evidence)
        if any(math.isinf(each.value) for each in values):
            raise PluginError("it gives an infinite value; give NaN where a score is undefined")
    apply_scores(scores | own, evidence)


def _is_beside(trial: Trial, name: str) -> bool:
    """Whether the score `name` is a built-in one other than that on trial, which may be registered twice."""
    entry = trial.registry.entries["score"][name]
    return entry.origin == BUILT_IN and entry.thing is not trial.entry.thing
