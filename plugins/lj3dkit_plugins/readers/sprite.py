import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import lj3dkit
from lj3dkit import reading
from lj3dkit.reading import ContactFile, Stream

# `chr1:100`, or RD-SPRITE's `DPM[+]_chr1:100-200`, where RPM and BPM mark RNA and beads.
_READ = re.compile(r"(?:([A-Z]+)\[.*\]_)?([^\s:]+):(\d{1,12})(?:-\d+)?")
_MOST_READS = 1000  # the usual limit: larger clusters are clumps of nuclei


@dataclass(frozen=True)
class Sprite:
    """SPRITE: a cluster's name, then its reads. Each pair of DNA reads in a cluster of up to 1,000 is a contact."""

    example = "DPM1.Y1.Odd1\tchr1:100\tchr1:9000\tchr2:500\n"

    def sniff(self, file: ContactFile) -> float:
        rows = [_reads(line) if ":" in line else [] for _, line in file.top if not reading.is_comment(line)]
        return reading.BY_NAMES * (2 * sum(bool(row) and all(map(_READ.fullmatch, row)) for row in rows) > len(rows))

    def stream(self, file: ContactFile) -> Stream:
        return reading.row_stream(file, _pairs(file))


def _reads(line: str) -> list[str]:
    """The fields after the cluster's name, if it has one."""
    fields = re.findall(r'(?:\[[^\]\t]*\]|[^\s,;"])+', line)
    return fields if fields and "chr" in fields[0].lower() and _READ.fullmatch(fields[0]) else fields[1:]


def _pairs(file: ContactFile) -> Iterator[tuple[str, ...]]:
    clusters = large = 0
    for number, line in file.lines():
        reads = [] if reading.is_comment(line) else [_READ.fullmatch(read) for read in _reads(line)]
        if not (clusters or any(reads)):  # a title
            continue
        if not all(reads):
            raise reading.line_error(file.path, number, "expected a cluster's name, then reads such as chr1:100")
        loci = [read.group(2, 3) for read in reads if read and read[1] in (None, "DPM", "DNA")]
        clusters, large = clusters + bool(reads), large + (len(loci) > _MOST_READS)
        if len(loci) <= _MOST_READS:
            yield from (first + second for first, second in combinations(loci, 2))
    left_out = f", but for {large:,} clusters of over {_MOST_READS:,} reads" if large else ""
    file.notes.append(f"The file has {clusters:,} clusters, and each pair of reads in one is a contact{left_out}.")


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    register("sprite", Sprite)
