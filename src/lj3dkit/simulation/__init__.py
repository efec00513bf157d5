"""Cells whose true structure is known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, Bins, Chromosome, name_key
from lj3dkit.io.contacts import ReadOptions
from lj3dkit.io.contacts.assemblies import assembly_column, find_assembly
from lj3dkit.simulation.nucleus import grow_nucleus
from lj3dkit.simulation.sampling import draw_contacts
from lj3dkit.sizes import parse_size
from lj3dkit.structure import Structure

__all__ = ["Cell", "draw_contacts", "simulate"]

MAX_BEADS = 1_000_000
MAX_CHROMOSOMES = 1_000


class Cell(NamedTuple):
    truth: Structure
    contacts: Contacts


def simulate(
    chromosomes: int | Sequence[Chromosome] = 4,
    *,
    length: int | str = "80Mb",
    assembly: str | None = None,
    resolution: int | str = "100kb",
    depth: int = 10_000,
    false_rate: float = 0.0,
    ploidy: int = 1,
    sex: str = "female",
    phased: float = 0.1,
    within: float | None = None,
    duplicates: float = 0.0,
    uneven: float = 0.0,
    doublet: float = 0.0,
    seed: int = 0,
) -> Cell:
    """A random nucleus and contacts drawn from it.

    A number of `chromosomes` gives chr1, chr2, ..., chrX, from `length` down to half of it; an `assembly` gives its
    own instead. A diploid cell has two copies of each (`chr1a`, `chr1b`), but a male has one X and one Y.
    `draw_contacts` explains the other arguments.
    """
    if ploidy not in (1, 2):
        raise InputError(f"the ploidy must be 1 or 2, not {ploidy}")
    if sex not in ("female", "male"):
        raise InputError(f"the sex must be female or male, not {sex!r}")
    if sex == "male" and ploidy == 1:
        raise InputError("a male cell has an X and a Y, so it is diploid; add --ploidy 2")
    if assembly is not None:
        chromosomes = _assembled(assembly)
    elif isinstance(chromosomes, int):
        chromosomes = _karyotype(chromosomes, parse_size(length, least=1000))
    copies = [
        Chromosome(chromosome.name + suffix, chromosome.end, chromosome.start)
        for chromosome in chromosomes
        for suffix in _copy_suffixes(chromosome.name, ploidy, sex)
    ]
    bins = Bins.regular(copies, parse_size(resolution))
    if len(bins) > MAX_BEADS:
        raise InputError(f"{len(bins):,} beads are past the limit of {MAX_BEADS:,}; choose a coarser --resolution")
    rng = np.random.default_rng(seed)
    truth = grow_nucleus(bins, rng)
    faults = {"false_rate": false_rate, "duplicates": duplicates, "uneven": uneven, "doublet": doublet}
    return Cell(truth, draw_contacts(truth, depth, phased=phased, within=within, seed=rng, **faults))


def _karyotype(count: int, longest: int) -> list[Chromosome]:
    if not 1 <= count <= MAX_CHROMOSOMES:
        raise InputError(f"the number of chromosomes must lie between 1 and {MAX_CHROMOSOMES:,}, not {count}")
    names = [*(f"chr{number}" for number in range(1, count)), "chrX"]
    lengths = np.linspace(longest, longest / 2, count)
    return [*map(Chromosome, names, map(int, lengths)), Chromosome("chrY", longest // 4)]


def _assembled(assembly: str) -> list[Chromosome]:
    """Its whole chromosomes. dm3 lists their heterochromatin apart."""
    if find_assembly(assembly) is None:
        raise InputError(f"unknown assembly {assembly!r}; give one such as hg38 or mm10")
    sizes, leaves_out = assembly_column(assembly, "sizes"), ReadOptions().leaves_out
    return [Chromosome(name, int(size)) for name, size in sizes.items() if not (leaves_out(name) or "Het" in name)]


def _copy_suffixes(name: str, ploidy: int, sex: str) -> tuple[str, ...]:
    if name_key(name) == "y" and sex == "female":
        return ()
    single = ploidy == 1 or (sex == "male" and name_key(name) in ("x", "y"))
    return ("",) if single else COPY_SUFFIXES
