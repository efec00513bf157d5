"""What the plots share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, NullLocator

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.genome import split_copies
from lj3dkit.structure import Structure

BLUE, ORANGE, GREY = "#2166ac", "#e08214", "#777777"
MAX_NAMES = 26


def given_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def literal(text: str) -> str:
    """A name as matplotlib must be given it, lest it read `$...$` as a formula."""
    return text.replace("$", r"\$")


def plain_numbers(axis: Axis) -> None:
    """Label a logarithmic axis 0.1, 1, 10: easier to read, and far quicker to draw than typeset powers."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_locator(NullLocator())


def name_chromosomes(axis: Axis, names: Sequence[str], places: np.ndarray, rotation: float = 0) -> None:
    """Ticks for the chains at `places`: no more than can be read, and so at times one for two copies."""
    gathered: dict[str, list[float]] = {}
    for (name, _), place in zip(split_copies(names), places, strict=True):
        gathered.setdefault(name, []).append(place)
    # Copies keep a tick each if there is room, or if they are not side by side.
    order = [name for name, _ in split_copies(names)]
    if len(names) <= MAX_NAMES or sum(a != b for a, b in pairwise(order)) >= len(gathered):
        gathered = {name: [place] for name, place in zip(names, places, strict=True)}
    room, ticks, labels = np.ptp(places) / (1.6 * MAX_NAMES), [-np.inf], []
    for name, own in gathered.items():
        if np.mean(own) - ticks[-1] >= room:
            ticks.append(float(np.mean(own)))
            labels.append(literal(name.removeprefix("chr")[:12] or name))
    axis.set_ticks(ticks[1:], labels, fontsize=8, rotation=rotation)


def note_copies(ax: Axes, structure: Structure) -> None:
    """For a plot that names copies: say below it if their labels are arbitrary."""
    if remark := arbitrary_remark(structure):
        ax.annotate(
            remark, (0.5, 0), (0, -2), ax.xaxis.label, "offset points", ha="center", va="top", color=GREY, size=7
        )


def say(ax: Axes, text: str) -> Axes:
    """Explain why there is nothing to plot."""
    ax.text(0.5, 0.5, text, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax
