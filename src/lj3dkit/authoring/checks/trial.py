"""A plugin on trial, and the small simulated cell that it is tried on."""

import copy
import pickle
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import numpy as np

from lj3dkit.capabilities import Constraint, LeavesOut, UsesStructure, can
from lj3dkit.contracts import Level
from lj3dkit.errors import PluginError
from lj3dkit.folding.read import Reading, read
from lj3dkit.genome import Bins
from lj3dkit.parameters import configure
from lj3dkit.pipeline import run
from lj3dkit.registry import Entry, Registry
from lj3dkit.result import Result
from lj3dkit.settings import make_settings
from lj3dkit.simulation import Cell, simulate

RESOLUTION = 1_000_000


@dataclass(frozen=True)
class Trial:
    """A plugin, and the values to try it with."""

    entry: Entry
    registry: Registry
    values: dict[str, Any]

    @property
    def instance(self) -> Any:
        return configure(self.entry.thing, self.values, self.entry.owner)

    def answers(self, ask: Callable[[Any], Any], question: Any) -> Any:
        """What `ask` returns. It must be the same twice, and leave `question` as it was."""
        original = copy.deepcopy(question)
        answer = ask(question)
        if _contents(question) != _contents(original):
            raise PluginError("it changes the arrays that it is given, which replicas share; work on a copy")
        if pickle.dumps(ask(question)) != pickle.dumps(answer):
            raise PluginError("it gives another answer when asked again, so a seed would not repeat a run")
        return answer

    def levels(self) -> list[Level]:
        """The cell in full, and as coarse-to-fine folding may meet it: with chains of two beads and of one."""
        thing, (truth, contacts), levels = self.entry.thing, copy.deepcopy(trial_cell()), []
        for resolution in (RESOLUTION, 16 * RESOLUTION):
            bins = Bins.regular(contacts.chromosomes, resolution)
            xyz = 4 * truth.locate(bins.chain, bins.centre.astype(np.int64))
            present, reference = (xyz if can(thing, asks) else None for asks in (UsesStructure, Constraint))
            levels.append(Level(bins, contacts, contacts.binned(bins), present=present, reference=reference))
        return levels

    def reading(self, models: int = 2) -> Reading:
        """The cell, with the plugin in its role in the default method for cells."""
        kind, name, host = self.entry.kind, self.entry.name, self.registry.default_method("cell")
        role = "add" if can(self.entry.thing, Constraint) else kind
        options: dict[str, Any] = {"method": host, role: name if kind == "method" else {"name": name, **self.values}}
        if kind == "energy" and any(part.name == name for part in self.registry.get("method", host).thing.add):
            options = {"method": host, "parameters": {f"{name}.{key}": value for key, value in self.values.items()}}
        elif kind == "method":
            options["parameters"] = self.values
        elif kind == "schedule" and not (can(self.instance, LeavesOut) and "start" in self.instance.unused_roles()):
            options["start"] = self.registry.default_parts("start")[0].name  # a folded one leaves it nothing to show
        settings = make_settings(
            **options, resolution=RESOLUTION, models=models, ploidy=None if kind == "phaser" else 1
        )
        return read(trial_cell(diploid=kind == "phaser").contacts, settings, self.registry)

    def fold(self, threads: int = 1, models: int = 2) -> Result:
        return run(self.reading(models), threads=threads)


def _contents(thing: Any) -> Any:
    """The bytes of every array in nested dataclasses."""
    if hasattr(thing, "__dataclass_fields__"):
        return [_contents(getattr(thing, item.name)) for item in fields(thing)]
    return thing.tobytes() if isinstance(thing, np.ndarray) else None


@cache
def trial_cell(diploid: bool = False) -> Cell:
    """chr1 of 24 Mb and chrX of 12 Mb. The diploid one has half of its ends phased."""
    copies: dict[str, Any] = {"depth": 1200, "ploidy": 2, "phased": 0.5} if diploid else {"depth": 400}
    return simulate(2, length=24 * RESOLUTION, resolution=RESOLUTION // 2, **copies)
