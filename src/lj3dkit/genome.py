"""Chromosomes, their copies, and the bins that become beads. Intervals are 0-based and half-open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.sizes import format_size

COPY_SUFFIXES = ("a", "b")  # haplotype 0 (Dip-C's paternal) and haplotype 1
MAX_BEADS = 5_000_000
UNNAMED = "unnamed"  # the chromosome of a file that names none
# Only in brackets may the mark follow any name: `chr_M` and `contig_a` are not copies.
_COPY = re.compile(
    r"(?P<chromosome>(.*chr)?(\d+[LR]?|[WXYZ]|[IVX]+)|.+(?=\())"
    r"((?P<first>\((a|pat|paternal)\)|[._:|-](a|p|h(ap)?1)|[._:|-]?pat(ernal)?)"
    r"|\((b|mat|maternal)\)|[._:|-](b|m|h(ap)?2)|[._:|-]?mat(ernal)?)",
    re.IGNORECASE,
)
# What may stand before a chromosome's name where reads were mapped to two genomes.
_SPECIES = {
    "human": r"human|homo_sapiens|hsap|hg\d\d|hs1|grch\d\d|(t2t-)?chm13",
    "mouse": r"mouse|mus_musculus|mmus|mm\d+|(grcm|ncbim)\d\d",
    "rat": r"rat|rn\d",
    "chimpanzee": r"chimp|pantro\d",
    "chicken": r"chicken|galgal\d",
    "zebrafish": r"zebrafish|(danrer|grcz)\d+",
    "fly": r"fly|drosophila|dmel|(dm|bdgp)\d",
    "worm": r"worm|ce\d\d|wbcel235",
    "yeast": r"yeast|saccer\d",
}
_PREFIX = re.compile("(" + "|".join(f"(?P<{name}>{words})" for name, words in _SPECIES.items()) + ")[._-]+(?=.)", re.I)


@dataclass(frozen=True)
class Chromosome:
    """A chromosome, one copy of it (`chr1a`), or the part of it that is in use."""

    name: str
    end: int
    start: int = 0


def copy_name(name: str) -> str:
    """`1(pat)`, `1.a` and `1-P` as `1a`; the other copy as `1b`; other names as they are."""
    match = _COPY.fullmatch(name)
    return match["chromosome"] + COPY_SUFFIXES[match["first"] is None] if match else name


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """What `chr1`, `Chr1`, `mm10_chr1` and `1` have in common; likewise `chr1a` and `1(pat)`."""
    return copy_name(name[prefix.end() :] if (prefix := _PREFIX.match(name)) else name).lower().removeprefix("chr")


@lru_cache(maxsize=1 << 16)
def species_of(name: str) -> str | None:
    """The species that stands before a chromosome's name, or whose assembly does."""
    prefix = _PREFIX.match(name)
    return next((species for species in _SPECIES if prefix[species]), None) if prefix else None


def find_chromosomes(name: str, names: Sequence[str]) -> list[int]:
    """Indices of what `name` means among `names`: itself in any spelling, or else its copies."""
    exact, by_key = _indexed(tuple(names))
    if name in exact:
        return [exact[name]]
    key = name_key(name)
    return [*by_key.get(key, ())] or sorted(index for suffix in COPY_SUFFIXES for index in by_key.get(key + suffix, ()))


@lru_cache(maxsize=8)
def _indexed(names: tuple[str, ...]) -> tuple[dict[str, int], dict[str, list[int]]]:
    """Callers look up thousands of scaffolds in turn."""
    by_key: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        by_key.setdefault(name_key(name), []).append(index)
    return {name: index for index, name in enumerate(names)}, by_key


def split_copies(names: Sequence[str]) -> list[tuple[str, int]]:
    """(chromosome, haplotype) per name. A suffix counts only when both copies exist; else the haplotype is -1."""
    names = [copy_name(name) for name in names]
    present = set(names)
    return [
        (name[:-1], COPY_SUFFIXES.index(name[-1]))
        if name[-1:] in COPY_SUFFIXES and all(name[:-1] + suffix in present for suffix in COPY_SUFFIXES)
        else (name, -1)
        for name in names
    ]


