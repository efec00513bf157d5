"""What a contact file holds, and what it can support."""

from collections import defaultdict
from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.folding.resolution import supported_resolution
from lj3dkit.genome import Bins, split_copies
from lj3dkit.io.contacts import open_stream, read_contacts
from lj3dkit.io.contacts.rows import NO_CELL, Stream, batch_slices
from lj3dkit.io.tracks import listed
from lj3dkit.registry import registry_with
from lj3dkit.sizes import format_size, parse_size

_CELLS_SHOWN = 30


def inspect(source: Any, *, resolution: int | str | None = None, plugins: Any = (), **options: Any) -> dict[str, Any]:
    """Figures about anything that `read_contacts` reads, as plain values.

    Those about bins are at `resolution`, or else at the one that the data supports, and count only contacts between
    different bins, since no other contact shapes a structure. An input of several cells gives only the list `cells`,
    unless `cell` or `pool` says which map is meant.
    """
    options |= {"resolution": resolution, "registry": options.get("registry") or registry_with(plugins)}
    listing, is_binned = dict[str, Any](), True
    if not isinstance(source, Contacts):
        every_cell: dict[str, Any] = options | {"pool": True}
        stream = open_stream(source, **every_cell)
        is_binned = stream.bin_size is not None
        if stream.has_cells and not options.get("cell"):
            listing = _cells(stream)
        else:
            source = stream
    if len(listing.get("cells", ())) > 1 and not options.get("pool"):
        return listing
    return listing | _figures(read_contacts(source, **options), resolution, is_binned)


def _cells(stream: Stream) -> dict[str, Any]:
    """Each cell's contacts, deepest first, before any are left out by chromosome or as repeats."""
    depths, read = defaultdict[str, float](float), 0
    for rows in stream.batches:
        read += len(rows.first.start)
        if rows.cell:
            for name, depth in zip(rows.cell.words, np.bincount(rows.cell.codes, rows.worth()).tolist(), strict=False):
                depths[name] += depth
    names = sorted(depths.keys() - NO_CELL, key=lambda name: (-depths[name], name))
    about = {"path": stream.path, "format": stream.format, "rows": read, "cell_column": stream.cell_column}
    return about | {"cells": [{"name": name, "contacts": depths[name]} for name in names], "notes": stream.notes}


def _figures(contacts: Contacts, resolution: int | str | None, is_binned: bool) -> dict[str, Any]:
    supported = supported_resolution(contacts)
    bins = contacts.uneven_bins or Bins.regular(contacts.chromosomes, parse_size(resolution or supported))
    per_bead, within_bins = _per_bead(contacts, bins)
    total = float(contacts.count.sum())
    cis = float(contacts.count.sum(where=contacts.chrom1 == contacts.chrom2))
    origin = contacts.source
    rows = origin.rows or len(contacts)
    return {
        "path": origin.path,
        "format": origin.format,
        "rows": rows,
        "kept": rows - sum(origin.dropped.values()),
        "dropped": origin.dropped,
        "contacts": total,
        "cis_share": cis / total,
        "trans_share": 1 - cis / total,
        "phased_share": _phased_ends(contacts) / (2 * total),
        "bin_size": contacts.bin_size,
        "uneven_bins": contacts.uneven_bins is not None,
        "supported_resolution": int(supported),
        "may_support_finer": not is_binned and supported == contacts.bin_size,  # a long list is summed as it is read
        "resolution": int(bins.resolution),
        "beads": len(bins),
        "empty_bins": int(np.count_nonzero(per_bead == 0)),
        "within_bin_share": within_bins / total,
        "contacts_per_bead": float(per_bead.mean()),
        "median_contacts_per_bead": float(np.median(per_bead)),
        "chromosomes": [
            {
                "name": chromosome.name,
                "start": chromosome.start,
                "end": chromosome.end,
                "beads": beads.stop - beads.start,
                "empty_bins": int(np.count_nonzero(per_bead[beads] == 0)),
                "contacts_per_bead": float(per_bead[beads].mean()),
            }
            for chromosome, beads in zip(contacts.chromosomes, bins.slices, strict=True)
        ],
        "notes": [*origin.notes, *_warnings(bins, per_bead, supported)],
    }


