"""Lists that are known by the pattern of their columns, or by a header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

import lj3dkit
from lj3dkit import reading
from lj3dkit.reading import INTERVALS, POINTS, Block, ContactFile, Stream, TableReader, misfit

_JUICER = "flag chrom1 pos1 integer flag chrom2 pos2 integer"
_JUICER_LONG = f"{_JUICER} mapq1 cigar sequence mapq2 cigar sequence ..."
_HIC_PRO = "read chrom1 pos1 strand chrom2 pos2 strand"
_HIC_PRO_LONG = f"{_HIC_PRO} integer fragment fragment mapq1 mapq2"
_NCC_END = "chrom{0} pos{0} reverse_pos{0} integer integer orientation{0}"
_DIP_C_ROW = re.compile(r'(?=.*[,;])("?[^\s,;"]+[\s,;"]+\d+[\s,;"]+[01.]([\s,;"]+|$)){2}([A-Z]\S*)?', re.I)
MOST_FRAGMENTS = 2_000_000  # of one chromosome, with a four-base cutter
_LONG_CHROMOSOMES = {*map(str, range(17, 23))}  # yeast, whose chromosomes are as short as that, has 16
_LEAST_RUN = 20  # rows in a cell


class TwoColumn(TableReader):
    """SCL's `pos1 pos2`, on one chromosome."""

    layouts = ("pos1 pos2",)

    def sniff(self, file: ContactFile) -> float:
        """A data frame goes by its header, whatever other columns it has."""
        is_named = file.columns and {*reading.named_roles(file.head.header)} - {"other"} == {"pos1", "pos2"}
        return reading.BY_NAMES if is_named else super().sniff(file)

    def columns(self, file: ContactFile) -> reading.Columns:
        header = file.head.header
        return reading.Columns(reading.named_roles(header), 1, header) if file.columns else super().columns(file)


class FourColumn(TableReader):
    """`chr1 pos1 chr2 pos2`, perhaps with a count and a cell; and any table whose header names its columns."""

    layouts: ClassVar[tuple[str, ...]] = (POINTS, f"{POINTS} count", f"{POINTS} word count", f"word {POINTS} count")
    layouts += (f"label {POINTS} count", f"word integer {POINTS} count")  # cells by number, and Higashi's rows

    def sniff(self, file: ContactFile) -> float:
        return reading.BY_NAMES if reading.named_columns(file) else super().sniff(file)

    def stream(self, file: ContactFile) -> Stream:
        roles, is_guess = self.columns(file).roles, not (file.options.format or reading.named_columns(file))
        if "end1" in roles:
            name = "flyamer" if roles[1] == "chrom2" else "bg2" if "count" in roles else "bedpe"
            return replace((Bg2() if "count" in roles else Bedpe()).stream(file), format=name)
        # Dip-C's columns less one. A list has no use for counts of 0, or for a chromosome called 0 or ".".
        is_guess = is_guess and "chrom" not in roles
        if is_guess and any({"0"} <= {w.replace(".", "0") for w in file.head.sample(c)} <= {"0", "1"} for c in (2, 4)):
            cause = "one holds only 0 and 1, like haplotypes. Is a column missing? If not, give --format four-column"
            raise misfit(file.head, cause)
        return super().stream(file)

    def blocks(self, file: ContactFile, roles: list[str]) -> Iterator[Block]:
        blocks = super().blocks(file, roles)
        if file.options.format:
            return blocks
        if "count" in roles and not (file.head.header or file.options.cell_column or "cell" in roles):
            blocks = _without_numbered_cells(file, blocks, roles.index("count") + 1)
        return blocks if file.tagged("chromsize", "chromosome") else _in_base_pairs(file, blocks)


