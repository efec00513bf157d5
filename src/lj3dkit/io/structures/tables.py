"""Structures as text tables: 3DG in either dialect, nucle3d, N3D, and bare rows of coordinates."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain as concatenated
from itertools import compress
from pathlib import Path

import numpy as np

from lj3dkit.analysis.copy_labels import paired_chains
from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, MAX_BEADS, UNNAMED, Bins, copy_name, split_copies
from lj3dkit.io.columns import AXES, CHROM, END, START, refuse_rows, table_columns
from lj3dkit.io.structures.atoms import FARTHEST
from lj3dkit.io.structures.labels import with_labels
from lj3dkit.io.structures.threedg import DIP_C_UNIT, PARENTS
from lj3dkit.io.text import Row, Table, is_comment, line_error, numbered_lines, split
from lj3dkit.io.tracks import listed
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
    width, titles = table.width, _titles(table)
    if titles:
        return _read_3dg(table, titles)
    for index, row in enumerate(table.rows):
        if len(row.fields) > width or not 3 <= width <= 6:
            raise table.error(index, f"expected rows of {_LAYOUTS}, but found {len(row.fields)} columns")
    if width >= 5:
        return _read_3dg(table, {})
    xyz = _coordinates(table, width - 3)
    if width == 4:
        skips = np.diff(table.integers(0), prepend=table.integers(0)[0] - 1) != 1
        refuse_rows(table, skips, f"expected rows of {_LAYOUTS}, or of `index x y z` with consecutive indices")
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


def _titles(table: Table) -> dict[str, int]:
    """The columns, if a header names them."""
    wanted = {"chrom": CHROM, "start": START, **AXES}
    return table_columns(table, wanted, {"end": END, "arbitrary": ("arbitrarycopy",)})


def _read_3dg(table: Table, titles: dict[str, int]) -> Structure:
    names, start = table.texts(titles.get("chrom", 0)), table.integers(titles.get("start", 1))
    if names[-1].lower() in ("total", "sum", "mean", "average"):
        raise table.error(-1, "this is a summary of the columns and not a bead; remove the row")
    values = {}
    if table.width == 6 and not titles:  # hickit's feature column
        third, values = table.numbers(2), {"feature": table.numbers(5)}
        if ((third > start) & (third % 1 == 0)).all():
            raise table.error(
                0, "column 3 looks like a bin's end; remove it, or add the header `chrom start end x y z`"
            )
    headers = [comment.replace(table.separator, " ").split() for comment in table.comments]
    lengths = {words[1]: int(words[2]) for words in headers if words[0] == "#chromosome:" and _is_count(*words[2:])}
    end = table.integers(titles["end"]) if "end" in titles else None
    if end is not None:
        refuse_rows(table, end <= start, "this bead does not end after it starts")
    structure = _structure(table, names, start, _coordinates(table, 2), values, lengths=lengths, end=end)
    items = {words[0].strip("#:"): words[1:] for words in headers}
    structure = with_labels(structure, items)
    if "arbitrary" in titles:
        flagged = list(dict.fromkeys(compress(names, table.numbers(titles["arbitrary"]) > 0)))
        structure = replace(structure, arbitrary_copies=tuple(paired_chains(flagged)))
    if all(name.lower().endswith(PARENTS) for name in set(names)):
        structure = replace(structure, unit=DIP_C_UNIT)
    says = lengths or end is not None or "start" in table.header
    return replace(structure, positions="starts") if says else structure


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
    refuse_rows(table, index > LONGEST // resolution, "this bin lies beyond position 10^12; check BINSIZE")
    return _structure(table, names, index * resolution, _coordinates(table, 1), {}, resolution)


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
    return _structure(table, names, table.integers(0), _coordinates(table, 1), {})


def _is_count(*words: str) -> bool:
    return re.fullmatch(r"[1-9][0-9]{0,11}", " ".join(words)) is not None


def _coordinates(table: Table, first: int) -> np.ndarray:
    titles = table_columns(table, AXES)
    xyz = np.column_stack([table.numbers(titles.get(axis, usual)) for usual, axis in enumerate("xyz", first)])
    faulty = ~(np.abs(xyz) < FARTHEST).all(axis=1)
    refuse_rows(table, faulty, "a coordinate is missing, not finite or absurdly large; remove the row")
    return xyz


def _numbered(names: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
    number = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return tuple(number), np.array([number[name] for name in names])


def _structure(
    table: Table,
    chains: list[str],
    start: np.ndarray,
    xyz: np.ndarray,
    values: dict[str, np.ndarray],
    resolution: int | None = None,
    lengths: dict[str, int] | None = None,
    end: np.ndarray | None = None,
) -> Structure:
    """Rows in any order. With hickit's `lengths` a bead runs to the next; without, gaps stay gaps."""
    names, chain = _numbered(chains)
    order = np.lexsort((start, chain))
    chain, start = chain[order], start[order]
    offsets = np.searchsorted(chain, np.arange(len(names) + 1))
    bonded, last = chain[1:] == chain[:-1], offsets[1:] - 1
    if (repeated := bonded & (np.diff(start) == 0)).any():
        earlier, later = order[repeated.argmax() :][:2]
        raise table.error(later, f"this locus is on line {table.rows[earlier].line} too; keep one model")
    stated = np.array([(lengths or {}).get(name, 0) for name in names]) - start[last]
    if resolution is None:
        widths = np.diff(start)[bonded] if bonded.any() else np.maximum(stated, 1)
        steps, times = np.unique(widths if end is None else end[order] - start, return_counts=True)
        resolution = int(steps[times.argmax()])
    following = np.append(start[1:], 0)
    following[last] = start[last] + np.where(stated > 0, stated, resolution if end is None else LONGEST)
    end = np.minimum(following, end[order] if end is not None else following if lengths else start + resolution)
    names, lone = _copy_names(table, names)
    bins, values = Bins(names, offsets, start, end, resolution), {key: each[order] for key, each in values.items()}
    return Structure(bins, xyz[order], values=values, single_copy_haplotypes=lone, positions="unknown")


def _copy_names(table: Table, spelled: Sequence[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """`1(pat)` and `1.a` are `1a`. Without the other copy they are plain `1`, with a haplotype."""
    names, lone = [], {}
    for name, (_, haplotype) in zip(spelled, split_copies(spelled), strict=True):
        names.append(copy_name(name))
        if haplotype < 0 and names[-1] != name:
            lone[names[-1][:-1]] = COPY_SUFFIXES.index(names[-1][-1])
            names[-1] = names[-1][:-1]
    if len(set(names)) < len(names):
        raise InputError(f"{table.path} spells one chain in two ways, among {listed(spelled)}; use one spelling")
    return tuple(names), lone
