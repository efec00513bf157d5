"""Everything that one fold produced."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.structure import Ensemble, Structure
from lj3dkit.summary import Summary

# One row per temperature (or per step of the gradient optimiser) on the way to the selected model.
TRACE = np.dtype([("resolution", "i8"), ("temperature", "f8"), ("energy", "f8"), ("acceptance", "f8")])


class Haplotypes(NamedTuple):
    contacts: Contacts  # as they were read
    chances: np.ndarray  # per contact, of the states 00, 01, 10 and 11


class Trajectory(NamedTuple):
    """Snapshots of the selected model's fold. The last is the model."""

    xyz: np.ndarray  # float32, (frames, beads, 3), on the result's beads and in its unit
    resolution: np.ndarray  # at which each frame was folded
    energies: dict[str, np.ndarray]  # by term, for each frame; NaN where a term was not in force


@dataclass(frozen=True, eq=False)
class Result:
    """What a result folder holds."""

    ensemble: Ensemble
    selected: int  # index of the model that the selector chose
    contacts: Contacts  # as folded: its chromosomes are the ensemble's chains, in order
    trace: np.ndarray  # of dtype TRACE
    summary: Summary  # summary.json
    settings: dict[str, Any]  # run.toml
    haplotypes: Haplotypes | None = None  # if they were inferred; on disk only as haplotypes.pairs.gz
    trace_terms: dict[str, np.ndarray] = field(default_factory=dict)  # each term's energy in each row of `trace`
    trajectory: Trajectory | None = None  # if `write` asked for it; on disk only as trajectory.dcd and .csv

    def __post_init__(self) -> None:
        """The summary is what is stored, so the models take from it what is known of their copies."""
        labelled = replace(
            self.ensemble,
            arbitrary_copies=tuple(self.summary.get("arbitrary_copies") or ()),
            single_copy_haplotypes=dict(self.summary.get("single_copy_haplotypes") or {}),
        )
        object.__setattr__(self, "ensemble", labelled)

    @property
    def structure(self) -> Structure:
        """The selected model."""
        return self.ensemble[self.selected]

    def model(self, number: int | None, name: object = "the result") -> Structure:
        """A model by its number from 1, or the selected one. `name` is what an error calls the result."""
        if number is not None and not 1 <= number <= len(self.ensemble):
            raise InputError(f"{name} has no model {number}; choose one from 1 to {len(self.ensemble)}")
        return self.structure if number is None else self.ensemble[number - 1]

    def _repr_html_(self) -> str:
        """A notebook's view. The report sits above this layer, so it is looked up only when asked for."""
        return import_module("lj3dkit.report").view(self).html
