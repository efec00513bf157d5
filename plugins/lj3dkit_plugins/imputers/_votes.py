"""Which copies a contact joins, judged from the phased contacts around it in the map. Arrays are (state, contact)."""

import numpy as np

import lj3dkit
from lj3dkit_plugins.homologues import FIRST, SECOND

TILINGS = 4  # each with tiles twice as wide as the last
WIDER = 0.2  # what a vote from the next wider tile is worth
BASE_VOTE = 0.002  # the vote that every state has anyway
ROUNDS = 4


def normalised(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum(axis=0)


def prior(contacts: lj3dkit.Contacts, homologues: float) -> np.ndarray:
    """Known ends rule states out, and two homologues seldom touch."""
    assert contacts.phase1 is not None and contacts.phase2 is not None
    allowed = np.ones((4, len(contacts)), bool)
    for phase, copy in ((contacts.phase1, FIRST), (contacts.phase2, SECOND)):
        allowed &= (phase < 0) | (phase == copy)
    return allowed * np.where(np.equal(*_first_copies(contacts)) & (FIRST != SECOND), homologues, 1)


def spans(contacts: lj3dkit.Contacts) -> np.ndarray:
    """In base pairs, whatever the copies; infinite between chromosomes."""
    return np.where(np.equal(*_first_copies(contacts)), np.abs(contacts.pos2 - contacts.pos1), np.inf)


def votes(contacts: lj3dkit.Contacts, homologues: float, tile: int) -> np.ndarray:
    """The share of the other contacts' votes that each state gets. Only contacts with a known end vote."""
    assert contacts.phase1 is not None and contacts.phase2 is not None
    voters = np.flatnonzero((contacts.phase1 >= 0) | (contacts.phase2 >= 0))
    if not len(voters):
        return np.full((4, len(contacts)), 0.25)
    tilings = [_tiles(contacts, tile << scale, scale) for scale in range(TILINGS)]
    worth = WIDER ** np.arange(TILINGS)

    def tallied(ballots: np.ndarray, receivers: np.ndarray | slice) -> np.ndarray:
        boxes = (np.array([np.bincount(t[voters], row, t.max() + 1) for row in ballots]) for t in tilings)
        counts = ((w * box).take(t[receivers], axis=1) for w, box, t in zip(worth, boxes, tilings, strict=True))
        return sum(counts, np.zeros(()))

    before = prior(contacts[voters], homologues)
    ballots = normalised(before)
    for _ in range(ROUNDS):
        ballots = normalised(before * (tallied(ballots, voters) - worth.sum() * ballots + BASE_VOTE))
    total = tallied(ballots, slice(None)) + BASE_VOTE
    total[:, voters] -= worth.sum() * ballots
    return normalised(total)


def _first_copies(contacts: lj3dkit.Contacts) -> tuple[np.ndarray, np.ndarray]:
    """The chain of each end, were it on haplotype 0."""
    return contacts.chrom1 - (contacts.phase1 == 1), contacts.chrom2 - (contacts.phase2 == 1)


def _tiles(contacts: lj3dkit.Contacts, side: int, scale: int) -> np.ndarray:
    """A number for each contact's tile. Tilings are staggered, so that no edge is shared by all of them."""
    shift = int(side * (scale * 0.382 % 1))
    per_chain = max(chromosome.end for chromosome in contacts.chromosomes) // side + 2
    row, column = (
        chain.astype(np.int64) * per_chain + (position + shift) // side
        for chain, position in zip(_first_copies(contacts), (contacts.pos1, contacts.pos2), strict=True)
    )
    return np.unique(row * (per_chain * len(contacts.chromosomes)) + column, return_inverse=True)[1]
