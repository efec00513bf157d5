"""Saving every plot as a file."""

from collections.abc import Callable
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lj3dkit.errors import InputError
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.inputs import check_outputs
from lj3dkit.report import plots
from lj3dkit.report.maps import plot_distance_map
from lj3dkit.result import Result

FILE_FORMATS = ("png", "svg", "pdf")
PLOTS: dict[str, Callable[..., Axes]] = {
    "distance-map": plot_distance_map,
    "theta-classes": plots.plot_theta_classes,
    "contact-probability": plots.plot_contact_probability,
    "annealing": lambda result, ax, chrom: plots.plot_annealing(result, ax),
    "energy-terms": lambda result, ax, chrom: plots.plot_energy_terms(result, ax),
    "replicates": plots.plot_replicates,
    "radial-position": plots.plot_radial_position,
}


def _draw_figure(result: Result, name: str, file: Path, suffix: str, chrom: str | None) -> None:
    # Fixed margins, since a layout engine draws everything twice. The salt and the dates make the bytes repeat.
    figure = Figure(figsize=(6, 4.7))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name, "pdf.fonttype": 42, "axes.titley": 1.0}):
        PLOTS[name](result, figure.add_axes((0.15, 0.13, 0.72, 0.79)), chrom=chrom).set_anchor("W")
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
        figure.savefig(file, format=suffix, dpi=200, metadata=undated)


def save_figures(
    result: Result, folder: str | Path, suffix: str = "png", *, chrom: str | None = None, overwrite: bool = False
) -> list[Path]:
    """Save each plot in `folder`, as "png", "svg" or "pdf"."""
    if suffix not in FILE_FORMATS:
        raise InputError(f"figures cannot be saved as {suffix!r}; choose from: {', '.join(FILE_FORMATS)}")
    paths = [Path(folder, f"{name}.{suffix}") for name in PLOTS]
    check_outputs([], paths, overwrite)
    for path in paths:
        with atomic_file(path, overwrite) as scratch:
            _draw_figure(result, path.stem, scratch, suffix, chrom)
    return paths
