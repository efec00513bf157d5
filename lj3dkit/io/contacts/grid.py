"""The bins of binned input: whether they form a regular grid, and where each index lies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import MAX_BEADS, Bins, Chromosome
from lj3dkit.io.contacts.options import ReadOptions, copy_name
from lj3dkit.io.contacts.rows import Ends, Stream
from lj3dkit.io.text import Table
from lj3dkit.io.tracks import Intervals, read_bed_table, table_intervals
from lj3dkit.sizes import format_size

USUAL_BINS = 40_000  # where no resolution is given, the finest one is chosen that stays within this
_LEAST_DIVISOR = 100  # a smaller common divisor of positions may be chance
_FEW_POSITIONS = 12


@dataclass(frozen=True)
class Grid:
    """Bins of one width, as a file writes them: 0-1000, 1-1000 (shifted) or 0-999 (closed)."""

    width: int
    shifted: bool = False
    closed: bool = False

    @classmethod
    def of(cls, start: np.ndarray, end: np.ndarray) -> "Grid | None":
        for shifted, closed in ((False, False), (True, False), (False, True), (True, True)):
            width = int((end + closed - shifted * closed * 2 - np.maximum(start - shifted, 0)).max(initial=0))
            grid = cls(width, shifted, closed and not shifted)
            if width >= (_LEAST_DIVISOR if shifted or closed else 2) and grid.holds(start, end).all():
                return grid
        return None

    def holds(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        start = np.maximum(start - self.shifted, 0)
        return (start % self.width == 0) & (end - start <= self.width + self.shifted)

    def snap(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As 0-based, half-open bins. An interval of no width stands for the bin that starts there."""
        first = np.maximum(start - self.shifted, 0)
        return first, np.where(end == start, first + self.width, np.minimum(end + self.closed, first + self.width))


def common_step(positions: np.ndarray, resolution: int | None) -> int | None:
    """The width of the bins, if the positions are bin starts."""
    step = int(np.gcd.reduce(positions))
    if step < _LEAST_DIVISOR:
        return None
    if resolution and len(np.unique(positions[:1000])) < _FEW_POSITIONS:
        return int(np.gcd(step, resolution))  # too few to show the true step
    return step


def bin_ends(bins: Intervals, index: np.ndarray) -> Ends:
    return Ends(bins.names, bins.chrom.take(index), bins.start.take(index), bins.end.take(index))


def read_bins(path: str, options: ReadOptions, notes: list[str]) -> tuple[Intervals, Table]:
    """Rows of `chrom start end`, or of `start end` on one chromosome."""
    table = read_bed_table(path)
    if table.width < 2:
        raise table.error(0, "bins need `chrom start end`, or `start end` and --chrom")
    return table_intervals(table, options.lone_name(notes) if table.width == 2 else None), table


def lone_bins(count: int, width: int | None, label: str, options: ReadOptions, notes: list[str]) -> Intervals:
    """Bins for a matrix that says nothing of its own: the region if it has that many, else from position 0."""
    if width is None:
        raise InputError(f"{label} does not say how wide its bins are; give --resolution, or list them with --bins")
    if count > MAX_BEADS:
        raise InputError(f"{label} has {count:,} bins and the limit is {MAX_BEADS:,}")
    name, window, first = options.lone_name(notes), options.window, 0
    if window and count == -(-(window.end - window.start) // width):
        first = window.start
    elif window and count * width <= window.end - width:
        raise InputError(
            f"{label} has {count:,} bins of {format_size(width)}, so it is neither the region {options.region} "
            "nor a chromosome that holds it; check --resolution and --region"
        )
    notes.append(f"The bins are taken to be {format_size(width)} wide, from position {first:,}.")
    start = first + np.arange(count) * width
    return Intervals(label, (name,), np.zeros(count, np.int64), start, start + width)


def adopt_bins(stream: Stream, bins: Intervals) -> Intervals:
    """Tell `stream` what its bins are. Returns them as 0-based, half-open intervals."""
    grid = Grid.of(bins.start, bins.end)
    if grid:
        start, end = grid.snap(bins.start, bins.end)
        bins = replace(bins, start=start, end=end)
    order = np.lexsort([bins.start, bins.chrom])
    chrom, start, end = bins.chrom[order], bins.start[order], bins.end[order]
    # Bins that share just one base are 1-based or closed, and harmless.
    for row in np.flatnonzero(
        (end <= start) | np.append(False, (chrom[1:] == chrom[:-1]) & (start[1:] < end[:-1] - 1))
    ):
        raise InputError(
            f"{bins.path}: the bin {bins.names[chrom[row]]}:{start[row]}-{end[row]} is empty or overlaps another"
        )
    offsets = np.searchsorted(chrom, np.arange(len(bins.names) + 1))
    stream.spans = spans(
        [Chromosome(name, end[offsets[i + 1] - 1], start[offsets[i]]) for i, name in enumerate(bins.names)]
    )
    if grid:
        stream.bin_size = grid.width
    else:
        stream.uneven_bins = Bins(bins.names, offsets, start, end, int(np.median(end - start)))
    return bins


def spans(chromosomes: Sequence[Chromosome]) -> dict[str, tuple[int, int]]:
    return {copy_name(chromosome.name): (int(chromosome.start), int(chromosome.end)) for chromosome in chromosomes}


def choose_level(
    label: str,
    stored: Sequence[int],
    sizes: dict[str, int],
    resolution: int | None,
    options: ReadOptions,
    notes: list[str],
) -> int:
    """The coarsest stored resolution that divides the one asked for."""
    choices = ", ".join(map(format_size, sorted(stored)))
    if resolution is None:
        window = options.window
        chosen = sum(size for name, size in sizes.items() if not options.leaves_out(name))
        length = window.end - window.start if window and len(options.chosen) == 1 else chosen
        level = min((level for level in stored if length <= level * USUAL_BINS), default=max(stored))
        notes.append(f"Of the stored resolutions ({choices}), {format_size(level)} is read.")
        return level
    divisors = [level for level in stored if resolution % level == 0]
    if not divisors:
        raise InputError(
            f"{label} cannot give a resolution of {format_size(resolution)}; it holds {choices}. "
            "Choose one of these, or a whole multiple"
        )
    return max(divisors)
