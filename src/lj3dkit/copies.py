"""How many copies each chromosome has, and contacts laid out on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts, pair_keys
from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES


@dataclass(frozen=True, eq=False)
class PhasingTask:
    """What a phaser is asked."""

    contacts: Contacts
    ploidy: int | None = None  # as the user said, or None
    single_copy: tuple[str, ...] | None = None  # likewise, the chromosomes that have one copy
    is_cell: bool = True  # False for a population, or under a method for one
    needs_chances: bool = False  # the fold cannot infer unknown ends, so the phaser must
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Copies:
    """A phaser's answer. Contacts without phase columns are folded on the chromosomes that they name."""

    contacts: Contacts
    only: np.ndarray | None = None  # with phases, per chromosome: -1 for two copies, else the haplotype of its one
    chances: np.ndarray | None = None  # per contact, of the states 00, 01, 10 and 11; None leaves them to the fold
    accuracy: Mapping[str, Any] | None = None  # of those chances, as `haplotypes` in a summary
    arbitrary: tuple[str, ...] = ()  # the chromosomes for which nothing tells which copy is `a`
    found: Mapping[str, Any] = field(default_factory=dict)  # goes into the summary, under `copies`
    notes: tuple[str, ...] = ()

    def laid_out(self) -> Contacts:
        """With a chain per copy. An end of phase -1 is on its chain or the next; others are where they belong."""
        contacts = self.contacts
        if self.only is None or contacts.phase1 is None or contacts.phase2 is None:
            return contacts
        paired = self.only < 0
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
        """The chromosomes of a diploid cell that have one copy."""
        return [] if self.only is None else [self.contacts.names[index] for index in np.flatnonzero(self.only >= 0)]


def has_unknown_ends(laid_out: Contacts) -> bool:
    return bool(np.any(laid_out.phase1 == -1) or np.any(laid_out.phase2 == -1))


def on_copies(laid_out: Contacts, state: np.ndarray | int = 0) -> Contacts:
    """Plain contacts between chains, with unknown ends put as `state` (0-3, for 00, 01, 10, 11) says."""
    if laid_out.phase1 is None:
        return laid_out
    chrom1 = laid_out.chrom1 + ((laid_out.phase1 == -1) & (state >= 2))
    chrom2 = laid_out.chrom2 + ((laid_out.phase2 == -1) & (state % 2 == 1))
    flip = chrom1 > chrom2
    pos1, pos2 = np.where(flip, laid_out.pos2, laid_out.pos1), np.where(flip, laid_out.pos1, laid_out.pos2)
    chrom1, chrom2 = np.minimum(chrom1, chrom2), np.maximum(chrom1, chrom2)
    plain = replace(laid_out, chrom1=chrom1, pos1=pos1, chrom2=chrom2, pos2=pos2, phase1=None, phase2=None)
    return plain[np.lexsort((pos2, pos1, pair_keys(chrom1, chrom2)))]
