"""What a reader is, and the file that it is given."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from lj3dkit.errors import TEMPORARY, InputError, writing_to
from lj3dkit.genome import UNNAMED
from lj3dkit.io import text
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.rows import Stream

# How sure the built-in readers are: by the pattern of the columns, by their names, and by a mark of the format's own.
BY_PATTERN, BY_NAMES, BY_MARK = 0.5, 0.7, 0.9
TOP_ROWS, _TOP_CHARACTERS = 200, 300_000
ColumnRuns = Callable[[list[int]], Iterable[Sequence[np.ndarray]]]  # the columns of some numbers, in runs of rows


def as_words(column: Iterable[object]) -> list[str]:
    """Text from HDF5, and from some writers of Parquet, comes as bytes."""
    values = column.tolist() if isinstance(column, np.ndarray) else column
    return [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values]


@dataclass(eq=False)
class ContactFile:
    """A file to read, and what was asked of it."""

    path: Path
    options: ReadOptions = field(default_factory=ReadOptions)
    resolution: int | None = None
    group: str = ""  # what follows "::" in the path
    chromosome: str | None = None  # its own, if it is one of the files over which a cell is spread
    notes: list[str] = field(default_factory=list)  # assumptions that the user should hear of
    blanks: str = ""  # characters to read as spaces
    columns: ColumnRuns | None = None  # see `use_columns`

    @cached_property
    def signature(self) -> bytes:
        """The first bytes, once the file is decompressed."""
        return text.first_bytes(self.path)

    @cached_property
    def is_compressed(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(len(self.signature)) != self.signature

    @cached_property
    def unpacked(self) -> Path:
        """For libraries that need a plain file: itself, or a temporary copy that is not compressed."""
        if not self.is_compressed:
            return self.path
        folder = tempfile.mkdtemp(prefix="lj3dkit-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, self.path.stem)
        with writing_to(TEMPORARY), text.decompressed(self.path) as packed, path.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        return path

    def use_columns(self, header: list[str], columns: ColumnRuns) -> None:
        """Stand for a table that is not text."""
        first = next(iter(columns(list(range(len(header))))), ())
        fields = zip(*(as_words(column[:TOP_ROWS]) for column in first), strict=True)
        self.signature, self.top, self.columns = b"", [], columns
        self.head = text.Table(
            self.path, "\t", [], [text.Row(0, header)], [text.Row(n, [*f]) for n, f in enumerate(fields)]
        )

    def blocks(self, size: int = 1 << 16) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, each with the number of its first."""
        spaces = str.maketrans(self.blanks, " " * len(self.blanks))
        return ((first, block.translate(spaces) if spaces else block) for first, block in text.blocks(self.path, size))

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        return (line for first, block in self.blocks() for line in text.filled_lines(block, first))

    @cached_property
    def top(self) -> list[tuple[int, str]]:
        """The first of `lines`: up to 200, besides comments."""
        lines, rows, characters = [], 0, 0
        for number, line in self.lines():
            if rows >= TOP_ROWS or (characters > _TOP_CHARACTERS and rows > 4):
                break
            lines.append((number, line))
            if not text.is_comment(line):
                rows, characters = rows + 1, characters + len(line)
        return lines

    @cached_property
    def head(self) -> text.Table:
        """`top`, split into fields."""
        return text.Table.parse(self.path, self.top)

    def tagged(self, *tags: str) -> list[list[str]]:
        """The words of each comment such as `#chromsize: chr1 1000`."""
        split = (comment.lstrip("# ").partition(":") for comment in self.head.comments)
        return [re.findall(r'[^\s,;"]+', words) for tag, _, words in split if tag.strip().lower() in tags]

    def lone_name(self) -> str:
        """The chromosome of input that names none."""
        chosen = (self.chromosome,) if self.chromosome else self.options.chosen
        if len(chosen) > 1:
            raise InputError(
                "this input names no chromosome, so --chrom gives it one name; "
                "for a matrix of several chromosomes, list its bins with --bins"
            )
        if not chosen:
            self.notes.append(f"The input names no chromosome, so it is called {UNNAMED!r}; name it with --chrom.")
        return chosen[0] if chosen else UNNAMED


class Reader(Protocol):
    def sniff(self, file: ContactFile) -> float:
        """How surely the file has this format, from 0 to 1; True and False will do. The surest reader is used.

        An InputError says that the file is known and unreadable. It is shown unless a reader is as sure as `BY_MARK`.
        """

    def stream(self, file: ContactFile) -> Stream:
        """The rows as the file has them. Selecting, sorting and merging them is done for every reader alike."""


@runtime_checkable
class HasExample(Protocol):
    example: str  # the text of a small file, for `plugins check`


@runtime_checkable
class ListsCells(Protocol):
    def cells(self, file: ContactFile) -> list[str]:
        """The names in the file's index of cells; none if the file has another format."""


@runtime_checkable
class HasCompanions(Protocol):
    def companions(self, file: ContactFile) -> list[str]:
        """Other files that would be read with this one, so that a change to them is noticed."""
