"""The methods under each condition, ranked, with intervals and paired differences."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from lj3dkit.harness.goals import Goal, is_defined
from lj3dkit.harness.intervals import Interval, Runs, RunScore, average
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.scoring import read_influences
from lj3dkit.harness.suite import listed

WITHOUT_CONTACTS = ("rmsd", "imaging_pearson")  # compared too, though only their spread over runs is known
MOST_FOR_ALL_PAIRS = 10
INTERVAL_COLUMNS = ["dataset", "keep", "false", "rank", "method", "parameters", "minus_method", "minus_parameters"]
INTERVAL_COLUMNS += ["score", *Interval._fields]


@dataclass(eq=False)
class Contender:
    """A method at one point of its grid."""

    job: Job  # any of its jobs
    intervals: dict[str, Interval]
    over_contacts: set[str]  # the scores whose intervals cover the choice of test contacts
    finished: int  # chromosomes and splits
    differences: dict["Contender", dict[str, Interval]] = field(default_factory=dict)  # from those above it

    @property
    def name(self) -> str:
        return f"{self.job.method_name} {self.job.setting}".strip()


@dataclass(frozen=True)
class Standing:
    dataset: str
    keep: float
    false: float
    goal: Goal
    ranked: list[Contender]  # the best first
    unranked: list[Contender]  # those that lack a score of the goal


def make_standings(outcomes: list[tuple[Job, dict[str, Any]]]) -> list[Standing]:
    conditions: dict[Any, dict[Any, list[tuple[Job, dict[str, Any]]]]] = defaultdict(lambda: defaultdict(list))
    for job, outcome in outcomes:
        if outcome["status"] == "ok":
            methods = conditions[job.dataset_name, job.dataset.keep, job.dataset.false]
            methods[job.method_name, job.setting].append((job, outcome | outcome["models"][0]))
    return [_standing(condition, list(methods.values())) for condition, methods in conditions.items()]


def _standing(condition: tuple[str, float, float], methods: list[list[tuple[Job, dict[str, Any]]]]) -> Standing:
    suite = methods[0][0][0].suite
    goal = Goal.of(listed(suite.rank_by), suite.higher_is_better)
    goal = goal if goal.scores else Goal.usual([row for jobs in methods for _, row in jobs])
    runs = {}
    for jobs in methods:
        measured, over_contacts = _measured(jobs, goal)
        intervals = {score: own.interval() for score, own in measured.items()}
        finished = len({(str(job.dataset.read), job.split) for job, _ in jobs})
        runs[Contender(jobs[0][0], intervals, over_contacts, finished)] = measured
    ranked = [each for each in runs if goal.name in each.intervals]
    # Failing on a hard chromosome improves a mean, and must not improve a rank.
    ranked.sort(key=lambda each: (-each.finished, goal.sign * each.intervals[goal.name].mean))
    pairs = combinations(ranked, 2) if len(ranked) <= MOST_FOR_ALL_PAIRS else ((ranked[0], each) for each in ranked[1:])
    for better, worse in pairs:
        found = {score: own.minus(runs[better][score]) for score, own in runs[worse].items() if score in runs[better]}
        worse.differences[better] = {score: interval for score, interval in found.items() if interval}
    return Standing(*condition, goal, ranked, [each for each in runs if goal.name not in each.intervals])


def _measured(jobs: list[tuple[Job, dict[str, Any]]], goal: Goal) -> tuple[dict[str, Runs], set[str]]:
    runs, over_contacts = defaultdict(list), set()
    for job, row in jobs:
        influences = read_influences(job)
        if influences is None:  # its interval would pass for one over contacts
            continue
        scores = (score for score in (*influences, *WITHOUT_CONTACTS, *goal.scores) if is_defined(row.get(score)))
        own = {score: RunScore(row[score], influences.get(score)) for score in scores}
        if math.isfinite(goal.value(row)):
            own = {goal.name: average([own[score] for score in goal.scores])} | own
        for score, result in own.items():
            runs[score].append((job.sample, result))
        over_contacts |= {score for score, result in own.items() if result.influence}
    return {score: Runs(own) for score, own in runs.items()}, over_contacts


def interval_rows(standings: list[Standing]) -> Iterator[tuple[Any, ...]]:
    """The rows of intervals.csv, under `INTERVAL_COLUMNS`."""
    for standing in standings:
        for rank, each in (*enumerate(standing.ranked, 1), *((None, each) for each in standing.unranked)):
            own = standing.dataset, standing.keep, standing.false, rank, each.job.method_name, each.job.setting
            against = {(other.job.method_name, other.job.setting): found for other, found in each.differences.items()}
            for other, intervals in ((("", ""), each.intervals), *against.items()):
                yield from ((*own, *other, score, *interval) for score, interval in intervals.items())
