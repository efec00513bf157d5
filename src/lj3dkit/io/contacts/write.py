"""Contacts as 4DN pairs, in a dialect that hickit and pairtools both read."""

from pathlib import Path

import numpy as np
from xopen import xopen

from lj3dkit.contacts import Contacts
from lj3dkit.errors import InputError
from lj3dkit.io.atomic import atomic_file
from lj3dkit.io.contacts.rows import batch_slices


def write_pairs(
    contacts: Contacts, path: str | Path, *, phase_probabilities: np.ndarray | None = None, overwrite: bool = False
) -> None:
    """Write one row per contact or pixel, compressed if the suffix says so.

    `phase_probabilities` has a row per contact, for the states 00, 01, 10 and 11. Pixels, and counts other than 1,
    get a `count` column, which other programs may ignore.
    """
    if phase_probabilities is not None and np.shape(phase_probabilities) != (len(contacts), 4):
        raise InputError(f"phase_probabilities needs the shape ({len(contacts)}, 4)")
    names, phases = np.array(contacts.names, object), np.array(["0", "1", "."], object)
    columns = {
        "chrom1": (names[contacts.chrom1], "%s"),
        "pos1": (contacts.pos1 + 1, "%d"),
        "chrom2": (names[contacts.chrom2], "%s"),
        "pos2": (contacts.pos2 + 1, "%d"),
        **dict.fromkeys(["strand1", "strand2"], (np.broadcast_to(".", len(contacts)), "%s")),
        "pair_type": (np.broadcast_to("UU", len(contacts)), "%s"),
    }
    if contacts.phase1 is not None or phase_probabilities is not None:
        for name, phase in (("phase0", contacts.phase1), ("phase1", contacts.phase2)):
            columns[name] = (phases[np.full(len(contacts), -1) if phase is None else phase], "%s")
    if phase_probabilities is not None:
        for state, column in zip(("00", "01", "10", "11"), np.transpose(phase_probabilities), strict=True):
            columns[f"phase_prob{state}"] = (column, "%.3f")
    if contacts.bin_size or (contacts.count != 1).any():
        columns["count"] = (contacts.count, "%.17g")

    # hickit takes the positions to count from 0, and aborts on one that equals its chromosome's size.
    sizes = np.array([chromosome.end for chromosome in contacts.chromosomes])
    np.maximum.at(sizes, contacts.chrom1, contacts.pos1 + 2)
    np.maximum.at(sizes, contacts.chrom2, contacts.pos2 + 2)
    by_name = np.argsort(np.argsort(names))  # the order that "#sorted" promises
    order = np.lexsort([contacts.pos2, contacts.pos1, by_name[contacts.chrom2], by_name[contacts.chrom1]])
    row = ".\t" + "\t".join(form for _, form in columns.values()) + "\n"
    with atomic_file(path, overwrite) as scratch, xopen(scratch, "wt", encoding="utf-8", threads=0) as file:
        file.write("## pairs format v1.0\n#sorted: chr1-chr2-pos1-pos2\n#shape: upper triangle\n")
        file.writelines(f"#chromsize: {name} {size}\n" for name, size in zip(names, sizes, strict=True))
        file.write(f"#columns: readID {' '.join(columns)}\n")
        for part in batch_slices(0, len(order)):
            values = (column[order[part]].tolist() for column, _ in columns.values())
            file.write("".join(row % fields for fields in zip(*values, strict=True)))
