"""Tuning a method's constants. The search divides the training contacts again, so it never sees the test contacts."""

import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit import InputError
from lj3dkit.harness.datasets import Data, for_validation
from lj3dkit.harness.goals import Goal
from lj3dkit.harness.jobs import Job
from lj3dkit.harness.programs import output_path, run_program
from lj3dkit.harness.scoring import score
from lj3dkit.harness.suite import listed
from lj3dkit.io.tables import write_csv
from lj3dkit.jobs import Record, reason

TRIALS, TABLE = "search.json", "search.csv"
CANDIDATES = 500
SMOOTHING = 0.01  # of the fitted surface, since a fold's score is noisy


def search(job: Job, data: Data, scratch: Path) -> dict[str, Any]:
    """The constants that do best on a share of the training contacts, as `tuned`, and the cost of finding them."""
    data, stored = for_validation(data, job), Record.read(job.folder / TRIALS, job.fingerprint.digest)
    trials: list[dict[str, Any]] = stored.row["trials"] if stored else []
    goal = Goal.of(listed(job.method.tune_on), job.suite.higher_is_better)
    while True:
        scores = [trial["scores"] for trial in trials]
        chosen = goal if goal.scores else Goal.usual(scores)
        losses = [chosen.sign * chosen.value(own) for own in scores]
        if any(scores) and np.isnan(losses).all():
            raise InputError(f"the search has no {goal.name if goal.scores else 'held-out error'} on contacts alone")
        if len(trials) >= job.method.trials:
            break
        trials.append(_tried(job.with_tuned(_next(job, trials, losses), scratch / "trial"), data, scratch))
        Record(settings=job.fingerprint.digest, row={"trials": trials}).write(job.folder / TRIALS)

    rows = [trial["values"] | trial | {chosen.name: chosen.value(trial["scores"])} for trial in trials]
    columns = [*job.method.search, *[chosen.name] * bool(chosen.scores), "status", "reason", "cpu_seconds"]
    write_csv(job.folder / TABLE, columns, rows, overwrite=True)
    if not any(scores):
        (job.folder / TRIALS).unlink()  # so that they are tried again
        raise InputError(f"every trial of the search failed; the last with {trials[-1]['reason']}")
    best = trials[int(np.nanargmin(losses))]["values"]
    return {"tuned": best, "search_cpu_seconds": sum(trial.get("cpu_seconds", 0) for trial in trials)}


def _next(job: Job, trials: list[dict[str, Any]], losses: list[float]) -> dict[str, Any]:
    """A fold's own values go first, so that the search keeps them unless others do better."""
    own = int(job.method.is_fold)
    if len(trials) < own:
        return {}
    ranges = {key: Range(*ends) for key, ends in job.method.search.items()}
    tried = np.array([[each.share(trial["values"][key]) for key, each in ranges.items()] for trial in trials[own:]])
    shares = propose(tried.reshape(-1, len(ranges)), losses[own:], job.method.trials - own, job.seed)
    return {key: each.value(share) for (key, each), share in zip(ranges.items(), shares, strict=True)}


def _tried(trial: Job, data: Data, scratch: Path) -> dict[str, Any]:
    scratch.mkdir(0o700)
    trial.folder.mkdir(parents=True)
    row = {"values": trial.tuned, "scores": {}} | run_program(trial, data, scratch / "input")
    if row["status"] == "ok":
        try:
            row["scores"] = score(trial, data)[0][0]
        except InputError as error:
            row |= {"status": "failed", "reason": reason(error, [str(output_path(trial))])}
    shutil.rmtree(scratch)
    return row


class Range:
    """Even in the logarithm if it is positive, and of whole numbers if both ends are."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high, self.is_whole = low, high, isinstance(low, int) and isinstance(high, int)
        self.ends = [self._scaled(end) for end in (low - self.is_whole / 2, high + self.is_whole / 2)]

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.low > 0 else value

    def share(self, value: float) -> float:
        return (self._scaled(value) - self.ends[0]) / (self.ends[1] - self.ends[0])

    def value(self, share: float) -> float:
        scaled = self.ends[0] + float(share) * (self.ends[1] - self.ends[0])
        value = math.exp(scaled) if self.low > 0 else scaled
        digits = 2 - math.floor(math.log10(min(abs(value) or 1, self.high - self.low)))  # three that matter
        return min(max(round(value) if self.is_whole else round(value, digits), self.low), self.high)


def propose(tried: np.ndarray, losses: Sequence[float], budget: int, seed: int) -> np.ndarray:
    """The next point of the unit cube at which to look for the least loss. A NaN loss is a failure.

    A third of the budget covers the cube as a Latin hypercube. Each later point is the best of many near the best so
    far, judged by a smooth surface through all losses and by its distance from the points that were tried.
    """
    from scipy.interpolate import RBFInterpolator

    done, dimensions = tried.shape
    spread = max(min(budget, dimensions + 2), budget // 3)
    if done < spread:
        rng = np.random.default_rng(seed)
        strata = rng.permuted(np.tile(np.arange(spread), (dimensions, 1)), axis=1)
        return np.asarray(((strata + rng.random(strata.shape)) / spread)[:, done])
    rng, loss = np.random.default_rng([seed, done]), np.array(losses)
    if np.isnan(loss).all() or np.linalg.matrix_rank(tried - tried[0]) < dimensions:  # no surface fits
        return np.asarray(rng.random(dimensions))
    # One ruined fold must not bend the surface where the good ones lie.
    loss = np.fmin(np.nan_to_num(loss, nan=np.inf), np.nanquantile(loss, 0.75))
    surface = RBFInterpolator(tried, loss, smoothing=SMOOTHING, kernel="cubic")
    left = (budget - done) / (budget - spread)
    near = tried[np.argmin(np.nan_to_num(losses, nan=np.inf))]
    candidates = np.clip(near + rng.normal(0, 0.05 + 0.2 * left, (CANDIDATES, dimensions)), 0, 1)
    novelty = np.linalg.norm(candidates[:, None] - tried, axis=2).min(axis=1)
    expected, novelty = (each / (np.ptp(each) or 1) for each in (surface(candidates), novelty))
    return np.asarray(candidates[np.argmin(expected - 0.4 * left * novelty)])
