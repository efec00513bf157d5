"""A method is data: one choice for each role."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Sample = Literal["cell", "population"]  # what contacts come from


@dataclass(frozen=True)
class Part:
    """A registered name, and the parameters that differ from its defaults."""

    name: str
    parameters: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Scan:
    """Values to try for a parameter, such as `energy.alpha`, unless the user sets it. The first wins a tie."""

    parameter: str
    values: tuple[Any, ...]
    maximise: str | None = None  # one of the energy's `figures`; None asks for the most negative Spearman correlation
    only_with: str | None = None  # scan only if this other parameter has a value...
    only_without: str | None = None  # ...or has none


@dataclass(frozen=True)
class Method:
    """A named recipe. Users can swap any part of it. A role that is None gets the registered default."""

    description: str
    imputer: Part
    energy: Part
    schedule: Part
    add: tuple[Part, ...] = ()  # energies that stay when `energy` is swapped: the chain, excluded volume
    sampler: tuple[Part, ...] | None = None
    selector: Part | None = None
    models: int = 1
    resolution: int | None = None  # None: what the contacts support
    unit: Literal["native", "volume"] = "native"  # "volume" rescales models so that 1 Mb fills a unit cube
    filter: tuple[Part, ...] | None = None
    phaser: Part | None = None
    start: Part | None = None
    score: tuple[Part, ...] = ()  # applied to the selected model, for the summary
    scans: tuple[Scan, ...] = ()  # run in order, each with the winners so far
    while_scanning: Mapping[str, Any] = field(default_factory=dict)  # quicker settings for a scan's trials
    consensus: bool = False  # it is for bulk maps, so a model stands for a population
    default_for: Sample | None = None  # of the methods that say so, the first to be registered is chosen
    guide: tuple[Part, ...] = ()  # an energy that finds the overall shape when another one replaces it
