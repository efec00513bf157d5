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

_IN_READ_NAME = re.compile(r"([ACGTN]{8,}(?:-\d+)?)[:_]|.*[:_]([ACGTN]{12,}(?:-\d+)?)(?:[:_]|$)")
_CELL_HEADER = re.compile(r"(cells?|nucleus)(id|idx|index|no|num|number|name|label|barcode|bc)?|cid")
_BARCODE_HEADER = re.compile(r"(barcodes?|cb|bc|bx|cell|sample|well|library)(id|name)?[12]?")
_OTHER_HEADER = re.compile(
    r"read|qname|type|class|compart|gene|strand|orient|seq|sam[12]|cigar|umi|frag|side|^(ub|rx|x[ab]|md|sa)[12]?$"
)
_BARCODE = re.compile(r"([ACGTN]{6,24}[-+_,.]?){1,3}\d*")
_NOT_A_CELL = re.compile(
    r"\W*|\d+,\d+|[a-z]{2}|true|false|\d-\d|hic_(.+_)?\d+|[mp]at(ernal)?"  # marks, fragments and haplotypes
    r"|cis|trans|int(ra|er)(\W?chr.*)?|short|long|(in|out)ward|same"  # kinds of contact
    r"|(r|read)\W?\d+([:/].*)?|[sed]rr\d+\W\d.*|(.*:){4}.*|[\da-f]{8}-[\da-f]{4}-.*",  # reads may have several rows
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


def barcode_in(read: str) -> str:
    """The barcode before or after the name of a read, or "". A short one after it is more likely a UMI."""
    return match[1] or match[2] if (match := _IN_READ_NAME.match(read)) else ""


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
    free = {c: plain_name(header[c]) for c, role in enumerate(roles) if role in ("other", "word", "read", "label")}
    if named := [column for column in free if _CELL_HEADER.fullmatch(free[column])]:
        return named[:1]
    found = [column for column in free if _BARCODE_HEADER.fullmatch(free[column])] or [
        column for column in free if not _OTHER_HEADER.search(free[column]) and _are_cells(file, column)
    ]
    words = {column: file.head.sample(column) for column in found}
    fullest = min(found, key=lambda column: sum(word in NO_CELL for word in words[column]), default=0)

    def differs(column: int) -> bool:
        """Each end of a read pair may carry the one barcode, or lack it."""
        both = [pair for pair in zip(words[column], words[fullest], strict=True) if NO_CELL.isdisjoint(pair)]
        return 2 * sum(one != other for one, other in both) >= max(len(both), 1)

    return [column for column in found if column == fullest or differs(column)]


def _are_cells(file: ContactFile, column: int) -> bool:
    """Barcodes, or words that repeat more than the names of reads do. Only the first column may hold numbers."""
    words = file.head.sample(column)
    distinct = set(words) - NO_CELL
    if 2 * sum(bool(_NOT_A_CELL.fullmatch(word) or (column and is_number(word))) for word in distinct) >= len(distinct):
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
    barcodes = set(map(barcode_in, reads))
    return "" not in barcodes and len(barcodes) < len(set(reads))
