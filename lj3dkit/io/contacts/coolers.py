"""`.cool`, `.mcool` and `.scool` files, through cooler."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.grid import adopt_bins, bin_ends, choose_level
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.rows import BATCH, Rows, Stream, batch_slices
from lj3dkit.io.text import existing_file
from lj3dkit.io.tracks import Intervals, listed

# Weights that come from .hic files divide, and cooler's own multiply. Newer files say which in an attribute.
_DIVISORS = re.compile(r"(GW_|INTER_)?(KR|VC|VC_SQRT|SCALE)")


def list_cells(path: str | Path) -> list[str]:
    """The names of the cells of a .scool file; empty for any other file."""
    path = existing_file(path)
    if not is_hdf5(path):
        return []
    with _hdf5(path) as file:
        return sorted(file.get("cells", ()))


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


def cooler_stream(path: Path, group: str, options: ReadOptions, resolution: int | None) -> Stream:
    import cooler

    with _hdf5(path) as file:
        stream = Stream("scool" if "cells" in file else "cool" if "pixels" in file else "mcool")
        stream.has_cells = "cells" in file
        if group and not _is_map(file.get(group)):
            raise InputError(f"{path} has no map at {group!r}; it has {listed(_coolers(file), 20)}")
        if stream.has_cells:
            group = group or _choose_cell(path, file["cells"], options.cell)
        else:
            group = group or _choose_group(path, file, options, resolution, stream.notes)
        source = cooler.Cooler(file[group])
        stream.sizes = {str(name): int(size) for name, size in source.chromsizes.items()}
        table = source.bins(convert_enum=False)[["chrom", "start", "end"]][:]
        chrom, start, end = (table[column].to_numpy(np.int64) for column in ("chrom", "start", "end"))
        bins = adopt_bins(stream, Intervals(str(path), tuple(stream.sizes), chrom, start, end))
        if stream.uneven_bins is None:
            stream.bin_size = _level(file[group]) or stream.bin_size  # right even if no chromosome fills a bin
        weight = _weights(path, file[group]["bins"], options.balance) if options.balance else None
        stream.weights = "weight" if weight is None and "weight" in file[group]["bins"] else None
        ranges = _pixel_ranges(bins, file[group]["indexes/bin1_offset"][:], options)
    stream.batches = _pixels(path, group, ranges, bins, weight)
    return stream


@contextmanager
def _hdf5(path: Path) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r") as file:
            yield file
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not a readable cooler; is it truncated or damaged? ({error})") from error


def _is_map(group: Any) -> bool:
    """Old files lack the attribute by which cooler knows a map."""
    return hasattr(group, "values") and "pixels" in group and "bins" in group


def _coolers(group: Any, depth: int = 3) -> list[str]:
    if _is_map(group):
        return [group.name]
    children = (child for child in group.values() if hasattr(child, "values") and depth)
    return [name for child in children for name in _coolers(child, depth - 1)]


def _choose_cell(path: Path, cells: Any, cell: str | None) -> str:
    """Only a mistake lists the cells, or a batch would walk all of them for each."""
    if not (_is_map(cells.get(cell)) if cell else len(cells) == 1):
        wrong = f"has no cell {cell!r}" if cell else f"holds {len(cells):,} cells"
        raise InputError(f"{path} {wrong}; choose with --cell among {listed(sorted(cells), 20)}")
    return f"/cells/{cell or next(iter(cells))}"


def _choose_group(path: Path, file: Any, options: ReadOptions, resolution: int | None, notes: list[str]) -> str:
    import cooler

    groups = _coolers(file)
    if not groups:
        raise InputError(f"{path} is an HDF5 file but not a cooler; convert it to .cool")
    if len(groups) == 1:
        return groups[0]
    levels = {level: group for group in groups if (level := _level(file[group]))}
    if len(levels) < len(groups):
        raise InputError(f"{path} holds several maps; choose one as {path}::GROUP among {listed(groups, 20)}")
    sizes = cooler.Cooler(file[groups[0]]).chromsizes.to_dict()
    return levels[choose_level(str(path), list(levels), sizes, resolution, options, notes)]


def _level(group: Any) -> int | None:
    """The width of a map's bins. cooler calls it variable when each chromosome is one bin."""
    stated = (str(group.attrs.get("bin-size")), group.name.removeprefix("/resolutions/"))
    return next((int(width) for width in stated if width.isdecimal()), None)


def _weights(path: Path, bins: Any, name: str) -> np.ndarray:
    stored = [column for column in bins if column not in ("chrom", "start", "end")]
    if name not in stored:
        raise InputError(f"{path} has no weights called {name!r}; it has {listed(stored) or 'none'}")
    weight = bins[name][:].astype(np.float64)
    divides = bins[name].attrs.get("divisive_weights", _DIVISORS.fullmatch(name))
    return 1 / np.where(weight > 0, weight, np.nan) if divides else weight


def _pixel_ranges(bins: Intervals, offsets: np.ndarray, options: ReadOptions) -> list[tuple[int, int]]:
    """Pixels are sorted by their first bin, so a choice of chromosomes or a region need not read the rest."""
    if not options.chosen:
        return [(0, int(offsets[-1]))]
    start, end = np.array([options.stretch(name) for name in bins.names])[bins.chrom].T
    edges = np.flatnonzero(np.diff((bins.end > start) & (bins.start < end), prepend=False, append=False))
    return offsets[edges].reshape(-1, 2).tolist()


def _pixels(
    path: Path, group: str, ranges: list[tuple[int, int]], bins: Intervals, weight: np.ndarray | None
) -> Iterator[Rows]:
    import cooler

    with _hdf5(path) as file:
        table = cooler.Cooler(file[group]).pixels()[["bin1_id", "bin2_id", "count"]]
        for part in (part for start, stop in ranges for part in batch_slices(start, stop, 4 * BATCH)):
            pixels = table[part]
            first, second = pixels["bin1_id"].to_numpy(), pixels["bin2_id"].to_numpy()
            count = pixels["count"].to_numpy(np.float64)
            if weight is not None:
                count = count * weight[first] * weight[second]
            yield Rows(bin_ends(bins, first), bin_ends(bins, second), count, lambda _: str(path))
