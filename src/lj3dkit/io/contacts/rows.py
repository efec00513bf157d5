"""What every reader yields: rows as the input has them, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from lj3dkit.genome import Bins

BATCH = 1 << 17  # rows; the temporaries of a batch stay in the processor's cache
USUAL_BINS = 40_000  # where no resolution is given, the finest one is chosen that stays within this
NO_CELL = frozenset({"", ".", "-", "*", "NA", "nan", "None"})  # in place of a barcode
Locate = Callable[[int], str]  # the file and line of a row, for messages


class Labels(NamedTuple):
    """A column of words that repeat."""

    words: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, column: list[str]) -> "Labels":
        index = {word: number for number, word in enumerate(dict.fromkeys(column))}
        return cls(list(index), np.array([index[word] for word in column], np.intp))

    def map(self, function: Callable[[str], object]) -> np.ndarray:
        return np.array([function(word) for word in self.words]).take(self.codes)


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
    locate: Locate | None = None
    rejected: dict[str, np.ndarray] = field(default_factory=dict)  # masks of rows to drop, by reason
    cell: Labels | None = None

    def worth(self) -> np.ndarray:
        """The contacts that each row adds to its cell's depth."""
        worth = np.ones(len(self.first.start), np.float32) if self.count is None else np.nan_to_num(self.count)
        return reduce(np.multiply, (~mask for mask in self.rejected.values()), worth)


@dataclass(eq=False)
class Stream:
    """Rows, and what the input says about them. A reader need not set `format` or `path`."""

    format: str = ""
    batches: Iterable[Rows] = ()
    path: str | None = None
    sizes: dict[str, int] = field(default_factory=dict)  # in the input's order
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)  # what the bins of a matrix cover
    assembly: str | None = None
    phased: bool = False
    has_cells: bool = False
    cell_column: str | None = None  # how to call it in a message
    bin_size: int | None = None
    uneven_bins: Bins | None = None
    weights: str | None = None  # see `Source`
    options_used: tuple[str, ...] = ()  # of "balance", "bins" and "group", which are errors where they are ignored
    notes: list[str] = field(default_factory=list)


def batch_slices(start: int, stop: int, size: int = BATCH) -> Iterator[slice]:
    return (slice(first, min(first + size, stop)) for first in range(start, stop, size))
