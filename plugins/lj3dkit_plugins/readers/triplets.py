import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import lj3dkit
from lj3dkit import InputError, reading
from lj3dkit.reading import Block, Columns, ContactFile, Intervals, Stream

_ROLES = ["pos1", "pos2", "count"]
_MATRIX = re.compile(r"(.*?)(_iced)?\.matrix(\.\w+)?", re.IGNORECASE)
_PER_CHROMOSOME = re.compile(r".+[._-](chr[^\W_]+)\.(txt|[tc]sv)(\.\w+)?", re.IGNORECASE)
_MOST_BINS, _LONGEST_CHROMOSOME = 5_000_000, 5 * 10**9


class Triplets(reading.TableReader):
    """Rows of three numbers, told apart by the file's name and by the numbers.

    `hic-pro` has the ids of --bins, or of a NAME_abs.bed beside NAME.matrix. The others lie on one chromosome:
    `positions` (straw) has base pairs, `bin-indices` (LorDG) counts bins from 1 unless a 0 occurs, and `schicluster`
    counts them from 0 on the chromosome in a name such as CELL_chr1.txt.
    """

    layouts = (" ".join(_ROLES),)

    def sniff(self, file: ContactFile) -> float:
        return reading.BY_NAMES if _named(file) else super().sniff(file)

    def columns(self, file: ContactFile) -> Columns:
        return _named(file) or super().columns(file)

    def companions(self, file: ContactFile) -> list[str]:
        stems = [match[1]] if (match := _MATRIX.fullmatch(file.path.name)) else []
        beds = (f"{stem}{end}{packed}" for stem in stems for end in ("_abs.bed", ".bed") for packed in ("", ".gz"))
        return [str(bed) for bed in map(file.path.with_name, beds) if bed.is_file()][:1]

    def stream(self, file: ContactFile) -> Stream:
        """What the numbers mean depends on all of them, so they are read twice."""
        roles, called = reading.with_cells(file, self.columns(file))
        used, blocks = _used_numbers(self.blocks(file, roles)), self.blocks(file, roles)
        format = "hic-pro" if file.options.bins else _format(file, used)
        if format == "positions":
            file.notes.append("The first two columns are taken to be base pairs on one chromosome.")
            is_doubted = file.options.format != format and reading.common_step(used, None)
            stream = reading.block_stream(file, _in_cis(file, blocks) if is_doubted and not called else blocks)
            return replace(stream, format=format, cell_column=called)
        if called:
            raise InputError(
                f"{file.path} names cells in {called}, so it needs positions: `{reading.POINTS} count cell`"
            )
        if format == "hic-pro":
            bins, ids = _listed_bins(file, file.options.bins or "".join(self.companions(file)), used[0], used[-1])
            return replace(reading.pixel_stream(bins, _looked_up(blocks, bins, ids), "bins"), format=format)
        base, named = int(used[0] > 0 and format == "bin-indices"), _PER_CHROMOSOME.fullmatch(file.path.name)
        file.notes.append(f"The first two columns are taken to be bin indices, counted from {base}.")
        bins = reading.lone_bins(file, used[-1] + 1 - base, named[1] if named and format == "schicluster" else None)
        stream = reading.pixel_stream(bins, _looked_up(blocks, bins, np.arange(len(bins)) + base))
        return replace(stream, format=format, spans={})  # the last index need not be the last bin


def _named(file: ContactFile) -> Columns | None:
    roles = reading.named_roles(file.head.header)
    return Columns(roles, 1, file.head.header) if file.head.rows and {*roles} - {"other"} == {*_ROLES} else None


def _used_numbers(blocks: Iterator[Block]) -> np.ndarray:
    """The distinct numbers of the first two columns, ascending; only some of them if they cannot be indices."""
    is_used = np.zeros(_MOST_BINS + 1, bool)
    for block in blocks:
        numbers = np.array([block.columns["pos1"], block.columns["pos2"]])
        block.refuse(numbers.min(axis=0) < 0, "a bin or position is negative")
        if numbers.max() > _MOST_BINS:
            return np.union1d(np.flatnonzero(is_used), numbers)
        is_used[numbers] = True
    return np.flatnonzero(is_used)


