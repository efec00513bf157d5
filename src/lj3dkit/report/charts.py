"""The numbers and words of the charts that describe a model."""

from dataclasses import replace

import numpy as np

from lj3dkit.analysis.copy_labels import arbitrary_remark
from lj3dkit.analysis.distances import pair_count
from lj3dkit.analysis.fit import CONTACT_BONDS
from lj3dkit.analysis.polymer import contact_probability, radial_position
from lj3dkit.analysis.superposition import pairwise_rmsd
from lj3dkit.analysis.theta import THETA_CLASSES, gaussian_theta, theta_classes
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.report.chart import Cells, Chart, ChartAxis, Series, SeriesKind, axis_around
from lj3dkit.report.palettes import BLACK, BLUE, GREY, ORANGE, chain_colours, hex_colours, ramp
from lj3dkit.report.parts import beads_of, chromosome_ticks, contacts_among, part
from lj3dkit.report.units import unit_name
from lj3dkit.result import Result
from lj3dkit.sizes import format_size

THETA_BEADS = 3_500  # the paper's longest chain has 3,330
THETA_PAIRS, THETA_SHARE = 20_000, 0.1  # of a denser map only the strongest pairs count, or theta would be 1 everywhere
THETA_SAMPLE = 50_000  # of the pairs of the lowest class
MOST_REPLICATES = 50
UNRELATED = 1.2  # the top of every result's scale of RMSD, so that good agreement does not look like bad
_SLOPES: dict[float, SeriesKind] = {-1: "dashes", -1.5: "dotted"}
_THETA_WORDS = {"high": "In contact", "middle": "Beside contacts", "low": "The rest"}


def theta_chart(result: Result, chrom: str | None = None) -> Chart:
    """Histograms of distance for pairs of high, middle and low theta, on one chain: by default the longest."""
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
    chart = Chart(
        f"Are contacts close? ({where})",
        "θ (theta) says how near a pair of beads lies to contacts in the map: it is 1 at a contact, and fades to 0 "
        "within a few beads. In a good model the orange pairs crowd at the left, well apart from the grey rest.",
        ChartAxis(f"Distance ({unit_name(structure)})"),
        ChartAxis("Share of the class's pairs (%)"),
        remark=arbitrary_remark(result.structure),
    )
    if len(beads) < 2:
        return replace(chart, excuse="The chain has one bead")
    classes = theta_classes(structure, gaussian_theta(pairs, structure.bins), THETA_SAMPLE)
    edges = np.linspace(0, max(distances.max(initial=0) for distances in classes.values()) or 1, 51)
    for (name, distances), colour in zip(classes.items(), (ORANGE, BLUE, GREY), strict=True):
        share = 100 * np.histogram(distances, edges)[0] / max(len(distances), 1)
        label = f"{_THETA_WORDS[name]} ({THETA_CLASSES[name]})" + ("" if len(distances) else ": none")
        chart.series.append(Series("stairs", label, colour, edges, share))
    highest = max(series.y.max() for series in chart.series)
    return replace(chart, x=replace(chart.x, high=edges[-1]), y=replace(chart.y, high=1.05 * highest))


def contact_probability_chart(result: Result, chrom: str | None = None) -> Chart:
    """The share of bead pairs that touch against their separation, beside the slopes of two polymer models."""
    curve = contact_probability(part(result.structure, beads_of(result.ensemble.bins, chrom)))
    chart = Chart(
        "Contact probability",
        f"How often two loci of one chromosome touch in the model, which is to lie within {CONTACT_BONDS} times the "
        "usual distance between neighbouring beads. A good curve falls steadily. The straight lines are for "
        "comparison: a slope of -1 is a compact, unknotted coil (a fractal globule), as interphase chromatin mostly "
        "is, and -1.5 a loose random coil.",
        ChartAxis("Separation along the chromosome (Mb)"),
        ChartAxis("Share of bead pairs that touch"),
    )
    separation, probability = curve.separation / 1e6, curve.probability
    if len(separation) < 2:
        return replace(chart, excuse="The chains are too short")
    seen = probability > 0
    decades = max(1, int(np.ceil(-np.log10(probability[seen].min(initial=1)))))
    least, step = 10.0**-decades, 10 ** (decades / 12)
    ticks = [(10.0**-power, f"{100 * 10.0**-power:.6f}".rstrip("0").rstrip(".") + "%") for power in range(decades + 1)]
    y = replace(chart.y, low=least / step**0.5, high=step**0.5, is_log=True, ticks=ticks)
    shown = np.where(seen, probability, np.nan)
    chart.series.append(Series("line", "Model", BLUE, separation, shown))
    chart.series.append(Series("dots", "", BLUE, separation, shown))
    if not seen.all():
        zero = least / step**2
        y = replace(y, low=zero / step**0.7, ticks=[*ticks, (zero, "0")], gap=least / step)
        chart.series.append(Series("rings", "No pair touches", BLUE, separation[~seen], np.full((~seen).sum(), zero)))
    # Near neighbours always touch, so the lines start where the curve begins to fall.
    if len(falling := np.flatnonzero(seen[:-1] & (probability[:-1] < 0.8))):
        start, level = separation[falling[0]], probability[falling[0]]
        for slope, kind in _SLOPES.items():
            ends = np.array([start, min(separation[-1], start * (least / level) ** (1 / slope))])
            chart.series.append(Series(kind, f"Slope {slope}", BLACK, ends, level * (ends / start) ** slope))
    return replace(chart, x=replace(chart.x, low=separation[0] / 1.2, high=separation[-1] * 1.2, is_log=True), y=y)


