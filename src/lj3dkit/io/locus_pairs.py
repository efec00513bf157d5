"""The pairs of loci that the user wants measured."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from lj3dkit.errors import InputError
from lj3dkit.genome import find_chromosomes
from lj3dkit.io.text import read_table
from lj3dkit.sizes import parse_size

MOST_PAIRS = 200_000


class LocusPair(NamedTuple):
    chrom1: str
    pos1: int
    chrom2: str
    pos2: int

    def chains(self, names: tuple[str, ...]) -> list[tuple[int, int]]:
        """Every way to place the pair on the copies of its chromosomes. On one chromosome it stays on one copy."""
        return _chain_pairs(self.chrom1, self.chrom2, names)


@lru_cache(maxsize=4096)
def _chain_pairs(chrom1: str, chrom2: str, names: tuple[str, ...]) -> list[tuple[int, int]]:
    first, second = find_chromosomes(chrom1, names), find_chromosomes(chrom2, names)
    return list(zip(first, second, strict=True) if first == second else product(first, second))


def chosen_pairs(pairs: Iterable[Sequence[str]], file: str | Path | None) -> list[LocusPair]:
    """From pairs of texts such as chr1:10Mb, and from a BEDPE file. An interval stands for its middle."""
    chosen = []
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"{pair!r} is not a pair of loci; write it as ('chr1:10Mb', 'chr2:35Mb')")
        chosen.append(LocusPair(*_locus(pair[0]), *_locus(pair[1])))
    if file is not None:
        chosen += _read_bedpe(file)
    if len(chosen) > MOST_PAIRS:
        raise InputError(f"{len(chosen):,} pairs of loci are past the limit of {MOST_PAIRS:,}; choose fewer")
    return chosen


def _locus(text: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+):([^:-]+)(?:-([^:-]+))?", str(text).strip())):
        raise InputError(f"{text!r} is not a locus; write it as chr1:10Mb or chr1:10Mb-11Mb")
    return match[1].strip(), (parse_size(match[2], least=0) + parse_size(match[3] or match[2], least=0)) // 2


def _read_bedpe(path: str | Path) -> list[LocusPair]:
    table = read_table(path)
    if table.width != 4 and table.width < 6:
        raise InputError(
            f"{path} should have rows of `chrom1 start1 end1 chrom2 start2 end2` or `chrom1 pos1 chrom2 pos2`"
        )
    ends = []
    for chrom, start, end in ((0, 1, 1), (2, 3, 3)) if table.width == 4 else ((0, 1, 2), (3, 4, 5)):
        ends += [table.texts(chrom), ((table.integers(start) + table.integers(end)) // 2).tolist()]
    return list(map(LocusPair._make, zip(*ends, strict=True)))
