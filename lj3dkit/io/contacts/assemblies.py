"""Chromosome sizes from a file, or from the assemblies that bioframe ships."""

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from lj3dkit.errors import InputError
from lj3dkit.genome import name_key
from lj3dkit.io.contacts.options import copy_name, parent_key
from lj3dkit.io.text import read_table

_SYNONYMS = {
    "grch37": "hg19",
    "grch38": "hg38",
    "t2t-chm13": "hs1",
    "chm13": "hs1",
    "ncbim37": "mm9",
    "grcm38": "mm10",
    "grcm39": "mm39",
    "grcz10": "danrer10",
    "grcz11": "danrer11",
    "bdgp6": "dm6",
    "wbcel235": "ce11",
}


def by_key(sizes: Mapping[str, int]) -> dict[str, int]:
    return {name_key(copy_name(name)): size for name, size in sizes.items()}


def size_of(name: str, sizes: Mapping[str, int]) -> int | None:
    """From sizes `by_key`. A copy is as long as its chromosome."""
    return sizes.get(name_key(name), sizes.get(parent_key(name)))


def read_chrom_sizes(path: str) -> dict[str, int]:
    table = read_table(path)
    if not table.rows:
        raise InputError(f"{path} holds no chromosome sizes; expected rows of `name length`")
    # A BED file of whole chromosomes has its lengths in the third column.
    lengths = table.integers(2 if table.width > 2 and not table.integers(1).any() else 1)
    sizes: dict[str, int] = {}
    for row, (name, length) in enumerate(zip(table.texts(0), lengths.tolist(), strict=True)):
        if length == 0 or sizes.setdefault(name_key(copy_name(name)), length) != length:
            raise table.error(row, f"{name} needs one length, above 0; expected rows of `name length`")
    return sizes


def find_assembly(name: str) -> str | None:
    """The usual spelling of an assembly's name, if its sizes are at hand."""
    key = _SYNONYMS.get(name.strip().lower(), name.strip().lower())
    return next((known for known in _files() if known.lower() == key), None)


def assembly_sizes(name: str) -> dict[str, int]:
    """Sizes by the key of each name and alias."""
    known = find_assembly(name)
    if known is None:
        raise InputError(f"unknown assembly {name!r}; choose among {', '.join(_files())}, or give --chrom-sizes")
    table = read_table(_files()[known])
    aliases = table.header.index("aliases") if "aliases" in table.header else table.width
    return {
        name_key(alias): int(fields[1])
        for _, fields in table.rows
        for alias in ",".join([fields[0], *fields[aliases : aliases + 1]]).split(",")
    }


def assemblies_that_fit(reach: Mapping[str, int]) -> list[str]:
    """The assemblies in which every chromosome is at least as long as given, tightest first."""
    slack = {}
    for assembly in _files():
        sizes = assembly_sizes(assembly)
        spare = [(size_of(name, sizes) or 0) - length for name, length in reach.items()]
        if min(spare) >= 0:
            slack[assembly] = sum(spare)
    return sorted(slack, key=slack.__getitem__)


@cache
def _files() -> dict[str, Path]:
    # Importing bioframe would load pandas and matplotlib, which takes longer than folding a chromosome.
    spec = find_spec("bioframe")
    assert spec is not None and spec.origin is not None
    tables = sorted(Path(spec.origin).parent.glob("io/data/*.seqinfo.tsv"))
    return {table.name.split(".")[0]: table for table in tables}
