"""bigWig, through pybigtools."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.text import decompressed, first_bytes

MAGIC = 0x888FFC26
WHOLE_BYTES = 10_000_000  # of compressed data: about a million intervals
MAX_WINDOWS = 1_000_000
_WIDTHS = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]  # these divide the usual resolutions


def is_bigwig(path: Path) -> bool:
    return first_bytes(path)[:4] in (MAGIC.to_bytes(4, "little"), MAGIC.to_bytes(4, "big"))


def read_bigwig(path: Path) -> dict[str, np.ndarray]:
    """Rows of start, end and value for each chromosome. A large file, such as read coverage, is averaged in windows."""
    try:
        import pybigtools
    except ImportError:
        raise InputError(f"{path} is a bigWig: pip install pybigtools, or convert it to bedGraph") from None
    try:
        with decompressed(path) as file, pybigtools.open(file) as track:
            if track.info()["primaryDataSize"] > WHOLE_BYTES:
                return dict(_in_windows(track))
            return {name: np.fromiter(track.records(name), (np.float64, 3)) for name in track.chroms()}
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # the library's errors share no narrower class, as some are Rust's panics
        raise InputError(f"{path} is a truncated or damaged bigWig ({error}); copy or download it again") from None


def _in_windows(track: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Each window becomes an interval as long as the bases that have values, so that it keeps its weight in a mean."""
    sizes = track.chroms()
    width = next(width for width in _WIDTHS if sum(sizes.values()) <= MAX_WINDOWS * width)
    for name, size in sizes.items():
        start = np.arange(0, size, width)
        whole, rest = divmod(size, width)
        spans = [(0, size - rest, whole), (size - rest, size, int(rest > 0))]
        total, bases = (
            np.concatenate([track.values(name, *span, summary, exact=True, fillna=0) for span in spans if span[2]])
            for summary in ("sum", "bases_covered")
        )
        yield name, np.column_stack([start, start + bases, total / np.maximum(bases, 1)])[bases > 0]
