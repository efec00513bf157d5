"""What is wrong with a cell. Each cause is a function that gives a sentence if it finds it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lj3dkit.analysis.cell_cycle import MITOTIC, NEAR, SHORTEST
from lj3dkit.analysis.copy_labels import paired_chains
from lj3dkit.analysis.junctions import find_junctions
from lj3dkit.contacts import Contacts
from lj3dkit.copies import Copies, on_copies
from lj3dkit.folding.prediction import Prediction, distant_density, distant_span, is_distant
from lj3dkit.io.tracks import listed
from lj3dkit.summary import Cause, Finding, Verdict

FEWEST_HELD = 10  # fewer points always superpose well
SPARSE, AMPLE = 0.4, 10  # distant contacts a span: no shape is fixed by fewer, and with more, depth is not the trouble
MANY_FALSE, MANY_FALSE_TRANS, SOME_FALSE = 0.2, 0.5, 0.03
FEWEST_SETS, APART = 3, 0.03  # chromosomes with two copies; the share of their trans contacts that join two sets
# For one copy and for two: the share of missed contacts that counts, and from how many distant contacts a span.
CONTRADICTING, FEWEST_MISSED = {1: (0.03, 2), 2: (0.04, AMPLE)}, 15
MITOTIC_SHARE, MITOTIC_CLIFF = 0.3, 2
MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class Symptoms:
    copies: Copies
    placed: Contacts  # on the chains, as the model has them
    cleaning: Mapping[str, Any]
    held_beads: int
    own: Prediction | None  # of the contacts that the model was folded on
    agreement: Verdict  # as the folds alone would have it
    handicap: str | None = None  # a setting under which a sound cell's contacts may contradict its model too

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The chains of each chromosome that has two."""
        return [*paired_chains(self.placed.names).values()]

    @property
    def are_copies_guessed(self) -> bool:
        return 2 * len(self.copies.arbitrary) > len(self.pairs)


Check = Callable[[Symptoms], str | None]


def _blend(cell: Symptoms) -> str | None:
    if cell.copies.found.get("blend"):
        return "each chain is, or may be, an average of two homologues, and so the shape of neither"
    return None


def _two_sets(cell: Symptoms) -> str | None:
    """Two haploid nuclei pass for one diploid, but for the lack of contacts between them."""
    pairs, contacts = np.array(cell.pairs), cell.placed
    if len(pairs) < FEWEST_SETS or (share := share_between_sets(contacts, pairs)) > APART or _missorted(cell):
        return None
    return (
        f"the chains fall into two sets, each with one of every chromosome, and {share:.1%} of trans contacts join them"
    )


def share_between_sets(contacts: Contacts, pairs: np.ndarray) -> float:
    """Of the trans contacts, when one copy of each of `pairs` of chains goes to either set so that few are."""
    slot = np.full(len(contacts.names), pairs.size)
    slot[pairs.T.ravel()] = np.arange(pairs.size)
    key = slot[contacts.chrom1] * (pairs.size + 1) + slot[contacts.chrom2]
    counts = np.bincount(key, contacts.weighted_count, (pairs.size + 1) ** 2).reshape(pairs.size + 1, -1)[:-1, :-1]
    counts = (counts + counts.T).reshape(2, len(pairs), 2, len(pairs)) * (1 - np.eye(len(pairs)))[:, None]
    alike = counts[0, :, 0] + counts[1, :, 1] - counts[0, :, 1] - counts[1, :, 0]
    side = np.where(np.linalg.eigh(np.sign(alike) * np.sqrt(abs(alike)))[1][:, -1] < 0, -1, 1)
    # A few contacts can be split by chance, so each chromosome is granted two that cross.
    return float(((counts.sum() - side @ alike @ side) / 2 + 4 * len(pairs)) / (counts.sum() + 4 * len(pairs)))


def _missorted(cell: Symptoms) -> str | None:
    """Without phases, copies that were averaged or sorted wrongly look just like a second nucleus."""
    if cell.are_copies_guessed:
        why = "without phases, the copies could not be sorted out"
    elif not cell.pairs and cell.copies.found.get("decided_by") in (None, "user"):
        why = "one copy was folded, but the cell is diploid"
    else:
        return None
    return (evidence := _contradiction(cell)) and f"{evidence}: {why}, or there are two nuclei"


def _two_shapes(cell: Symptoms) -> str | None:
    if _blend(cell) or _missorted(cell) or not (evidence := _contradiction(cell)):
        return None
    return f"{evidence}, as with two nuclei" + ("" if cell.pairs else ", or two homologues folded as one")


def _contradiction(cell: Symptoms) -> str | None:
    """Clustered contacts are real, and those of one nucleus all fit one shape, if they are enough to find it."""
    own, (limit, enough) = cell.own, CONTRADICTING[2 if cell.pairs else 1]
    if own is None or own.missed < max(limit, FEWEST_MISSED / own.contacts) or distant_density(cell.placed) < enough:
        return None
    found = f"{own.missed:.0%} of the credible distant contacts contradict the model"
    return f"{found} (which {cell.handicap} can also cause)" if cell.handicap else found


