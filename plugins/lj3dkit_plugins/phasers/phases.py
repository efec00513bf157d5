from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import lj3dkit

# Known phases settle the coarse levels by themselves, so those need no folded start. Chances need no true volumes.
BY_VOTES = {"imputer.coarsest": 2_000_000, "crowding.detection": 0}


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
        if contacts.phase1 is None and asks_for_two and not _named_by_copy(contacts):
            single = named_single(task)
            return unphased_copies(task, np.zeros(len(contacts.names), bool) if single is None else single)
        if contacts.phase1 is None or contacts.phase2 is None or task.ploidy == 1:
            return lj3dkit.Copies(replace(contacts, phase1=None, phase2=None), notes=self._as_named(task))
        chrom, phase = np.append(contacts.chrom1, contacts.chrom2), np.append(contacts.phase1, contacts.phase2)
        unknown, zero, one = (np.bincount(chrom[phase == p], minlength=len(contacts.names)) for p in (-1, 0, 1))
        phased, ends = zero + one, unknown + zero + one
        single, why = named_single(task), "as asked"
        if single is None:
            single = (np.minimum(zero, one) <= self.minority * phased) | ((phased < self.fewest) & (unknown > 0))
            single |= phased < self.scarce * ends * phased.sum() / ends.sum()
            why = "as their phases show no second one; --single-copy overrides this"
        arbitrary = tuple(
            name for name, unnamed in zip(contacts.names, ~single & (phased == 0), strict=True) if unnamed
        )
        copies = lj3dkit.Copies(contacts, np.where(single, one > zero, -1), arbitrary=arbitrary)
        found = (
            f"One copy is folded of {', '.join(copies.single)}, {why}"
            if single.any()
            else "Every chromosome has two copies"
        )
        copies = replace(copies, notes=(f"{phased.sum() / ends.sum():.1%} of contact ends are phased. {found}.",))
        if not (task.needs_chances and unknown[~single].any()):
            return copies
        return with_chances(copies, task.seed, phaser="phases", start="chains", parameters=BY_VOTES)

    def _as_named(self, task: lj3dkit.PhasingTask) -> tuple[str, ...]:
        """The notes for contacts that are folded on the chromosomes that they name."""
        contacts, label = task.contacts, task.contacts.source.path or "the input"
        if _named_by_copy(contacts):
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


def _named_by_copy(contacts: lj3dkit.Contacts) -> bool:
    return any(copy >= 0 for _, copy in lj3dkit.split_copies(contacts.names))


def unphased_copies(task: lj3dkit.PhasingTask, single: np.ndarray) -> lj3dkit.Copies:
    """Two copies of all but the `single` chromosomes, for contacts that have no phases."""
    unknown = np.full(len(task.contacts), -1, np.int8)
    paired = tuple(name for name, one in zip(task.contacts.names, single, strict=True) if not one)
    copies = lj3dkit.Copies(
        replace(task.contacts, phase1=unknown, phase2=unknown), np.where(single, 0, -1), arbitrary=paired
    )
    return with_chances(copies, task.seed, phaser="phases") if task.needs_chances and paired else copies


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


def with_chances(copies: lj3dkit.Copies, seed: int, **parts: Any) -> lj3dkit.Copies:
    """`copies` with the chances that one fold of both homologues gives, at the resolution that the contacts support."""
    single = copies.single or "none"
    result = lj3dkit.fold(
        copies.contacts, method="multiscale", filter="none", models=1, seed=seed, single_copy=single, **parts
    )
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
