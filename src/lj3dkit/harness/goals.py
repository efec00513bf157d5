"""What makes one result better than another, for ranking methods and for tuning them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lj3dkit import InputError
from lj3dkit.analysis.heldout import BANDS

HIGHER_IS_BETTER = ("banded_auc", "copies", "satisfied", "imaging_pearson", "imaging_spearman", "imaging_partial")
_USUAL = (BANDS, ("rmsd",), ("imaging_pearson",))


@dataclass(frozen=True)
class Goal:
    """The mean of some scores."""

    scores: tuple[str, ...]
    sign: int  # times this, lower is better

    @classmethod
    def of(cls, scores: Sequence[str], higher_is_better: Collection[str] = ()) -> "Goal":
        signs = {-1 if score in (*HIGHER_IS_BETTER, *higher_is_better) else 1 for score in scores}
        if len(signs) > 1:
            raise InputError(f"{', '.join(scores)} cannot be averaged: higher is better for only some of them")
        return cls(tuple(dict.fromkeys(scores)), signs.pop() if signs else 1)

    @classmethod
    def usual(cls, rows: Sequence[Mapping[str, Any]]) -> "Goal":
        """The held-out errors that the fullest row has, or else the distance from what is known; or no score."""
        for scores in _USUAL:
            if found := max(([s for s in scores if is_defined(row.get(s))] for row in rows), key=len, default=[]):
                return cls.of(found)
        return cls.of(())

    @property
    def name(self) -> str:
        return self.scores[0] if len(self.scores) == 1 else f"mean of {', '.join(self.scores)}"

    def value(self, row: Mapping[str, Any]) -> float:
        """NaN unless the row has every score."""
        found = [row.get(score) for score in self.scores]
        return math.fsum(found) / len(found) if found and all(map(is_defined, found)) else math.nan  # type: ignore[arg-type]


def is_defined(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
