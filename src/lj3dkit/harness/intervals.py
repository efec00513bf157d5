"""Confidence intervals for a method's mean score, and for the difference between two methods.

A score varies with the test contacts, which runs share, and with the seed and the split, which they do not. The first
part comes from the contacts' influences, the second from whatever spread between runs those do not explain.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lj3dkit import Influence

CONFIDENCE = 0.95


class RunScore(NamedTuple):
    value: float
    influence: Influence | None = None  # None for a score that uses no test contacts


class Interval(NamedTuple):
    """The ends are NaN if nothing tells how the score varies."""

    mean: float
    low: float
    high: float

    @property
    def is_known(self) -> bool:
        return math.isfinite(self.low)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


def weighted_sum(terms: Sequence[tuple[float, RunScore]]) -> RunScore:
    influences = [(weight, each.influence) for weight, each in terms if each.influence]
    value = math.fsum(weight * each.value for weight, each in terms)
    return RunScore(value, Influence.combined(influences) if influences else None)


def average(scores: Sequence[RunScore]) -> RunScore:
    return weighted_sum([(1 / len(scores), each) for each in scores])


class _Repeats:
    """Scores of one quantity, independent but for their test contacts."""

    def __init__(self, scores: Sequence[RunScore]) -> None:
        self.mean, self.freedom = average(scores), len(scores) - 1
        self.variance = 0.0 if self.mean.influence else math.nan  # of the mean, beyond what the contacts cause
        if self.freedom:
            spread = sum((each.value - self.mean.value) ** 2 for each in scores)
            explained = sum(map(_contact_variance, scores)) - len(scores) * _contact_variance(self.mean)
            self.variance = float(np.maximum(spread - explained, 0)) / self.freedom / len(scores)


class Runs:
    """One score of one method. Each run comes with the split, or the cell, that it folded."""

    def __init__(self, runs: Iterable[tuple[Hashable, RunScore]]) -> None:
        self._seeds = defaultdict[Hashable, list[RunScore]](list)
        for split, found in runs:
            self._seeds[split].append(found)

    def __len__(self) -> int:
        return sum(map(len, self._seeds.values()))

    @cached_property
    def _splits(self) -> dict[Hashable, _Repeats]:
        return {split: _Repeats(seeds) for split, seeds in self._seeds.items()}

    def interval(self) -> Interval:
        """Seeds on one split are not independent evidence, so with several splits only those count as repeats."""
        splits = list(self._splits.values())
        repeats = splits[0] if len(splits) == 1 else _Repeats([split.mean for split in splits])
        return _interval(repeats.mean, [repeats])

    def minus(self, other: "Runs") -> Interval | None:
        """The difference, paired by split and by test contact; None if they share no split."""
        pairs = [(own, other._splits[split]) for split, own in self._splits.items() if split in other._splits]
        differences = [weighted_sum([(1, own.mean), (-1, theirs.mean)]) for own, theirs in pairs]
        if len(pairs) <= 1:
            return _interval(differences[0], pairs[0]) if pairs else None
        repeats = _Repeats(differences)
        return _interval(repeats.mean, [repeats])


def _contact_variance(found: RunScore) -> float:
    return found.influence.variance if found.influence else 0.0


def _interval(mean: RunScore, sources: Sequence[_Repeats]) -> Interval:
    """Student's t, with Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit

    parts = [(each.variance, each.freedom) for each in sources]
    parts += [(mean.influence.variance, len(mean.influence.values) - 1)] if mean.influence else []
    variance, doubt = sum(part for part, _ in parts), sum(part**2 / freedom for part, freedom in parts if freedom > 0)
    margin = math.sqrt(variance) * (float(stdtrit(variance**2 / doubt, (1 + CONFIDENCE) / 2)) if doubt > 0 else 1)
    return Interval(mean.value, mean.value - margin, mean.value + margin)
