"""Plots of a result. Each draws on the matplotlib axes that it is given, or on new ones, and returns them."""

from textwrap import fill

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap

from lj3dkit.report import charts, energy_charts
from lj3dkit.report.axes import given_or_new, literal, note_below, plain_numbers
from lj3dkit.report.chart import Cells, Chart, ChartAxis, Series
from lj3dkit.report.palettes import GREY
from lj3dkit.result import Result

MOST_NUMBERED = 8  # rows of a table
_STYLES = {"line": "-", "dashes": "--", "dotted": ":", "dots": "o", "rings": "o"}


def plot_theta_classes(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """Histograms of distance for pairs of high, middle and low theta, on one chain: by default the longest."""
    return _draw(charts.theta_chart(result, chrom), ax)


def plot_contact_probability(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """The share of bead pairs that touch against their separation, beside the slopes of two polymer models."""
    return _draw(charts.contact_probability_chart(result, chrom), ax)


def plot_annealing(result: Result, ax: Axes | None = None) -> Axes:
    """The selected model's energy over the steps of one resolution, beside the temperature if it was cooled."""
    return _draw(energy_charts.annealing_chart(result), ax)


def plot_energy_terms(result: Result, ax: Axes | None = None) -> Axes:
    """Each term's energy over the steps that `plot_annealing` shows."""
    return _draw(energy_charts.energy_terms_chart(result), ax)


def plot_replicates(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """RMSD between every two models, on the beads that have contacts."""
    return _draw(charts.replicates_chart(result, chrom), ax)


def plot_radial_position(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """Distance from the structure's centre, without unmapped stretches: by chromosome, or along the one chosen."""
    return _draw(charts.radial_chart(result, chrom), ax)


def _draw(chart: Chart, given: Axes | None) -> Axes:
    ax = given_or_new(given)
    ax.set(title=literal(chart.title), xlabel=literal(chart.x.label), ylabel=literal(chart.y.label))
    note_below(ax, chart.remark)
    if chart.excuse:
        ax.text(0.5, 0.5, fill(chart.excuse, 36), ha="center", va="center", color=GREY, transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
        return ax
    top = ax
    if chart.right:
        top = ax.twinx()
        top.set(ylabel=chart.right.label, ylim=(chart.right.low, chart.right.high))
    drawn = [(_draw_series(top if series.is_right else ax, series), series.label) for series in chart.series]
    if chart.cells:
        _draw_cells(ax, chart.cells)
    ax.set(xscale="log" if chart.x.is_log else "linear", xlim=(chart.x.low, chart.x.high))
    ax.set(yscale="log" if chart.y.is_log else "linear", ylim=(chart.y.low, chart.y.high))
    if not chart.y.is_log:  # longer numbers would push the axis's label out of the figure
        ax.ticklabel_format(axis="y", scilimits=(-3, 4), useMathText=True)
    _set_ticks(ax.xaxis, chart.x)
    _set_ticks(ax.yaxis, chart.y)
    if chart.y.gap is not None:
        ax.axhline(chart.y.gap, color="0.85", linewidth=4, zorder=3)
    if named := [(artist, literal(label)) for artist, label in drawn if label]:
        top.legend(*zip(*named, strict=True), fontsize=8)
    return ax


def _set_ticks(axis: Axis, scale: ChartAxis) -> None:
    if scale.is_log:
        plain_numbers(axis)
    elif scale.gap is not None:
        axis.set_ticks([place for place in axis.get_majorticklocs() if scale.low <= place <= scale.gap])
    if scale.ticks:
        places, labels = zip(*scale.ticks, strict=True)
        axis.set_ticks(places, [*map(literal, labels)])
        if len(places) > 12:
            axis.set_tick_params(labelsize=8, labelrotation=90)


def _draw_series(ax: Axes, series: Series) -> Artist:
    x, y, colour = series.x, series.y, series.colour
    if series.kind == "stairs":
        return ax.stairs(y, x, fill=True, facecolor=(colour, 0.12), edgecolor=colour, linewidth=1.3)
    if series.kind == "ranges":
        return ax.vlines(x, y[:, 0], y[:, 1], colour, linewidth=min(6, 170 / len(x)))
    inside = "white" if series.kind == "rings" else colour
    return ax.plot(x, y, _STYLES[series.kind], color=colour, linewidth=1.2, markersize=3.5, markerfacecolor=inside)[0]


def _draw_cells(ax: Axes, cells: Cells) -> None:
    edge, colours = len(cells.values) + 0.5, ListedColormap(cells.colours)
    image = ax.imshow(cells.values, colours, vmin=0, vmax=cells.high, extent=(0.5, edge, edge, 0.5))
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)), label=cells.label, extend="max")
    if len(cells.values) <= MOST_NUMBERED:
        for (row, column), value in np.ndenumerate(cells.values):
            ink = "white" if value > 0.6 * cells.high else "black"
            ax.text(column + 1, row + 1, "" if row == column else f"{value:.3f}", ha="center", va="center", color=ink)
