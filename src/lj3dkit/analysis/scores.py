"""Scores: the plugins that judge a structure, what they are given, and applying them."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

from lj3dkit.analysis.imaging import Measured
from lj3dkit.analysis.influence import Influence
from lj3dkit.analysis.loci import Links
from lj3dkit.analysis.polymer import TrackPoints
from lj3dkit.contacts import Contacts, Pairs
from lj3dkit.errors import PluginError, blame
from lj3dkit.parameters import configure, unknown
from lj3dkit.registry import BUILT_IN, Registry
from lj3dkit.structure import Structure


class ScoreValue(NamedTuple):
    """One named number of a score that gives several."""

    name: str
    value: float  # NaN where undefined; an int for a count
    meaning: str = ""
    influence: Influence | None = None  # of each test contact, which gives the value an interval


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a structure is judged on. Scores share it, so never change its arrays."""

    structure: Structure
    contacts: Contacts
    test: Contacts | None = None  # contacts that the structure never saw
    reference: Structure | None = None
    track: TrackPoints | None = None
    measured: Measured | None = None
    within: float | None = None  # the distance at which beads touch, if the user gave one
    relabelled: bool = False  # whether the labels of the copies were fitted to phases or to the reference

    @cached_property
    def links(self) -> Links:
        """The contacts, placed on the structure."""
        return Links.of(self.structure, self.contacts)

    @cached_property
    def test_links(self) -> Links | None:
        """The test contacts, placed on the structure."""
        if self.test is None:
            return None
        return self.links if self.test is self.contacts else Links.of(self.structure, self.test)

    @cached_property
    def pairs(self) -> Pairs:
        """The contacts, summed between different beads."""
        return self.links.pairs()


class Score(Protocol):
    def score(self, structure: Structure, evidence: Evidence) -> float | Iterable[ScoreValue] | None:
        """A number, which takes the plugin's name and the first line of its docstring; or several; or none."""


def every_score(registry: Registry, parameters: Mapping[str, Any]) -> dict[str, Score]:
    """The built-in scores and then the others, less those that need a parameter which is not given."""
    if not any(entry.origin == BUILT_IN for entry in registry.entries["score"].values()):
        raise PluginError("\n".join(["the built-in scores did not load; install lj3dkit again", *registry.problems]))
    given: dict[str, dict[str, Any]] = {}
    for key, value in parameters.items():
        name, _, parameter = key.partition(".")
        if name not in registry.entries["score"]:
            raise unknown("score", name, registry.entries["score"])
        given.setdefault(name, {})[parameter] = value
    entries = registry.usable("score", given)
    return {entry.name: configure(entry.thing, given.get(entry.name, {}), entry.owner) for entry in entries}


def apply_scores(scores: Mapping[str, Score], evidence: Evidence) -> list[ScoreValue]:
    """The values of `scores`, which are keyed by their registered names, as plain numbers."""
    found: dict[str, ScoreValue] = {}
    for name, plugin in scores.items():
        with blame(f"score {name!r}"):
            for each in _values(name, plugin, evidence):
                if each.name in found:
                    raise PluginError(f"{each.name!r} is reported already; choose another name")
                found[each.name] = each
    return list(found.values())


def score_numbers(scores: Mapping[str, Score], evidence: Evidence) -> dict[str, float]:
    """`apply_scores` without the meanings."""
    return {each.name: each.value for each in apply_scores(scores, evidence)}


def _values(name: str, plugin: Score, evidence: Evidence) -> Iterable[ScoreValue]:
    answer: Any = plugin.score(evidence.structure, evidence)
    if isinstance(answer, Real):
        summary = (inspect.getdoc(plugin) or "").partition("\n")[0]
        answer = [ScoreValue(name, answer, "" if summary.startswith(f"{type(plugin).__name__}(") else summary)]  # type: ignore[arg-type]
    for each in () if answer is None else answer if isinstance(answer, Iterable) else [answer]:
        if not (isinstance(each, ScoreValue) and isinstance(each.name, str) and isinstance(each.value, Real)):
            raise PluginError(f"it gave {each!r:.80}; return a number, or yield lj3dkit.ScoreValue(name, number)")
        if not isinstance(each.influence, Influence | None):
            raise PluginError(f"the influence of {each.name!r} must come from lj3dkit.Influence.of(links, values)")
        yield each._replace(value=int(each.value) if isinstance(each.value, Integral) else float(each.value))