def _in_base_pairs(file: ContactFile, blocks: Iterator[Block]) -> Iterator[Block]:
    """Bin and fragment numbers would pass for base pairs near the start of each chromosome."""
    for index, block in enumerate(blocks):
        if index == 0 and len((columns := block.columns)["pos1"]) >= 50:
            used = np.union1d(np.append(columns["pos1"], 0), columns["pos2"])
            names = {reading.name_key(name) for role in columns if "chrom" in role for name in columns[role].words}
            are_too_short = used[-1] < MOST_FRAGMENTS and len(names) > 1 and names & _LONG_CHROMOSOMES
            if are_too_short or reading.fill_their_range(used, file.resolution):
                raise lj3dkit.InputError(
                    f"the positions of {file.path} reach only {used[-1]:,}, so they look like bin or fragment "
                    "indices. For bins counted from 0, give --format chromosome-bins and --resolution; "
                    f"for base pairs, --format {'one-chromosome' if 'chrom' in columns else 'four-column'}"
                )
        yield block


def _without_numbered_cells(file: ContactFile, blocks: Iterator[Block], column: int) -> Iterator[Block]:
    """Counts go up and down. Where cells were joined, their numbers rise by one after each."""
    rows, steps, last = 0, 0.0, np.zeros(0)
    for block in blocks:
        count = block.columns["count"]
        step = np.diff(np.append(last[-1:], count))
        rows, last = rows + len(count), count[-_LEAST_RUN:]
        steps += step.sum() if ((step == 0) | (step == 1)).all() else np.nan
        yield block
    if 0 < steps < rows / _LEAST_RUN and last[0] == last[-1]:
        raise lj3dkit.InputError(
            f"column {column} of {file.path} only ever rises by one, so it may number {steps + 1:,.0f} cells; give "
            f"--cell-column {column}, or --cell-column none if it holds counts"
        )


class OneChromosome(FourColumn):
    """`chr pos1 pos2`, perhaps with a count and a cell, as BandNorm writes contacts within chromosomes."""

    layouts = (
        "chrom pos1 pos2",
        "chrom pos1 pos2 count",
        "chrom pos1 pos2 count integer",
        "word chrom pos1 pos2 count",
    )

    def sniff(self, file: ContactFile) -> float:
        """The intervals of a BED file or a track do not overlap, and a list that lost `chr2` has no one triangle."""
        if not (sureness := TableReader.sniff(self, file)):
            return 0
        first = int(not reading.is_number(file.head.sample(1)[0]))  # the name of a cell may stand before
        rows = zip(*(file.head.sample(first + column) for column in range(3)), strict=True)
        ends = sorted((name, float(a), float(b)) for name, a, b in rows if a.isdecimal() and b.isdecimal())
        overlaps = sum(a[0] == b[0] and b[1] < a[2] - 1 for a, b in pairwise(ends))
        return 0.9 * sureness * (4 * overlaps > len(ends) and all(start <= end for _, start, end in ends))


class Juicer(TableReader):
    """Juicer's short, medium and long lists, such as merged_nodups.txt. A ninth column in the short one is a weight."""

    layouts = (_JUICER, f"{_JUICER} count", f"read {_JUICER} mapq1 mapq2", _JUICER_LONG)


class ValidPairs(TableReader):
    """HiC-Pro's validPairs. An allele tag such as `1-2` gives phases."""

    layouts = (f"{_HIC_PRO_LONG} allele", f"{_HIC_PRO_LONG} ...", f"{_HIC_PRO} integer allele", f"{_HIC_PRO} ...")

    def blocks(self, file: ContactFile, roles: list[str]) -> Iterator[Block]:
        for block in super().blocks(file, roles):
            for end in (1, 2) if "allele" in roles else ():
                tags = block.columns["allele"]
                # HiC-Pro's 0 is unassigned, and its 3 a conflict.
                words = [{"1": "0", "2": "1"}.get(tag[2 * end - 2 :][:1], ".") for tag in tags.words]
                block.columns[f"phase{end}"] = tags._replace(words=words)
            yield block


