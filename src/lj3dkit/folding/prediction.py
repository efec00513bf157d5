"""How well a model predicts credible contacts between distant loci, and how well a sound cell's model would."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lj3dkit.analysis.heldout import FAR, held_out_losses
from lj3dkit.analysis.loci import Links
from lj3dkit.contacts import Contacts, pair_keys
from lj3dkit.genome import Bins, split_copies
from lj3dkit.structure import Structure

SHORT_CHAIN = 16  # on chromosomes of under this many times FAR, everything is scaled down with them
CREDIBLE = 0.9  # the least weight
APART = 2.5  # cis contacts are tested from this many times the distant span: nearer ones follow from the chain
STRETCHED = 2  # times the median contact's length
MOST_TESTED, FEWEST_TESTED, DECOYS, POOLED = 1_500, 20, 7, 10_000
# The log of a sound cell's error is linear in `usual_terms`. tests/benchmarks/calibration.py fits these.
USUAL = (2.22, -3.87, -3.58, 0.34, 0.86)
BLURRING = 0.45  # of the distant span: wider beads predict worse


class Prediction(NamedTuple):
    error: float  # how often a decoy lies closer than a contact: 0.5 is chance
    missed: float  # the share of contacts that the model places at random
    contacts: int


def distant_span(contacts: Contacts) -> int:
    """The span from which a cis contact tells of the overall shape."""
    return max(1, min(FAR, max(each.end - each.start for each in contacts.chromosomes) // SHORT_CHAIN))


def is_distant(contacts: Contacts, spans: float = 1) -> np.ndarray:
    """Copies count as one chromosome, or an end of unknown phase would pass for trans to its known neighbour."""
    chromosome, span = _chromosomes(contacts), abs(contacts.pos2 - contacts.pos1)
    return (chromosome[contacts.chrom1] != chromosome[contacts.chrom2]) | (span > spans * distant_span(contacts))


def distant_density(contacts: Contacts) -> float:
    """Real distant contacts for each distant span of the chains."""
    length = sum(each.end - each.start for each in contacts.chromosomes)
    return float(contacts.weighted_count[is_distant(contacts)].sum() * distant_span(contacts) / length)


def unknown_share(laid_out: Contacts) -> float:
    """Of the ends: those that may lie on either of two copies."""
    return float(_unknown(laid_out).mean())


def predict(trials: Sequence[tuple[Structure, Contacts, Contacts | None]]) -> Prediction | None:
    """Each trial has a model, contacts on its chains to test it with, and those that it saw if they are others.

    A contact counts once for each seen neighbour in the map. Those that have one are real, a sound model places them
    however few there are, and thinning favours no part of the map. So the error tells more of the cell than of its
    depth. None if there are too few.
    """
    losses, lengths, neighbours = np.concatenate([_losses(*trial) for trial in trials], axis=1)
    if len(losses) < FEWEST_TESTED:
        return None
    # Half of such contacts lose to most decoys. So do some that merely touch loosely, but those are not long.
    missed = 2 * np.mean((losses > 0.5) & (lengths > STRETCHED * np.median(lengths)))
    return Prediction(float(np.average(losses, weights=neighbours)), float(missed), len(losses))


def usual_error(contacts: Contacts, bins: Bins) -> float:
    """Of a sound cell with as many contacts, when halves of them are folded on `bins`."""
    return float(np.exp(np.dot(USUAL, usual_terms(contacts, bins))))


def usual_terms(contacts: Contacts, bins: Bins) -> list[float]:
    """Of depth, two: the error grows as contacts get fewer, until only the densest patches are left to test."""
    width, density = bins.resolution / distant_span(contacts), distant_density(contacts)
    return [1 / (1 + density), np.exp(-density), 1, np.log1p((width / BLURRING) ** 2), unknown_share(contacts)]


def _losses(model: Structure, tested: Contacts, seen: Contacts | None) -> np.ndarray:
    """With two more rows: the contacts' lengths in the model, and how many seen neighbours each has."""
    rows = _credible(tested)
    tiles = _tiles(tested[rows])
    known = np.sort(tiles if seen is None else _tiles(seen[_credible(seen)]))
    neighbours = np.searchsorted(known, tiles, "right") - np.searchsorted(known, tiles) - (seen is None)
    chosen = np.flatnonzero(neighbours)
    chosen = chosen[:: len(chosen) // MOST_TESTED + 1]
    rows = rows[chosen]
    pool = np.append(rows, np.arange(0, len(tested), len(tested) // POOLED + 1))
    links = _links(model, tested[pool])
    losses = held_out_losses(links, DECOYS, first=len(rows))
    return np.stack([losses, links[np.arange(len(rows))].distances(), neighbours[chosen]])[:, ~np.isnan(losses)]


def _credible(contacts: Contacts) -> np.ndarray:
    return np.flatnonzero(is_distant(contacts, APART) & (contacts.weight is None or contacts.weight >= CREDIBLE))


def _tiles(contacts: Contacts) -> np.ndarray:
    """The square of the map that each contact lies in, whichever copies it joins."""
    side = distant_span(contacts)
    first = _chromosomes(contacts) * (max(each.end for each in contacts.chromosomes) // side + 1)
    x, y = first[contacts.chrom1] + contacts.pos1 // side, first[contacts.chrom2] + contacts.pos2 // side
    return pair_keys(np.minimum(x, y), np.maximum(x, y))


def _chromosomes(contacts: Contacts) -> np.ndarray:
    """A number for each chain, which homologues share."""
    return np.unique([name for name, _ in split_copies(contacts.names)], return_inverse=True)[1]


def _links(model: Structure, laid_out: Contacts) -> Links:
    """An end of unknown phase is on its chain or the next."""
    chains = np.arange(len(laid_out.names))
    homes = np.column_stack([np.tile(chains, 2), np.append(chains, np.minimum(chains + 1, chains[-1]))])
    home = np.stack([laid_out.chrom1, laid_out.chrom2]) + len(chains) * _unknown(laid_out)
    return Links(model, homes, home, np.stack([laid_out.pos1, laid_out.pos2]), laid_out.count)


def _unknown(laid_out: Contacts) -> np.ndarray:
    if laid_out.phase1 is None:
        return np.zeros((2, 1), bool)
    return np.array([laid_out.phase1, laid_out.phase2]) == -1
