"""Brings an energy of any unit of length and strength to those of its guide, for which the other terms were tuned."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lj3dkit.core.objective import CLOSEST, DISTANCES, HIGHEST
from lj3dkit.folding.named_terms import NamedTerm, objective_of
from lj3dkit.genome import Bins
from lj3dkit.terms import Angles, Crowding, ListedPairs, Term

PROBES = np.geomspace(CLOSEST, DISTANCES[-1], 4000)
REST = 0.28  # of the guide's reach: about the distance that contacts have in its models
WALL = 2 / 3  # of that reach: all contacts cannot be closer than this without crushing the model
NO_REST = 0.05  # a bottom this short is only the rounding of one at 0
FLAT = 1e-12  # of an energy: rounding
LENGTH_LEEWAY, WEIGHT_LEEWAY = 1.5, 4.0  # how far a user's own parameters may take an energy from the guide's scale


@dataclass(frozen=True)
class Guidance:
    """How an energy took over from its guide: its terms became weight x shape(length x distance)."""

    guide: str
    weight: float
    length: float
    broken: float | None  # pairs that were longer than this in the guide's model were left out...
    left_out: int = 0  # ...and there were so many
    width: float = 1  # of its narrowest well, from the bottom to its reach, over the guide's


class Well(NamedTuple):
    """What a term does to its typical pair."""

    pairs: int
    weight: float  # of all of them
    rest: float  # the longest distance of lowest energy
    reach: float  # where the mean pull since `rest` is greatest; infinite if the term never lets go
    rise: np.ndarray  # of the energy since `rest`, at PROBES

    @classmethod
    def of(cls, term: ListedPairs) -> "Well | None":
        """None if it does not attract."""
        typical = () if term.parameter is None else (np.full_like(PROBES, np.median(term.parameter)),)
        weight = float(term.pairs.weight.sum())
        energy = term.shape(PROBES, *typical) * math.copysign(1, weight)
        if not np.isfinite(lowest := energy.min()):
            return None
        bottom = np.flatnonzero(energy <= lowest + FLAT * abs(lowest))[-1]
        if bottom == len(PROBES) - 1:
            return None
        rise = np.where(np.arange(len(PROBES)) > bottom, energy - lowest, 0)
        pull = rise[bottom + 1 :] / (PROBES[bottom + 1 :] - PROBES[bottom])
        never_lets_go = pull[-1] >= pull.max() / 2 or rise[-1] >= HIGHEST / 2
        reach = math.inf if never_lets_go else PROBES[bottom + 1 + pull.argmax()]
        return cls(len(term.pairs), abs(weight), float(PROBES[bottom]), float(reach), rise)

    def cost(self, distance: float) -> float:
        """Of taking all pairs from rest to `distance`, or to a wall that comes before it."""
        allowed = np.isfinite(self.rise)
        return self.weight * float(np.interp(distance, PROBES[allowed], self.rise[allowed]))


def wells_of(terms: Iterable[NamedTerm], bins: Bins) -> list[Well]:
    """Those of the listed pairs, the one with most pairs first."""
    listed = objective_of((named for named in terms if isinstance(named.term, ListedPairs)), bins).listed
    return sorted(filter(None, map(Well.of, listed)), key=lambda well: -well.pairs)


def match(
    name: str, guide: Well, wells: list[Well], untuned: list[Well], weight: float | None, length: float | None
) -> Guidance:
    """Factors that are None are measured on the `untuned` energy, or else changing its depth would change nothing."""
    untuned = untuned or wells
    length = length or _within(_length(untuned[0], guide), _length(wells[0], guide), LENGTH_LEEWAY)
    weight = weight or _within(_weight(untuned, guide, length), _weight(wells, guide, length), WEIGHT_LEEWAY)
    width = min(well.reach - well.rest for well in wells) / length / (guide.reach - guide.rest)
    lets_go = all(math.isfinite(well.reach) for well in wells)
    return Guidance(name, weight, length, None if lets_go else guide.reach, width=min(width, 1))


def _length(well: Well, guide: Well) -> float:
    """The least factor at which `well` rests where the guide's contacts do, and reaches no further than the guide.

    But a hard wall is not drawn in that far.
    """
    by_rest = well.rest / max(guide.rest, REST * guide.reach) if well.rest > NO_REST else 0
    length = max(by_rest, well.reach / guide.reach if math.isfinite(well.reach) else 0) or 1
    return min(length, PROBES[np.isinf(well.rise)].min(initial=math.inf) / (WALL * guide.reach))


def _weight(wells: list[Well], guide: Well, length: float) -> float:
    """The factor at which stretching all pairs to the guide's reach costs what it costs the guide."""
    cost = sum(well.cost(length * guide.reach) for well in wells)
    return guide.cost(guide.reach) / cost if cost > 0 else 1


def _within(usual: float, needed: float, leeway: float) -> float:
    """Rounded, so that the figure that users read is the one that was used."""
    return float(f"{min(max(usual, needed / leeway), needed * leeway):.3g}")


def rescaled(term: Term, guidance: Guidance) -> Term:
    shape, weight = term.shape, guidance.weight
    length = 1 if isinstance(term, Angles | Crowding) else guidance.length  # those are not functions of a length
    return replace(term, shape=lambda place, *parameter: weight * np.asarray(shape(length * place, *parameter)))
