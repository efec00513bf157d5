"""Plots of a result. Each draws on the matplotlib axes that it is given, or on new ones, and returns them."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lj3dkit.analysis.distances import pair_count
from lj3dkit.analysis.polymer import contact_probability, radial_position
from lj3dkit.analysis.superposition import pairwise_rmsd
from lj3dkit.analysis.theta import THETA_CLASSES, gaussian_theta, theta_classes
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.report.axes import (
    BLUE,
    GREY,
    ORANGE,
    given_or_new,
    literal,
    name_chromosomes,
    note_copies,
    plain_numbers,
    say,
)
from lj3dkit.report.colours import chain_colours, unit_name
from lj3dkit.report.parts import beads_of, contacts_among, part
from lj3dkit.result import Result
from lj3dkit.sizes import format_size

THETA_BEADS = 3_500  # the paper's longest chain has 3,330
THETA_PAIRS, THETA_SHARE = 20_000, 0.1  # of a denser map only the strongest pairs count, or theta would be 1 everywhere


def plot_theta_classes(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """Histograms of distance for pairs of high, middle and low theta, on one chain: by default the longest."""
    ax = given_or_new(ax)
    bins = result.ensemble.bins
    whole = bins.slices[np.bincount(bins.chain[beads_of(bins, chrom)]).argmax()]
    spare = max(0, whole.stop - whole.start - THETA_BEADS)
    beads = np.arange(whole.start, whole.stop)[spare // 2 :][:THETA_BEADS]
    structure, pairs = part(result.structure, beads), contacts_among(result, beads)
    where = structure.bins.names[0]
    if spare:
        where += f":{format_size(int(structure.bins.start[0]))}-{format_size(int(structure.bins.end[-1]))}"
    most = min(THETA_PAIRS, max(len(beads), int(THETA_SHARE * pair_count(len(beads)))))
    if len(pairs) > most:
        shuffled = np.random.default_rng(0).permutation(len(pairs))  # so that ties favour neither end of the chain
        pairs = pairs[np.sort(shuffled[np.argsort(-pairs.weight[shuffled], kind="stable")[:most]])]
        where += f", {most:,} strongest pairs"
    ax.set(title=literal(f"θ classes ({where})"), ylabel="Share of the class's pairs (%)")
    ax.set_xlabel(literal(f"Distance ({unit_name(structure)})"))
    note_copies(ax, result.structure)
    if len(beads) < 2:
        return say(ax, "The chain has one bead")
    classes = theta_classes(structure, gaussian_theta(pairs, structure.bins))
    edges = np.linspace(0, max(distances.max(initial=0) for distances in classes.values()) or 1, 51)
    for (name, distances), colour in zip(classes.items(), (ORANGE, BLUE, GREY), strict=True):
        share = 100 * np.histogram(distances, edges)[0] / max(len(distances), 1)
        label = THETA_CLASSES[name] + ("" if len(distances) else " (none)")
        ax.stairs(share, edges, fill=True, facecolor=(colour, 0.3), edgecolor=colour, linewidth=1.3, label=label)
    ax.legend(loc="upper right")
    return ax


def plot_contact_probability(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """The share of bead pairs that touch against their separation, beside the slopes of two polymer models."""
    ax = given_or_new(ax)
    curve = contact_probability(part(result.structure, beads_of(result.ensemble.bins, chrom)))
    ax.set(title="Contact probability", xlabel="Genomic separation s (Mb)", ylabel="Share of bead pairs that touch")
    seen = curve.probability > 0
    if seen.sum() < 2:
        return say(ax, "The chains are too short")
    separation, probability = curve.separation[seen] / 1e6, curve.probability[seen]
    ax.loglog(separation, probability, ".-", color=BLUE, label="Model")
    knee = min(int(np.argmax(probability < 0.8)), len(separation) - 2)  # neighbours always touch
    for slope, style, label in ((-1, "--", "s^-1, fractal globule"), (-1.5, ":", "s^-3/2, ideal chain")):
        line = probability[knee] * (separation[knee:] / separation[knee]) ** slope
        ax.loglog(separation[knee:], line, style, color="black", linewidth=1.1, label=label)
    ax.set_ylim(min(probability.min() / 4, 0.05), 1.4)
    plain_numbers(ax.xaxis)
    plain_numbers(ax.yaxis)
    ax.legend(loc="lower left")
    return ax


def plot_annealing(result: Result, ax: Axes | None = None) -> Axes:
    """The selected model's energy at each resolution: on the lattice, beside the temperature, and relaxed off it."""
    ax = given_or_new(ax)
    trace, bins = result.trace, result.ensemble.bins
    hot = trace["temperature"] > 0
    title = "Annealing" if hot.all() else "Annealing and relaxation" if hot.any() else "Minimisation"
    ax.set(title=title, xlabel="Step of the schedule", ylabel="Energy per bead (method's units)")
    if not len(trace):
        return say(ax, "This method recorded no steps")
    lengths = bins.end[bins.offsets[1:] - 1] - bins.start[bins.offsets[:-1]]
    levels = np.split(np.arange(len(trace)), np.flatnonzero(np.diff(trace["resolution"])) + 1)
    resolutions = [int(trace["resolution"][steps[0]]) for steps in levels]
    if len(levels) == 1:
        places = np.arange(len(trace), dtype=float)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    else:
        places = _in_bands(ax, [len(steps) for steps in levels], [*map(format_size, resolutions)])
    top = ax.twinx() if hot.any() else ax
    lines = {}
    for steps, resolution in zip(levels, resolutions, strict=True):  # energies compare only within a level
        energy = trace["energy"] / np.ceil(lengths / resolution).sum()
        warm, cold = steps[hot[steps]], steps[~hot[steps]]
        for label, own, colour in (("On the lattice", warm, BLUE), ("Relaxed off the lattice", cold, "black")):
            if len(own):
                lines[label] = ax.plot(places[own], energy[own], "o-" if len(own) < 15 else "-", color=colour, ms=4)[0]
        if len(warm):
            lines["Temperature"] = top.plot(places[warm], trace["temperature"][warm], "--", color=ORANGE, lw=1)[0]
    room, (low, high) = 1.12, ax.get_ylim()  # for the legend
    ax.set_ylim(low, low + room * (high - low))
    if hot.any():
        top.set(ylabel="Temperature (energy units)", ylim=(0, 1.05 * room * trace["temperature"].max()))
    top.legend(lines.values(), lines, loc="upper center", fontsize=8, ncols=3, columnspacing=1, handlelength=1.8)
    return ax


