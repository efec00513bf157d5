"""Spacewalk's files: `.swt`, the text form, and `.sw`, the HDF5 form that has replaced it.

The names within `.sw` are those that Spacewalk's source reads. Its manual gives others, which it does not open.
"""

import io
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import named_copies
from lj3dkit.io.columns import AXES, CHROM, END, START, table_columns
from lj3dkit.io.structures.labels import word
from lj3dkit.io.structures.spots import Spots, structure_items, table_spots
from lj3dkit.io.text import Table, existing_file, line_error
from lj3dkit.io.tracks import Intervals
from lj3dkit.structure import Structure

_TRACE = re.compile(r'[\s"]*trace\b', re.IGNORECASE)
_TITLES = {"chrom": CHROM, "start": START, "end": END, **AXES}


def is_spacewalk_text(line: str) -> bool:
    return re.match(r"\W*format\s*=\s*sw1", line, re.IGNORECASE) is not None


def read_spacewalk_text(path: Path, lines: Iterable[tuple[int, str]]) -> Spots:
    """A line `trace N` opens each block of `chromosome start end x y z`."""
    opening, others = [], []
    for number, line in lines:
        if _TRACE.match(line):
            opening.append(number)
        else:
            others.append((number, line))
    table = Table.parse(path, others)
    if table.rows and not (opening and opening[0] < table.rows[0].line):
        raise line_error(path, table.rows[0].line, "a spot comes before the first line `trace 0`")
    traces = np.searchsorted(opening, [row.line for row in table.rows]).tolist()
    return table_spots(table, list(table_columns(table, _TITLES).values()) or range(6), traces)


def read_spacewalk(path: Path) -> Spots:
    """The traces of every ensemble, in order."""
    import h5py

    parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    try:
        with h5py.File(existing_file(path), "r") as file:
            header = dict(file["Header"].attrs)
            for name in (name for name in file if name not in ("Header", "_index")):
                regions, traces = np.char.decode(file[name]["genomic_position/regions"][:].astype("S")), file[name]
                for number in range(len(traces["spatial_position"])):
                    points = traces[f"spatial_position/t_{number}"][:].astype(float)
                    own = regions.reshape(-1, 3)  # a point cloud's rows start with their region
                    own = own[points[:, 0].astype(int)] if points.shape[1] == 4 else own
                    parts.append((own, points[:, -3:].reshape(len(own), 3), np.full(len(own), len(parts))))
        regions, xyz, trace = map(np.concatenate, zip(*parts, strict=True))
        start, end = regions[:, 1:].astype(np.int64).T
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a Spacewalk file: {error}") from None
    spots = Spots(Intervals.named(path, regions[:, 0].tolist(), start, np.maximum(end, start + 1)), xyz, trace)
    return replace(spots, items={key: str(text).split() for key, text in header.items()})


def write_spacewalk(structure: Structure, path: Path, assembly: str) -> None:
    """Spacewalk shows one chromosome at a time, so each chain is an ensemble of one trace."""
    import h5py

    bins = structure.bins
    with h5py.File(image := io.BytesIO(), "w") as file:  # HDF5 itself crashes on a full disk
        header = {"format": "sw", "version": "1.0.0", "genome": assembly, "point_type": "single_point"}
        items = {key: " ".join(words) for key, words in structure_items(structure).items()}
        file.create_group("Header").attrs.update(header | items)
        for chain, ((name, copy), beads) in enumerate(zip(named_copies(bins.names), bins.slices, strict=True)):
            remark = " (arbitrary label)" if copy >= 0 and name in structure.arbitrary_copies else ""
            title = word(bins.names[chain]).replace("/", "%2F") + remark
            group = file.create_group(f"{chain + 1:0{len(str(len(bins.names)))}} {title}")  # they are listed by name
            edges = zip(bins.start[beads].tolist(), bins.end[beads].tolist(), strict=True)
            group["genomic_position/regions"] = np.array([(name.encode(), *each) for each in edges], "S")
            group["spatial_position/t_0"] = group["live_contact_map_vertices"] = structure.xyz[beads]
    path.write_bytes(image.getbuffer())