def named_copies(names: Sequence[str]) -> list[tuple[str, int]]:
    """As `split_copies`; but beside paired chromosomes, a lone `chrXb` is a copy too, as in a male."""
    copies = split_copies(names)
    if all(haplotype < 0 for _, haplotype in copies):
        return copies
    return [(haplotype < 0 and lone_copy(name)) or (name, haplotype) for name, haplotype in copies]


def lone_copy(name: str) -> tuple[str, int] | None:
    """(chromosome, haplotype), if `name` can be that of one copy, as `chrXb` can."""
    is_copy = copy_name(f"{name[:-1]}.{name[-1:]}") == name and name[-1:] in COPY_SUFFIXES
    return (name[:-1], COPY_SUFFIXES.index(name[-1])) if is_copy else None


@dataclass(frozen=True, eq=False)
class Bins:
    """The locus of every bead. Chain `c` holds beads `offsets[c]` to `offsets[c + 1]`, ascending along the genome."""

    names: tuple[str, ...]
    offsets: np.ndarray  # int64, one more than there are chains
    start: np.ndarray  # int64 per bead
    end: np.ndarray  # int64 per bead
    resolution: int  # the usual width

    @classmethod
    def regular(cls, chromosomes: Sequence[Chromosome], resolution: int) -> "Bins":
        """Bins that start at multiples of `resolution` and cover each chromosome."""
        spans = [range(c.start // resolution * resolution, c.end, resolution) for c in chromosomes]
        lengths = [len(span) for span in spans]
        if sum(lengths) > MAX_BEADS:
            raise InputError(
                f"a resolution of {format_size(resolution)} needs {sum(lengths):,} beads and the limit is "
                f"{MAX_BEADS:,}; choose a coarser --resolution, or a part of the genome with --chrom or --region"
            )
        start = np.concatenate([np.arange(span.start, span.stop, span.step, dtype=np.int64) for span in spans])
        end = np.minimum(start + resolution, np.repeat([c.end for c in chromosomes], lengths))
        return cls(tuple(c.name for c in chromosomes), np.cumsum([0, *lengths]), start, end, resolution)

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def chain(self) -> np.ndarray:
        """The chain index of each bead."""
        return np.repeat(np.arange(len(self.names), dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def centre(self) -> np.ndarray:
        """The midpoint of each bin, in base pairs."""
        return (self.start + self.end) / 2

    @cached_property
    def slices(self) -> list[slice]:
        """The beads of each chain."""
        return [slice(*ends) for ends in pairwise(self.offsets.tolist())]

    @cached_property
    def bonds(self) -> np.ndarray:
        """Every bead that is bonded to the next one."""
        return np.flatnonzero(self.chain[:-1] == self.chain[1:]).astype(np.int32)

    def bead_at(self, chain: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The last bead that starts at or before each position, or else the chain's first."""
        chain = np.asarray(chain, np.intp)  # indexing would convert it each time
        first = self.offsets.take(chain)
        if self._is_regular:
            bead = first + (position - self.start[self.offsets[:-1]].take(chain)) // self.resolution
        else:
            bead = np.searchsorted(_along_genome(self.chain, self.start), _along_genome(chain, position), "right") - 1
        return np.minimum(np.maximum(bead, first), (self.offsets[1:] - 1).take(chain)).astype(np.int32)

    def straddle(self, chain: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The beads whose centres lie before and after each position, and how far (0-1) it is toward the second."""
        bead = self.bead_at(chain, position)
        before = np.maximum(bead - (position < self.centre[bead]), self.offsets[chain])
        after = np.minimum(before + 1, self.offsets[1:][chain] - 1)
        span = np.maximum(self.centre[after] - self.centre[before], 1)
        return before, after, np.clip((position - self.centre[before]) / span, 0, 1)

    def interpolate(self, values: np.ndarray, chain: np.ndarray, position: np.ndarray) -> np.ndarray:
        """Rows of `values` (one per bead, such as coordinates) at any loci, linear between bead centres."""
        before, after, share = self.straddle(chain, position)
        return values[before] + share[:, None] * (values[after] - values[before])

    @cached_property
    def _is_regular(self) -> bool:
        return bool((np.diff(self.start)[self.bonds] == self.resolution).all())


def _along_genome(chain: np.ndarray, position: np.ndarray) -> np.ndarray:
    return (np.asarray(chain, np.int64) << 41) + np.asarray(position, np.int64)
