"""Chromosome sizes from a file or an assembly."""

import tomllib
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files

from lj3dkit.errors import InputError
from lj3dkit.genome import name_key, species_of
from lj3dkit.io.contacts.options import ReadOptions, parent_key
from lj3dkit.io.contacts.rows import Stream
from lj3dkit.io.text import read_table

SizeOf = Callable[[str], int | None]
HEADER = "the input's header"


def size_sources(stream: Stream, options: ReadOptions) -> dict[str, SizeOf]:
    """Sizes by where they come from, the most trusted first."""
    sources = {options.chrom_sizes: look_up(read_chrom_sizes(options.chrom_sizes))} if options.chrom_sizes else {}
    sources |= {HEADER: look_up(stream.sizes)} if stream.sizes else {}
    if assembly := options.assembly or (not sources and find_assembly(stream.assembly or "")):
        sizes = assembly_sizes(assembly)
        aliases = assembly_column(assembly, "aliases").items()
        sources[assembly] = look_up(sizes | {a: sizes[name_key(name)] for name, own in aliases for a in own.split(",")})
    return sources


def look_up(sizes: Mapping[str, int]) -> SizeOf:
    """In any spelling. A copy is as long as its chromosome."""
    keyed = {(species, name_key(name)): size for name, size in sizes.items() for species in (None, species_of(name))}

    def size_of(name: str) -> int | None:
        keys = ((species, key) for key in (name_key(name), parent_key(name)) for species in (species_of(name), None))
        return next((keyed[key] for key in keys if key in keyed), None)

    return size_of


def read_chrom_sizes(path: str) -> dict[str, int]:
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no chromosome sizes; expected rows of `name length`")
    # A BED file of whole chromosomes has its lengths in the third column.
    lengths = table.integers(2 if table.width > 2 and not table.integers(1).any() else 1)
    sizes, keyed = dict(zip(table.texts(0), lengths.tolist(), strict=True)), dict[tuple[str | None, str], int]()
    for row, (name, length) in enumerate(zip(table.texts(0), lengths.tolist(), strict=True)):
        if length == 0 or keyed.setdefault((species_of(name), name_key(name)), length) != length:
            raise table.error(row, f"{name} needs one length, above 0; expected rows of `name length`")
    return sizes


@cache
def known_assemblies() -> dict[str, dict[str, str]]:
    return tomllib.loads((files(__package__) / "assemblies.toml").read_text(encoding="utf-8"))


def find_assembly(name: str) -> str | None:
    """The usual spelling of an assembly's name, if its sizes are at hand."""
    spellings = {known: f"{known} {about['also']}".lower().split() for known, about in known_assemblies().items()}
    return next((known for known in spellings if name.strip().lower() in spellings[known]), None)


def assembly_column(name: str, column: str) -> dict[str, str]:
    """An assembly's `sizes`, `aliases` or `centromeres`, by chromosome, as UCSC spells it."""
    if (known := find_assembly(name)) is None:
        raise InputError(
            f"unknown assembly {name!r}; choose among {', '.join(known_assemblies())}, or give --chrom-sizes"
        )
    entries = (entry.split(":") for entry in known_assemblies()[known].get(column, "").split())
    return {f"chr{chromosome}": value for chromosome, value in entries}


def assembly_sizes(name: str) -> dict[str, int]:
    """The size of each chromosome, by its `name_key`."""
    return {name_key(chromosome): int(size) for chromosome, size in assembly_column(name, "sizes").items()}


def assemblies_that_fit(reach: Mapping[str, int]) -> list[str]:
    """The assemblies in which every chromosome is at least as long as given, tightest first."""
    sizes = {assembly: look_up(assembly_sizes(assembly)) for assembly in known_assemblies()}
    spare = {assembly: [(sizes[assembly](name) or 0) - reach[name] for name in reach] for assembly in sizes}
    return sorted((assembly for assembly in spare if min(spare[assembly]) >= 0), key=lambda a: sum(spare[a]))
