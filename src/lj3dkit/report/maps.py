"""The distance map, with the contacts laid over it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.report.axes import given_or_new, literal, note_below, plain_numbers
from lj3dkit.report.parts import beads_of, chromosome_ticks, contacts_among, part
from lj3dkit.report.units import unit_name
from lj3dkit.result import Result

PIXELS = 420
DENSE = 0.3  # with contacts in more than this share of the pixels, dots would hide the map and their counts matter


def plot_distance_map(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """Distances between beads, with the contacts as dots below the diagonal, or as a heat map there if dense."""
    ax = given_or_new(ax)
    beads = beads_of(result.ensemble.bins, chrom)
    structure = part(result.structure, beads)
    bins = structure.bins
    # Pixels finer than the stored contacts would leave stripes between them.
    group = max(-(-len(beads) // PIXELS), (result.contacts.bin_size or 0) // bins.resolution)
    first = np.arange(0, len(beads), group)
    points = structure.xyz[np.minimum(first + group // 2, len(beads) - 1)]
    distances = np.linalg.norm(points[:, None] - points[None], axis=2)
    pairs = contacts_among(result, beads, group)

    in_megabases = len(bins.names) == 1 and np.ptp(np.diff(bins.start, prepend=bins.start[0] - bins.resolution)) == 0
    origin, width = (bins.start[0] / 1e6, bins.resolution / 1e6) if in_megabases else (0, 1)
    low, high = origin, origin + len(points) * group * width
    layout: dict[str, Any] = {"extent": (low, high, high, low), "interpolation": "none"}
    image = ax.imshow(distances, cmap="RdYlBu", vmin=0, **layout)
    dense = len(pairs) > DENSE * len(points) * (len(points) - 1) / 2
    bar = ax.inset_axes((1.03, 0.54, 0.035, 0.46) if dense else (1.03, 0, 0.035, 1))
    ax.figure.colorbar(image, cax=bar, label=literal(f"Distance\n({unit_name(structure)})"))
    if dense:
        counts = np.zeros_like(distances)
        counts[pairs.second, pairs.first] = pairs.weight
        least, most = pairs.weight.min(), pairs.weight.max()
        lower = np.ma.masked_where(~np.tri(len(points), k=-1, dtype=bool), np.maximum(counts, least / 2))
        image = ax.imshow(lower, cmap="Greys", norm=LogNorm(least / 2, max(most, 10 * least)), **layout)
        scale = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 0.46)), label="Contacts (count)")
        plain_numbers(scale.ax.yaxis)
    else:
        x, y = (origin + (end + 0.5) * group * width for end in (pairs.first, pairs.second))
        size = float(np.clip(70 / np.sqrt(len(pairs) + 1), 0.55, 3))
        ax.plot(x, y, "ks", markersize=size, markeredgewidth=0, label="Contact", rasterized=len(pairs) > 1000)
        ax.legend(loc="upper right", markerscale=4 / size, handletextpad=0, framealpha=0.9)

    if in_megabases:
        label = literal(f"Position on {bins.names[0]} (Mb)")
    elif len(bins.names) == 1:
        label = literal(f"Bead of {bins.names[0]}")
    else:
        label, middles = "Chromosome", (bins.offsets[:-1] + bins.offsets[1:]) / 2
        places, names = zip(*chromosome_ticks(bins.names, middles), strict=True)
        ax.set_xticks(places, [*map(literal, names)], fontsize=8, rotation=90)
        ax.set_yticks(places, [*map(literal, names)], fontsize=8)
    ax.set(xlim=(low, high), ylim=(high, low), xlabel=label, ylabel=label, title="Distances and contacts")
    note_below(ax, arbitrary_remark(result.structure))
    return ax