class DipC(TableReader):
    """Dip-C's .con: `chr,pos,haplotype` twice."""

    layouts, base = ("chrom1 pos1 phase1 chrom2 pos2 phase2",), 0

    def sniff(self, file: ContactFile) -> float:
        are_legs = [bool(_DIP_C_ROW.fullmatch(line.strip())) for _, line in file.top if not reading.is_comment(line)]
        return 1.2 * reading.BY_PATTERN if sum(are_legs) >= max(1, len(are_legs) // 2) else super().sniff(file)

    def stream(self, file: ContactFile) -> Stream:
        return super().stream(replace(file, blanks=",;\t"))


class Ncc(TableReader):
    """nuc_processing's NCC, old and new. It lists every mapping of a read pair; only pairs with one are kept."""

    layouts = (f"{_NCC_END.format(1)} {_NCC_END.format(2)} group integer integer",)

    def blocks(self, file: ContactFile, roles: list[str]) -> Iterator[Block]:
        """The rows of a group may lie anywhere in an old file, so a first pass reads the groups of all rows."""
        is_new = any("." in group for group in file.head.sample(12))
        code = np.concatenate([block.columns["group"] for block in super().blocks(file, roles)])
        # A new file has N.f, where an N above 0 opens a group and f = 0 switches the row off. An old one has group ids.
        is_active = (code % 1 > 0) | (not is_new)
        group = np.cumsum(code >= 1) if is_new else np.unique(code, return_inverse=True)[1]
        is_ambiguous, done = (np.bincount(group, is_active) > 1)[group], 0
        for block in super().blocks(file, roles):
            columns, rows = block.columns, slice(done, done := done + len(block.columns["group"]))
            block.rejected.update({"switched off": ~is_active[rows], "ambiguous": is_ambiguous[rows]})
            for end in "12":
                is_reverse = columns[f"orientation{end}"].map("-".__eq__)
                columns[f"pos{end}"] = np.where(is_reverse, columns[f"reverse_pos{end}"], columns[f"pos{end}"])
            yield block

    def stream(self, file: ContactFile) -> Stream:
        """Nothing else looks like NCC, so there is no guess to doubt."""
        return super().stream(replace(file, options=replace(file.options, format="ncc")))


class Bg2(TableReader):
    """`chr1 start1 end1 chr2 start2 end2 count`: `cooler dump --join`, miniMDS."""

    layouts, base = (f"{INTERVALS} count", f"{INTERVALS} count balanced"), 0

    def stream(self, file: ContactFile) -> Stream:
        seventh = [float(field) for field in file.head.sample(6) if field.isdecimal()]
        if len(seventh) > 11 and (np.diff(seventh) == 1).all() and not file.options.format:  # BEDPE's names, perhaps
            raise file.head.error(0, "these rows can be read as bg2 or as bedpe; choose one with --format")
        return super().stream(file)


class Flyamer(TableReader):
    """Flyamer's `chr1,chr2,start1,end1,start2,end2,count`."""

    layouts, base = ("chrom1 chrom2 start1 end1 start2 end2 count",), 0


class Bedpe(TableReader):
    """BEDPE, each row of which counts once."""

    layouts, base = (f"{INTERVALS} name score strand strand ...", INTERVALS, f"{INTERVALS} word ..."), 0

    def stream(self, file: ContactFile) -> Stream:
        """A score is often a mapping quality, but between bins it may well be a count."""
        stream, scores = super().stream(file), set(file.head.sample(7))
        if stream.bin_size and len(scores) > 1 and all(map(reading.is_number, scores)) and not file.options.format:
            raise file.head.error(0, "these rows can be read as bedpe or as bedpe-counts; choose one with --format")
        return stream


class BedpeCounts(TableReader):
    """BEDPE, each row of which counts as its score. Only --format chooses it."""

    layouts, base = (f"{INTERVALS} name count ...",), 0

    def sniff(self, file: ContactFile) -> float:
        return 0


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    points = TwoColumn, FourColumn, OneChromosome, Juicer, ValidPairs, DipC, Ncc
    for reader in (*points, Bg2, Flyamer, Bedpe, BedpeCounts):
        register(re.sub(r"\B([A-Z])", r"-\1", reader.__name__).lower(), reader)
