"""A plugin on trial, and the small simulated cell that it is tried on."""

import copy
import pickle
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

import numpy as np

from lj3dkit.contracts import Level
from lj3dkit.errors import PluginError
from lj3dkit.folding.request import make_request
from lj3dkit.folding.run import fold_contacts
from lj3dkit.genome import Bins
from lj3dkit.parameters import configure
from lj3dkit.registry import Entry, Registry
from lj3dkit.result import Result
from lj3dkit.simulation import Cell, simulate

RESOLUTION = 1_000_000
HOST = "lj3d"  # the method that a part is tried in: it is quick on a small cell, and has hard rules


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
        wants_xyz = getattr(thing, "uses_structure", False) or getattr(thing, "is_constraint", False)
        for resolution in (RESOLUTION, 16 * RESOLUTION):
            bins = Bins.regular(contacts.chromosomes, resolution)
            xyz = 4 * truth.locate(bins.chain, bins.centre.astype(np.int64))
            levels.append(Level(bins, contacts, contacts.binned(bins), xyz if wants_xyz else None))
        return levels

    def fold(self, threads: int = 1, models: int = 2) -> Result:
        kind, name = self.entry.kind, self.entry.name
        role = "add" if getattr(self.entry.thing, "is_constraint", False) else kind
        options: dict[str, Any] = {"method": HOST, role: name if kind == "method" else {"name": name, **self.values}}
        if kind == "energy" and any(part.name == name for part in self.registry.get("method", HOST).thing.add):
            options = {"method": HOST, "parameters": {f"{name}.{key}": value for key, value in self.values.items()}}
        elif kind == "method":
            options["parameters"] = self.values
        request = make_request(**{"selector": "energy"} | options, resolution=RESOLUTION, models=models)
        return fold_contacts(trial_cell().contacts, request, self.registry, threads, False)


def _contents(thing: Any) -> Any:
    """The bytes of every array in nested dataclasses."""
    if hasattr(thing, "__dataclass_fields__"):
        return [_contents(getattr(thing, item.name)) for item in fields(thing)]
    return thing.tobytes() if isinstance(thing, np.ndarray) else None


@cache
def trial_cell() -> Cell:
    """chr1 of 24 Mb and chrX of 12 Mb."""
    return simulate(2, length=24 * RESOLUTION, resolution=RESOLUTION // 2, depth=400)
