"""Plots of a result. Each draws on the matplotlib axes that it is given, or on new ones, and returns them."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lj3dkit.analysis.distances import pair_count
from lj3dkit.analysis.polymer import contact_probability, radial_position
from lj3dkit.analysis.superposition import pairwise_rmsd
from lj3dkit.analysis.theta import THETA_CLASSES, gaussian_theta, theta_classes
from lj3dkit.report.axes import BLUE, GREY, ORANGE, given_or_new, literal, name_chromosomes, plain_numbers, say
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
    """The selected model's energy on its way down, level by level, and the temperature."""
    ax = given_or_new(ax)
    trace = result.trace
    ax.set(title="Annealing", xlabel="Step of the schedule", ylabel="Energy per bead (method's units)")
    if not len(trace):
        return say(ax, "This method recorded no steps")
    bins = result.ensemble.bins
    lengths = bins.end[bins.offsets[1:] - 1] - bins.start[bins.offsets[:-1]]
    levels = np.split(np.arange(len(trace)), np.flatnonzero(np.diff(trace["resolution"])) + 1)
    lines = []
    for steps, colour in zip(levels, colormaps["viridis"](np.linspace(0.85, 0, len(levels) + 1)[1:]), strict=True):
        resolution = int(trace["resolution"][steps[0]])
        energy = trace["energy"][steps] / np.ceil(lengths / resolution).sum()
        style = "-" if len(steps) > 1 else "o"
        lines += ax.plot(steps, energy, style, color=colour, linewidth=2, label=f"Energy at {format_size(resolution)}")
    # Room above the curves for the legend.
    rows = -(-(len(lines) + 1) // 3)
    room = 1 / (1 - min(0.05 + 0.055 * rows, 0.5))
    low, high = ax.get_ylim()
    ax.set_ylim(low, low + room * (high - low))
    top = ax
    if (trace["temperature"] > 0).any():
        top = ax.twinx()
        lines += top.plot(trace["temperature"], "--", color=ORANGE, linewidth=1, label="Temperature")
        top.set(ylabel="Temperature (energy units)", ylim=(0, room * trace["temperature"].max()))
    top.legend(handles=lines, loc="upper center", fontsize=8, ncols=3, columnspacing=1, handlelength=1.4)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return ax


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
    """Distance from the structure's centre: by chromosome, or along the chromosome if there is one."""
    ax = given_or_new(ax)
    beads = beads_of(result.ensemble.bins, chrom)
    radial, bins = radial_position(result.structure)[beads], part(result.structure, beads).bins
    if len(bins.names) == 1 or chrom is not None:
        lines = [ax.plot(bins.centre[own] / 1e6, radial[own], linewidth=1)[0] for own in bins.slices]
        ax.legend(lines, [literal(name) for name in bins.names], loc="lower right")
        ax.set_xlabel("Position (Mb)")
    else:
        low, middle, high = np.transpose([np.percentile(radial[own], [10, 50, 90]) for own in bins.slices])
        places = np.arange(len(bins.names))
        colours = chain_colours(bins) / 255
        ax.vlines(places, low, high, colours, linewidth=min(6, 170 / len(places)), label="10th-90th percentile")
        ax.plot(places, middle, "ko", markersize=3, label="Median")
        name_chromosomes(ax.xaxis, bins.names, places, rotation=90)
        ax.set_xlabel("Chromosome")
        ax.legend(loc="lower right", ncols=2)
    ax.set(title="Radial position", ylabel="Distance from the centre (mean = 1)", ylim=(0, None))
    return ax
