import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import lj3dkit
from lj3dkit import InputError, reading
from lj3dkit.reading import ContactFile, Stream, listed
from lj3dkit_plugins.readers import _binary

# Weights that come from .hic files divide, and cooler's own multiply. Newer files say which in an attribute.
_DIVISORS = re.compile(r"(GW_|INTER_)?(KR|VC|VC_SQRT|SCALE)")


@dataclass(frozen=True)
class Cool:
    """Coolers. The resolution picks the level of an .mcool, --cell a cell of a .scool, and FILE::GROUP any map."""

    def sniff(self, file: ContactFile) -> float:
        return reading.BY_MARK * file.signature.startswith(b"\x89HDF")

    def cells(self, file: ContactFile) -> list[str]:
        """A compressed file has no index to use: it would be unpacked anew for each cell."""
        if not self.sniff(file) or file.is_compressed:
            return []
        with _hdf5(file) as root:
            return sorted(root.get("cells", ()))

    def stream(self, file: ContactFile) -> Stream:
        with _hdf5(file) as root:
            if "cells" in root and (file.options.pool or file.is_compressed) and not (file.options.cell or file.group):
                return reading.labelled((cell, self.stream(_at_cell(file, cell))) for cell in sorted(root["cells"]))
            if file.group and not _is_map(root.get(file.group)):
                raise InputError(f"{file.path} has no map at {file.group!r}; it has {listed(_coolers(root), 20)}")
            format = "scool" if "cells" in root else "cool" if "pixels" in root else "mcool"
            group = root[file.group or (_choose_cell if "cells" in root else _choose_map)(file, root)]
            sizes = _sizes(group)
            table = {name: group["bins"][name][:].astype(np.int64) for name in ("chrom", "start", "end")}
            bins = reading.Intervals(str(file.path), tuple(sizes), *table.values())
            # Pixels are sorted by their first bin, so a choice of chromosomes or a region need not read the rest.
            start, end = np.array([file.options.stretch(name) for name in sizes])[bins.chrom].T
            is_chosen, offsets = (bins.end > start) & (bins.start < end), group["indexes/bin1_offset"][:]
            edges = np.flatnonzero(np.diff(is_chosen | (not file.options.chosen), prepend=False, append=False))
            _binary.check_weights(file, stored := [name for name in group["bins"] if name not in table])
            weight = _weights(group["bins"], file.options.weights) if file.options.weights else None
            unused = [name for name in _binary.WEIGHTS if name in stored and weight is None]
            best = _binary.best_weights({n: group["bins"][n][:][is_chosen & (np.diff(offsets) > 0)] for n in unused})
            pixels = _pixels(file, group.name, offsets[edges].reshape(-1, 2).tolist(), weight)
            stream = reading.pixel_stream(bins, pixels, "balance", "group")
            width = stream.bin_size and (_level(group) or stream.bin_size)  # right even if no chromosome fills a bin
            return replace(stream, format=format, sizes=sizes, bin_size=width, weights=best, has_cells="cells" in root)


def _at_cell(file: ContactFile, cell: str) -> ContactFile:
    own = replace(file, group=f"/cells/{cell}", notes=[])
    own.unpacked = file.unpacked
    return own


@contextmanager
def _hdf5(file: ContactFile) -> Iterator[Any]:
    import h5py

    with _binary.explained(file, "cooler"), h5py.File(file.unpacked, "r") as root:
        yield root


def _is_map(group: Any) -> bool:
    """Old files lack the attribute by which cooler knows a map."""
    return hasattr(group, "values") and "pixels" in group and "bins" in group


def _coolers(group: Any, depth: int = 3) -> list[str]:
    if _is_map(group):
        return [group.name]
    children = (child for child in group.values() if hasattr(child, "values") and depth)
    return [name for child in children for name in _coolers(child, depth - 1)]


def _choose_cell(file: ContactFile, root: Any) -> str:
    """Only a mistake lists the cells, or a batch would walk all of them for each."""
    cells, cell = root["cells"], file.options.cell
    if not (_is_map(cells.get(cell)) if cell else len(cells) == 1):
        wrong = f"has no cell {cell!r}" if cell else f"holds {len(cells):,} cells"
        raise InputError(f"{file.path} {wrong}; choose with --cell among {listed(sorted(cells), 20)}")
    return f"/cells/{cell or next(iter(cells))}"


def _choose_map(file: ContactFile, root: Any) -> str:
    groups = _coolers(root)
    if not groups:
        raise InputError(f"{file.path} is an HDF5 file but not a cooler; convert it to .cool")
    if len(groups) == 1:
        return groups[0]
    levels = {level: group for group in groups if (level := _level(root[group]))}
    if len(levels) < len(groups):
        raise InputError(f"{file.path} holds several maps; choose one as {file.path}::GROUP among {listed(groups, 20)}")
    return levels[_binary.choose_level(file, list(levels), _sizes(root[groups[0]]))]


def _sizes(group: Any) -> dict[str, int]:
    return dict(zip(group["chroms/name"].asstr()[:], group["chroms/length"][:].tolist(), strict=True))


def _level(group: Any) -> int | None:
    """The width of a map's bins. cooler calls it variable when each chromosome is one bin."""
    stated = (str(group.attrs.get("bin-size")), group.name.removeprefix("/resolutions/"))
    return next((int(width) for width in stated if width.isdecimal()), None)


def _weights(bins: Any, name: str) -> np.ndarray:
    weight = _binary.finite(bins[name][:].astype(np.float64))
    divides = bins[name].attrs.get("divisive_weights", _DIVISORS.fullmatch(name))
    return 1 / np.where(weight > 0, weight, np.nan) if divides else weight


def _pixels(file: ContactFile, group: str, ranges: list[list[int]], weight: Any) -> Iterator[reading.Pixels]:
    with _hdf5(file) as root:
        columns = [root[group]["pixels"][name] for name in ("bin1_id", "bin2_id", "count")]
        for part in (part for start, stop in ranges for part in reading.batch_slices(start, stop)):
            first, second, count = (column[part] for column in columns)
            yield first, second, count if weight is None else count * weight[first] * weight[second], None


@lj3dkit.hookimpl
def register_readers(register: lj3dkit.Register) -> None:
    for name in ("cool", "mcool", "scool"):
        register(name, Cool)
