"""The assembly of a structure, from the lengths of its chains."""

from lj3dkit.genome import Bins, name_key, named_copies
from lj3dkit.io.contacts.assemblies import assembly_sizes

COMMON_ASSEMBLIES = ("hg19", "hg38", "hs1", "mm9", "mm10", "mm39")


def assembly_of(bins: Bins) -> str | None:
    """The common assembly in which most chains end exactly where their chromosomes do."""
    keys, ends = [name_key(name) for name, _ in named_copies(bins.names)], bins.end[bins.offsets[1:] - 1].tolist()
    for assembly in COMMON_ASSEMBLIES:
        sizes = assembly_sizes(assembly)
        if 2 * sum(sizes.get(key) == end for key, end in zip(keys, ends, strict=True)) > len(keys):
            return assembly
    return None
