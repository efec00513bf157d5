"""What a user lays over a structure: named tracks of values, and named loci."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lj3dkit.io.columns import CHROM, END, START, refuse_rows, table_columns
from lj3dkit.io.tracks import Intervals, read_bed_table
from lj3dkit.io.values import TrackSource, with_track
from lj3dkit.result import Result

Tracks = TrackSource | Sequence[str | Path] | Mapping[str, TrackSource]
_NAME = ("name", "genename", "symbol", "gene")


def track_name(path: str | Path) -> str:
    """The file's name without its folder and its format."""
    return re.sub(r"(?i)(?<=.)(\.(bw|bigwig|bg|bdg|bedgraph|bed|txt|tsv|csv))?(\.gz)?$", "", Path(path).name)


def named_sources(tracks: Tracks | None) -> list[tuple[str, Any]]:
    """A text that is no file's path may be `NAME=FILE`."""
    if tracks is None or isinstance(tracks, Mapping):
        return [(str(name), source) for name, source in (tracks or {}).items()]
    files = [tracks] if isinstance(tracks, str | Path) else tracks
    if not all(isinstance(file, str | Path) for file in files):
        return [("Track", tracks)]
    is_named = [isinstance(file, str) and "=" in file[1:] and not os.path.exists(file) for file in files]
    return [
        str(file).partition("=")[::2] if named else (track_name(file), file)
        for file, named in zip(files, is_named, strict=True)
    ]


def read_tracks(result: Result, sources: list[tuple[str, Any]]) -> dict[str, np.ndarray]:
    """One value per bead, by name: those of `sources`, and then the track that the result holds."""
    structure, found = result.structure, dict[str, np.ndarray]()
    if "track" in structure.values:
        sources = [*sources, (track_name(result.summary.get("track") or "Track"), structure.values["track"])]
    for name, source in sources:
        values, label, number = with_track(structure, source).values["track"], name, 1
        while label in found and not np.array_equal(found[label], values, equal_nan=True):
            number += 1
            label = f"{name} ({number})"
        found[label] = values
    return found


def read_loci(path: str | Path, names: Sequence[str]) -> dict[str, Any]:
    """A BED file, for the page: its name, and rows of chromosome, start, end and name."""
    table = read_bed_table(path)
    titled = table_columns(table, {"chrom": CHROM, "start": START, "end": END}, {"name": _NAME})
    columns = titled or {"chrom": 0, "start": 1, "end": 2}
    chrom, start, end = table.texts(columns["chrom"]), table.integers(columns["start"]), table.integers(columns["end"])
    refuse_rows(table, end < start, "the interval ends before it starts")
    Intervals.named(path, chrom, start, end).require_shared(names)
    name = columns.get("name", min({0, 1, 2, 3} - {*columns.values()}, default=3))
    rows = zip(chrom, start.tolist(), end.tolist(), table.sample(name), strict=True)
    return {"name": track_name(path), "rows": list(rows)}