def describe(figures: dict[str, Any]) -> str:
    """The figures of `inspect`, for a person."""
    lines = _cell_lines(figures) if len(figures.get("cells", ())) > 1 else []
    if "beads" in figures:
        lines = _map_lines(figures) + lines
    else:
        lines = [("Format", figures["format"]), ("Rows read", f"{figures['rows']:,}"), *lines]
    return "\n".join([*(f"{name:<21} {value}" for name, value in lines), *(f"Note: {n}" for n in figures["notes"])])


def _cell_lines(figures: dict[str, Any]) -> list[tuple[str, str]]:
    cells, column = figures["cells"], figures["cell_column"]
    depths = np.array([cell["contacts"] for cell in cells])
    deep = [(least, np.count_nonzero(depths >= least)) for least in (100, 1_000, 10_000, 100_000, 1_000_000)]
    return [
        ("Cells", f"{len(cells):,}" + f", named in {column}" * bool(column)),
        *(("  of which", f"{n:,} have {least:,} contacts or more") for least, n in deep if 0 < n < len(cells)),
        ("Contacts per cell", f"median {np.median(depths):,.10g}"),
        *((f"  {listed([cell['name']])}", f"{cell['contacts']:,.10g}") for cell in cells[:_CELLS_SHOWN]),
        *[("  ...", "--json lists every cell")] * (len(cells) > _CELLS_SHOWN),
        *[("Next", "--cell NAME shows one, and --pool their sum")] * ("beads" not in figures),
    ]


def _map_lines(figures: dict[str, Any]) -> list[tuple[str, str]]:
    width = "uneven bins" if figures["uneven_bins"] else format_size(figures["resolution"])
    binned = f" in bins of {format_size(figures['bin_size'])}" if figures["bin_size"] else ""
    supported = format_size(figures["supported_resolution"]) + " or finer" * figures["may_support_finer"]
    return [
        ("Format", figures["format"] + binned),
        ("Rows read", f"{figures['rows']:,}"),
        *(("  dropped", f"{rows:,} {reason}") for reason, rows in figures["dropped"].items()),
        ("Rows kept", f"{figures['kept']:,}"),
        ("Contacts", f"{figures['contacts']:,.10g}"),
        ("Cis, trans", f"{figures['cis_share']:.1%}, {figures['trans_share']:.1%}"),
        ("Phased ends", f"{figures['phased_share']:.1%}"),
        ("Chromosomes", f"{len(figures['chromosomes']):,}"),
        ("Supported resolution", width if figures["uneven_bins"] else supported),
        (f"Beads at {width}", f"{figures['beads']:,}"),
        ("  empty", f"{figures['empty_bins']:,} ({figures['empty_bins'] / figures['beads']:.1%})"),
        (
            "  contacts per bead",
            "mean {contacts_per_bead:,.2f}, median {median_contacts_per_bead:,.6g}".format(**figures),
        ),
        ("  within one bead", f"{figures['within_bin_share']:.1%} of contacts"),
    ]


def _per_bead(contacts: Contacts, bins: Bins) -> tuple[np.ndarray, float]:
    """Each bead's contacts with other beads, and the total of the rest."""
    per_bead, within = np.zeros(len(bins)), 0.0
    for part in batch_slices(0, len(contacts)):
        rows = contacts[part]
        first, second = rows.beads(bins)
        apart = rows.count * (first != second)
        np.add.at(per_bead, first, apart)
        np.add.at(per_bead, second, apart)
        within += float(rows.count.sum(where=first == second))
    return per_bead, within


def _phased_ends(contacts: Contacts) -> float:
    """Ends with a phase, or on a chromosome that is named as a copy."""
    is_copy = np.array([haplotype >= 0 for _, haplotype in split_copies(contacts.names)])
    return sum(
        float(contacts.count.sum(where=is_copy[chrom] if phase is None else is_copy[chrom] | (phase >= 0)))
        for chrom, phase in ((contacts.chrom1, contacts.phase1), (contacts.chrom2, contacts.phase2))
    )


def _warnings(bins: Bins, per_bead: np.ndarray, supported: int) -> list[str]:
    warnings = []
    if not per_bead.any():
        warnings.append("Every contact lies within one bead, so there is nothing to fold at this resolution.")
    elif bins.resolution < supported:
        warnings.append(f"{format_size(bins.resolution)} is finer than the data supports.")
    if lone := [name for name, beads in zip(bins.names, np.diff(bins.offsets), strict=True) if beads == 1]:
        warnings.append(f"Chromosomes of one bead: {listed(lone)}.")
    return warnings
