"""The numbers and words of the charts that follow the selected model's energy.

Energies compare only within one resolution and one set of terms, so a chart never shows two.
"""

from dataclasses import replace
from itertools import groupby

import numpy as np

from lj3dkit.report.chart import Chart, ChartAxis, Series, axis_around
from lj3dkit.report.palettes import BLACK, BLUE, ORANGE, distinct_colours, hex_colours
from lj3dkit.result import Result
from lj3dkit.sizes import format_size

ENOUGH_STEPS = 5
FEW_STEPS = 12  # too few to show a plateau
MOST_DOTS = 30
LEAP = 100  # energies this many times all the lower ones would flatten them
_ENERGY = "Energy (the method's own units)"


def annealing_chart(result: Result) -> Chart:
    """The total: while cooling on the lattice, beside the temperature, and while minimising off it."""
    rows, where, others = _comparable_steps(result)
    trace = result.trace[rows]
    is_hot, is_beyond = trace["temperature"] > 0, _beyond_scale(trace["energy"])
    title, course = "Minimisation", "The beads are moved downhill"
    if is_hot.any():
        title, course = "Annealing", "Beads are moved at random while the temperature is lowered"
        course += "" if is_hot.all() else ", and the shape is then relaxed"
    good = "A good run ends flat and at its lowest."
    if len(rows) <= FEW_STEPS:
        good = "A good run ends at its lowest; little change only means that it started well folded."
    energy = np.where(is_beyond, np.nan, trace["energy"])
    chart = Chart(
        title + where,
        f"Energy says how badly the model breaks what its method asks for. {course}. {good}{others}",
        _steps_axis(len(rows)),
        axis_around(_ENERGY, np.append(energy, 0)),
        excuse="" if len(rows) else "This method recorded no steps",
    )
    cold = "Energy when relaxed" if is_hot.any() else "Energy"
    for label, own, colour in (("Energy while cooling", is_hot, BLUE), (cold, ~is_hot, BLACK)):
        chart.series.extend(_course(label, colour, np.where(own, energy, np.nan)))
    if is_hot.any():
        temperature, steps = np.where(is_hot, trace["temperature"], np.nan), np.arange(1.0, len(rows) + 1)
        chart.series.append(Series("dashes", "Temperature", ORANGE, steps, temperature, True))
        chart = replace(chart, right=ChartAxis("Temperature", 0, 1.06 * trace["temperature"].max()))
    return _with_steps_beyond(chart, is_beyond)


def energy_terms_chart(result: Result) -> Chart:
    """Each term's part of the total, over the steps of `annealing_chart`."""
    rows, where, _ = _comparable_steps(result)
    is_hot, is_beyond = result.trace["temperature"][rows] > 0, _beyond_scale(result.trace["energy"][rows])
    terms = {name: np.where(is_beyond, np.nan, energy[rows]) for name, energy in result.trace_terms.items()}
    terms = {name: energy for name, energy in terms.items() if np.isfinite(energy).any()}
    caption = (
        "The energy is a sum of terms, such as one for the contacts and one for the chain. They pull against each "
        "other, so one may rise as another falls. In a good run none runs away from the rest."
    )
    if is_hot.any() and not is_hot.all():
        caption += " The lines break where cooling gives way to relaxation, which shifts their balance."
    chart = Chart(
        f"Energy by term{where}",
        caption,
        _steps_axis(len(rows)),
        axis_around(_ENERGY, np.concatenate([[0], *terms.values()])),
        excuse="" if terms else "This result holds no energies by term",
    )
    colours = hex_colours(distinct_colours(len(terms)).astype(np.uint8))
    for (name, energy), colour in zip(terms.items(), colours, strict=True):
        first, *rest = (
            series for own in (is_hot, ~is_hot) for series in _course("", colour, np.where(own, energy, np.nan))
        )
        is_zero = not np.nan_to_num(energy).any()  # such lines hide each other
        chart.series.extend([replace(first, label=name + " (always 0)" * is_zero), *rest])
    return _with_steps_beyond(chart, is_beyond)


def _comparable_steps(result: Result) -> tuple[np.ndarray, str, str]:
    """Rows with the final terms, at the last resolution that has a course to show; words for a title and a caption."""
    resolution, rows = result.trace["resolution"], np.arange(len(result.trace))
    if not len(rows):
        return rows, "", ""
    dropped = [name for name, energy in result.trace_terms.items() if np.isnan(energy[-1])]
    where = others = ""
    if dropped and len(dropped) < len(result.trace_terms):
        rows = rows[np.isnan([result.trace_terms[name] for name in dropped]).all(axis=0)]
        others = f" Earlier steps, which used {' and '.join(map(repr, dropped))}, cannot be compared and are left out."
    levels = [np.array([*level]) for _, level in groupby(rows, resolution.__getitem__)]
    shown = max(reversed(levels), key=lambda level: min(len(level), ENOUGH_STEPS))
    if len(levels) > 1:
        first, own, last = (format_size(int(resolution[level[0]])) for level in (levels[0], shown, levels[-1]))
        where = f" (at {own} only)"
        others += (
            f" The fold went from beads of {first} to beads of {last}. Energies of different resolutions cannot be "
            f"compared, so only {own} is drawn."
        )
    return shown, where, others


def _beyond_scale(energy: np.ndarray) -> np.ndarray:
    """Steps that are infinite, or that lie past a leap above the last, as when a steep wall is first switched on."""
    known = energy[np.isfinite(energy)]
    sizes = np.sort(abs(known[(known != 0) & (abs(known) >= abs(known[-1:]))]))
    limits = sizes[:-1][sizes[1:] > LEAP * sizes[:-1]]
    return ~np.isfinite(energy) | (energy > limits.min(initial=np.inf))


def _with_steps_beyond(chart: Chart, is_beyond: np.ndarray) -> Chart:
    """They stand above a break in the axis."""
    if not is_beyond.any():
        return chart
    steps, top, room = np.flatnonzero(is_beyond) + 1.0, chart.y.high, 0.08 * (chart.y.high - chart.y.low)
    beyond = Series("rings", "Far above the scale", BLACK, steps, np.full(len(steps), top + room))
    return replace(chart, y=replace(chart.y, high=top + 1.5 * room, gap=top), series=[*chart.series, beyond])


def _steps_axis(count: int) -> ChartAxis:
    ticks = [(float(step), str(step)) for step in range(1, count + 1)] if count <= FEW_STEPS else None
    return ChartAxis("Recorded step", 0.5, max(count, 1) + 0.5, ticks=ticks)


def _course(label: str, colour: str, energy: np.ndarray) -> list[Series]:
    """A line, with dots if it has few points: a lone one would not show."""
    known, steps = int(np.isfinite(energy).sum()), np.arange(1.0, len(energy) + 1)
    line, dots = Series("line", label, colour, steps, energy), Series("dots", "", colour, steps, energy)
    return [] if not known else [replace(dots, label=label)] if known == 1 else [line, dots][: 1 + (known <= MOST_DOTS)]
