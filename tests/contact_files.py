"""One small cell, written by hand in every format."""

import numpy as np

SIZES = {"chr1": 9_300_000, "chr2": 6_000_000, "chrX": 4_100_000}
WIDTH = 500_000


def random_cell(count=60, seed=0):
    """Sorted, distinct rows of (chrom1, pos1, chrom2, pos2), 0-based."""
    rng, rows = np.random.default_rng(seed), set()
    while len(rows) < count:
        names = rng.choice(list(SIZES), 2).tolist()
        ends = sorted((name, int(rng.integers(SIZES[name]))) for name in names)
        rows.add((*ends[0], *ends[1]))
    return sorted(rows)


def rows_of(contacts):
    columns = (np.array(contacts.names)[contacts.chrom1], contacts.pos1, np.array(contacts.names)[contacts.chrom2])
    return list(zip(*(column.tolist() for column in (*columns, contacts.pos2)), strict=True))


def pixels(rows, counts=None, width=WIDTH):
    """{(chrom1, bin start, chrom2, bin start): count}, in order."""
    total = {}
    for index, (chrom1, pos1, chrom2, pos2) in enumerate(rows):
        key = (chrom1, pos1 - pos1 % width, chrom2, pos2 - pos2 % width)
        total[key] = total.get(key, 0) + (1 if counts is None else float(counts[index]))
    return dict(sorted(total.items()))


def pixels_of(contacts, width=WIDTH):
    return pixels(rows_of(contacts), contacts.count, width)


def bin_end(chrom, start):
    return min(start + WIDTH, SIZES[chrom])


BINS = [(name, start, bin_end(name, start)) for name, size in SIZES.items() for start in range(0, size, WIDTH)]
BIN_INDEX = {(name, start): index for index, (name, start, _) in enumerate(BINS)}
BED = "".join(f"{name}\t{start}\t{end}\t{index + 1}\n" for index, (name, start, end) in enumerate(BINS))

_SIZES = "".join(f"#chromsize: {name} {size}\n" for name, size in SIZES.items())
_COLUMNS = "#columns: readID chr1 pos1 chr2 pos2 strand1 strand2"
_PAIRS = "## pairs format v1.0\n" + _SIZES + _COLUMNS

# name: (format, header, row). a and b are chromosomes; p and q count from 1, and x and y from 0.
LISTS = {
    "pairs": ("pairs", _PAIRS + "\n", "r{n}\t{a}\t{p}\t{b}\t{q}\t+\t-"),
    "bare pairs": ("pairs", "", "r{n}\t{a}\t{p}\t{b}\t{q}\t+\t-"),
    "pairtools": ("pairtools", _PAIRS + " pair_type mapq1 mapq2\n", ".\t{b}\t{q}\t{a}\t{p}\t+\t-\tUU\t60\t60"),
    "hickit": (
        "hickit",
        _PAIRS.replace("chromsize", "chromosome") + " phase0 phase1\n",
        ".\t{a}\t{x}\t{b}\t{y}\t+\t+\t.\t.",
    ),
    "nagano": ("four-column", "chrom1\tcoord1\tchrom2\tcoord2\n", "{a}\t{p}\t{b}\t{q}"),
    "stevens": ("four-column", "#chr_A\tpos_A\tchr_B\tpos_B\n", "{a}\t{p}\t{b}\t{q}"),
    "bare four": ("four-column", "", "{a}\t{p}\t{b}\t{q}"),
    "reordered": ("four-column", "pos2\tchr1\tchr2\tpos1\n", "{q}\t{a}\t{b}\t{p}"),
    "old ncc": ("ncc", "", "{a} {p} 7 0 0 + {b} 7 {q} 0 0 - {n} {n} 0"),
    "new ncc": ("ncc", "", "{a} {p} 7 0 0 + {b} 7 {q} 0 0 - 1.1 {n} 0"),
    "dip-c": ("dip-c", "", "{a},{x},.\t{b},{y},."),
    "juicer short": ("juicer", "", "0 {a} {p} 0 16 {b} {q} 1"),
    "juicer medium": ("juicer", "", "r{n} 0 {a} {p} 0 16 {b} {q} 1 60 60"),
    "juicer long": ("juicer", "", "0 {a} {p} 0 16 {b} {q} 1 60 4M ACGT 60 2S2M ACGT r{n} r{n} "),
    "valid pairs": ("valid-pairs", "", "r{n}\t{a}\t{p}\t+\t{b}\t{q}\t-\t300\tHIC_1\tHIC_2\t42\t42\t"),
    "points bedpe": ("bedpe", "", "{a}\t{x}\t{p}\t{b}\t{y}\t{q}\tr{n}\t{n}\t+\t-"),
}
# x to p and y to q are the bins, i and j their indices, and c the count.
PIXELS = {
    "bg2": ("bg2", "", "{a}\t{x}\t{p}\t{b}\t{y}\t{q}\t{c}"),
    "flyamer": ("flyamer", "chr1,chr2,start1,end1,start2,end2,count\n", "{a},{b},{x},{p},{y},{q},{c}"),
    "bin starts": ("four-column", "", "{a}\t{x}\t{b}\t{y}\t{c}"),
    "hic-pro": ("hic-pro", "", "{i}\t{j}\t{c}"),
}


def text_of(name, rows):
    if name == "dense":
        return "".join("\t".join(f"{value:g}" for value in row) + "\n" for row in matrix_of(rows))
    _, header, row = (LISTS | PIXELS)[name]
    if name in LISTS:
        letters, values = "axpbyqn", [(a, x, x + 1, b, y, y + 1, n) for n, (a, x, b, y) in enumerate(rows, 1)]
    else:
        letters = "axpbyqcij"
        values = [
            (a, x, bin_end(a, x), b, y, bin_end(b, y), count, BIN_INDEX[a, x] + 1, BIN_INDEX[b, y] + 1)
            for (a, x, b, y), count in pixels(rows).items()
        ]
    return header + "".join(row.format_map(dict(zip(letters, fields, strict=True))) + "\n" for fields in values)


def matrix_of(rows):
    matrix = np.zeros((len(BINS), len(BINS)))
    for (a, x, b, y), count in pixels(rows).items():
        matrix[BIN_INDEX[a, x], BIN_INDEX[b, y]] = matrix[BIN_INDEX[b, y], BIN_INDEX[a, x]] = count
    return matrix
