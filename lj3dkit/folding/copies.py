"""How many copies each chromosome has, and contacts laid out on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, find_chromosomes, split_copies

# A chromosome is taken for one copy if next to none of its phased ends name a second haplotype, or if it has next to no
# phased ends: one copy has no heterozygous sites.
MINORITY = 0.1
SCARCE = 0.1
FEWEST_PHASED = 4


@dataclass(frozen=True, eq=False)
class Copies:
    """Phased contacts, and for each of their chromosomes: -1 for two copies, or else the haplotype of its only one."""

    contacts: Contacts
    only: np.ndarray

    def laid_out(self) -> Contacts:
        """With a chain per copy. An end of phase -1 is on its chain or the next; others are where they belong."""
        contacts, paired = self.contacts, self.only < 0
        assert contacts.phase1 is not None and contacts.phase2 is not None
        chromosomes = tuple(
            replace(chromosome, name=chromosome.name + suffix)
            for chromosome, two in zip(contacts.chromosomes, paired, strict=True)
            for suffix in (COPY_SUFFIXES if two else ("",))
        )
        if len({chromosome.name for chromosome in chromosomes}) < len(chromosomes):
            raise InputError("some chromosomes are named like another's copy (chr1a beside chr1); rename them")
        first_chain = (np.cumsum(1 + paired) - 1 - paired).astype(np.int16)
        phase1, phase2 = contacts.phase1 * paired[contacts.chrom1], contacts.phase2 * paired[contacts.chrom2]
        chrom1, chrom2 = first_chain[contacts.chrom1] + (phase1 == 1), first_chain[contacts.chrom2] + (phase2 == 1)
        return replace(contacts, chromosomes=chromosomes, chrom1=chrom1, chrom2=chrom2, phase1=phase1, phase2=phase2)

    @property
    def single(self) -> list[str]:
        return [name for name, only in zip(self.contacts.names, self.only, strict=True) if only >= 0]


def find_copies(
    contacts: Contacts, ploidy: int | None, single_copy: Sequence[str] | None, notes: list[str]
) -> Copies | None:
    """None for contacts that are to be folded on the chromosomes that they name."""
    label = contacts.source.path or "the input"
    if contacts.phase1 is None or contacts.phase2 is None or ploidy == 1:
        if any(copy >= 0 for _, copy in split_copies(contacts.names)):
            if ploidy == 1:
                raise InputError(f"{label} names its chromosomes by copy, so it is diploid; leave out --ploidy 1")
        elif ploidy == 2 or single_copy is not None:
            raise InputError(
                f"two copies cannot be told apart: no contact in {label} has a phase, or --ploidy is 1. Give contacts "
                "with haplotypes (Dip-C .con, or pairs with phase0 and phase1), or leave out --ploidy and --single-copy"
            )
        elif contacts.phase1 is not None:
            notes.append("The phases were ignored, as --ploidy 1 asks: each chain is a blend of two homologues.")
        return None
    chrom, phase = np.append(contacts.chrom1, contacts.chrom2), np.append(contacts.phase1, contacts.phase2)
    unknown, zero, one = (np.bincount(chrom[phase == p], minlength=len(contacts.names)) for p in (-1, 0, 1))
    phased, ends = zero + one, unknown + zero + one
    if single_copy is None:
        single = (np.minimum(zero, one) <= MINORITY * phased) | (phased < SCARCE * ends * phased.sum() / ends.sum())
        single |= (phased < FEWEST_PHASED) & (unknown > 0)
    else:
        single = np.zeros(len(contacts.names), bool)
        for name in (name for name in single_copy if name.lower() != "none"):
            if not (found := find_chromosomes(name, contacts.names)):
                raise InputError(f"--single-copy {name} is not among the chromosomes: {', '.join(contacts.names)}")
            single[found] = True
    copies = Copies(contacts, np.where(single, one > zero, -1))
    why = "as asked" if single_copy is not None else "as their phases show no second one; --single-copy overrides this"
    notes.append(
        f"{phased.sum() / ends.sum():.1%} of contact ends are phased. "
        + (
            f"One copy is folded of {', '.join(copies.single)}, {why}."
            if single.any()
            else "Every chromosome has two copies."
        )
    )
    return copies


def one_copy_notes(contacts: Contacts) -> list[str]:
    """For a cell whose contacts say nothing of haplotypes."""
    if contacts.phase1 is not None or any(name[-1:] in COPY_SUFFIXES for name in contacts.names):
        return []
    return [
        "The contacts have no phases, so one copy of each chromosome was assumed. In a diploid cell each chain "
        "(but a male's X and Y) is then a blend of two homologues, and not the shape of either."
    ]


def on_copies(laid_out: Contacts, state: np.ndarray | int = 0) -> Contacts:
    """Plain contacts between chains, with unknown ends put as `state` (0-3, for 00, 01, 10, 11) says."""
    chrom1 = laid_out.chrom1 + ((laid_out.phase1 == -1) & (state >= 2))
    chrom2 = laid_out.chrom2 + ((laid_out.phase2 == -1) & (state % 2 == 1))
    flip = chrom1 > chrom2
    pos1, pos2 = np.where(flip, laid_out.pos2, laid_out.pos1), np.where(flip, laid_out.pos1, laid_out.pos2)
    chrom1, chrom2 = np.minimum(chrom1, chrom2), np.maximum(chrom1, chrom2)
    plain = replace(laid_out, chrom1=chrom1, pos1=pos1, chrom2=chrom2, pos2=pos2, phase1=None, phase2=None)
    return plain[np.lexsort((pos2, pos1, chrom1.astype(np.int32) << 16 | chrom2))]
