"""Which columns of a table name its cells."""

import re
from collections import Counter
from itertools import islice

from lj3dkit.errors import InputError
from lj3dkit.io.contacts.layouts import Columns, plain_name
from lj3dkit.io.contacts.reader import ContactFile
from lj3dkit.io.contacts.rows import NO_CELL
from lj3dkit.io.text import is_comment, is_number, split
from lj3dkit.io.tracks import listed

BARCODE_FIRST = re.compile(r"([ACGTN]{10,}(?:-\d+)?)[:_].+")  # in the name of a read
_CELL_HEADER = re.compile(r"(cell|nucleus)(id|name|barcode)?")
_BARCODE_HEADER = re.compile(r"(barcode|cb|bc)[12]?")
_OTHER_HEADER = re.compile(r"read|qname|type|strand|seq|sam[12]|cigar|umi|frag|side|^(ub|rx|x[ab]|md|sa)[12]?$")
_BARCODE = re.compile(r"([ACGTN]{6,24}[-+_,.]?){1,3}\d*")
_NOT_A_CELL = re.compile(
    r"\W*|\d+,\d+|[a-z]{2}|cis|trans|int(ra|er).*|true|false|\d-\d|hic_.*"  # marks and kinds of contact
    r"|(r|read|[sed]rr\d+)\W?\d+\b.*|(.*:){3}.*|[\da-f]{8}-[\da-f]{4}-.*",  # reads, which may have several rows
    re.IGNORECASE,
)
_FEW_NAMES, _ROWS_TO_JUDGE = 20, 30_000
_USUAL_ROWS_OF_A_READ, _MOST_ROWS_OF_A_READ = 3, 50


def with_cells(file: ContactFile, columns: Columns) -> tuple[list[str], str | None]:
    """The roles, with those of the columns that name cells among them; and what to call these columns."""
    roles = [role for role in columns.roles if role != "..."]
    roles += ["other"] * (file.head.width - len(roles))
    header = [*columns.header, *[""] * len(roles)][: len(roles)]
    found = _asked(file, header, roles) if file.options.cell_column else _found(file, header, roles)
    for order, column in enumerate(found):
        roles[column] = f"cell{order or ''}"
    if (
        not (found or file.options.cell_column)
        and roles[0] in ("read", "other")
        and _have_barcodes(file.head.sample(0))
    ):
        found, roles[0] = [0], "barcoded_read"
    called = (f"the column {header[column]!r}" if header[column] else f"column {column + 1}" for column in found)
    return roles + ["..."] * ("..." in columns.roles), " and ".join(called) or None


def _asked(file: ContactFile, header: list[str], roles: list[str]) -> list[int]:
    known = {plain_name(name): column for column, name in enumerate(header) if name}
    known |= {str(column + 1): column for column in range(len(header))}
    found = []
    for name in (name for name in file.options.cell_column if name.lower() != "none"):
        column = known.get(plain_name(name))
        if column is None or roles[column][:-1] in ("chrom", "pos", "start", "end"):
            names = f", or one of {listed([name for name in header if name], 20)}" * any(header)
            raise InputError(
                f"{file.path} has no column {name!r} that can name cells; give a number from 1 to {len(header)}{names}"
            )
        found.append(column)
    return list(dict.fromkeys(found))


def _found(file: ContactFile, header: list[str], roles: list[str]) -> list[int]:
    """By header, else by content. Barcodes that differ name a cell together, as in combinatorial indexing."""
    free = {c: plain_name(header[c]) for c, role in enumerate(roles) if role in ("other", "word", "read")}
    if named := [column for column in free if _CELL_HEADER.fullmatch(free[column])]:
        return named[:1]
    words = {column: file.head.sample(column) for column in free}
    found = [column for column in free if _BARCODE_HEADER.fullmatch(free[column])] or [
        column for column in free if not _OTHER_HEADER.search(free[column]) and _are_cells(file, column)
    ]
    # Each end of a read pair may carry the one barcode.
    return found[:1] + [c for c in found[1:] if 2 * sum(map(str.__eq__, words[c], words[found[0]])) <= len(words[c])]


def _are_cells(file: ContactFile, column: int) -> bool:
    """Barcodes, or words that repeat more than the names of reads do. Only the first column may hold numbers."""
    words = file.head.sample(column)
    distinct = set(words) - NO_CELL
    if not distinct or any(_NOT_A_CELL.fullmatch(word) or (column and is_number(word)) for word in distinct):
        return False
    if all(map(_BARCODE.fullmatch, distinct)):
        return True
    if len(distinct) <= _FEW_NAMES:
        return len(set(words)) < len(words)
    if file.columns:
        words = list(map(str, next(iter(file.columns([column])))[0][:_ROWS_TO_JUDGE]))
    else:
        lines = (line for _, line in islice(file.lines(), _ROWS_TO_JUDGE) if not is_comment(line))
        words = ["".join(split(line, file.head.separator)[column : column + 1]) for line in lines]
    rows = Counter(word for word in words if word not in NO_CELL)
    return rows.total() > _USUAL_ROWS_OF_A_READ * len(rows) or max(rows.values()) > _MOST_ROWS_OF_A_READ


def _have_barcodes(reads: list[str]) -> bool:
    barcodes = [match[1] for read in reads if (match := BARCODE_FIRST.fullmatch(read))]
    return len(set(barcodes)) < len(barcodes) == len(reads)
