"""Tells a single cell from a population, and so chooses the method for contacts that came without --method."""

import math
from typing import Literal, NamedTuple

import numpy as np

from lj3dkit.analysis.patchiness import TILE, Patchiness, patchiness
from lj3dkit.contacts import Contacts
from lj3dkit.folding.resolution import FEWEST_BEADS, FILLED, genome_length
from lj3dkit.genome import Bins
from lj3dkit.registry import Registry
from lj3dkit.settings import Settings

Origin = Literal["cell", "population", "unclear"]

# The most patchiness that a population shows and the least that a cell does, in tiles of 500 kb. Compartments whose
# frequencies differ sixfold give 1.5, and a cell that touches a third of the tiles gives 3. Between chromosomes,
# centromeres and active regions gather in every cell, yet each chromosome of one cell meets only a few others.
WITHIN, BETWEEN = (1.5, 3.0), (4.0, 16.0)
# In a genome as small as a fly's, a cell's patches are small too. In such tiles both measures have the second bounds.
SMALL_GENOME, SMALL_TILE = 500_000_000, 40_000
SURE = 3.0  # standard deviations
MOST_PER_MB_IN_A_CELL = 16_000  # 4,000 restriction fragments in four copies, each ligated at both ends
NARROW = 25_000  # such a bin has about ten contacts in the deepest cells, and most of them with its neighbours


class Classification(NamedTuple):
    kind: Origin
    reason: str


def choose_method(contacts: Contacts, settings: Settings, registry: Registry) -> tuple[str, Origin, tuple[str, ...]]:
    """The method to use, what the contacts seem to be, and a note."""
    is_pool = settings.reading.get("pool") and not settings.reading.get("cell")
    kind, reason = Classification("population", "the cells are pooled") if is_pool else classify(contacts)
    if settings.method is not None:
        if kind != ("cell" if registry.get("method", settings.method).thing.consensus else "population"):
            return settings.method, kind, ()
        advice = f"which {settings.method} is not meant for; try --method {registry.default_method(kind)}"
        return settings.method, kind, (f"The contacts look like a {kind}'s, {advice}.",)
    method = registry.default_method("population" if kind == "population" else "cell")
    return method, kind, (f"The method is {method}: {reason}.",)


def classify(contacts: Contacts) -> Classification:
    """By how the distant contacts cluster, within chromosomes and between them. In doubt they are a cell's."""
    contacts = contacts.covered()
    length, unit = genome_length(contacts), contacts.bin_size or 1
    within, between = patchiness(contacts)
    votes = {_vote(within, *WITHIN), _vote(between, *BETWEEN)} - {None}
    if votes != {"cell"} and length <= SMALL_GENOME and 2 * unit <= SMALL_TILE and contacts.uneven_bins is None:
        small = patchiness(contacts, SMALL_TILE)
        if "cell" in {_vote(each, *BETWEEN) for each in small}:
            votes, (within, between) = {"cell"}, small
        elif not any(each.expected >= 1 and each.excess(each.observed, BETWEEN[1]) < -SURE for each in small):
            votes = set()  # such patches are not ruled out
    measured = " and ".join(
        f"{each.ratio:.1f} times {where}"
        for each, where in ((within, "within chromosomes"), (between, "between chromosomes"))
        if each.expected and max(each.observed, each.expected) >= SURE**2
    )
    pattern = f"against chance, they fall together {measured}"
    if votes == {"cell"}:
        return Classification("cell", f"distant contacts cluster in patches, as a single cell's do ({pattern})")
    if votes == {"population"}:
        return Classification("population", f"distant contacts spread out, as a population's do ({pattern})")
    if len(contacts) > MOST_PER_MB_IN_A_CELL * length / 1e6 > MOST_PER_MB_IN_A_CELL / 100:
        return Classification(
            "population", "more pairs of loci are in contact than the DNA of a single cell could join"
        )
    width = max(length // FEWEST_BEADS, unit)
    if (width <= NARROW and _is_filled(contacts, width)) or (unit > 1 and _is_filled(contacts, unit)):
        return Classification("population", "most pairs of its bins have a contact, which a single cell's seldom do")
    doubt = f"fit neither pattern clearly ({pattern})" if measured else "are too few to tell a cell from a population"
    return Classification("unclear", f"its distant contacts {doubt}, so it is taken for a cell; --method changes that")


def _vote(found: Patchiness, most_of_population: float, least_of_cell: float) -> Origin | None:
    """One kind, if the count rules out the other."""
    blur = min(1, math.sqrt(TILE / found.tile))  # wide tiles average patches away
    low, high = (1 + (bound - 1) * blur for bound in (most_of_population, least_of_cell))
    enough = max(SURE**2, math.sqrt(low * high) * found.expected)
    if found.trimmed >= enough and found.excess(found.trimmed, low) > SURE:
        return "cell"
    spread_out = found.expected >= SURE**2 and found.excess(found.observed, high) < -SURE and found.ratio <= low
    return "population" if spread_out else None


def _is_filled(contacts: Contacts, width: int) -> bool:
    """Whether most pairs of bins within chromosomes have a contact."""
    bins = Bins.regular(contacts.chromosomes, width)
    pairs = contacts.binned(bins)
    pairs = pairs[bins.chain[pairs.first] == bins.chain[pairs.second]]
    mapped = np.maximum(np.bincount(bins.chain, pairs.per_bead(len(bins)) > 0), np.diff(bins.offsets) // 2)
    return len(pairs) > FILLED * max((mapped * (mapped - 1) / 2).sum(), math.comb(FEWEST_BEADS // 2, 2))
