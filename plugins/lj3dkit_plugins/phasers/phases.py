from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import lj3dkit

# No `run.toml` records the fold that gives the chances, so it must not follow the method's own pace.
PACE = {"schedule.steps": 100, "schedule.effort": 1.3, "schedule.growth": 1.33, "schedule.sweeps": 500}
PACE |= {"schedule.round_steps": 0.4, "schedule.votes": 0, "imputer.finest": False}
# Known phases settle the coarse levels by themselves, so those need no folded start. Chances need no true volumes.
BY_VOTES = {"imputer.phased": 0, "imputer.reach": 2.5, "imputer.sharpening": 0, "imputer.smoothing": 0}
BY_VOTES |= {"crowding.fewest": 0, "crowding.detection": 0, "schedule.gather": False} | PACE


@dataclass(frozen=True)
class GivenPhases:
    """Takes the copies from the phases that the contacts carry; without any, one copy of each chromosome.

    A chromosome has one copy if next to none of its phased ends name a second haplotype, or if it has next to no
    phased ends: one copy has no heterozygous sites.
    """

    minority: float = lj3dkit.parameter(
        0.1, "One copy has at most this share on a second haplotype.", least=0, most=0.5
    )
    scarce: float = lj3dkit.parameter(0.1, "Or under this share of the usual phased ends.", least=0, most=1)
    fewest: int = lj3dkit.parameter(4, "Or fewer phased ends than this.", least=0)

    def phase(self, task: lj3dkit.PhasingTask) -> lj3dkit.Copies:
        contacts = task.contacts
        asks_for_two = task.ploidy == 2 or (task.ploidy is None and task.single_copy is not None)
        if contacts.phase1 is None and asks_for_two and not named_by_copy(contacts):
            single = named_single(task)
            return unphased_copies(task, np.zeros(len(contacts.names), bool) if single is None else single)
        if contacts.phase1 is None or contacts.phase2 is None or task.ploidy == 1:
            return lj3dkit.Copies(replace(contacts, phase1=None, phase2=None), notes=self._as_named(task))
        unknown, zero, one = ends_by_phase(contacts)
        single, why = named_single(task), "as asked"
        if single is None:
            single, why = self.single_by_phases(contacts)[0], "as their phases show no second one"
        arbitrary = tuple(contacts.names[index] for index in np.flatnonzero(~single & (zero + one == 0)))
        copies = lj3dkit.Copies(contacts, np.where(single, one > zero, -1), arbitrary=arbitrary)
        copies = replace(copies, notes=(phases_note(copies, why),))
        if not (task.needs_chances and unknown[~single].any()):
            return copies
        return with_chances(copies, task.seed, by_votes=not arbitrary)

    def single_by_phases(self, contacts: lj3dkit.Contacts) -> tuple[np.ndarray, np.ndarray]:
        """Per chromosome, whether its phases show one copy, and whether that is for want of them."""
        unknown, zero, one = ends_by_phase(contacts)
        phased, ends = zero + one, unknown + zero + one
        silent = ((phased < self.fewest) & (unknown > 0)) | (phased < self.scarce * ends * phased.sum() / ends.sum())
        return silent | (np.minimum(zero, one) <= self.minority * phased), silent

    def _as_named(self, task: lj3dkit.PhasingTask) -> tuple[str, ...]:
        """The notes for contacts that are folded on the chromosomes that they name."""
        contacts, label = task.contacts, task.contacts.source.path or "the input"
        if named_by_copy(contacts):
            if task.ploidy == 1:
                raise lj3dkit.InputError(
                    f"{label} names its chromosomes by copy, so it is diploid; leave out --ploidy 1"
                )
        elif task.single_copy is not None:
            raise lj3dkit.InputError("--ploidy 1 gives every chromosome one copy; leave out --single-copy")
        elif contacts.phase1 is not None:
            return ("The phases were ignored, as --ploidy 1 asks: each chain is a blend of two homologues.",)
        elif task.is_cell and not any(name.endswith(("a", "b")) for name in contacts.names):
            return (
                "The contacts have no phases, so one copy of each chromosome was assumed. In a diploid cell each chain "
                "(but a male's X and Y) is then a blend of two homologues, and not the shape of either.",
            )
        return ()


def ends_by_phase(contacts: lj3dkit.Contacts) -> np.ndarray:
    """(3, chromosomes): the ends of unknown phase, on haplotype 0, and on haplotype 1."""
    count, ends = len(contacts.names), ((contacts.chrom1, contacts.phase1), (contacts.chrom2, contacts.phase2))
    slots = (chrom if phase is None else chrom + count * (phase.astype(np.int32) + 1) for chrom, phase in ends)
    return np.sum([np.bincount(slot, minlength=3 * count) for slot in slots], axis=0).reshape(3, count)


def phases_note(copies: lj3dkit.Copies, why: str) -> str:
    ends, found = ends_by_phase(copies.contacts).sum(axis=1), "Every chromosome has two copies"
    if copies.single:
        found = f"One copy is folded of {', '.join(copies.single)}, {why}; --single-copy changes that"
    return f"{ends[1:].sum() / ends.sum():.1%} of contact ends are phased. {found}."


def named_by_copy(contacts: lj3dkit.Contacts) -> bool:
    return any(copy >= 0 for _, copy in lj3dkit.split_copies(contacts.names))


def unphased_copies(task: lj3dkit.PhasingTask, single: np.ndarray) -> lj3dkit.Copies:
    """Two copies of all but the `single` chromosomes, for contacts that have no phases."""
    unknown = np.full(len(task.contacts), -1, np.int8)
    paired = tuple(name for name, one in zip(task.contacts.names, single, strict=True) if not one)
    copies = lj3dkit.Copies(
        replace(task.contacts, phase1=unknown, phase2=unknown), np.where(single, 0, -1), arbitrary=paired
    )
    return with_chances(copies, task.seed, by_votes=False) if task.needs_chances and paired else copies


def named_single(task: lj3dkit.PhasingTask) -> np.ndarray | None:
    """Per chromosome, whether the user gave it one copy; None if they left that open."""
    if task.single_copy is None:
        return None
    names = task.contacts.names
    single = np.zeros(len(names), bool)
    for name in (name for name in task.single_copy if name.lower() != "none"):
        if not (found := lj3dkit.find_chromosomes(name, names)):
            raise lj3dkit.InputError(f"--single-copy {name} is not among the chromosomes: {', '.join(names)}")
        single[found] = True
    return single


def with_chances(copies: lj3dkit.Copies, seed: int, by_votes: bool) -> lj3dkit.Copies:
    """`copies` with the chances that one fold of both homologues gives, at the resolution that the contacts support."""
    parts: dict[str, Any] = {"start": "chains", "parameters": BY_VOTES} if by_votes else {"parameters": PACE}
    parts |= {"method": "multiscale", "filter": "none", "phaser": "phases"}
    result = lj3dkit.fold(copies.contacts, models=1, seed=seed, single_copy=copies.single or "none", **parts)
    assert result.haplotypes is not None
    return replace(
        copies,
        contacts=result.haplotypes.contacts,
        chances=result.haplotypes.chances,
        accuracy=result.summary["haplotypes"],
    )


@lj3dkit.hookimpl
def register_phasers(register: lj3dkit.Register) -> None:
    register("phases", GivenPhases)
