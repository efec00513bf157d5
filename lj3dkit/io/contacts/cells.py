"""Files that hold many cells: which column names them, and the rows of one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.layouts import Columns, plain_name
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.reader import ContactFile
from lj3dkit.io.contacts.rows import Rows, Stream
from lj3dkit.io.text import is_number
from lj3dkit.io.tracks import listed

_CELL_HEADER = re.compile(r"((cell|nucleus)(id|name|barcode)?|barcode|cb|bc)[12]?")
_OTHER_HEADER = re.compile(r"read|qname|type|strand|seq|sam[12]|cigar|umi|frag|side|^(ub|rx|x[ab]|md|sa)[12]?$")
_BARCODE = re.compile(r"([ACGTN]{6,24}[-+_,.]?){1,3}\d*")
_NOT_A_CELL = re.compile(
    r"\W*|[a-z]{2}|cis|trans|int(ra|er).*|true|false|r[12]([-&]2)?|\d-\d|hic_.*"  # marks and kinds of contact
    r"|(r|read|[sed]rr\d+)\W?\d+\b.*|(.*:){3}.*|[\da-f]{8}-[\da-f]{4}-.*",  # reads, which may have several rows
    re.IGNORECASE,
)
_ROWS_TO_COUNT = 2_000_000  # a refusal should not wait for the end of a huge file


def with_cells(file: ContactFile, columns: Columns) -> tuple[list[str], str | None]:
    """The roles, with a column that names cells among them if there is one; and what to call that."""
    roles = [role for role in columns.roles if role != "..."]
    roles += ["other"] * (file.head.width - len(roles))
    names = [*map(plain_name, columns.header), *[""] * len(roles)]
    free = [column for column, role in enumerate(roles) if role in ("other", "word", "read")]
    found = [column for column in free if _CELL_HEADER.fullmatch(names[column])] or [
        column for column in free if not _OTHER_HEADER.search(names[column]) and _are_cells(file.head.sample(column))
    ]
    if found:
        roles[found[0]] = "cell"
    called = (f"the column {columns.header[column]!r}" if names[column] else f"column {column + 1}" for column in found)
    return roles + ["..."] * ("..." in columns.roles), next(called, None)


def _are_cells(words: list[str]) -> bool:
    """Barcodes, or words that repeat."""
    distinct = set(words) - {"."}
    if not distinct or any(is_number(word) or _NOT_A_CELL.fullmatch(word) for word in distinct):
        return False
    return len(set(words)) < len(words) or all(map(_BARCODE.fullmatch, words))


def one_cell(stream: Stream, options: ReadOptions) -> Iterator[Rows]:
    """The batches, with other cells' rows rejected. Several cells and no choice among them are an error."""
    label, wanted, seen, counted = stream.path or "the input", options.cell, set[str](), 0
    if wanted and not stream.has_cells:
        raise InputError(f"{label} holds one map, so there is no cell to choose with --cell")
    for rows in stream.batches:
        seen.update(rows.cell.words if rows.cell else ())
        if wanted and rows.cell:
            yield replace(rows, rejected={"other cells": rows.cell.map(wanted.__ne__)} | rows.rejected)
        elif len(seen) < 2:
            yield rows
        elif (counted := counted + len(rows.first.start)) > _ROWS_TO_COUNT:
            break
    where = f" in {stream.cell_column}" if stream.cell_column else ""
    if wanted and seen and wanted not in seen:
        raise InputError(f"{label} has no cell {wanted!r}{where}; choose with --cell among {listed(sorted(seen), 20)}")
    if len(seen) > 1 and not wanted:
        raise InputError(
            f"{label} holds {'at least ' * (counted > _ROWS_TO_COUNT)}{len(seen):,} cells{where} "
            f"({listed(sorted(seen))}); choose one with --cell, fold each with `lj3dkit batch`, or sum them with --pool"
        )
