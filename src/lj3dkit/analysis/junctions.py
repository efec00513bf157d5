"""Places where two chromosomes are joined as by a bond, as a translocation leaves them.

In one cell, two chromosomes that merely touch can share as many contacts as a bond gives. A junction differs in that
its contacts fill a corner of the map, and in that neither chromosome goes on across it.
"""

from typing import NamedTuple

import numpy as np

from lj3dkit.contacts import Contacts

STEPS = 8  # of the grid of cuts, in a span
REACHES = np.array([3, 10, 48])  # in steps: contacts are counted between flanks of these lengths
FEWEST_USUAL = 20  # contacts across a usual cut: with fewer, many cuts are empty by chance
BROKEN = 0.15  # of the contacts that cross a usual cut
STRAY = 0.15  # of a junction's contacts: those in the other corners or across the cuts
# Of a usual cut's contacts, and as a number: for each of two opposite corners, and for one alone at every reach.
RECIPROCAL, FEWEST_RECIPROCAL = 0.3, 12
LONE, FEWEST_LONE = 0.6, 30
DENSEST = 3  # times a usual cut: more contacts than a bond gives are two domains pressed together
MOST_CUTS = 200  # of breaks, and of ends


class Junction(NamedTuple):
    chrom1: str
    pos1: int
    chrom2: str
    pos2: int
    contacts: int


def find_junctions(contacts: Contacts, span: int) -> list[Junction]:
    """The strongest junction of each pair of chromosomes. `span` is the scale at which loci count as distant."""
    step, reach, weight = max(span // STEPS, contacts.bin_size or 1), REACHES[-1], contacts.weighted_count
    first, last = np.array([(each.start // step, each.end // step) for each in contacts.chromosomes]).T
    edges = np.append(0, np.cumsum(last - first + 2 * reach + 1))  # no flank reaches the next chromosome
    origin, is_cis = edges[:-1] + reach - first, contacts.chrom1 == contacts.chrom2
    x, y = origin[contacts.chrom1] + contacts.pos1 // step, origin[contacts.chrom2] + contacts.pos2 // step
    mapped = np.bincount(np.append(x, y), minlength=edges[-1]) > 0
    rows = np.flatnonzero(is_cis & (y > x) & (y - x < 2 * reach))
    near = x[rows], y[rows], weight[rows]
    crossing = np.array([_crossing(*near, each, len(mapped)) for each in REACHES])
    inside = _inside(mapped)
    usual = crossing[:, inside].sum(axis=1) / max(inside.sum(), 1)
    if is_cis.all() or not usual.all() or usual[-1] < FEWEST_USUAL:
        return []
    cuts = np.append(_breaks(crossing / usual[:, None], inside)[:MOST_CUTS], _ends(mapped, edges)[:MOST_CUTS])
    chrom, found = np.searchsorted(edges, cuts, "right") - 1, []
    for a, b, corners in _corners(x[~is_cis], y[~is_cis], weight[~is_cis], cuts):
        if joined := _joined(corners, usual, crossing[-1, cuts[[a, b]]].sum()):
            one, other = ((contacts.names[chrom[k]], int(cuts[k] - origin[chrom[k]]) * step) for k in (a, b))
            found.append(Junction(*one, *other, round(joined)))
    return [*{(each.chrom1, each.chrom2): each for each in sorted(found, key=lambda each: each.contacts)}.values()]


def _crossing(x: np.ndarray, y: np.ndarray, weight: np.ndarray, reach: int, cuts: int) -> np.ndarray:
    """The contacts between the two flanks of the cut before each step."""
    first, last = np.maximum(x + 1, y - reach + 1), np.minimum(y, x + reach)
    weight = weight * (first <= last)
    return np.cumsum(np.bincount(first, weight, cuts) - np.bincount(last + 1, weight, cuts)).round(6)


def _inside(mapped: np.ndarray) -> np.ndarray:
    """Cuts with contacts on both flanks: nothing crosses the edge of a gap in the assembly either."""
    flank = REACHES[1]
    covered = np.convolve(mapped, np.ones(flank)) > flank / 2
    return np.append(False, covered[: len(mapped) - 1]) & covered[flank - 1 :]


def _ends(mapped: np.ndarray, edges: np.ndarray) -> np.ndarray:
    steps = np.flatnonzero(mapped)
    changes = np.flatnonzero(np.diff(np.searchsorted(edges, steps, "right")))
    return np.append(steps[np.append(0, changes + 1)], steps[np.append(changes, -1)] + 1)


def _breaks(crossing: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The emptiest cut of each stretch that next to no contacts cross, the emptiest first."""
    free, breaks = inside & (crossing[-1] <= BROKEN), []
    for cut in np.flatnonzero(free)[np.argsort(crossing[:, free].sum(axis=0), kind="stable")]:
        if free[cut]:
            breaks.append(cut)
            free[cut - REACHES[0] : cut + REACHES[0] + 1] = False
    return np.array(breaks, np.int64)


def _corners(x: np.ndarray, y: np.ndarray, weight: np.ndarray, cuts: np.ndarray) -> list[tuple[int, int, np.ndarray]]:
    """For pairs of cuts with many contacts around them: the contacts at each reach in each of the four corners."""
    order, reach, found = np.argsort(x), REACHES[-1], []
    x, y, weight = x[order], y[order], weight[order]
    for a, (start, stop) in enumerate(np.searchsorted(x, cuts[:, None] + [-reach, reach])):
        if stop - start < 2 * FEWEST_RECIPROCAL:
            continue
        rows = start + np.argsort(y[start:stop])
        bounds = np.searchsorted(y[rows], cuts[:, None] + [-reach, reach])
        for b in np.flatnonzero(bounds[:, 1] - bounds[:, 0] >= 2 * FEWEST_RECIPROCAL):
            around = rows[slice(*bounds[b])]
            dx, dy = x[around] - cuts[a] + 0.5, y[around] - cuts[b] + 0.5
            within = np.maximum(abs(dx), abs(dy)) < REACHES[:, None]
            found.append((a, int(b), (within * weight[around]) @ np.eye(4)[2 * (dx > 0) + (dy > 0)]))
    return found


def _joined(corners: np.ndarray, usual: np.ndarray, crossing: float) -> float:
    """The contacts of the junction, or 0 if there is none."""
    fullest = int(corners[-1].argmax())
    own, opposite = corners[:, fullest], corners[:, 3 - fullest]
    total, do_both_reach_it = own[-1] + opposite[-1], min(own[0], opposite[0]) > 0.5
    is_reciprocal = do_both_reach_it and opposite[-1] >= max(FEWEST_RECIPROCAL, RECIPROCAL * max(usual[-1], own[-1]))
    is_lone = own[0] >= FEWEST_LONE and (own >= LONE * usual).all()
    is_clean = corners[-1].sum() - total + crossing <= STRAY * total and own[-1] <= DENSEST * usual[-1]
    return total if (is_reciprocal or is_lone) and is_clean else 0
