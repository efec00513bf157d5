"""A chart as plain data. The report's script draws it as SVG, and `plots` with matplotlib."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Ticks = list[tuple[float, str]]
SeriesKind = Literal["line", "dashes", "dotted", "dots", "rings", "stairs", "ranges"]


@dataclass(frozen=True)
class ChartAxis:
    label: str
    low: float = 0
    high: float = 1
    is_log: bool = False
    ticks: Ticks | None = None  # round numbers unless given
    gap: float | None = None  # where the axis is broken, for a 0 below a logarithmic scale, or steps far above another


@dataclass(frozen=True, eq=False)
class Series:
    """A line breaks at NaN. `stairs` has one more x than y, and `ranges` has rows of (low, high) as y."""

    kind: SeriesKind
    label: str  # empty to stay out of the legend
    colour: str | list[str]  # for `ranges`, one for each
    x: np.ndarray
    y: np.ndarray
    is_right: bool = False  # measured on the axis at the right


@dataclass(frozen=True, eq=False)
class Cells:
    """A square table of numbers, as colours from 0 to `high`. Row and column n stand at n + 1."""

    values: np.ndarray
    label: str
    colours: list[str]
    high: float


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    caption: str  # what it shows, and what a good result looks like
    x: ChartAxis
    y: ChartAxis
    series: list[Series] = field(default_factory=list)
    right: ChartAxis | None = None
    cells: Cells | None = None
    excuse: str = ""  # why there is nothing to draw
    remark: str = ""


def axis_around(label: str, values: np.ndarray) -> ChartAxis:
    """With a margin, also around one value."""
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 1)
    margin = max(0.06 * (high - low), 1e-4 * abs(high)) or 1
    return ChartAxis(label, low - margin, high + margin)
