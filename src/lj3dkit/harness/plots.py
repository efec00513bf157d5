"""Accuracy against time, depth and false contacts."""

from pathlib import Path

import numpy as np

from lj3dkit.analysis.heldout import BANDS
from lj3dkit.harness.results import ResultRow, grouped, values
from lj3dkit.io.atomic import atomic_file

ACCURACY = {band: f"held-out error, {band}" for band in BANDS}
ACCURACY |= {"rmsd": "RMSD to the reference", "imaging_pearson": "Pearson with imaging"}
AXES = {"cpu_seconds": "CPU seconds", "training_contacts": "training contacts", "false": "false contacts added"}
PLOTS = ("time", "depth", "false")
MAX_PANEL_ROWS = 12


def write_plots(rows: list[ResultRow], folder: Path) -> None:
    """time.png, depth.png and false.png. Each varies one thing, and holds the others at their best."""
    datasets = {name: own for (name,), own in grouped((r for r in rows if r["selected"]), "dataset").items()}
    deepest = {name: _best(own, "keep", 1) for name, own in datasets.items()}
    cleanest = {name: _best(own, "false", -1) for name, own in datasets.items()}
    by_depth = {name: own for name, own in cleanest.items() if len(grouped(own, "keep")) > 1}
    plots = {
        "time": ("cpu_seconds", {name: _best(own, "false", -1) for name, own in deepest.items()}),
        "depth": ("training_contacts", by_depth or {"all datasets": [r for own in cleanest.values() for r in own]}),
        "false": ("false", {name: own for name, own in deepest.items() if len(grouped(own, "false")) > 1}),
    }
    series = list(grouped(rows, "method", "parameters"))
    for name, (x, panels) in plots.items():
        if timed := [(title, own) for title, own in panels.items() if values(own, x)]:
            _draw(dict(timed[:MAX_PANEL_ROWS]), x, series, folder / f"{name}.png")
        else:
            (folder / f"{name}.png").unlink(missing_ok=True)  # it would show jobs that the suite no longer has


def _best(rows: list[ResultRow], key: str, sign: int) -> list[ResultRow]:
    best = max(sign * row[key] for row in rows)
    return [row for row in rows if sign * row[key] == best]


def _draw(panels: dict[str, list[ResultRow]], x: str, series: list[tuple[str, ...]], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullFormatter

    scores = {key: label for key, label in ACCURACY.items() if any(values(own, key) for own in panels.values())}
    scores = scores or {"satisfied": "contacts satisfied"}
    figure = Figure(figsize=(3.4 * len(scores) + 2.6, 2.9 * len(panels)), layout="constrained")
    legend = {}
    for axes, (title, own) in zip(
        figure.subplots(len(panels), len(scores), squeeze=False), panels.items(), strict=True
    ):
        for ax, (y, label) in zip(axes, scores.items(), strict=True):
            for method, runs in grouped(own, "method", "parameters").items():
                levels = [(values(g, x), values(g, y)) for g in grouped(runs, "dataset", "keep", "false").values()]
                if points := sorted((np.mean(xs), np.mean(ys), np.std(ys)) for xs, ys in levels if xs and ys):
                    number = series.index(method)
                    style = {"color": f"C{number}", "marker": "os^Dv"[number // 10 % 5], "capsize": 2}
                    legend[" ".join(method).replace("$", r"\$")] = ax.errorbar(*np.transpose(points), **style)
            ax.set(title=title, xlabel=AXES[x], ylabel=label, visible=ax.has_data())
            if ax.has_data():  # from perfect to chance, so that a small difference looks small
                ax.set_ylim(min(ax.dataLim.y0, 0), 1.05 * max(ax.dataLim.y1, 0.5 if y in BANDS else 1))
            if x != "false" and ax.has_data():
                low, high = ax.dataLim.intervalx
                ax.set(xscale="log", xlim=(min(low / 1.5, 10 ** np.floor(np.log10(low))), high * 1.5))
                ax.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(legend.values(), legend.keys(), loc="outside right upper", fontsize="small", frameon=False)
    with atomic_file(path, overwrite=True) as scratch:
        figure.savefig(scratch, dpi=110)
