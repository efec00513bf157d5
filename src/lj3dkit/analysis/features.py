"""Features: the plugins that measure a structure along its genome, what they are given, and applying them."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from lj3dkit.analysis._nearest import nearest_others
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.capabilities import NeedsTrans, PerChain, can
from lj3dkit.contacts import Pairs
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.parameters import configure
from lj3dkit.registry import Registry
from lj3dkit.structure import Structure

_LEAST_SOUGHT = 20  # neighbours; one search then serves most features


class Neighbours(NamedTuple):
    """A row for each bead, nearest first. Where there is none, the bead is -1 and the distance infinite."""

    bead: np.ndarray
    distance: np.ndarray

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The mean over each bead's neighbours of one value per bead, passing over NaN."""
        found = np.append(values, np.nan)[self.bead]
        known = np.isfinite(found)
        count = known.sum(axis=1)
        return np.where(known, found, 0).sum(axis=1) / np.where(count > 0, count, np.nan)


@dataclass(frozen=True, eq=False)
class Specimen:
    """What a feature is measured on. Features share it, so never change its arrays."""

    structure: Structure
    pairs: Pairs | None = None  # the contacts between different beads, if they are known
    _found: list[Neighbours] = field(default_factory=list, init=False, repr=False)

    @property
    def track(self) -> np.ndarray | None:
        return self.structure.values.get("track")

    @cached_property
    def mapped(self) -> np.ndarray:
        """Whether each bead lies outside the long stretches without contacts, whose shape means nothing."""
        return ~unmapped_beads(self.structure)

    @cached_property
    def chains(self) -> list[np.ndarray]:
        """The mapped beads of each chain."""
        return [beads.start + np.flatnonzero(self.mapped[beads]) for beads in self.structure.bins.slices]

    @cached_property
    def is_joined(self) -> bool:
        """False if no contact places the chains against each other, as in cis-only data."""
        chain, pairs = self.structure.bins.chain, self.pairs
        return pairs is None or chain[-1] == 0 or bool((chain[pairs.first] != chain[pairs.second]).any())

    def neighbours(self, count: int) -> Neighbours:
        """The `count` nearest other beads among the mapped ones; on the bead's own chain unless `is_joined`."""
        if not self._found or self._found[0].bead.shape[1] < count:
            self._found[:] = [self._nearest(max(count, _LEAST_SOUGHT))]
        return Neighbours(*(table[:, :count] for table in self._found[0]))

    def over_contacts(self, at_first: np.ndarray, at_second: np.ndarray) -> np.ndarray:
        """Per bead, the weighted mean of what each of `pairs` gives its first and its second bead, passing over NaN."""
        assert self.pairs is not None
        total, weight = np.zeros((2, len(self.structure.bins)))
        for beads, values in ((self.pairs.first, at_first), (self.pairs.second, at_second)):
            known = np.isfinite(values)
            total += np.bincount(beads, np.where(known, values, 0) * self.pairs.weight, len(total))
            weight += np.bincount(beads, known * self.pairs.weight, len(total))
        return total / np.where(weight > 0, weight, np.nan)

    def _nearest(self, count: int) -> Neighbours:
        xyz = self.structure.xyz
        found = Neighbours(np.full((len(xyz), count), -1), np.full((len(xyz), count), np.inf))
        for beads in filter(len, [np.flatnonzero(self.mapped)] if self.is_joined else self.chains):
            others, found.distance[beads] = nearest_others(xyz[beads], count)
            found.bead[beads] = np.append(beads, -1)[others]
        return found


class Feature(Protocol):
    def measure(self, specimen: Specimen) -> np.ndarray | None:
        """A number for each bead, NaN where undefined; or None if what it needs is lacking."""


def choose_features(
    registry: Registry, names: Iterable[str] = (), parameters: Mapping[str, Any] | None = None
) -> dict[str, Feature]:
    """Those of `names`; or else all, less those that need a parameter which is not given. Built-in ones come first."""
    given: dict[str, dict[str, Any]] = {}
    for key, value in (parameters or {}).items():
        name, _, parameter = key.partition(".")
        given.setdefault(registry.get("feature", name).name, {})[parameter] = value
    asked = [registry.get("feature", name) for name in ([names] if isinstance(names, str) else names)]
    entries = asked or registry.usable("feature", given)
    return {entry.name: configure(entry.thing, given.get(entry.name, {}), entry.owner) for entry in entries}


def measure(name: str, feature: Feature, specimen: Specimen) -> np.ndarray | None:
    """The feature's answer, checked: one for each bead, or for each chain."""
    bins = specimen.structure.bins
    unit, count = ("chain", len(bins.names)) if can(feature, PerChain) else ("bead", len(bins))
    with blame(f"feature {name!r}"):
        if (answer := feature.measure(specimen)) is None:
            return None
        if (values := np.asarray(answer, np.float64)).shape != (count,):
            raise PluginError(f"it gave shape {values.shape}; give a number for each of the {count:,} {unit}s")
        if np.isinf(values).any():
            raise PluginError("it gave an infinite value; give NaN where a feature is undefined")
    return values


def measure_all(features: Mapping[str, Feature], specimen: Specimen, is_asked: bool = False) -> dict[str, np.ndarray]:
    """Those that apply, with NaN in unmapped stretches. Unless `is_asked`, none that the contacts leave to chance."""
    found = {}
    for name, feature in features.items():
        is_sound = is_asked or specimen.is_joined or not can(feature, NeedsTrans)
        if is_sound and (values := measure(name, feature, specimen)) is not None:
            found[name] = values if can(feature, PerChain) else np.where(specimen.mapped, values, np.nan)
    return found


def measure_beads(name: str, feature: Feature, specimen: Specimen) -> np.ndarray:
    """One value for each bead, which may be its chain's."""
    if (values := measure(name, feature, specimen)) is None:
        raise not_applicable(name)
    return values[specimen.structure.bins.chain] if can(feature, PerChain) else values


def not_applicable(name: str) -> InputError:
    return InputError(
        f"{name} cannot be measured here; `lj3dkit plugins show {name}` says what it needs, such as --track or contacts"
    )


def feature_label(feature: Any) -> str:
    """The first line of its docstring."""
    return (inspect.getdoc(feature) or "").partition("\n")[0].removesuffix(".")
