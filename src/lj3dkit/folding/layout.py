"""The stage `copies`: the chains to fold, and the contacts on them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lj3dkit.capabilities import SharesHaplotypes, can
from lj3dkit.contacts import Contacts
from lj3dkit.copies import Copies, PhasingTask, has_unknown_ends, on_copies
from lj3dkit.errors import InputError, PluginError, blame
from lj3dkit.folding.problem import Problem
from lj3dkit.folding.recipe import Recipe
from lj3dkit.genome import COPY_SUFFIXES
from lj3dkit.io.contacts import ReadOptions

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 1000  # of the known ends, to tell how well the unknown ones are inferred
ASSIGNED = 0.75  # as in Dip-C: a contact is put on two copies if their state is at least this likely


@dataclass(frozen=True, eq=False)
class Layout:
    copies: Copies
    contacts: Contacts  # its chromosomes are the chains
    hidden: np.ndarray | None = None  # (2, contacts): known ends that are held out, if the fold is to infer the others


def lay_out(contacts: Contacts, recipe: Recipe, is_cell: bool) -> Layout:
    settings, phaser = recipe.settings, recipe["phaser"]
    reading = ReadOptions.given(settings.reading)
    one_copy = reading.chosen and any(reading.leaves_out(n + copy) for n in contacts.names for copy in COPY_SUFFIXES)
    needs_chances = bool(one_copy) or not can(recipe["imputer"].plugin, SharesHaplotypes)
    task = PhasingTask(contacts, settings.ploidy, settings.single_copy, is_cell, needs_chances, settings.seed)
    with blame(phaser.owner):
        copies = phaser.plugin.phase(task)
        if not isinstance(copies, Copies) or (copies.only is None) != (copies.contacts.phase1 is None):
            raise PluginError("`phase` must return lj3dkit.Copies, with `only` exactly if its contacts have phases")
        laid_out = copies.laid_out()
        if copies.chances is not None:
            chances = _checked_chances(copies.chances, laid_out)
            sure = chances.max(axis=1) >= ASSIGNED
            laid_out = on_copies(laid_out[sure], chances[sure].argmax(axis=1))
        elif has_unknown_ends(laid_out) and needs_chances:
            raise PluginError("it left ends unknown, though the task `needs_chances`")
    if has_unknown_ends(laid_out):
        return _holding_out(copies, settings.seed)
    wanted = [chain for chain, name in enumerate(laid_out.names) if not (one_copy and reading.leaves_out(name))]
    if not wanted:
        raise InputError(
            f"there is no copy {reading.chosen[0]}: the chains of this cell are {', '.join(laid_out.names)}"
        )
    placed = on_copies(laid_out)
    return Layout(copies, placed if len(wanted) == len(placed.names) else placed.among(wanted))


def infer_haplotypes(layout: Layout, problem: Problem, xyz: np.ndarray) -> Layout:
    """With the chances that the model `xyz` gives, if they were left to the fold, and contacts on the likeliest."""
    copies, hidden, imputer = layout.copies, layout.hidden, problem.recipe["imputer"]
    if hidden is None or copies.only is None:
        return layout
    level = replace(problem.unimputed, present=xyz)
    with blame(imputer.owner):
        chance = _checked_chances(imputer.plugin.haplotypes(level), problem.contacts).reshape(-1, 2, 2)
    contacts, phases = copies.contacts, _phases(copies.contacts)
    on_second = np.stack([chance[:, 1].sum(axis=1), chance[:, :, 1].sum(axis=1)])
    right = np.where(phases == 1, on_second, 1 - on_second)[hidden]
    for end, chrom in enumerate((contacts.chrom1, contacts.chrom2)):
        by_copy, held = np.moveaxis(chance, 1 + end, 1), np.flatnonzero(hidden[end])  # a view
        by_copy[held] += 1e-12
        by_copy[held, 1 - phases[end, held]] = 0
        lone = copies.only[chrom] == 1  # it was folded as haplotype 0
        by_copy[lone] = by_copy[lone, ::-1]
    chance = (chance / chance.sum(axis=(1, 2), keepdims=True)).reshape(-1, 4)
    accuracy = {
        "held_out_ends": len(right),
        "held_out_accuracy": float(np.mean(np.sign(right - 0.5) + 1) / 2) if len(right) else None,
        "assigned": float((chance.max(axis=1) >= ASSIGNED).mean()),
    }
    return Layout(
        replace(copies, chances=chance, accuracy=accuracy), on_copies(copies.laid_out(), chance.argmax(axis=1))
    )


def accuracy_note(accuracy: Mapping[str, Any]) -> str:
    checked = "too few ends are phased to check that"
    if accuracy["held_out_ends"]:
        checked = "{held_out_accuracy:.1%} of {held_out_ends:,} held-out phases came out right".format(**accuracy)
    sure = f"with a chance of {ASSIGNED} or more for {accuracy['assigned']:.1%} of contacts"
    return f"Haplotypes were inferred, {sure}; {checked}."


def lone_haplotypes(copies: Copies) -> dict[str, int]:
    """The haplotype of each chromosome with one copy, where nine in ten of its phased ends agree."""
    contacts, chrom = copies.contacts, np.stack([copies.contacts.chrom1, copies.contacts.chrom2])
    zero, one = (np.bincount(chrom[_phases(contacts) == phase], minlength=len(contacts.names)) for phase in (0, 1))
    known = zip(contacts.names, zero, one, strict=True)
    return {name: int(b > a) for name, a, b in known if name in copies.single and max(a, b) > 9 * min(a, b)}


def _holding_out(copies: Copies, seed: int) -> Layout:
    contacts, phases = copies.contacts, _phases(copies.contacts)
    paired = np.asarray(copies.only)[np.stack([contacts.chrom1, contacts.chrom2])] < 0
    known, hidden = np.flatnonzero((phases >= 0) & paired), np.zeros_like(paired)
    count = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(known)))
    hidden.flat[np.random.default_rng(seed).choice(known, count, replace=False)] = True
    phase1, phase2 = np.where(hidden, np.int8(-1), phases)
    return Layout(copies, replace(copies, contacts=replace(contacts, phase1=phase1, phase2=phase2)).laid_out(), hidden)


def _phases(contacts: Contacts) -> np.ndarray:
    return np.array([contacts.phase1, contacts.phase2])


def _checked_chances(chances: np.ndarray, contacts: Contacts) -> np.ndarray:
    chances = np.array(chances, np.float64, order="C")
    if chances.shape != (len(contacts), 4) or not np.allclose(chances @ np.ones(4), 1) or chances.min() < 0:
        raise PluginError("it must give, per contact, four chances that add up to 1")
    return chances
