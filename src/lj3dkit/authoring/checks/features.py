"""The checks of features."""

import copy
from dataclasses import replace

import numpy as np

from lj3dkit.analysis.features import Specimen, measure
from lj3dkit.analysis.loci import Links
from lj3dkit.authoring.checks.trial import Trial, trial_cell
from lj3dkit.capabilities import AlwaysShown, PerChain, TellsTypes, can
from lj3dkit.errors import PluginError
from lj3dkit.genome import Bins
from lj3dkit.structure import Structure, refined

_TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
_MOST_MOVED = 0.1  # of the largest value; a feature may work on a grid


def measures(trial: Trial) -> None:
    """On a bare structure, on tiny chains, and on a diploid cell with contacts and a track, however that is turned."""
    feature, (truth, contacts) = trial.instance, copy.deepcopy(trial_cell(diploid=True))
    if can(feature, PerChain) and (can(feature, TellsTypes) or can(feature, AlwaysShown)):
        raise PluginError("only a feature of beads can be lj3dkit.TellsTypes or lj3dkit.AlwaysShown")

    def values_in(specimen: Specimen) -> np.ndarray | None:
        return measure(trial.entry.name, feature, specimen)

    haploid = trial_cell()
    few = Bins.regular(haploid.contacts.chromosomes, 16_000_000)
    tracked = replace(truth, values={"track": np.sin(truth.bins.centre / 3e6)})
    full = Specimen(tracked, Links.of(truth, contacts).pairs())
    for specimen in (
        Specimen(Structure(few, refined(haploid.truth.bins, haploid.truth.xyz, few))),
        Specimen(truth),
        full,
    ):
        values = trial.answers(values_in, specimen)
    turned = values_in(replace(full, structure=replace(tracked, xyz=truth.xyz @ _TURN + 100)))
    if values is not None and turned is not None:
        values, turned = np.nan_to_num(values), np.nan_to_num(turned)
        if np.abs(values - turned).mean() > _MOST_MOVED * np.abs(values).max():
            raise PluginError("it changes when the structure is turned and shifted, so cells cannot be compared by it")