def _in_bands(ax: Axes, steps: list[int], labels: list[str]) -> np.ndarray:
    """Divide the x axis into a labelled band for each level. Returns the place of every step."""
    edges = np.cumsum([0, *(1 if count == 1 else 4 for count in steps)])
    for left, right in list(pairwise(edges))[1::2]:
        ax.axvspan(left, right, color="0.95", linewidth=0)
    ax.set(xlim=(0, edges[-1]), xlabel="Resolution, in the order of folding")
    ax.set_xticks((edges[:-1] + edges[1:]) / 2, labels, fontsize=8, rotation=30 if edges[-1] > 8 else 0)
    return np.concatenate([np.linspace(*band, n + 2)[1:-1] for band, n in zip(pairwise(edges), steps, strict=True)])


def plot_replicates(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """RMSD between every two models, on the beads that have contacts."""
    ax = given_or_new(ax)
    ensemble = result.ensemble
    ax.set(title="Agreement between replicates", xlabel="Model", ylabel="Model")
    if len(ensemble) < 2:
        return say(ax, "One model cannot be compared:\nfold with --models 2 or more")
    beads = beads_of(ensemble.bins, chrom)
    if "support" in ensemble.values and (ensemble.values["support"][beads] > 0).sum() >= 3:
        beads = beads[ensemble.values["support"][beads] > 0]
    rmsd, edge = pairwise_rmsd(ensemble.xyz[:, beads]), len(ensemble) + 0.5
    # One scale for every result, so that good agreement does not look like bad.
    image = ax.imshow(rmsd, cmap="YlOrRd", vmin=0, vmax=1.2, extent=(0.5, edge, edge, 0.5), interpolation="none")
    label = "RMSD (radii of gyration)\n0: identical, over 1: unrelated"
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)), label=label, extend="max")
    if len(ensemble) <= 8:
        for row, column in np.argwhere(~np.eye(len(rmsd), dtype=bool)):
            colour = "white" if rmsd[row, column] > 0.7 else "black"
            ax.text(column + 1, row + 1, f"{rmsd[row, column]:.2f}", ha="center", va="center", color=colour)
    ax.plot(result.selected + 1, result.selected + 1, "k*", markersize=9, label="Selected model")
    ax.legend(loc="lower right", bbox_to_anchor=(1.32, -0.17), frameon=False, handletextpad=0)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True))
    return ax


def plot_radial_position(result: Result, ax: Axes | None = None, *, chrom: str | None = None) -> Axes:
    """Distance from the structure's centre: by chromosome, or along the chromosome if there is one.

    Unmapped stretches are left out.
    """
    ax = given_or_new(ax)
    beads, unmapped = beads_of(result.ensemble.bins, chrom), unmapped_beads(result.structure)
    along = len(result.ensemble.bins.names) == 1 or chrom is not None
    beads = beads if along else beads[~unmapped[beads]]
    radial = np.where(unmapped, np.nan, radial_position(result.structure))[beads]
    bins = part(result.structure, beads).bins
    if along:
        lines = [ax.plot(bins.centre[own] / 1e6, radial[own], linewidth=1)[0] for own in bins.slices]
        ax.legend(lines, [literal(name) for name in bins.names], loc="lower right")
        ax.set_xlabel("Position (Mb)")
    else:
        low, middle, high = np.transpose([np.percentile(radial[own], [10, 50, 90]) for own in bins.slices])
        places = np.arange(len(bins.names))
        colours = chain_colours(result.ensemble.bins)[np.unique(result.ensemble.bins.chain[beads])] / 255
        ax.vlines(places, low, high, colours, linewidth=min(6, 170 / len(places)), label="10th-90th percentile")
        ax.plot(places, middle, "ko", markersize=3, label="Median")
        name_chromosomes(ax.xaxis, bins.names, places, rotation=90)
        ax.set_xlabel("Chromosome")
        ax.legend(loc="lower right", ncols=2)
    ax.set(title="Radial position", ylabel="Distance from the centre (mean = 1)", ylim=(0, None))
    note_copies(ax, result.structure)
    return ax
