"""Structures as text tables: 3DG in either dialect, nucle3d, N3D, and bare rows of coordinates."""

import re
from collections.abc import Sequence
from itertools import chain as concatenated
from pathlib import Path

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, MAX_BEADS, UNNAMED, Bins
from lj3dkit.io.structures.atoms import FARTHEST
from lj3dkit.io.structures.threedg import DIP_C_UNIT, PARENTS
from lj3dkit.io.text import Row, Table, is_comment, line_error, numbered_lines, split
from lj3dkit.sizes import LONGEST
from lj3dkit.structure import Structure

_LAYOUTS = "`chromosome start x y z` (3DG) or `x y z`"


def read_table_structure(path: Path, chrom: str | None, resolution: int | None) -> Structure:
    lines = numbered_lines(path)
    head = [line for _, line in zip(range(10), lines, strict=False)]
    if any(line.upper().startswith("BINSIZE") for _, line in head):
        return _read_nucle3d(path, [*head, *lines])
    table = Table.parse(path, concatenated(head, lines))
    if not table.rows:
        raise InputError(f"{path} holds no beads; expected rows of {_LAYOUTS}")
    if any(comment.startswith(("## pairs", "#columns")) for comment in table.comments):
        raise InputError(f"{path} holds contacts, not a structure; make one from it with lj3dkit fold")
    width = table.width
    for index, row in enumerate(table.rows):
        if len(row.fields) > width or not 3 <= width <= 6:
            raise table.error(index, f"expected rows of {_LAYOUTS}, but found {len(row.fields)} columns")
    if width >= 5:
        return _read_3dg(table)
    xyz = _coordinates(table, width - 3)
    if width == 4:
        for row in np.flatnonzero(np.diff(table.integers(0)) != 1)[:1]:
            raise table.error(row + 1, f"expected rows of {_LAYOUTS}, or of `index x y z` with consecutive indices")
    return in_order(path, [""] * len(xyz), xyz, chrom, resolution)


def in_order(
    path: Path, chains: Sequence[str], xyz: np.ndarray, chrom: str | None, resolution: int | None
) -> Structure:
    """Beads that come without loci, laid along each chain from position 0. Several chains keep their own names."""
    names, chain = _numbered(chains)
    if resolution is None:
        raise InputError(
            f"{path} does not say which loci its beads are; give --resolution and --chrom, "
            "or give them to lj3dkit convert to make a 3DG file"
        )
    if chrom is not None and len(names) > 1:
        raise InputError(f"{path} has {len(names)} chains, so one --chrom cannot name them; give only --resolution")
    order = np.argsort(chain, kind="stable")
    offsets = np.searchsorted(chain[order], np.arange(len(names) + 1))
    start = (np.arange(len(chain)) - offsets[chain[order]]) * resolution
    return Structure(
        Bins((chrom or UNNAMED,) if len(names) == 1 else names, offsets, start, start + resolution, resolution),
        xyz[order],
    )


def _read_3dg(table: Table) -> Structure:
    names = table.texts(_column(table, ("chrom", "chr", "chromosome"), 0))
    start = table.integers(_column(table, ("start", "pos", "position"), 1))
    if names[-1].lower() in ("total", "sum", "mean", "average"):
        raise table.error(-1, "this is a summary of the columns and not a bead; remove the row")
    values = {}
    if table.width == 6 and "x" not in table.header:  # hickit's feature column
        third, values = table.numbers(2), {"feature": table.numbers(5)}
        if ((third > start) & (third % 1 == 0)).all():
            raise table.error(
                0, "column 3 looks like a bin's end; remove it, or add the header `chrom start end x y z`"
            )
    headers = (comment.replace(table.separator, " ").split() for comment in table.comments)
    lengths = {words[1]: int(words[2]) for words in headers if words[0] == "#chromosome:" and _is_count(*words[2:])}
    dip_c = all(name.lower().endswith(PARENTS) for name in set(names))
    if dip_c:
        present = {name.lower() for name in set(names)}
        names = [_copy_name(name, present) for name in names]
    bins, order = _bins(table, names, start, lengths, None)
    values = {name: column[order] for name, column in values.items()}
    return Structure(bins, _coordinates(table, 2)[order], DIP_C_UNIT if dip_c else "arbitrary", values)


def _copy_name(name: str, present: set[str]) -> str:
    """`1(pat)` is `1a`, or plain `1` if there is no other copy."""
    chromosome, copy = name[: -len(PARENTS[0])], PARENTS.index(name[-len(PARENTS[0]) :].lower())
    return chromosome + (COPY_SUFFIXES[copy] if chromosome.lower() + PARENTS[1 - copy] in present else "")


