"""Lists that name chromosomes, and give bin indices in place of positions."""

import re
from collections.abc import Iterator

import numpy as np

import lj3dkit
from lj3dkit import InputError, reading
from lj3dkit.reading import POINTS, Block, ContactFile, Labels

_RAMANI_ASSEMBLIES = {"human": "hg19", "mouse": "mm10"}
_RAMANI_NAME = re.compile(r"_(\d{4,9})\.matrix", re.IGNORECASE)


class ChromosomeBins(reading.TableReader):
    """scHiCTools' `chr1 bin1 chr2 bin2 count`, with bins from 0 on each chromosome. Only --format chooses it."""

    layouts, base = (f"{POINTS} count", POINTS, "chrom pos1 pos2 count", "chrom pos1 pos2"), 0

    def sniff(self, file: ContactFile) -> float:
        return 0

    def blocks(self, file: ContactFile, roles: list[str]) -> Iterator[Block]:
        return (_as_bins(block, _width(file, file.resolution)) for block in super().blocks(file, roles))


class Ramani(reading.TableReader):
    """sci-Hi-C's `bin1 bin2 count normalised chr1 chr2`, with bins from 0 across the genome.

    Their width ends the file's name, as in CELL_500000.matrix. The genome is hg19 for `human_chr1` and mm10 for
    `mouse_chr1`, unless --assembly or --chrom-sizes gives another.
    """

    layouts, base = ("pos1 pos2 count number chrom1 chrom2",), 0

    def sniff(self, file: ContactFile) -> float:
        # Normalised counts of 1.0 would pass for positions, and so would bins under a header.
        return (1.5 if _RAMANI_NAME.search(file.path.name) else 1.1) * super().sniff(file)

    def blocks(self, file: ContactFile, roles: list[str]) -> Iterator[Block]:
        named = _RAMANI_NAME.search(file.path.name)
        width = _width(file, int(named[1]) if named else file.resolution)
        for block in super().blocks(file, roles):
            for end in "12":
                first, stop = _bins_of(file, block.columns[f"chrom{end}"], width)
                index = block.columns[f"pos{end}"]
                block.refuse(
                    (index < first) | (index >= stop),
                    f"this bin of {reading.format_size(width)} does not lie on its chromosome; give the genome that "
                    "was binned with --assembly, or its chromosomes in their order with --chrom-sizes",
                )
                block.columns[f"pos{end}"] = index - first
            yield _as_bins(block, width)


def _width(file: ContactFile, width: int | None) -> int:
    if width is None:
        raise InputError(f"{file.path} does not say how wide its bins are; give --resolution")
    return width


def _as_bins(block: Block, width: int) -> Block:
    for end in "12":
        start = block.columns[f"start{end}"] = np.minimum(block.columns.pop(f"pos{end}"), 10**12 // width + 1) * width
        block.columns[f"end{end}"] = start + width
    return block


def _bins_of(file: ContactFile, chrom: Labels, width: int) -> np.ndarray:
    """The first bin of each row's chromosome, and one past its last. Each species counts from 0."""
    options, ranges = file.options, []
    for name in chrom.words:
        species = reading.species_of(name)
        is_asked = species in (None, reading.species_of(f"{options.assembly}_1"))
        assembly = options.assembly if is_asked else _RAMANI_ASSEMBLIES.get(species or "")
        sizes = reading.assembly_sizes(assembly) if assembly else {}
        sizes = reading.read_chrom_sizes(options.chrom_sizes) if options.chrom_sizes else sizes
        keys = {
            reading.name_key(key): size for key, size in sizes.items() if reading.species_of(key) in (None, species)
        }
        edges = np.cumsum([0, *(-(-size // width) for size in keys.values())])
        place = list(keys).index(key) if (key := reading.name_key(name)) in keys else None
        ranges.append((0, 0) if place is None else edges[place : place + 2])
    return np.array(ranges)[chrom.codes].T


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    register("chromosome-bins", ChromosomeBins)
    register("ramani", Ramani)
