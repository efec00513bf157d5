"""results.md: for each dataset, a table of scores and a ranked table of differences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from lj3dkit.analysis.heldout import BANDS
from lj3dkit.harness.intervals import Interval
from lj3dkit.harness.results import CONDITION, COSTS, ResultRow, grouped, values
from lj3dkit.harness.standings import Standing

IMAGING = ("imaging_pearson", "imaging_baseline", "imaging_partial")
COLUMNS = (*BANDS, "banded_auc", "copies", "rmsd", "radial", *IMAGING, "satisfied", "stability", *COSTS)
LEGEND = (
    "Brackets hold a 95% interval over test contacts, seeds and splits; a bold difference is one whose interval "
    "excludes 0. ± is the standard deviation between runs."
)
MOST_NOTES = 3  # of each kind, for a method


def markdown(rows: list[ResultRow], standings: list[Standing], columns: list[str]) -> str:
    sections, places = [], defaultdict[str, list[Standing]](list)
    for standing in standings:
        places[standing.dataset].append(standing)
    for (dataset,), own in grouped(rows, "dataset").items():
        shown = [column for column in columns if values(own, column)]
        varied = [key for key, usual in (("keep", 1), ("false", 0)) if any(row[key] != usual for row in own)]
        sections += [f"### {dataset}", _scores(own, places[dataset], varied, shown), _notes(own)]
        for standing in places[dataset]:
            sections += _ranking(standing, varied, shown)
    if any(each.over_contacts for standing in standings for each in standing.ranked) or any(
        len(standing.ranked) > 1 for standing in standings
    ):
        sections.append(LEGEND)
    return "\n\n".join(filter(None, sections)) + "\n"


def _scores(rows: list[ResultRow], standings: list[Standing], varied: list[str], shown: list[str]) -> str:
    intervals: dict[tuple[object, ...], Interval] = {
        (standing.keep, standing.false, each.job.method_name, each.job.setting, score): each.intervals[score]
        for standing in standings
        for each in (*standing.ranked, *standing.unranked)
        for score in each.over_contacts
        if each.intervals[score].is_known
    }
    table = []
    for (_, *condition), group in grouped(rows, *CONDITION).items():
        name, levels = _name(group[0]), [f"{group[0][key]:g}" for key in varied]
        runs = [row for row in group if row["selected"]]
        good = sum(row["status"] == "ok" for row in runs)
        count = str(good) if good == len(runs) else f"{good} of {len(runs)}"
        if good:
            found = ((intervals.get((*condition, column)), column) for column in shown)
            cells = (_interval(interval) if interval else _spread(runs, column) for interval, column in found)
            table.append([name, *levels, count, *cells])
        if len(group) > len(runs):
            spread = ("" if column in COSTS else _spread(group, column) for column in shown)
            table.append([f"{name}, all {len(group)} models", *levels, count, *spread])
    return _table(["method", *varied, "runs", *shown], table)


def _notes(rows: list[ResultRow]) -> str:
    notes = []
    for runs in grouped((row for row in rows if row["selected"]), *CONDITION).values():
        problems = Counter((row["status"], row["reason"]) for row in runs if row["status"] != "ok")
        for (status, reason), times in islice(problems.items(), MOST_NOTES):
            why = f" ({_escaped(reason)})" if reason else ""
            notes.append(f"- {_name(runs[0])}: {times} of {len(runs)} {status}{why}")
        for row in islice((row for row in runs if "tuned" in row), MOST_NOTES):
            choice = f"chose {_escaped(row['tuned'])}" if row["tuned"] else "kept the method's own values"
            notes.append(f"- {_name(row)}: with seed {row['seed']} on split {row['split']}, the search {choice}")
    return "\n".join(dict.fromkeys(notes))


def _ranking(standing: Standing, varied: list[str], shown: list[str]) -> Iterator[str]:
    if len(standing.ranked) < 2:
        return
    goal, first, table = standing.goal, standing.ranked[0], []
    label = goal.name if len(goal.scores) == 1 else "mean"
    compared = [goal.name, *(score for score in shown if score in first.intervals and score != goal.name)]
    for rank, each in enumerate(standing.ranked, 1):
        found = each.differences.get(first, {})
        cells = (_interval(found[score], is_difference=True) if score in found else "" for score in compared)
        table.append([str(rank), _escaped(each.name), _interval(each.intervals[goal.name]), *cells])
    where = "".join(f" at {key} = {getattr(standing, key):g}," for key in varied)
    what = _escaped(goal.name if len(goal.scores) == 1 else f"the {goal.name}")
    yield f"Ranked by {what},{where} with each one's paired difference from the first:"
    yield _table(["rank", "method", label, *(f"Δ {score}" for score in (label, *compared[1:]))], table)


def _table(titles: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (titles, ["---"] * len(titles), *rows)) if rows else ""


def _name(row: ResultRow) -> str:
    return _escaped(f"{row['method']} {row['parameters']}")


def _interval(interval: Interval, is_difference: bool = False) -> str:
    decimals = _decimals(interval.mean) + (is_difference and interval.high - interval.low < 0.01)
    mean, low, high = (f"{end:{'+' * is_difference}z.{decimals}f}" for end in interval)
    if not interval.is_known:
        return mean
    return f"**{mean}** [{low}, {high}]" if is_difference and interval.excludes_zero else f"{mean} [{low}, {high}]"


def _spread(rows: list[ResultRow], column: str) -> str:
    """The mean ± the standard deviation; for a p-value, the median; for test contacts, the sum over chromosomes."""
    found = values(rows, column)
    if not found:
        return ""
    if column.endswith("_p"):
        return f"{np.median(found):.1g}"
    if column.startswith("n_") and len(by_chrom := grouped((r for r in rows if "chrom" in r), "chrom")) > 1:
        return f"{sum(np.mean(values(own, column) or 0) for own in by_chrom.values()):,.0f}"
    if len(set(found)) == 1 and isinstance(found[0], int):
        return f"{found[0]:,}"
    mean = float(np.mean(found))
    decimals = min(_decimals(mean), 2 if column in COSTS else 3)
    return f"{mean:.{decimals}f}" + (f" ± {np.std(found, ddof=1):.{decimals}f}" if len(found) > 1 else "")


def _decimals(value: float) -> int:
    return 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2 if abs(value) >= 2 else 3


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
