"""Tells a single cell from a population, and so chooses the method for contacts that came without --method."""

import math
from typing import Literal, NamedTuple

from lj3dkit.analysis.patchiness import TILE, Patchiness, patchiness
from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.folding.resolution import FEWEST_BEADS, FILLED, genome_length
from lj3dkit.genome import Bins
from lj3dkit.registry import Registry
from lj3dkit.settings import Settings

Origin = Literal["cell", "population", "sparse", "unclear"]

# The most patchiness that a population shows and the least that a cell does, in tiles of 500 kb. Compartments whose
# frequencies differ sixfold give 1.5, and a cell that touches a third of the tiles gives 3. Between chromosomes,
# centromeres and active regions gather in every cell, yet each chromosome of one cell meets only a few others.
WITHIN, BETWEEN = (1.5, 3.0), (4.0, 16.0)
SURE = 3.0  # standard deviations
MOST_PER_MB_IN_A_CELL = 16_000  # 4,000 restriction fragments in four copies, each ligated at both ends
NARROW = 25_000  # such a bin has about ten contacts in the deepest cells, and most of them with its neighbours


class Finding(NamedTuple):
    kind: Origin
    reason: str


def choose_method(contacts: Contacts, settings: Settings, registry: Registry) -> tuple[str, Origin, tuple[str, ...]]:
    """The method to use, what the contacts seem to be, and a note."""
    kind, reason = classify(contacts)
    if settings.method is not None:
        if kind != ("cell" if registry.get("method", settings.method).thing.consensus else "population"):
            return settings.method, kind, ()
        advice = f"which {settings.method} is not meant for; try --method {registry.default_method(kind)}"
        return settings.method, kind, (f"The contacts look like a {kind}'s, {advice}.",)
    if kind == "unclear" and settings.presume is None:
        raise InputError(
            f"cannot tell whether {contacts.source.path or 'the input'} is a single cell or a population: {reason}; "
            f"give --method {registry.default_method('cell')} for a cell, "
            f"or --method {registry.default_method('population')} for a bulk map"
        )
    method = registry.default_method({"sparse": "cell", "unclear": str(settings.presume)}.get(kind, kind))
    return method, kind, (f"The method is {method}: {reason}.",) * (kind != "unclear")


def classify(contacts: Contacts) -> Finding:
    """By how the distant contacts cluster, within chromosomes and between them."""
    within, between = patchiness(contacts := contacts.covered())
    votes = {_vote(within, *WITHIN), _vote(between, *BETWEEN)} - {None}
    measured = " and ".join(
        f"{each.ratio:.1f} times {where}"
        for each, where in ((within, "within chromosomes"), (between, "between chromosomes"))
        if each.expected and max(each.observed, each.expected) >= SURE**2
    )
    pattern = f"against chance, they fall together {measured}"
    if votes == {"cell"}:
        return Finding("cell", f"distant contacts cluster in patches, as a single cell's do ({pattern})")
    if votes == {"population"}:
        return Finding("population", f"distant contacts spread out, as a population's do ({pattern})")
    if len(contacts) > MOST_PER_MB_IN_A_CELL * genome_length(contacts) / 1e6 > MOST_PER_MB_IN_A_CELL / 100:
        return Finding("population", "more pairs of loci are in contact than the DNA of a single cell could join")
    width = max(genome_length(contacts) // FEWEST_BEADS, contacts.bin_size or 1)
    if width <= NARROW and _is_filled(contacts, width):
        return Finding("population", "its narrow bins have more partners than the DNA of a single cell could join")
    if len(contacts.chromosomes) == 1 and not _is_filled(contacts, width):
        return Finding("sparse", "the contacts are too few to tell a cell from a population, or for any bulk method")
    if measured:
        return Finding("unclear", f"its distant contacts fit neither pattern clearly ({pattern})")
    return Finding("unclear", "it has too few distant contacts")


def _vote(found: Patchiness, most_of_population: float, least_of_cell: float) -> Origin | None:
    """One kind, if the count rules out the other."""
    blur = math.sqrt(TILE / found.tile)  # wide tiles average patches away
    low, high = (1 + (bound - 1) * blur for bound in (most_of_population, least_of_cell))
    enough = max(SURE**2, math.sqrt(low * high) * found.expected)
    if found.trimmed >= enough and found.excess(found.trimmed, low) > SURE:
        return "cell"
    return "population" if found.excess(found.observed, high) < -SURE and found.ratio <= low else None


def _is_filled(contacts: Contacts, width: int) -> bool:
    """Whether most pairs of bins have a contact."""
    bins = Bins.regular(contacts.chromosomes, width)
    pairs = contacts.binned(bins)
    mapped = max(int((pairs.per_bead(len(bins)) > 0).sum()), len(bins) // 2)
    return len(pairs) > FILLED * math.comb(max(mapped, FEWEST_BEADS // 2), 2)