def replicates_chart(result: Result, chrom: str | None = None) -> Chart:
    """RMSD between every two models, on the beads that have contacts."""
    ensemble = result.ensemble
    count = min(len(ensemble), MOST_REPLICATES)
    numbers = range(1, count + 1, 1 if count <= 12 else 5)
    ticks = [(float(number), str(number) + "*" * (number == result.selected + 1)) for number in numbers]
    label = f"Model ({result.selected + 1}* was selected)"
    chart = Chart(
        "Agreement between replicates" + (f" (the first {count})" if count < len(ensemble) else ""),
        "Each model was folded from its own random start. A square gives how far the beads of two models lie apart "
        "once they are superposed (RMSD), as a share of the model's radius. Pale is good: 0 is identical, under 0.1 "
        "is the same shape, and over 1 is unrelated.",
        ChartAxis(label, 0.5, count + 0.5, ticks=ticks),
        ChartAxis("Model", count + 0.5, 0.5, ticks=ticks),
    )
    if count < 2:
        return replace(chart, excuse="One model cannot be compared: fold with --models 2 or more")
    beads = beads_of(ensemble.bins, chrom)
    if "support" in ensemble.values and (ensemble.values["support"][beads] > 0).sum() >= 3:
        beads = beads[ensemble.values["support"][beads] > 0]
    rmsd = pairwise_rmsd(ensemble.xyz[:count, beads])
    return replace(chart, cells=Cells(rmsd, "RMSD (radii of gyration)", hex_colours(ramp("error", 49)), UNRELATED))


def radial_chart(result: Result, chrom: str | None = None) -> Chart:
    """Distance from the structure's centre: by chromosome, or along the chromosome if there is one."""
    whole = result.ensemble.bins
    beads, unmapped = beads_of(whole, chrom), unmapped_beads(result.structure)
    is_along = len(whole.names) == 1 or chrom is not None
    beads = beads if is_along else beads[~unmapped[beads]]
    radial = np.where(unmapped, np.nan, radial_position(result.structure))[beads]
    bins = part(result.structure, beads).bins
    colours = hex_colours(chain_colours(whole)[whole.chain[beads[bins.offsets[:-1]]]])
    if is_along:
        x = axis_around("Position (Mb)", bins.centre / 1e6)
        chains = zip(bins.names, colours if len(colours) > 1 else [BLUE], bins.slices, strict=True)
        series = [Series("line", name, colour, bins.centre[own] / 1e6, radial[own]) for name, colour, own in chains]
    else:
        places = np.arange(len(bins.names), dtype=float)
        spread = np.array([_percentiles(radial[own]) for own in bins.slices])
        x = ChartAxis("Chromosome", -0.8, len(places) - 0.2, ticks=chromosome_ticks(bins.names, places))
        series = [
            Series("ranges", "Middle 80% of the beads", colours, places, spread[:, ::2]),
            Series("rings", "Median", BLACK, places, spread[:, 1]),
        ]
    meaning = (
        "With one chromosome, the centre is its own and not the nucleus's. Expect a smooth curve: a spike is a stretch "
        "that few contacts hold."
        if len(whole.names) == 1
        else "In a sound whole genome most chromosomes lie near 1, and gene-rich ones often further in. One far "
        "above the rest is held by few contacts."
    )
    highest = max(series.y[np.isfinite(series.y)].max(initial=1) for series in series)
    return Chart(
        "Radial position",
        f"How far beads lie from the model's centre, without long stretches that have no contacts. {meaning}",
        x,
        ChartAxis("Distance from the centre (mean = 1)", 0, 1.08 * highest),
        series,
        remark=arbitrary_remark(result.structure),
    )


def _percentiles(values: np.ndarray) -> np.ndarray:
    """The 10th, 50th and 90th. `np.percentile` is several times slower on many short chains."""
    return np.interp(np.array([0.1, 0.5, 0.9]) * (len(values) - 1), np.arange(len(values)), np.sort(values))
