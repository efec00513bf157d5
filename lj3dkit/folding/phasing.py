"""Haplotypes read off a folded structure, with their accuracy on known phases that the fold did not see."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.contracts import Level
from lj3dkit.errors import PluginError, blame
from lj3dkit.folding.copies import Copies, on_copies
from lj3dkit.folding.job import Job
from lj3dkit.folding.recipe import Recipe
from lj3dkit.result import Haplotypes

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 1000  # of the known ends
ASSIGNED = 0.75  # as in Dip-C: a contact is put on two copies if their state is at least this likely


def infers_haplotypes(recipe: Recipe) -> bool:
    return hasattr(recipe["imputer"].instance, "haplotypes")


def has_unknown_ends(laid_out: Contacts) -> bool:
    return bool(np.any(laid_out.phase1 == -1) or np.any(laid_out.phase2 == -1))


@dataclass(frozen=True, eq=False)
class Phasing:
    copies: Copies
    hidden: np.ndarray  # (2, contacts): the known ends that are held out

    @classmethod
    def hold_out(cls, copies: Copies, seed: int) -> "Phasing":
        contacts = copies.contacts
        paired = copies.only[np.stack([contacts.chrom1, contacts.chrom2])] < 0
        known = np.flatnonzero((_phases(contacts) >= 0) & paired)
        count = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(known)))
        hidden = np.zeros_like(paired)
        hidden.flat[np.random.default_rng(seed).choice(known, count, replace=False)] = True
        return cls(copies, hidden)

    def to_fold(self) -> Contacts:
        phase1, phase2 = np.where(self.hidden, np.int8(-1), _phases(self.copies.contacts))
        return replace(self.copies, contacts=replace(self.copies.contacts, phase1=phase1, phase2=phase2)).laid_out()

    def conclude(self, job: Job, xyz: np.ndarray) -> tuple[Contacts, Haplotypes, dict[str, Any]]:
        """The contacts on their likeliest copies, every contact's chances, and figures for the summary."""
        chance = _ask_imputer(job, replace(job.counts(job.bins.resolution), xyz=xyz))
        contacts, phases = self.copies.contacts, _phases(self.copies.contacts)
        on_second = np.stack([chance[:, 1].sum(axis=1), chance[:, :, 1].sum(axis=1)])
        right = np.where(phases == 1, on_second, 1 - on_second)[self.hidden]
        for end, chrom in enumerate((contacts.chrom1, contacts.chrom2)):
            by_copy = np.moveaxis(chance, 1 + end, 1)  # a view
            held = np.flatnonzero(self.hidden[end])
            by_copy[held] += 1e-12
            by_copy[held, 1 - phases[end, held]] = 0
            # A lone copy was folded as haplotype 0.
            lone = self.copies.only[chrom] == 1
            by_copy[lone] = by_copy[lone, ::-1]
        chance = (chance / chance.sum(axis=(1, 2), keepdims=True)).reshape(-1, 4)
        figures = {
            "held_out_ends": len(right),
            "held_out_accuracy": float(np.mean(np.sign(right - 0.5) + 1) / 2) if len(right) else None,
            "assigned": float((chance.max(axis=1) >= ASSIGNED).mean()),
        }
        return on_copies(self.copies.laid_out(), chance.argmax(axis=1)), Haplotypes(contacts, chance), figures


def phasing_note(figures: dict[str, Any]) -> str:
    checked = "too few ends are phased to check that"
    if figures["held_out_ends"]:
        checked = f"{figures['held_out_accuracy']:.1%} of {figures['held_out_ends']:,} held-out phases came out right"
    sure = f"with a chance of {ASSIGNED} or more for {figures['assigned']:.1%} of contacts"
    return f"Haplotypes were inferred, {sure}; {checked}."


def surely_placed(laid_out: Contacts, haplotypes: Haplotypes) -> Contacts:
    """The contacts whose copies are likely enough, on those copies."""
    sure = haplotypes.chances.max(axis=1) >= ASSIGNED
    return on_copies(laid_out[sure], haplotypes.chances[sure].argmax(axis=1))


def _phases(contacts: Contacts) -> np.ndarray:
    return np.array([contacts.phase1, contacts.phase2])


def _ask_imputer(job: Job, level: Level) -> np.ndarray:
    """Chances by (contact, copy of the first end, copy of the second)."""
    imputer = job.recipe["imputer"]
    with blame(imputer.owner):
        chance = np.array(imputer.instance.haplotypes(level), np.float64, order="C")
        if chance.shape != (len(level.contacts), 4) or not np.allclose(chance @ np.ones(4), 1) or chance.min() < 0:
            raise PluginError("`haplotypes` must return, per contact, four chances that add up to 1")
    return chance.reshape(-1, 2, 2)
