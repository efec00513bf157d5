"""The numbers and words of the charts that follow the selected model's energy.

Energies compare only within one resolution, so a chart never shows two.
"""

from dataclasses import replace

import numpy as np

from lj3dkit.report.chart import Chart, ChartAxis, Series, axis_around
from lj3dkit.report.palettes import BLACK, BLUE, ORANGE, distinct_colours, hex_colours
from lj3dkit.result import Result
from lj3dkit.sizes import format_size

ENOUGH_STEPS = 5
MOST_DOTS = 30
_ENERGY = "Energy (the method's own units)"


def annealing_chart(result: Result) -> Chart:
    """The total: while cooling on the lattice, beside the temperature, and while minimising off it."""
    rows, where, others = _one_resolution(result)
    trace = result.trace[rows]
    is_hot, steps = trace["temperature"] > 0, np.arange(1.0, len(trace) + 1)
    if is_hot.any():
        title = "Annealing"
        course = "Beads are moved at random while the temperature is lowered"
        course += "" if is_hot.all() else ", and the shape is then relaxed"
        good = "a good run ends level and at its lowest, though a start that is already folded leaves little to gain"
    else:
        title, course, good = "Minimisation", "Each step moves the beads downhill", "a good run ends flat"
    caption = f"Energy says how badly the model breaks what its method asks for. {course}; {good}.{others}"
    chart = Chart(title + where, caption, _steps_axis(len(trace)), axis_around(_ENERGY, trace["energy"]))
    if not len(trace):
        return replace(chart, excuse="This method recorded no steps")
    cold = "Energy when relaxed" if is_hot.any() else "Energy"
    for label, own, colour in (("Energy while cooling", is_hot, BLUE), (cold, ~is_hot, BLACK)):
        chart.series.extend(_course(label, colour, steps, np.where(own, trace["energy"], np.nan)))
    if not is_hot.any():
        return chart
    chart.series.append(
        Series("dashes", "Temperature", ORANGE, steps, np.where(is_hot, trace["temperature"], np.nan), True)
    )
    return replace(chart, right=ChartAxis("Temperature", 0, 1.06 * trace["temperature"].max()))


def energy_terms_chart(result: Result) -> Chart:
    """Each term's part of the total, over the steps of `annealing_chart`."""
    rows, where, _ = _one_resolution(result)
    terms = {name: energy[rows] for name, energy in result.trace_terms.items() if np.isfinite(energy[rows]).any()}
    chart = Chart(
        f"Energy by term{where}",
        "The energy is a sum of terms, such as one for the contacts and one for the chain. In a good run each levels "
        "off. A term that keeps rising is being given up for the others.",
        _steps_axis(len(rows)),
        axis_around(_ENERGY, np.concatenate([[0], *terms.values()])),
        excuse="" if terms else "This result holds no energies by term",
    )
    colours = hex_colours(distinct_colours(len(terms)).astype(np.uint8))
    for (name, energy), colour in zip(terms.items(), colours, strict=True):
        chart.series.extend(_course(name, colour, np.arange(1.0, len(rows) + 1), energy))
    return chart


def _one_resolution(result: Result) -> tuple[np.ndarray, str, str]:
    """The rows of the last resolution that has a course to show; which that is, for a title and for a caption."""
    levels = np.split(np.arange(len(result.trace)), np.flatnonzero(np.diff(result.trace["resolution"])) + 1)
    if len(levels) == 1:
        return levels[0], "", ""
    shown = max(reversed(levels), key=lambda level: min(len(level), ENOUGH_STEPS))
    first, own, last = (
        format_size(int(result.trace["resolution"][level[0]])) for level in (levels[0], shown, levels[-1])
    )
    others = (
        f" The fold went from beads of {first} to beads of {last}. Energies of different resolutions cannot be "
        f"compared, so only {own} is drawn."
    )
    return shown, f" (at {own} only)", others


def _steps_axis(count: int) -> ChartAxis:
    ticks = [(float(step), str(step)) for step in range(1, count + 1)] if count <= 12 else None
    return ChartAxis("Recorded step", 0.5, max(count, 1) + 0.5, ticks=ticks)


def _course(label: str, colour: str, steps: np.ndarray, energy: np.ndarray) -> list[Series]:
    """A line, with dots if it has few points: a lone one would not show."""
    known, energy = int(np.isfinite(energy).sum()), np.where(np.isfinite(energy), energy, np.nan)
    line, dots = Series("line", label, colour, steps, energy), Series("dots", "", colour, steps, energy)
    return [] if not known else [replace(dots, label=label)] if known == 1 else [line, dots][: 1 + (known <= MOST_DOTS)]
