"""What every reader yields: rows as the input has them, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from lj3dkit.genome import Bins

BATCH = 1 << 17  # rows; the temporaries of a batch stay in the processor's cache
LEAST_COUNT, MOST_COUNT = 1e-100, 1e12  # sums and powers of counts must neither vanish nor overflow


@dataclass(frozen=True, eq=False)
class Ends:
    """One end of each row: a 0-based point, or a bin."""

    names: Sequence[str]
    chrom: np.ndarray  # index into `names`
    start: np.ndarray  # int64
    end: np.ndarray | None = None  # None for points
    phase: np.ndarray | None = None  # 0, 1, or -1 for unknown


@dataclass(frozen=True, eq=False)
class Rows:
    first: Ends
    second: Ends
    count: np.ndarray | None  # None for single contacts, whose repeats are dropped rather than added
    locate: Callable[[int], str]  # the file and line of a row, for messages
    rejected: dict[str, np.ndarray] = field(default_factory=dict)  # masks of rows to drop, by reason


@dataclass(eq=False)
class Stream:
    """Rows, and what the input says about them."""

    format: str
    batches: Iterable[Rows] = ()
    sizes: dict[str, int] = field(default_factory=dict)  # in the input's order
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)  # what the bins of a matrix cover
    assembly: str | None = None
    phased: bool = False
    has_cells: bool = False
    bin_size: int | None = None
    uneven_bins: Bins | None = None
    weights: str | None = None
    notes: list[str] = field(default_factory=list)


def batch_slices(start: int, stop: int, size: int = BATCH) -> Iterator[slice]:
    return (slice(first, min(first + size, stop)) for first in range(start, stop, size))
