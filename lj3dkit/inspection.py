"""What a contact file holds, and what it can support."""

from typing import Any

import numpy as np

from lj3dkit.contacts import Contacts
from lj3dkit.folding.resolution import supported_resolution
from lj3dkit.genome import Bins, split_copies
from lj3dkit.io.contacts import read_contacts
from lj3dkit.io.contacts.rows import batch_slices
from lj3dkit.io.tracks import listed
from lj3dkit.sizes import format_size, parse_size


def inspect(source: Any, *, resolution: int | str | None = None, **options: Any) -> dict[str, Any]:
    """Figures about anything that `read_contacts` reads, as plain values.

    Those about bins are at `resolution`, or else at the one that the data supports, and count only contacts between
    different bins, since no other contact shapes a structure.
    """
    contacts = read_contacts(source, resolution=resolution, **options)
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
    width = "uneven bins" if figures["uneven_bins"] else format_size(figures["resolution"])
    binned = f" in bins of {format_size(figures['bin_size'])}" if figures["bin_size"] else ""
    lines = [
        ("Format", figures["format"] + binned),
        ("Rows read", f"{figures['rows']:,}"),
        *(("  dropped", f"{rows:,} {reason}") for reason, rows in figures["dropped"].items()),
        ("Rows kept", f"{figures['kept']:,}"),
        ("Contacts", f"{figures['contacts']:,.10g}"),
        ("Cis, trans", f"{figures['cis_share']:.1%}, {figures['trans_share']:.1%}"),
        ("Phased ends", f"{figures['phased_share']:.1%}"),
        ("Chromosomes", f"{len(figures['chromosomes']):,}"),
        ("Supported resolution", width if figures["uneven_bins"] else format_size(figures["supported_resolution"])),
        (f"Beads at {width}", f"{figures['beads']:,}"),
        ("  empty", f"{figures['empty_bins']:,} ({figures['empty_bins'] / figures['beads']:.1%})"),
        (
            "  contacts per bead",
            "mean {contacts_per_bead:,.2f}, median {median_contacts_per_bead:,.6g}".format(**figures),
        ),
        ("  within one bead", f"{figures['within_bin_share']:.1%} of contacts"),
    ]
    return "\n".join([*(f"{name:<22}{value}" for name, value in lines), *(f"Note: {n}" for n in figures["notes"])])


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
