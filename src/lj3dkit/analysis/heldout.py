"""Held-out error: how often a decoy pair of loci lies closer in a structure than a real contact does.

That is 1 - AUC: 0.5 is chance and 0 is perfect. A decoy has its contact's chromosomes and, within a chromosome, its
genomic separation, so a structure earns nothing for distance decay or for territories alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lj3dkit.analysis.influence import Influence
from lj3dkit.analysis.loci import Links
from lj3dkit.analysis.scores import ScoreValue

NEAR, FAR = 300_000, 2_000_000
BANDS = ("near", "far", "trans")  # 0.3-2 Mb apart; further; on different chromosomes
DECOYS = 240_000  # per band, for a sampling error of about 0.001
_AT_ONCE = 30_000


def held_out_error(links: Links) -> dict[str, float]:
    """The error in each band that has contacts, and their numbers as `n_near`, `n_far` and `n_trans`."""
    return {each.name: each.value for each in held_out_scores(links)}


def held_out_scores(links: Links) -> Iterator[ScoreValue]:
    """`held_out_error`, with each contact's influence."""
    rng, pool = np.random.default_rng(1), _Pool(links)
    cis, separation = links.is_cis, np.abs(links.position[1] - links.position[0])
    members = cis & (separation > NEAR) & (separation <= FAR), cis & (separation > FAR), ~cis
    for name, member in zip(BANDS, members, strict=True):
        if not member.any():
            continue
        band = links[member]
        # Evenly spaced along the cumulative count, so that each contact gets its share of the decoys.
        total = band.weight.cumsum()
        rows = np.searchsorted(total, (np.arange(DECOYS) + 0.5) * total[-1] / DECOYS)
        chosen, slots = np.unique(rows, return_inverse=True)
        band = band[chosen]
        lengths, lost, tried = band.distances(), np.zeros(len(band)), np.zeros(len(band))
        for part in np.split(slots, DECOYS // _AT_ONCE):
            decoys, valid = pool.decoys(band[part], name != "trans", rng)
            slot = part[valid]
            lost += np.bincount(slot, (1 + np.sign(lengths[slot] - decoys[valid].distances())) / 2, len(band))
            tried += np.bincount(slot, minlength=len(band))
        if tried.any():
            error = lost.sum() / tried.sum()
            # A row that counts several contacts is as many draws, but no more than it has decoys.
            draws = np.maximum(np.minimum(band.weight, tried), 1)
            influence = Influence.of(band, (lost - error * tried) / tried.sum() / np.sqrt(draws))
            yield ScoreValue(name, float(error), influence=influence)
        else:
            yield ScoreValue(name, np.nan)
        yield ScoreValue(f"n_{name}", round(total[-1]))


def held_out_losses(links: Links, decoys: int = 8, first: int | None = None) -> np.ndarray:
    """Per link, the share of its decoys that lie closer than it does; NaN if none fits on its chromosome.

    The same links get the same decoys in any structure, so two structures can be compared link by link.
    With `first`, only that many links are scored, and the others just lend their ends to decoys.
    """
    rng, pool, losses = np.random.default_rng(1), _Pool(links), np.full(len(links), np.nan)[:first]
    for cis in (True, False):
        if len(rows := np.flatnonzero(links.is_cis[:first] == cis)):
            drawn, valid = pool.decoys(links[np.tile(rows, decoys)], cis, rng)
            lost = valid & (drawn.distances() < np.tile(links[rows].distances(), decoys))
            tried = valid.reshape(decoys, -1).sum(axis=0)
            losses[rows] = lost.reshape(decoys, -1).sum(axis=0) / np.where(tried, tried, np.nan)
    return losses


class _Pool:
    """The ends of the contacts themselves, so that decoys too avoid what cannot be mapped."""

    def __init__(self, links: Links) -> None:
        home, position = links.home.ravel(), links.position.ravel()
        self.position = position[np.lexsort((position, home))]
        self.size = np.bincount(home, minlength=len(links.homes))
        self.first = self.size.cumsum() - self.size

    def decoys(self, real: Links, cis: bool, rng: np.random.Generator) -> tuple[Links, np.ndarray]:
        """A decoy for each link, and whether it fits on its chromosome."""
        first, size = self.first[real.home], self.size[real.home]
        position = self.position[first + (rng.random(size.shape) * size).astype(np.int64)]
        valid = np.ones(len(real), bool)
        if cis:
            position[1] = position[0] + (real.position[1] - real.position[0]) * rng.choice([-1, 1], len(real))
            valid = (position[1] >= self.position[first[1]]) & (position[1] <= self.position[first[1] + size[1] - 1])
        return replace(real, position=position), valid
