"""The set of figures that the report shows, and saving them as files."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lj3dkit.errors import InputError
from lj3dkit.io.atomic import atomic_file, refuse_existing
from lj3dkit.report import plots
from lj3dkit.report.maps import plot_distance_map
from lj3dkit.result import Result

FILE_FORMATS = ("png", "svg", "pdf")


class Plot(NamedTuple):
    draw: Callable[..., Axes]
    caption: str


PLOTS = {
    "distance-map": Plot(
        plot_distance_map, "Contacts, below the diagonal, should fall where distances are short (red)."
    ),
    "theta-classes": Plot(
        plots.plot_theta_classes,
        "θ is the contact map after Gaussian smoothing. Pairs with a high θ should lie closer than the rest.",
    ),
    "contact-probability": Plot(
        plots.plot_contact_probability, "How often two loci of one chromosome touch in the model, by their separation."
    ),
    "annealing": Plot(
        lambda result, ax, chrom: plots.plot_annealing(result, ax),
        "The selected model's energy as it cooled and was refined. Values compare only within one resolution.",
    ),
    "replicates": Plot(
        plots.plot_replicates, "Independent models agree only as far as the contacts determine the structure."
    ),
    "radial-position": Plot(
        plots.plot_radial_position, "Distance from the model's own centre, which is the nucleus's for a whole genome."
    ),
}


def draw_figure(result: Result, name: str, file: Path | IO[bytes], suffix: str, chrom: str | None = None) -> None:
    # Fixed margins, since a layout engine draws everything twice. The salt and the dates make the bytes repeat.
    figure = Figure(figsize=(6, 4.7))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name, "pdf.fonttype": 42, "axes.titley": 1.0}):
        PLOTS[name].draw(result, figure.add_axes((0.13, 0.13, 0.74, 0.79)), chrom=chrom).set_anchor("W")
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
        figure.savefig(file, format=suffix, dpi=200, metadata=undated)


def save_figures(
    result: Result, folder: str | Path, suffix: str = "png", *, chrom: str | None = None, overwrite: bool = False
) -> list[Path]:
    """Save each figure of the report in `folder`, as "png", "svg" or "pdf"."""
    if suffix not in FILE_FORMATS:
        raise InputError(f"figures cannot be saved as {suffix!r}; choose from: {', '.join(FILE_FORMATS)}")
    paths = [Path(folder, f"{name}.{suffix}") for name in PLOTS]
    for path in paths:
        refuse_existing(path, overwrite)
    for path in paths:
        with atomic_file(path, overwrite) as scratch:
            draw_figure(result, path.stem, scratch, suffix, chrom)
    return paths
