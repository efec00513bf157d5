"""The colourings that a report offers: the genome's, the result's own values, tracks and features."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lj3dkit.analysis.features import Specimen, choose_features, feature_label, measure_all, not_applicable
from lj3dkit.capabilities import AlwaysShown, PerChain, Quick, can
from lj3dkit.contacts import Pairs
from lj3dkit.registry import Registry
from lj3dkit.report.colours import Colouring, by_value, genome_colourings, value_label
from lj3dkit.structure import Structure

ALL = "all"
_MEANINGS = {
    "support": "How many contacts hold a bead. One with none only follows its chain.",
    "uncertainty": "How far a bead may lie from where it is drawn. Lower is better.",
}


@dataclass(frozen=True, eq=False)
class Offer:
    colouring: Colouring
    group: str  # its heading in the menu
    meaning: str = ""


def offered_colourings(
    structure: Structure,
    pairs: Pairs,
    tracks: Mapping[str, np.ndarray],
    registry: Registry,
    names: Iterable[str] = (),
    parameters: Mapping[str, Any] | None = None,
) -> tuple[dict[str, Offer], list[str]]:
    """With the quick features and those of `names`. Also returns the names of the features that were not tried."""
    own = {name: np.asarray(values, float) for name, values in structure.values.items() if name != "track"}
    held = dict(own)
    specimen = Specimen(replace(structure, values=held), pairs)
    offers = {name: Offer(colouring, "Genome") for name, colouring in genome_colourings(structure.bins).items()}
    for name, values in own.items():
        colouring = by_value(name, value_label(structure, name), values, specimen.mapped)
        offers[name] = Offer(colouring, "How far to trust it", _MEANINGS.get(name, ""))
    for name, values in tracks.items():
        offers[f"track: {name}"] = Offer(by_value("track", name, values, specimen.mapped), "Tracks")

    every, names = choose_features(registry, (), parameters), [names] if isinstance(names, str) else list(names)
    asked = choose_features(registry, named, parameters) if (named := [n for n in names if n != ALL]) else {}
    waiting = {name: each for name, each in every.items() if ALL in names or can(each, Quick) or can(each, AlwaysShown)}
    waiting = {name: each for name, each in (waiting | asked).items() if name not in own}
    untried, lacking = [name for name in every if name not in waiting and name not in own], dict(asked)
    for track in (None, *tracks):  # what needs a track is measured on each; one specimen keeps its neighbours
        held |= {} if track is None else {"track": tracks[track]}
        for name, values in measure_all(waiting, specimen).items():
            feature = waiting.pop(name) if track is None else waiting[name]
            is_per_chain, suffix = can(feature, PerChain), "" if track is None else f": {track}"
            per_bead = values[structure.bins.chain] if is_per_chain else values
            colouring = by_value(name, feature_label(feature) + suffix, per_bead, specimen.mapped)
            group = f"Features of {'chromosomes' if is_per_chain else 'beads'}"
            offers[name + suffix] = Offer(colouring, group, _definition(feature))
            lacking.pop(name, None)
    if lacking:
        raise not_applicable(next(iter(lacking)))
    return offers, untried


def _definition(feature: Any) -> str:
    """The paragraph of its docstring that follows the label."""
    return " ".join("".join((inspect.getdoc(feature) or "").split("\n\n")[1:2]).split())
