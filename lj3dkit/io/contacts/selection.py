"""Which rows to keep, and the chromosomes that they lie on."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from lj3dkit.errors import InputError
from lj3dkit.genome import UNNAMED, Bins, Chromosome, name_key
from lj3dkit.io.contacts import assemblies, loci
from lj3dkit.io.contacts.options import ReadOptions, copy_name, is_scaffold, means
from lj3dkit.io.contacts.rows import LEAST_COUNT, MOST_COUNT, Ends, Rows, Stream
from lj3dkit.io.tracks import Cover, listed, read_bed
from lj3dkit.sizes import LONGEST

MAX_CHROMOSOMES = 30_000
_HEADER = "the input's header"
_UNMAPPED = ("!", "*", ".")
_REASONS = ("unmapped", "scaffolds and organelles", "other chromosomes")


@dataclass
class _Entry:
    name: str
    left_out: str | None
    size: int | None
    window: Chromosome | None
    number: int = 0  # among the chromosomes in use


class Selection:
    """Filters batches of rows, and keeps account of what it drops."""

    def __init__(self, label: str, stream: Stream, options: ReadOptions) -> None:
        self.label, self.stream, self.options = label, stream, options
        self.rows = 0
        self.dropped: Counter[str] = Counter()
        self._size_sources = _size_sources(stream, options)
        self._mask = read_bed(options.exclude) if options.exclude else None
        self._cover: Cover | None = None
        self._entries: dict[str, _Entry] = {}
        self._in_use: list[_Entry] = []
        self._reach = np.zeros(MAX_CHROMOSOMES, np.int64)  # one past the largest position kept
        self._beyond, self._first_beyond = 0, ""
        self._declared = {name_key(copy_name(name)): copy_name(name) for name in (*stream.sizes, *stream.spans)}
        for name in self._declared.values():
            self._entry(name)

    def check_beads(self, resolution: int) -> None:
        """Refuse too fine a resolution for the chromosomes seen so far, without waiting for the rest."""
        chromosomes = [self._chromosome(entry) for entry in self._in_use]
        if chromosomes:
            Bins.regular(chromosomes, resolution)

    def apply(self, rows: Rows) -> loci.Links:
        """The rows to keep."""
        sides = (rows.first, rows.second)
        entries = [[self._entry(name) for name in ends.names] for ends in sides]
        keep = np.ones(len(rows.first.start), bool)
        self.rows += len(keep)

        def drop(reason: str, mask: np.ndarray) -> None:
            self.dropped[reason] += int(np.count_nonzero(mask & keep))
            keep[mask] = False

        for reason, mask in rows.rejected.items():
            drop(reason, mask)
        for reason in _REASONS:
            for ends, named in zip(sides, entries, strict=True):
                if any(flags := [entry.left_out == reason for entry in named]):
                    drop(reason, np.array(flags)[ends.chrom])
        if rows.count is not None and not ((rows.count > LEAST_COUNT) & (rows.count <= MOST_COUNT)).all():
            for row in np.flatnonzero(((rows.count < 0) | (rows.count > MOST_COUNT)) & keep)[:1]:
                raise InputError(
                    f"{rows.locate(row)}: the count is {rows.count[row]:g}; contacts need counts or frequencies "
                    "from 0 to 10^12, not logarithms or correlations"
                )
            drop("no count (nan)", np.isnan(rows.count))
            drop("zero count", rows.count <= LEAST_COUNT)

        beyond = np.zeros_like(keep)
        located = []
        for ends, named in zip(sides, entries, strict=True):
            number = np.array([entry.number for entry in named], np.int64).take(ends.chrom)
            size = np.array([entry.size or LONGEST for entry in named], np.int64).take(ends.chrom)
            self._check_range(rows, ends, named, size, keep, beyond)
            end = ends.start + 1 if ends.end is None else np.maximum(np.minimum(ends.end, size), ends.start + 1)
            position = ends.start if ends.end is None else (ends.start + end) >> 1
            if window := self.options.window:
                limited = np.array([entry.window is not None for entry in named], bool)[ends.chrom]
                drop("outside the region", limited & ((position < window.start) | (position >= window.end)))
            if self._mask:
                self._cover = self._cover or Cover(self._mask, [entry.name for entry in self._in_use])
                drop("excluded", self._cover.length(number, ends.start, end) > 0)
            located.append((number, end, loci.pack(number, position, ends.phase)))
        self._beyond += int(np.count_nonzero(beyond))

        kept = slice(None) if keep.all() else keep
        for number, end, _ in located:
            np.maximum.at(self._reach, number[kept], end[kept])
        return loci.Links(located[0][2][kept], located[1][2][kept], None if rows.count is None else rows.count[kept])

    def finish(self) -> tuple[tuple[Chromosome, ...], np.ndarray]:
        """The chromosomes that have contacts, in their final order, and the place in it of each number in use."""
        used = [entry for entry in self._in_use if self._reach[entry.number]]
        self._check(used)
        declared = {key: place for place, key in enumerate(self._declared)}
        used.sort(key=lambda entry: (declared.get(name_key(entry.name), len(declared)), _natural(entry.name)))
        place = np.zeros(len(self._in_use), np.int64)
        place[[entry.number for entry in used]] = np.arange(len(used))
        self._note(used)
        return tuple(self._chromosome(entry) for entry in used), place

    def sizes(self, chromosomes: tuple[Chromosome, ...]) -> dict[str, int]:
        """Those that no region or matrix cuts short, with the size that a header or a file of sizes states, or 0."""
        stated = [
            sizes for origin, sizes in self._size_sources.items() if origin in (self.options.chrom_sizes, _HEADER)
        ]
        whole = {}
        for chromosome in chromosomes:
            name, entry = chromosome.name, self._entry(chromosome.name)
            is_cut = chromosome.end != entry.size and (entry.window or name in self.stream.spans)
            if not (is_cut or chromosome.start):
                whole[name] = chromosome.end if any(assemblies.size_of(name, sizes) for sizes in stated) else 0
        return whole

    def _entry(self, name: str) -> _Entry:
        name = copy_name(name)
        key = name_key(name)
        if key not in self._entries:
            phased, window = self.stream.phased, self.options.window
            entry = self._entries[key] = _Entry(
                name,
                "unmapped" if name in _UNMAPPED else self.options.leaves_out(name, phased),
                next(filter(None, (assemblies.size_of(name, sizes) for sizes in self._size_sources.values())), None),
                window if window and means(window.name, name, phased) else None,
            )
            if not entry.left_out:
                if len(self._in_use) == MAX_CHROMOSOMES:
                    raise InputError(
                        f"{self.label} names more than {MAX_CHROMOSOMES:,} chromosomes, such as {listed([name])}; "
                        "check --format, or choose some with --chrom"
                    )
                entry.number, self._cover = len(self._in_use), None
                self._in_use.append(entry)
        entry = self._entries[key]
        entry.name = self._declared.get(key) or max(entry.name, name)  # one spelling, whatever the order of rows
        return entry

    def _check_range(
        self, rows: Rows, ends: Ends, named: list[_Entry], size: np.ndarray, keep: np.ndarray, beyond: np.ndarray
    ) -> None:
        outside = (ends.start.view(np.uint64) >= size.view(np.uint64)) & keep  # negatives wrap around
        if not outside.any():
            return
        for row in np.flatnonzero(outside & ((ends.start < 0) | (ends.start >= LONGEST)))[:1]:
            raise InputError(f"{rows.locate(row)}: a position is negative or above 10^12")
        beyond |= outside
        row = int(outside.argmax())
        self._first_beyond = self._first_beyond or (
            f"{rows.locate(row)}: position {ends.start[row] + 1:,} lies beyond the end of chromosome "
            f"{named[ends.chrom[row]].name} ({size[row]:,} bp)"
        )

    def _check(self, used: list[_Entry]) -> None:
        names = sorted((entry.name for entry in self._entries.values() if entry.name not in _UNMAPPED), key=_natural)
        for chosen in self.options.chosen:
            if not any(means(chosen, name, self.stream.phased) for name in names):
                raise InputError(f"{self.label} has no chromosome {chosen!r}; it has {listed(names, 50)}")
        if not self.rows:
            raise InputError(f"{self.label} holds no contacts" + (" in that selection" if self.options.chosen else ""))
        if self._mask is not None:
            self._mask.require_shared(names)
        for origin in filter(None, (self.options.chrom_sizes, self.options.assembly)):
            if not any(assemblies.size_of(name, self._size_sources[origin]) for name in names):
                advice = "name its chromosome with --chrom" if names == [UNNAMED] else "give sizes under those names"
                raise InputError(f"{origin} has none of the chromosomes of {self.label} ({listed(names)}); {advice}")
        if self._beyond:
            fitting = assemblies.assemblies_that_fit({entry.name: self._reach[entry.number] for entry in used})
            advice = f"the positions fit {' or '.join(fitting[:3])}" if fitting else "no built-in assembly fits"
            raise InputError(
                f"{self._first_beyond}; rows beyond the sizes from {next(iter(self._size_sources))}: {self._beyond:,}. "
                f"The assembly is probably wrong ({advice}); correct it with --assembly or --chrom-sizes"
            )
        if not used:
            reasons = ", ".join(f"{reason}: {rows:,}" for reason, rows in (+self.dropped).items())
            advice = "; --scaffolds keeps scaffolds" if self.dropped["scaffolds and organelles"] else ""
            raise InputError(f"no contacts are left of the {self.rows:,} rows of {self.label} ({reasons}){advice}")

    def _note(self, used: list[_Entry]) -> None:
        entries = sorted(self._entries.values(), key=lambda entry: _natural(entry.name))
        unsized = [entry for entry in used if not (entry.size or entry.window or entry.name in self.stream.spans)]
        scaffolds = [entry for entry in entries if entry.left_out == "scaffolds and organelles"]
        empty = [entry for entry in entries if not entry.left_out and not self._reach[entry.number]]
        for note, group in (
            ("Sizes are taken from the largest positions ({}); give --assembly or --chrom-sizes.", unsized),
            ("Scaffolds and organelles are left out ({}); --scaffolds keeps them.", scaffolds),
            ("Chromosomes without contacts are left out ({}).", empty),
        ):
            if group:
                self.stream.notes.append(note.format(listed([entry.name for entry in group], 4)))
        if assembly := self.options.assembly:
            sizes = self._size_sources[assembly]
            if any(assemblies.size_of(entry.name, sizes) not in (None, entry.size) for entry in used):
                origin = next(iter(self._size_sources))
                self.stream.notes.append(f"The sizes from {origin} are used; they differ from those of {assembly}.")

    def _chromosome(self, entry: _Entry) -> Chromosome:
        start, end = self.stream.spans.get(entry.name, (0, LONGEST))
        if entry.window:
            start, end = max(start, entry.window.start), min(end, entry.window.end)
        end = min(end, entry.size or LONGEST)
        return Chromosome(entry.name, int(self._reach[entry.number] if end == LONGEST else end), start)


def _size_sources(stream: Stream, options: ReadOptions) -> dict[str, dict[str, int]]:
    """Sizes by where they come from, the most trusted first."""
    sources = {}
    if options.chrom_sizes:
        sources[options.chrom_sizes] = assemblies.read_chrom_sizes(options.chrom_sizes)
    if stream.sizes:
        sources[_HEADER] = assemblies.by_key(stream.sizes)
    if options.assembly:
        sources[options.assembly] = assemblies.assembly_sizes(options.assembly)
    elif not sources and stream.assembly and assemblies.find_assembly(stream.assembly):
        sources[stream.assembly] = assemblies.assembly_sizes(stream.assembly)
    return sources


def _natural(name: str) -> tuple[bool, list[str]]:
    """Sorts 2 before 10, numbers before X, and scaffolds last."""
    parts = re.findall(r"\d+|\D+", name_key(name))
    return is_scaffold(name), [part.zfill(20) if part.isdigit() else part for part in parts]
