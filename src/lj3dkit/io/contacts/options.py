"""What to read, and how."""

import os
import re
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from typing import Any

from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, Chromosome, copy_name, name_key
from lj3dkit.sizes import LONGEST, parse_size

FILE_OPTIONS = ("chrom_sizes", "exclude", "bins")
SCAFFOLDS = "scaffolds and organelles"
_SCAFFOLD = re.compile(
    r"(m|mt|mito|pt|pltd|ebv|hs37d5|un|u|uextra)[ab]?$|un[_\d]|n[tw]_\d|(gl|jh|k[binqvz]|m[lu])\d{6}|nc_007605|nc_012920"
    r"|.*(_random|_alt|_fix|_decoy|_hap\d|_patch|scaffold|contig|mitochondri|unplaced|unloc)"
)


def is_scaffold(name: str) -> bool:
    """Whether a name is that of an unplaced or alternative sequence, or of an organelle's genome."""
    return _SCAFFOLD.match(name_key(name)) is not None


def parent_key(name: str) -> str:
    """The `name_key` of the chromosome of which `name` may be a copy."""
    key = name_key(name)
    return key[:-1] if key[-1:] in COPY_SUFFIXES else key


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_contacts`, as plain values that TOML can hold."""

    format: str | None = None  #: The name of a reader; recognised if absent.
    chrom: tuple[str, ...] = ()  #: The chromosomes to use. It names the chromosome of a file that names none.
    region: str | None = None  #: The region to use, 0-based and half-open, such as "chr1:10Mb-40Mb".
    assembly: str | None = None  #: A source of chromosome sizes, such as "mm10".
    chrom_sizes: str | None = None  #: A file of `name length` rows.
    exclude: str | None = None  #: A BED file; contacts with an end in it are dropped.
    bins: str | None = None  #: A BED file of the bins of a matrix or an index list.
    cell: str | None = None  #: The cell to read from a file that holds several.
    pool: bool = False  #: Sum the cells of an input that holds several.
    cell_column: tuple[str, ...] = ()  #: The columns that name cells, by header or number; "none"; found if absent.
    balance: str | None = None  #: The stored weights to apply to a cooler or .hic file; "none" for raw counts.
    min_mapq: int = 1  #: The least mapping quality of both ends, in files that list it.
    scaffolds: bool = False  #: Keep scaffolds and organelle genomes.

    def __post_init__(self) -> None:
        for name in ("chrom", "cell_column"):
            groups = value if isinstance(value := getattr(self, name), list | tuple | range) else [value]
            words = (word.strip() for group in groups for word in str(group).split(","))
            object.__setattr__(self, name, tuple(dict.fromkeys(map(copy_name, words) if name == "chrom" else words)))
        for name in ("format", "region", "assembly", "chrom_sizes", "exclude", "bins", "cell", "balance"):
            value = getattr(self, name)
            if not isinstance(value, str | os.PathLike | None):
                raise InputError(f"the option {name} must be text, not {value!r}")
            object.__setattr__(self, name, value if value is None else str(value))
        object.__setattr__(self, "format", self.format and self.format.lower())
        if not isinstance(self.min_mapq, Integral) or self.min_mapq < 0:
            raise InputError(f"--min-mapq must be a whole number, 0 or more, not {self.min_mapq!r}")
        for name in ("pool", "scaffolds"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"the option {name} must be true or false, not {value!r}")

    @classmethod
    def given(cls, options: dict[str, Any]) -> "ReadOptions":
        """From keyword arguments, where None stands for the default."""
        known = [field.name for field in fields(cls)]
        if strange := sorted(options.keys() - known):
            raise InputError(f"{strange[0]!r} is not an option for reading contacts; they are {', '.join(known)}")
        return cls(**{name: value for name, value in options.items() if value is not None})

    @property
    def weights(self) -> str | None:
        """The weights that `balance` names, if any."""
        return None if (self.balance or "none").lower() == "none" else self.balance

    @cached_property
    def window(self) -> Chromosome | None:
        """The region, parsed."""
        if self.region is None:
            return None
        match = re.fullmatch(r"(.+):([^:]+?)(?:-|\u2013|\.\.)([^:]+)", self.region.strip())
        if not match:
            raise InputError(f"{self.region!r} is not a region; write it as chr1:10Mb-40Mb, or use --chrom")
        start, end = parse_size(match[2], least=0), parse_size(match[3])
        if end <= start:
            raise InputError(f"the region {self.region} must end after it starts")
        return Chromosome(copy_name(match[1].strip()), end, start)

    @cached_property
    def chosen(self) -> tuple[str, ...]:
        """The chromosomes that `chrom` and `region` name, each once."""
        names = (*([self.window.name] if self.window else []), *self.chrom)
        return tuple({name_key(name): name for name in names}.values())

    def leaves_out(self, name: str, phased: bool = False) -> str | None:
        """Why a chromosome is not to be used, if it is not."""
        if self.chosen:
            return None if any(means(chosen, name, phased) for chosen in self.chosen) else "other chromosomes"
        return SCAFFOLDS if not self.scaffolds and is_scaffold(name) else None

    def stretch(self, name: str) -> tuple[int, int]:
        """The start and end of what is wanted of a chromosome; (0, 0) if nothing is."""
        if self.leaves_out(name):
            return 0, 0
        window = self.window
        return (window.start, window.end) if window and means(window.name, name, False) else (0, LONGEST)


def means(chosen: str, name: str, phased: bool) -> bool:
    """`chr1` means itself and its copies. Where ends carry phases, `chr1a` means `chr1`."""
    return name_key(chosen) in (name_key(name), parent_key(name)) or (phased and parent_key(chosen) == name_key(name))