def _format(file: ContactFile, used: np.ndarray) -> str:
    if (named := file.options.format) and named != "three-column":
        return named
    if _MATRIX.fullmatch(file.path.name):
        return "hic-pro"
    if reading.fill_their_range(used, file.resolution):
        # A bulk list may be named as a cell's is; but it has fractions, or runs on from bin 1 without a gap.
        is_full = used[0] == 1 and np.mean(np.diff(file.head.numbers(1), prepend=0) == 1) > 0.9
        is_named = file.chromosome or _PER_CHROMOSOME.fullmatch(file.path.name)
        is_cell = is_named and reading.is_whole(file.head.numbers(2)).all()
        return "schicluster" if is_cell and not is_full else "bin-indices"
    if reading.common_step(used, None) or used[-1] > min(_MOST_BINS, _LONGEST_CHROMOSOME / (file.resolution or 1)):
        return "positions"
    raise InputError(
        f"the first two columns of {file.path} may be bin indices or base pairs; give --format bin-indices with "
        "--resolution, or --format positions"
    )


def _in_cis(file: ContactFile, blocks: Iterator[Block]) -> Iterator[Block]:
    """The pixels of one chromosome fill one triangle, or both alike. Those of two chromosomes fill a rectangle."""
    moments = np.zeros((2, 3))  # per triangle: the counts, and the counts times the lesser and the greater position
    for block in blocks:
        first, second, count = (block.columns[role] for role in _ROLES)
        count = np.where(np.abs(count) < 1e100, count, 0)  # other rows are dropped or refused later
        factors = np.array([count, count * np.minimum(first, second), count * np.maximum(first, second)])
        moments += [factors @ inside for inside in (first < second, first > second)]
        yield block
    if (moments[:, 0] > 0).all() and not np.allclose(moments[0], moments[1], rtol=1e-5, atol=0):
        raise InputError(
            f"{file.path} has pixels on both sides of the diagonal that do not mirror each other, as a dump of two "
            "different chromosomes has; write such rows as `chrom1 pos1 chrom2 pos2 count`. "
            "If they do lie on one chromosome, give --format positions"
        )


def _listed_bins(file: ContactFile, bed: str, least: int, most: int) -> tuple[Intervals, np.ndarray]:
    """The bins of a BED file, and the id that the matrix uses for each."""
    if not bed:
        raise InputError(
            f"{file.path} is a HiC-Pro matrix, which needs its bins: give the _abs.bed file with --bins. "
            "If it holds one chromosome, --format bin-indices reads it alone"
        )
    file.notes += [] if file.options.bins else [f"The bins are read from {bed}."]
    bins, table = reading.read_bins(file, bed)
    has_ids = table.width == 4 and reading.is_number(table.rows[0].fields[-1])
    ids = table.integers(3) if has_ids else np.arange(len(bins))
    if len(np.unique(ids)) < len(ids) or not (has_ids or least == 0 or most >= len(bins)):
        raise InputError(f"the matrix may count the bins of {bed} from 0 or 1; give each an id of its own in column 4")
    # One of the two files may count from 0, and the other from 1.
    first, last = ids.min(), ids.max()
    if shift := int(first == 0 < least and most == last + 1) - int(least < first == 1 and most < last):
        file.notes.append(f"The matrix counts the bins of {bed} from {first + shift}.")
    return bins, ids + shift


def _looked_up(blocks: Iterator[Block], bins: Intervals, ids: np.ndarray) -> Iterator[reading.Pixels]:
    order, is_consecutive = np.argsort(ids), (np.diff(ids) == 1).all()
    cause = f"a bin id is not in {bins.path}, whose ids run from {ids.min()} to {ids.max()}"
    for block in blocks:
        wanted = np.array([block.columns["pos1"], block.columns["pos2"]])
        place = wanted - ids[0] if is_consecutive else np.searchsorted(ids, wanted, sorter=order)
        rows = order.take(place, mode="clip")
        block.refuse((ids.take(rows) != wanted).any(axis=0), cause)
        yield rows[0], rows[1], block.columns["count"], block.locate


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    for name in ("three-column", "hic-pro", "positions", "bin-indices", "schicluster"):
        register(name, Triplets)
