"""The ways to colour beads, shared by the 3D view and the pictures."""

from dataclasses import dataclass, field

import numpy as np

from lj3dkit.analysis.features import feature_label
from lj3dkit.analysis.unmapped import unmapped_beads
from lj3dkit.errors import InputError
from lj3dkit.genome import COPY_SUFFIXES, Bins, named_copies
from lj3dkit.io.values import named_values, value_names
from lj3dkit.registry import installed
from lj3dkit.report.palettes import LEVELS, MISSING, chain_colours, ramp
from lj3dkit.report.units import unit_name
from lj3dkit.structure import Structure

CLIPPED = 2  # percent of the beads at each end share the end colour, so that outliers do not flatten the rest
ALIKE = 1e-5  # values that differ by under this share of their size count as one; balancing leaves such traces
_COPY_COLOURS = np.array([(33, 102, 172), (224, 130, 20), MISSING], np.uint8)


@dataclass(frozen=True, eq=False)
class Colouring:
    """Bead i has colour `palette[index[i]]`."""

    label: str
    palette: np.ndarray  # uint8 (colours, 3)
    index: np.ndarray
    swatches: dict[int, str] = field(default_factory=dict)  # what single colours of the palette stand for
    ticks: tuple[str, ...] = ()  # if the first `LEVELS` colours are a ramp: its low end, middle and high end
    values: np.ndarray | None = None


def genome_colourings(bins: Bins) -> dict[str, Colouring]:
    """Those that follow from the loci alone. The first is the default."""
    chromosome = Colouring("Chromosome", chain_colours(bins), bins.chain, dict(enumerate(bins.names)))
    if len(bins.names) == 1:
        return {"position": graded("Position (Mb)", bins.centre / 1e6, "along", 0), "chromosome": chromosome}
    first, last = bins.start[bins.offsets[:-1]][bins.chain], bins.end[bins.offsets[1:] - 1][bins.chain]
    along = 100 * (bins.centre - first) / (last - first)
    found = {"chromosome": chromosome, "position": graded("Position (% of chromosome)", along, "along", 0)}
    copy = np.array([copy for _, copy in named_copies(bins.names)]) % 3
    if (copy < 2).any():
        names = [*(f"Copy {suffix}" for suffix in COPY_SUFFIXES), "Single copy"]
        found["copy"] = Colouring(
            "Copy", _COPY_COLOURS, copy[bins.chain], {n: names[n] for n in sorted({*copy.tolist()})}
        )
    return found


def choose_colouring(structure: Structure, name: str | None) -> Colouring:
    found = genome_colourings(structure.bins)
    name = name or ("track" if "track" in structure.values else next(iter(found)))
    if name not in (known := dict.fromkeys([*found, *value_names(structure)])):
        raise InputError(f"this structure cannot be coloured by {name!r}; choose from: {', '.join(known)}")
    if name in found:
        return found[name]
    return by_value(name, value_label(structure, name), named_values(structure, name), ~unmapped_beads(structure))


def value_label(structure: Structure, name: str) -> str:
    own = {"uncertainty": f"Uncertainty ({unit_name(structure)})", "support": "Support (contacts per bead)"}
    entry = installed().entries["feature"].get(name)
    return own.get(name) or (feature_label(entry.thing) if entry else "Track" if name == "track" else name)


def by_value(name: str, label: str, values: np.ndarray, mapped: np.ndarray) -> Colouring:
    """The scale suits the `mapped` beads, as the others are seldom drawn."""
    return graded(label, values, "doubt" if name == "uncertainty" else "value", CLIPPED, mapped)


def graded(label: str, values: np.ndarray, colours: str, clip: float, basis: np.ndarray | bool = True) -> Colouring:
    known = np.isfinite(values)
    palette = np.vstack([ramp(colours), MISSING]).astype(np.uint8)
    swatches = {} if known.all() else {LEVELS: "No value"}
    if not known.any():
        return Colouring(label, palette, np.full(len(values), LEVELS), swatches, (), values)
    least, most = values[known].min(), values[known].max()
    if _are_alike(least, most):
        swatches = {LEVELS // 2: f"{_written([most], 4)[0]} throughout"} | swatches
        return Colouring(label, palette, np.where(known, LEVELS // 2, LEVELS), swatches, (), values)
    ordered = np.sort(values[known & basis] if (known & basis).any() else values[known])
    left_out = int(clip / 100 * len(ordered))
    low, high = ordered[left_out], ordered[-1 - left_out]
    if _are_alike(low, high):
        low, high = least, most
    share = np.clip((np.where(known, values, low) - low) / (high - low), 0, 1)
    first, middle, last = _written([low, (low + high) / 2, high], 3)
    ticks = "≤ " * bool(least < low) + first, middle, "≥ " * bool(most > high) + last
    index = np.where(known, np.round(share * (LEVELS - 1)), LEVELS).astype(np.uint8)
    return Colouring(label, palette, index, swatches, ticks, values)


def _are_alike(low: float, high: float) -> bool:
    return high - low <= ALIKE * max(abs(low), abs(high))


def _written(numbers: list[float], digits: int) -> list[str]:
    """With as many more digits as it takes to tell them apart."""
    while len({f"{number:.{digits}g}" for number in numbers}) < len(numbers):
        digits += 1
    return [f"{float(f'{number:.{digits}g}') + 0:,.10g}" for number in numbers]
