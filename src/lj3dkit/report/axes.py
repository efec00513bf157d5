"""What the matplotlib plots share."""

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, NullLocator

from lj3dkit.report.palettes import GREY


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


def note_below(ax: Axes, remark: str) -> None:
    if remark:
        ax.annotate(
            remark, (0.5, 0), (0, -2), ax.xaxis.label, "offset points", ha="center", va="top", color=GREY, size=7
        )