def _read_nucle3d(path: Path, lines: list[tuple[int, str]]) -> Structure:
    """Lines `BINSIZE n` and `CHR name`, each CHR followed by rows of `bin,x,y,z`."""
    settings: dict[str, str] = {}
    names, rows = [], []
    for number, line in lines:
        if line.lstrip()[0].isalpha():
            key, *rest = line.split()
            settings[key.upper()] = " ".join(rest)
        elif not is_comment(line):
            if not (settings.get("CHR") and _is_count(settings.get("BINSIZE", ""))):
                raise line_error(path, number, "a bead comes before the lines `BINSIZE number` and `CHR name`")
            names.append(settings["CHR"])
            rows.append(Row(number, split(line, ",")))
    if not rows:
        raise InputError(f"{path} holds no beads; expected rows of `bin,x,y,z`")
    table, resolution = Table(path, ",", [], [], rows), int(settings["BINSIZE"])
    index = table.integers(0)
    for row in np.flatnonzero(index > LONGEST // resolution)[:1]:
        raise table.error(row, "this bin lies beyond position 10^12; check BINSIZE")
    bins, order = _bins(table, names, index * resolution, {}, resolution)
    return Structure(bins, _coordinates(table, 1)[order])


def read_n3d(path: Path) -> Structure:
    """The first model of nuc_dynamics' lines `name beads models`, each followed by rows of `position x y z ...`."""
    names: list[str] = []
    rows: list[Row] = []
    for number, line in numbered_lines(path):
        fields = split(line, " ")
        if len(rows) < len(names):
            rows.append(Row(number, fields))
        elif len(fields) == 3 and _is_count(fields[1]) and int(fields[1]) <= MAX_BEADS:
            names += [fields[0]] * int(fields[1])
        else:
            raise line_error(path, number, "expected the line `chromosome beads models` that opens an N3D chromosome")
    if not rows or len(rows) < len(names):
        raise InputError(f"{path} is empty or truncated: it promises {len(names):,} beads and holds {len(rows):,}")
    table = Table(path, " ", [], [], rows)
    bins, order = _bins(table, names, table.integers(0), {}, None)
    return Structure(bins, _coordinates(table, 1)[order])


def _is_count(*words: str) -> bool:
    return re.fullmatch(r"[1-9][0-9]{0,11}", " ".join(words)) is not None


def _column(table: Table, titles: Sequence[str], usual: int) -> int:
    """The column with one of these titles, if there is a header that names x, y and z."""
    header = table.header if table.titles else []
    return next((header.index(title) for title in titles if {title, *"xyz"} <= {*header}), usual)


def _coordinates(table: Table, first: int) -> np.ndarray:
    xyz = np.column_stack([table.numbers(_column(table, (axis,), usual)) for usual, axis in enumerate("xyz", first)])
    for row in np.flatnonzero(~(np.abs(xyz) < FARTHEST).all(axis=1))[:1]:
        raise table.error(row, "a coordinate is missing, not finite or absurdly large; remove the row")
    return xyz


def _numbered(names: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
    number = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return tuple(number), np.array([number[name] for name in names])


def _bins(
    table: Table, chains: list[str], start: np.ndarray, lengths: dict[str, int], resolution: int | None
) -> tuple[Bins, np.ndarray]:
    """The bins, and the row of each. With hickit's `lengths` a bead runs to the next; without, gaps stay gaps."""
    names, chain = _numbered(chains)
    order = np.lexsort((start, chain))
    chain, start = chain[order], start[order]
    offsets = np.searchsorted(chain, np.arange(len(names) + 1))
    bonded, last = chain[1:] == chain[:-1], offsets[1:] - 1
    for bead in np.flatnonzero(bonded & (np.diff(start) == 0))[:1]:
        raise table.error(order[bead + 1], f"this locus is on line {table.rows[order[bead]].line} too; keep one model")
    stated = np.array([lengths.get(name, 0) for name in names]) - start[last]
    if resolution is None:
        steps, times = np.unique(np.diff(start)[bonded] if bonded.any() else np.maximum(stated, 1), return_counts=True)
        resolution = int(steps[times.argmax()])
    end = np.append(start[1:], 0)
    end = end if lengths else np.minimum(end, start + resolution)
    end[last] = start[last] + np.where(stated > 0, stated, resolution)
    return Bins(names, offsets, start, end, resolution), order
