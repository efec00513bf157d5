"""Which rows to keep, and the chromosomes that they lie on."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import UNNAMED, Bins, Chromosome, copy_name, name_key
from lj3dkit.io.contacts.assemblies import HEADER, assemblies_that_fit, size_sources
from lj3dkit.io.contacts.merge import Packed, pack
from lj3dkit.io.contacts.options import SCAFFOLDS, ReadOptions, is_scaffold, means
from lj3dkit.io.contacts.rows import Rows, Stream
from lj3dkit.io.tracks import Cover, listed, read_bed
from lj3dkit.sizes import LONGEST

MAX_CHROMOSOMES = 30_000
_LEAST_COUNT, _MOST_COUNT = 1e-100, 1e12  # sums and powers of counts must neither vanish nor overflow
_UNMAPPED = ("!", "*", ".")


@dataclass
class _Entry:
    name: str
    left_out: str | None
    size: int = LONGEST  # if it is not known
    window: Chromosome | None = None
    number: int = 0  # among the chromosomes in use


class Selection:
    """Filters batches of rows, and keeps account of what it drops."""

    def __init__(self, stream: Stream, options: ReadOptions) -> None:
        self.label, self.stream, self.options = stream.path or "the input", stream, options
        self.rows, self.dropped = 0, Counter[str]()
        self._size_sources = size_sources(stream, options)
        self._mask = read_bed(options.exclude) if options.exclude else None
        self._cover: Cover | None = None
        self._entries, self._in_use = dict[str, _Entry](), list[_Entry]()
        self._reach = np.zeros(MAX_CHROMOSOMES, np.int64)  # one past the largest position kept
        self._beyond, self._first_beyond = 0, ""
        self._declared = {name_key(name): copy_name(name) for name in (*stream.sizes, *stream.spans)}
        for name in self._declared.values():
            self._entry(name)

    def check_beads(self, resolution: int) -> None:
        """Refuse too fine a resolution for the chromosomes seen so far, without waiting for the rest."""
        if self._in_use:
            Bins.regular([self._chromosome(entry) for entry in self._in_use], resolution)

    def apply(self, rows: Rows) -> Packed:
        """The rows to keep."""
        sides = [(ends, [self._entry(name) for name in ends.names]) for ends in (rows.first, rows.second)]
        keep, count, located = np.ones(len(rows.first.start), bool), rows.count, []
        beyond, self.rows = np.zeros_like(keep), self.rows + len(keep)

        def drop(reason: str, mask: np.ndarray) -> None:
            self.dropped[reason] += int(np.count_nonzero(mask & keep))
            keep[mask] = False

        def place(wrong: np.ndarray) -> str:
            return rows.locate(int(wrong.argmax())) if rows.locate else self.label

        for reason, mask in rows.rejected.items():
            drop(reason, mask)
        for reason in sorted({entry.left_out for _, named in sides for entry in named if entry.left_out}, reverse=True):
            for ends, named in sides:
                drop(reason, np.array([entry.left_out == reason for entry in named]).take(ends.chrom))
        if count is not None and not ((count > _LEAST_COUNT) & (count <= _MOST_COUNT)).all():
            if (wrong := ((count < 0) | (count > _MOST_COUNT)) & keep).any():
                advice = "contacts need counts or frequencies from 0 to 10^12, not logarithms or correlations"
                raise InputError(f"{place(wrong)}: the count is {count[wrong][0]:g}; {advice}")
            drop("no count (nan)", np.isnan(count))
            drop("zero count", count <= _LEAST_COUNT)

        for ends, named in sides:
            number = np.array([entry.number for entry in named], np.int64).take(ends.chrom)
            size = np.array([entry.size for entry in named], np.int64).take(ends.chrom)
            if (outside := (ends.start.view(np.uint64) >= size.view(np.uint64)) & keep).any():  # negatives wrap around
                if (wrong := outside & ((ends.start < 0) | (ends.start >= LONGEST))).any():
                    raise InputError(f"{place(wrong)}: a position is negative or above 10^12")
                beyond, row = beyond | outside, outside.argmax()
                self._first_beyond = self._first_beyond or (
                    f"{place(outside)}: position {ends.start[row] + 1:,} lies beyond the end of chromosome "
                    f"{named[ends.chrom[row]].name} ({size[row]:,} bp)"
                )
            end = ends.start + 1 if ends.end is None else np.maximum(np.minimum(ends.end, size), ends.start + 1)
            position = ends.start if ends.end is None else (ends.start + end) >> 1
            if window := self.options.window:
                limited = np.array([entry.window is not None for entry in named], bool)[ends.chrom]
                drop("outside the region", limited & ((position < window.start) | (position >= window.end)))
            if self._mask:
                self._cover = self._cover or Cover(self._mask, [entry.name for entry in self._in_use])
                drop("excluded", self._cover.length(number, ends.start, end) > 0)
            located.append((number, end, pack(number, position, ends.phase)))
        self._beyond += int(np.count_nonzero(beyond))

        kept = slice(None) if keep.all() else keep
        for number, end, _ in located:
            np.maximum.at(self._reach, number[kept], end[kept])
        return Packed(located[0][2][kept], located[1][2][kept], None if count is None else np.asarray(count[kept], "d"))

    def finish(self) -> tuple[tuple[Chromosome, ...], np.ndarray]:
        """The chromosomes that have contacts, in their final order, and the place in it of each number in use."""
        entries = sorted(self._entries.values(), key=lambda entry: _natural(entry.name))
        used = [entry for entry in entries if not entry.left_out and self._reach[entry.number]]
        self._check([entry.name for entry in entries if entry.name not in _UNMAPPED], used)
        declared = {key: place for place, key in enumerate(self._declared)}
        used.sort(key=lambda entry: declared.get(name_key(entry.name), len(declared)))
        place = np.zeros(len(self._in_use), np.int64)
        place[[entry.number for entry in used]] = np.arange(len(used))
        self._note(entries, used)
        return tuple(self._chromosome(entry) for entry in used), place

    def sizes(self, chromosomes: tuple[Chromosome, ...]) -> dict[str, int]:
        """Those that no region or matrix cuts short, with the size that a header or a file of sizes states, or 0."""
        stated = [self._size_sources[key] for key in (self.options.chrom_sizes, HEADER) if key in self._size_sources]
        return {
            part.name: part.end if any(size_of(part.name) for size_of in stated) else 0
            for part, entry in ((part, self._entry(part.name)) for part in chromosomes)
            if not part.start and (part.end == entry.size or not (entry.window or part.name in self.stream.spans))
        }

    def _entry(self, name: str) -> _Entry:
        name, key, phased, window = copy_name(name), name_key(name), self.stream.phased, self.options.window
        if key not in self._entries:
            left_out = "unmapped" if name in _UNMAPPED else self.options.leaves_out(name, phased)
            entry = self._entries[key] = _Entry(name, left_out)
            if not left_out:
                if len(self._in_use) == MAX_CHROMOSOMES:
                    raise InputError(
                        f"{self.label} names more than {MAX_CHROMOSOMES:,} chromosomes, such as {listed([name])}; "
                        "check --format, or choose some with --chrom"
                    )
                entry.size = next(filter(None, (size_of(name) for size_of in self._size_sources.values())), LONGEST)
                entry.window = window if window and means(window.name, name, phased) else None
                entry.number, self._cover = len(self._in_use), None
                self._in_use.append(entry)
        entry = self._entries[key]
        entry.name = self._declared.get(key) or max(entry.name, name)  # one spelling, whatever the order of rows
        return entry

    def _check(self, names: list[str], used: list[_Entry]) -> None:
        for chosen in self.options.chosen:
            if not any(means(chosen, name, self.stream.phased) for name in names):
                raise InputError(f"{self.label} has no chromosome {chosen!r}; it has {listed(names, 50)}")
        if not self.rows:
            raise InputError(f"{self.label} holds no contacts" + (" in that selection" if self.options.chosen else ""))
        if self._mask is not None:
            self._mask.require_shared(names)
        for origin in filter(None, (self.options.chrom_sizes, self.options.assembly)):
            if not any(map(self._size_sources[origin], names)):
                advice = "name its chromosome with --chrom" if names == [UNNAMED] else "give sizes under those names"
                raise InputError(f"{origin} has none of the chromosomes of {self.label} ({listed(names)}); {advice}")
        if self._beyond:
            fitting = assemblies_that_fit({entry.name: self._reach[entry.number] for entry in used})
            advice = f"the positions fit {' or '.join(fitting[:3])}" if fitting else "no built-in assembly fits"
            raise InputError(
                f"{self._first_beyond}; rows beyond the sizes from {next(iter(self._size_sources))}: {self._beyond:,}. "
                f"The assembly is probably wrong ({advice}); correct it with --assembly or --chrom-sizes"
            )
        if not used:
            reasons = ", ".join(f"{reason}: {rows:,}" for reason, rows in (+self.dropped).items())
            advice = "; --scaffolds keeps scaffolds" if self.dropped[SCAFFOLDS] else ""
            raise InputError(f"no contacts are left of the {self.rows:,} rows of {self.label} ({reasons}){advice}")

    def _note(self, entries: list[_Entry], used: list[_Entry]) -> None:
        unsized = [e.name for e in used if e.size == LONGEST and not (e.window or e.name in self.stream.spans)]
        scaffolds = [entry.name for entry in entries if entry.left_out == SCAFFOLDS]
        empty = [entry.name for entry in entries if not entry.left_out and not self._reach[entry.number]]
        notes = {
            "Sizes are taken from the largest positions ({}); give --assembly or --chrom-sizes.": unsized,
            "Scaffolds and organelles are left out ({}); --scaffolds keeps them.": scaffolds,
            "Chromosomes without contacts are left out ({}).": empty,
        }
        self.stream.notes += [note.format(listed(names, 4)) for note, names in notes.items() if names]
        assembly, origin = self.options.assembly, next(iter(self._size_sources), None)
        if assembly and any(self._size_sources[assembly](entry.name) not in (None, entry.size) for entry in used):
            self.stream.notes.append(f"The sizes from {origin} are used; they differ from those of {assembly}.")

    def _chromosome(self, entry: _Entry) -> Chromosome:
        start, end = self.stream.spans.get(entry.name, (0, LONGEST))
        window = entry.window or Chromosome(entry.name, LONGEST)
        start, end = max(start, window.start), min(end, window.end, entry.size)
        return Chromosome(entry.name, int(self._reach[entry.number] if end == LONGEST else end), start)


def _natural(name: str) -> tuple[bool, str]:
    """Sorts 2 before 10, numbers before X, and scaffolds last."""
    return is_scaffold(name), re.sub(r"\d+", lambda number: number[0].zfill(20), name_key(name))
