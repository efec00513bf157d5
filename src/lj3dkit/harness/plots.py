"""Accuracy against time, depth, false contacts and the parameters of grids."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lj3dkit.analysis.heldout import BANDS
from lj3dkit.harness.goals import is_defined
from lj3dkit.harness.intervals import Interval
from lj3dkit.harness.results import CONDITION, ResultRow, grouped, values
from lj3dkit.harness.standings import Standing
from lj3dkit.io.atomic import atomic_file

ACCURACY = {band: f"held-out error, {band}" for band in BANDS}
ACCURACY |= {"banded_auc": "banded AUC", "rmsd": "RMSD to the reference", "imaging_pearson": "Pearson with imaging"}
AXES = {"cpu_seconds": "CPU seconds", "training_contacts": "training contacts", "false": "false contacts added"}
PLOTS = ("time", "depth", "false", "sweep")
MAX_PANEL_ROWS = 12

Scores = dict[str, Interval]


class _Strip(NamedTuple):
    """A row of panels, one for each score."""

    title: str
    x_label: str
    lines: dict[str, list[tuple[Any, Scores]]]
    is_logarithmic: bool


def write_plots(rows: list[ResultRow], standings: list[Standing], folder: Path) -> None:
    """Each plot varies one thing, and holds depth and false contacts otherwise at their best."""
    intervals = {
        (standing.dataset, standing.keep, standing.false, each.job.method_name, each.job.setting): each.intervals
        for standing in standings
        for each in (*standing.ranked, *standing.unranked)
    }
    datasets = {name: own for (name,), own in grouped((r for r in rows if r["selected"]), "dataset").items()}
    deepest = {name: _best(own, "keep", 1) for name, own in datasets.items()}
    cleanest = {name: _best(own, "false", -1) for name, own in datasets.items()}
    by_depth = {name: own for name, own in cleanest.items() if len(grouped(own, "keep")) > 1}
    against = {
        "time": ("cpu_seconds", {name: _best(own, "false", -1) for name, own in deepest.items()}),
        "depth": ("training_contacts", by_depth or {"all datasets": [r for own in cleanest.values() for r in own]}),
        "false": ("false", {name: own for name, own in deepest.items() if len(grouped(own, "false")) > 1}),
    }
    plots = {
        name: [_strip(title, own, x, intervals) for title, own in panels.items() if values(own, x)]
        for name, (x, panels) in against.items()
    }
    methods = [" ".join(method).strip() for method in grouped(rows, "method", "parameters")]
    asked = {standing.goal.name: standing.goal.name for standing in standings if len(standing.goal.scores) == 1}
    for name, strips in (plots | {"sweep": list(_sweeps(standings))}).items():
        if strips:
            _draw(strips[:MAX_PANEL_ROWS], asked | ACCURACY, methods, folder / f"{name}.png", name == "sweep")
        else:
            (folder / f"{name}.png").unlink(missing_ok=True)  # it would show jobs that the suite no longer has


def _best(rows: list[ResultRow], key: str, sign: int) -> list[ResultRow]:
    best = max(sign * row[key] for row in rows)
    return [row for row in rows if sign * row[key] == best]


def _strip(title: str, rows: list[ResultRow], x: str, intervals: dict[Any, Scores]) -> _Strip:
    lines = defaultdict(list)
    for condition, runs in grouped(rows, *CONDITION).items():
        if places := values(runs, x):
            means = {y: Interval(float(np.mean(own)), np.nan, np.nan) for y in ACCURACY if (own := values(runs, y))}
            if not means and (own := values(runs, "satisfied")):
                means = {"satisfied": Interval(float(np.mean(own)), np.nan, np.nan)}
            lines[" ".join(condition[-2:]).strip()].append((np.mean(places), means | intervals.get(condition, {})))
    return _Strip(title, AXES[x], lines, x != "false")


def _sweeps(standings: list[Standing]) -> Iterator[_Strip]:
    """A strip for each parameter that a grid varies, with a line for each method and value of its other parameters."""
    best: dict[str, Standing] = {}
    for standing in sorted(standings, key=lambda each: (-each.keep, each.false)):
        best.setdefault(standing.dataset, standing)
    for dataset, standing in best.items():
        sweeps: dict[str, dict[str, list[tuple[Any, Scores]]]] = defaultdict(lambda: defaultdict(list))
        for each in (*standing.ranked, *standing.unranked):
            point = each.job.shown_point
            for key in (key for key in point if len(each.job.method.grid[key]) > 1):
                others = (f"{other}={value}" for other, value in point.items() if other != key)
                sweeps[key][" ".join([each.job.method_name, *others])].append((point[key], each.intervals))
        for key, lines in sweeps.items():
            places = [x for line in lines.values() for x, _ in line]
            if all(is_defined(x) and not isinstance(x, bool) for x in places):
                yield _Strip(dataset, key, lines, 0 < 8 * min(places) <= max(places))
            else:
                yield _Strip(dataset, key, {name: [(str(x), y) for x, y in own] for name, own in lines.items()}, False)


def _draw(strips: list[_Strip], labels: dict[str, str], methods: list[str], path: Path, is_sweep: bool) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    found = {score for strip in strips for line in strip.lines.values() for _, scores in line for score in scores}
    order = dict.fromkeys([*ACCURACY, *labels])
    scores = {key: labels[key] for key in order if key in found} or {"satisfied": "contacts satisfied"}
    names = list(dict.fromkeys([*([] if is_sweep else methods), *(name for strip in strips for name in strip.lines)]))
    with rc_context({"text.parse_math": False}):  # names and values are the user's
        figure = Figure(figsize=(3.2 * len(scores) + 2.6, 2.9 * len(strips)), layout="constrained")
        legend: dict[str, Any] = {}
        for axes, strip in zip(figure.subplots(len(strips), len(scores), squeeze=False), strips, strict=True):
            for ax, (y, label) in zip(axes, scores.items(), strict=True):
                legend |= _draw_lines(ax, strip, y, names)
                ax.set(title=strip.title, xlabel=strip.x_label, ylabel=label, visible=ax.has_data())
                if ax.has_data():
                    _scale(ax, strip, y, is_sweep)
        figure.legend(legend.values(), legend, loc="outside right upper", fontsize="small", frameon=False)
        with atomic_file(path, overwrite=True) as scratch:
            figure.savefig(scratch, dpi=110)


def _draw_lines(ax: Any, strip: _Strip, y: str, names: list[str]) -> dict[str, Any]:
    handles = {}
    for name, line in strip.lines.items():
        if points := sorted((x, *scores[y]) for x, scores in line if y in scores):
            places, mean, low, _ = zip(*points, strict=True)
            number = names.index(name)
            style = {"color": f"C{number}", "marker": "os^Dv"[number // 10 % 5], "capsize": 2}
            style |= {"linestyle": "none"} if isinstance(places[0], str) else {}
            handles[name] = ax.errorbar(list(places), mean, np.nan_to_num(np.subtract(mean, low)), **style)
    return handles


def _scale(ax: Any, strip: _Strip, y: str, is_sweep: bool) -> None:
    if not is_sweep:  # from perfect to chance, so that a small difference looks small
        floor = 0.5 if y == "banded_auc" else 0
        ax.set_ylim(min(ax.dataLim.y0, floor), 1.05 * max(ax.dataLim.y1, 0.5 if y in BANDS else 1))
    if strip.is_logarithmic:
        low, high = ax.dataLim.intervalx
        ax.set(
            xscale="log", xlim=(low / 1.5 if is_sweep else min(low / 1.5, 10 ** np.floor(np.log10(low))), high * 1.5)
        )
        if is_sweep:
            ax.set_xticks(sorted({x for line in strip.lines.values() for x, _ in line}))
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.xaxis.set_minor_formatter("")
