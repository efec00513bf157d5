"""The arrays behind the report's 3D view and map, packed for its script. `web/model.js` unpacks them."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lj3dkit.analysis.fit import bond_length, contact_distance
from lj3dkit.analysis.superposition import centre, is_mirrored, radius_of_gyration, superpose
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.contacts import Pairs
from lj3dkit.genome import Bins, name_key, named_copies
from lj3dkit.report.offered import Offer
from lj3dkit.report.palettes import LEVELS, hex_colours, ramp
from lj3dkit.report.units import unit_meaning, unit_name
from lj3dkit.result import Result

VIEW_BEADS = 150_000
MODEL_BEADS, MOST_MODELS = 610_000, 50  # the first counts the beads of all the models in a page
MOST_PAIRS = 300_000
REJECTED = 3  # times the distance at which beads touch
STRONG = 0.1  # a bulk map's contacts are this share of its pairs
_STEPS = 65_535  # of a coordinate, across the structure


@dataclass(frozen=True, eq=False)
class Thinning:
    """Runs of `step` beads along each chain, which the page shows as one."""

    bins: Bins
    step: int

    @cached_property
    def is_first(self) -> np.ndarray:
        return (np.arange(len(self.bins)) - self.bins.offsets[self.bins.chain]) % self.step == 0

    @cached_property
    def first(self) -> np.ndarray:
        return np.flatnonzero(self.is_first)

    @cached_property
    def last(self) -> np.ndarray:
        return np.append(self.first[1:], len(self.bins)) - 1

    @cached_property
    def middle(self) -> np.ndarray:
        return (self.first + self.last) // 2

    @cached_property
    def run(self) -> np.ndarray:
        """Of each bead."""
        return np.cumsum(self.is_first) - 1


def scene_data(result: Result, pairs: Pairs, offers: Mapping[str, Offer]) -> dict[str, Any]:
    """`pairs` holds the counts between the result's beads."""
    structure, bins = result.structure, result.ensemble.bins
    thinning, unmapped = Thinning(bins, -(-len(bins) // VIEW_BEADS)), unmapped_beads(structure)
    start, end = bins.start[thinning.first], bins.end[thinning.last]
    # Nearly every bead is as wide as the last and starts where it ends, so only the others are listed.
    odd = np.flatnonzero(np.append(True, (start[1:] != end[:-1]) | (np.diff(end - start) != 0)))
    return {
        "chains": [
            {"name": name, "key": name_key(name), "chromosome": chromosome, "chromosomeKey": name_key(chromosome)}
            for name, (chromosome, _) in zip(bins.names, named_copies(bins.names), strict=True)
        ],
        "offsets": np.searchsorted(thinning.first, bins.offsets).tolist(),
        "bins": [_packed(column, "f8") for column in (odd, start[odd], (end - start)[odd])],
        "thinning": thinning.step,
        "unmapped": _packed(unmapped[thinning.middle], "u1"),
        "unit": unit_name(structure),
        "unitMeaning": unit_meaning(structure),
        "bond": (bond_length(structure) or 1.0) * np.sqrt(thinning.step),
        "isConsensus": bool(result.summary.get("consensus")),
        **_models(result, thinning, np.flatnonzero(~unmapped)),
        "contacts": _contacts(result, pairs, thinning),
        "distanceColours": hex_colours(ramp("distance")),
        "colourings": {name: _colouring(offer, thinning) for name, offer in offers.items()},
    }


def _packed(column: np.ndarray, kind: str) -> dict[str, str]:
    return {"kind": kind, "bytes": base64.b64encode(column.astype(f"<{kind}").tobytes()).decode()}


def _smallest(column: np.ndarray) -> dict[str, str]:
    """Numbers that are not negative, in the smallest type that holds them."""
    is_whole = column.dtype.kind in "iu" or (column == np.floor(column)).all()
    most = column.max(initial=0)
    is_small = is_whole and column.min(initial=0) >= 0 and most < 2**32
    return _packed(column, np.min_scalar_type(int(most)).str[1:] if is_small else "f4")


def _models(result: Result, thinning: Thinning, mapped: np.ndarray) -> dict[str, Any]:
    """The selected model as it is, and others turned onto it at their own size."""
    models, selected = result.ensemble.xyz, result.structure.xyz
    room = min(MOST_MODELS, max(2, MODEL_BEADS // len(thinning.first)))
    others = [number for number in range(len(models)) if number != result.selected][: room - 1]
    held, packed = selected[mapped], []
    middle = centre(held)
    for number in sorted([result.selected, *others]):
        xyz, mirrored = selected - middle, False
        if number != result.selected:
            own = models[number][mapped]
            size = radius_of_gyration(own) / (radius_of_gyration(held) or 1)
            xyz, mirrored = (superpose(models[number], selected, mapped) - middle) * size, is_mirrored(own, held)
        low, step = xyz.min(), (np.ptp(xyz) or 1) / _STEPS
        steps = _packed(np.rint((xyz[thinning.middle] - low) / step), "u2")
        packed.append({"number": number + 1, "isMirrored": mirrored, "low": low, "grain": step, "xyz": steps})
    axes = np.linalg.eigh((held - middle).T @ (held - middle))[1][:, ::-1]
    facing = (axes * np.linalg.det(axes)).T  # a rotation, never a reflection, that lays the longest axis across
    return {"models": packed, "selected": result.selected + 1, "modelCount": len(models), "facing": facing}


def _contacts(result: Result, pairs: Pairs, thinning: Thinning) -> dict[str, Any]:
    """Too many are summed over runs of `span` shown beads if they are a population's, and sampled if a cell's."""
    structure, is_bulk = result.structure, result.summary.get("consensus")
    span = max(1, (result.contacts.bin_size or 0) // (structure.bins.resolution * thinning.step))
    if is_bulk and len(pairs) > MOST_PAIRS:
        span = max(span, int(np.ceil(len(thinning.first) / np.sqrt(2 * MOST_PAIRS))))
    if span * thinning.step > 1:
        runs = Thinning(structure.bins, span * thinning.step)
        pairs = _summed(pairs, runs.run)
        ends, placed = thinning.run[runs.first], structure.xyz[runs.middle]
    else:
        ends, placed = thinning.run, structure.xyz
    share = min(1, MOST_PAIRS / max(len(pairs), 1))
    pairs = pairs[np.linspace(0, len(pairs) - 1, MOST_PAIRS).astype(int)] if share < 1 else pairs
    least, reach = 0.0, REJECTED * contact_distance(structure) * np.sqrt(span * thinning.step)
    if is_bulk and len(pairs):  # every pair meets in some cell, so only the most frequent say where beads should lie
        least = np.sort(pairs.weight)[int((1 - STRONG) * len(pairs))]
        reach = np.sort(pairs.distances(placed))[len(pairs) // 2]
    return {
        "first": _smallest(ends[pairs.first]),
        "second": _smallest(ends[pairs.second]),
        "count": _smallest(pairs.weight),
        "span": span,
        "share": share,
        "leastJudged": float(np.float32(least)),
        "reach": reach,
    }


def _summed(pairs: Pairs, run: np.ndarray) -> Pairs:
    runs = int(run[-1]) + 1
    if runs**2 > 8 * MOST_PAIRS:
        return Pairs.summed(run[pairs.first], run[pairs.second], pairs.weight)
    table = np.bincount(run[pairs.first] * runs + run[pairs.second], pairs.weight, runs**2).reshape(runs, runs)
    first, second = np.nonzero(np.triu(table, 1))  # no sorting, which is what a dense map's millions of pairs cost
    return Pairs(first, second, table[first, second])


def _colouring(offer: Offer, thinning: Thinning) -> dict[str, Any]:
    colouring, bins = offer.colouring, thinning.bins
    column = colouring.index if colouring.values is None else colouring.values
    heads = bins.offsets[:-1]
    is_per_chain = np.array_equal(column[heads][bins.chain], column, equal_nan=True)
    rows = heads if is_per_chain else thinning.middle
    return {
        "label": colouring.label,
        "group": offer.group,
        "meaning": offer.meaning,
        "palette": hex_colours(colouring.palette),
        "rampLength": LEVELS if colouring.ticks else 0,
        "ticks": colouring.ticks,
        "swatches": list(colouring.swatches.items()),
        "isPerChain": is_per_chain,
        "index": _smallest(colouring.index[rows]),
        "values": None if colouring.values is None else _smallest(colouring.values[rows]),
    }