def _mitotic(cell: Symptoms) -> str | None:
    """Condensed chromosomes are rods: loci touch up to some 12 Mb along one, and hardly further or on another."""
    contacts = cell.copies.contacts
    if max(each.end - each.start for each in contacts.chromosomes) < 4 * MITOTIC:
        return None
    span = np.maximum(abs(contacts.pos2 - contacts.pos1), (contacts.bin_size or 0) // 2)
    kind = np.where(contacts.chrom1 == contacts.chrom2, np.searchsorted([SHORTEST, NEAR, MITOTIC], span), 4)
    _, near, band, beyond, trans = np.bincount(kind, contacts.weighted_count, 5)
    share = band / max(near + band + beyond, 1)
    if share < MITOTIC_SHARE or band < MITOTIC_CLIFF * (beyond + trans + np.sqrt(band)):
        return None
    return f"{share:.0%} of the cis contacts span 2-12 Mb and few reach further, as in condensed chromosomes"


def _junctions(cell: Symptoms) -> str | None:
    """Where most phases are known, an exchange shows even though the other homologues are whole."""
    contacts = cell.copies.contacts
    if contacts.phase1 is not None:
        laid_out = cell.copies.laid_out()
        known = (laid_out.phase1 != -1) & (laid_out.phase2 != -1)
        contacts = on_copies(laid_out[np.asarray(known)]) if np.mean(known) > 0.5 else contacts
    if not (found := find_junctions(contacts, distant_span(contacts))):
        return None
    places = [f"{a}:{x / 1e6:.1f} Mb to {b}:{y / 1e6:.1f} Mb ({count:,} contacts)" for a, x, b, y, count in found]
    where = listed(places, MOST_NAMED)
    return (
        f"contacts join {where} like a bond, as a translocation or a wrong assembly would; the model keeps the chains"
    )


def _no_shape(cell: Symptoms) -> str | None:
    contacts = cell.placed
    if cell.held_beads < FEWEST_HELD:
        return f"only {cell.held_beads} beads have a contact"
    if (trans := contacts.weighted_count[contacts.chrom1 != contacts.chrom2].sum()) < len(contacts.names) - 1:
        number = f"about {trans:.0f}" if trans > 0.5 else "no"
        return f"{number} real contacts join the {len(contacts.names)} chains, which leaves their places open"
    return _counted(contacts) if distant_density(contacts) < SPARSE else None


def _many_false(cell: Symptoms) -> str | None:
    """A cell with few trans contacts has half of them false at a usual rate, which matters only if its fold suffers."""
    overall, trans = (cell.cleaning.get(key) or 0 for key in ("false_share", "false_trans_share"))
    if overall < (SOME_FALSE if trans >= MANY_FALSE_TRANS and cell.agreement != Verdict.WELL else MANY_FALSE):
        return None
    of_trans = f", and {trans:.0%} of the trans ones" * bool(trans)
    return f"about {overall:.0%} of the contacts are false{of_trans}; those that could be told got little weight"


def _unsorted(cell: Symptoms) -> str | None:
    if cell.are_copies_guessed:
        return "the contacts have no phases, and independent folds disagree on which copies they join"
    return None


def _sparse(cell: Symptoms) -> str | None:
    return _counted(cell.placed) if distant_density(cell.placed) < AMPLE else None


def _counted(contacts: Contacts) -> str:
    distant, trans = (
        contacts.weighted_count[rows].sum() for rows in (is_distant(contacts), contacts.chrom1 != contacts.chrom2)
    )
    between = f", {trans:,.0f} of them between chains" * (len(contacts.names) > 1)
    return f"about {distant:,.0f} real contacts join distant loci{between}, and they allow many shapes"


# With the best verdict that each leaves. Of several for one cause, the first that finds it speaks.
FAULTS: tuple[tuple[Cause, Check, Verdict], ...] = (
    (Cause.TOO_FEW, _no_shape, Verdict.POORLY),
    (Cause.MANY_FALSE, _many_false, Verdict.WELL),
    (Cause.BLEND, _blend, Verdict.POORLY),
    (Cause.BLEND, _missorted, Verdict.POORLY),
    (Cause.TWO_NUCLEI, _two_sets, Verdict.POORLY),
    (Cause.TWO_NUCLEI, _two_shapes, Verdict.POORLY),
    (Cause.MITOTIC, _mitotic, Verdict.PARTLY),
    (Cause.JUNCTION, _junctions, Verdict.PARTLY),
)
# Why folds disagree, unless there are two nuclei.
REASONS: tuple[tuple[Cause, Check], ...] = ((Cause.TOO_FEW, _sparse), (Cause.BLEND, _unsorted))


def diagnose(cell: Symptoms) -> list[tuple[Finding, Verdict]]:
    found: dict[Cause, tuple[Finding, Verdict]] = {}
    for cause, check, best in FAULTS:
        if cause not in found and (text := check(cell)):
            found[cause] = Finding(name=cause, text=text), best
    for cause, check in REASONS if cell.agreement == Verdict.POORLY and Cause.TWO_NUCLEI not in found else ():
        if cause not in found and (text := check(cell)):
            found[cause] = Finding(name=cause, text=text), Verdict.WELL
    return [*found.values()]
