"""The bins of binned input: whether they form a regular grid, and where each index lies."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import MAX_BEADS, Bins, copy_name
from lj3dkit.io.contacts.reader import ContactFile
from lj3dkit.io.contacts.rows import Ends, Locate, Rows, Stream
from lj3dkit.io.text import Table
from lj3dkit.io.tracks import Intervals, read_bed_table, table_intervals
from lj3dkit.sizes import format_size

_LEAST_DIVISOR = 100  # a smaller common divisor of positions may be chance
_FEW_POSITIONS = 12
_LEAST_OCCUPANCY = 0.05  # the share of the numbers in their range that indices use; base pairs use far fewer

Pixels = tuple[np.ndarray, np.ndarray, np.ndarray, Locate | None]  # two indices into the bins, and a count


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


def fill_their_range(used: np.ndarray, resolution: int | None) -> bool:
    """Whether distinct, ascending numbers look like indices rather than base pairs."""
    if common_step(used, None) or used[-1] > MAX_BEADS:
        return False
    return used[-1] < (resolution or 0) or len(used) > _LEAST_OCCUPANCY * (used[-1] - used[0])


def read_bins(file: ContactFile, path: str) -> tuple[Intervals, Table]:
    """Rows of `chrom start end`, or of `start end` on one chromosome."""
    table = read_bed_table(path)
    if table.width < 2:
        raise table.error(0, "bins need `chrom start end`, or `start end` and --chrom")
    return table_intervals(table, file.lone_name() if table.width == 2 else None), table


def lone_bins(file: ContactFile, count: int, name: str | None = None) -> Intervals:
    """Bins for a matrix that says nothing of its own: the region if it has that many, else from position 0."""
    width, window, first = file.resolution, file.options.window, 0
    if width is None:
        raise InputError(f"{file.path} does not say how wide its bins are; give --resolution, or list them with --bins")
    if count > MAX_BEADS:
        raise InputError(f"{file.path} has {count:,} bins and the limit is {MAX_BEADS:,}")
    name = name or file.lone_name()
    if window and count == -(-(window.end - window.start) // width):
        first = window.start
    elif window and count * width <= window.end - width:
        raise InputError(
            f"{file.path} has {count:,} bins of {format_size(width)}, so it is neither the region "
            f"{file.options.region} nor a chromosome that holds it; check --resolution and --region"
        )
    file.notes.append(f"The bins are taken to be {format_size(width)} wide, from position {first:,}.")
    start = first + np.arange(count) * width
    return Intervals(str(file.path), (name,), np.zeros(count, np.int64), start, start + width)


def pixel_stream(bins: Intervals, pixels: Iterable[Pixels], *options_used: str) -> Stream:
    """A stream from counts between numbered bins."""
    grid = Grid.of(bins.start, bins.end)
    starts, ends = grid.snap(bins.start, bins.end) if grid else (bins.start, bins.end)
    order = np.lexsort([starts, bins.chrom])
    chrom, start, end = bins.chrom[order], starts[order], ends[order]
    # Bins that share just one base are 1-based or closed, and harmless.
    if (wrong := (end <= start) | np.append(False, (chrom[1:] == chrom[:-1]) & (start[1:] < end[:-1] - 1))).any():
        row = wrong.argmax()
        locus = f"{bins.names[chrom[row]]}:{start[row]}-{end[row]}"
        raise InputError(f"{bins.path}: the bin {locus} is empty or overlaps another")
    edges = np.searchsorted(chrom, np.arange(len(bins.names) + 1))

    def rows(first: np.ndarray, second: np.ndarray, count: np.ndarray, locate: Locate | None) -> Rows:
        sides = [Ends(bins.names, bins.chrom.take(i), starts.take(i), ends.take(i)) for i in (first, second)]
        return Rows(sides[0], sides[1], np.asarray(count, np.float64), locate)

    return Stream(
        batches=(rows(*batch) for batch in pixels),
        spans={
            copy_name(name): (int(start[edges[i]]), int(end[edges[i + 1] - 1])) for i, name in enumerate(bins.names)
        },
        bin_size=grid.width if grid else None,
        uneven_bins=None if grid else Bins(bins.names, edges, start, end, int(np.median(end - start))),
        options_used=options_used,
    )
