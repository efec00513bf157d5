"""The ways to colour beads, shared by the 3D view, the pictures and the viewer scripts."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lj3dkit.analysis.features import feature_label
from lj3dkit.errors import InputError
from lj3dkit.genome import Bins, split_copies
from lj3dkit.io.values import TrackSource, bead_values, named_values, value_names
from lj3dkit.registry import installed
from lj3dkit.structure import Structure

# Sasha Trubetskoy's distinct colours, less the palest, which leaves room to lighten the second copy of a chromosome.
_DISTINCT = (
    "e6194b 3cb44b 4363d8 f58231 911eb4 22b8d8 e6c200 f032e6 9acd32 469990 9a6324 800000 "
    "808000 000075 e87ea1 9d7fea 1b6b2f 5f6b7a ff6f59 0f7fbf 5b2a55 2fd0a0 c49a6c 303030"
)
MISSING = (190, 190, 190)
LEVELS = 128


@dataclass(frozen=True, eq=False)
class Colouring:
    """Bead i has colour `palette[index[i]]`. With `values`, all but the last colour run from `low` to `high`."""

    label: str
    palette: np.ndarray  # uint8 (colours, 3)
    index: np.ndarray
    values: np.ndarray | None = None
    low: float = 0.0
    high: float = 1.0


def unit_name(structure: Structure) -> str:
    """The unit of length without its explanation, short enough for an axis."""
    name = re.split(r":| \(", structure.unit)[0]
    return name if re.search(r"unit|radii|\^|^\w?m$", name) else f"{name} units"


def track_label(label: str, track: TrackSource | None) -> str:
    """A colouring's label, with the name of the track's file if it is the track's."""
    return f"Track: {Path(track).name}" if label == "Track" and isinstance(track, str | Path) else label


def hex_colours(palette: np.ndarray) -> list[str]:
    return [f"#{colour.tobytes().hex()}" for colour in palette]


def chain_colours(bins: Bins) -> np.ndarray:
    """One colour per chromosome; its second copy is paler."""
    base = np.frombuffer(bytes.fromhex(_DISTINCT), np.uint8).reshape(-1, 3)
    copies = split_copies(bins.names)
    number = {name: index for index, name in enumerate(dict.fromkeys(name for name, _ in copies))}
    colours = base[[number[name] % len(base) for name, _ in copies]].astype(float)
    paler = np.array([0.45 if copy == 1 else 0.0 for _, copy in copies])[:, None]
    return (colours + paler * (255 - colours)).astype(np.uint8)


def colourings(structure: Structure) -> dict[str, Colouring]:
    """Every colouring that suits the structure, by name. The first is the default."""
    bins = structure.bins
    chromosome = Colouring("Chromosome", chain_colours(bins), bins.chain)
    if len(bins.names) == 1:
        found = {"position": _graded("Position (Mb)", bins.centre / 1e6, "turbo", 0), "chromosome": chromosome}
    else:
        first, last = bins.start[bins.offsets[:-1]][bins.chain], bins.end[bins.offsets[1:] - 1][bins.chain]
        along = 100 * (bins.centre - first) / (last - first)
        found = {"chromosome": chromosome, "position": _graded("Position (% of chromosome)", along, "turbo", 0)}
    return found | {name: _by_value(structure, name, values) for name, values in bead_values(structure).items()}


def choose_colouring(structure: Structure, name: str | None) -> Colouring:
    found = colourings(structure)
    name = name or ("track" if "track" in found else next(iter(found)))
    if name not in (known := dict.fromkeys([*found, *value_names(structure)])):
        raise InputError(f"this structure cannot be coloured by {name!r}; choose from: {', '.join(known)}")
    return found.get(name) or _by_value(structure, name, named_values(structure, name))


def _by_value(structure: Structure, name: str, values: np.ndarray) -> Colouring:
    labels = {entry.name: feature_label(entry.thing) for entry in installed().entries["feature"].values()} | {
        "uncertainty": f"Uncertainty ({unit_name(structure)})",
        "support": "Support (contacts per bead)",
        "track": "Track",
    }
    return _graded(labels.get(name, name), values, "plasma" if name == "uncertainty" else "viridis", 2)


def _graded(label: str, values: np.ndarray, colour_map: str, clip: float) -> Colouring:
    """`clip` percent of the beads at each end share the end colour, so that outliers do not flatten the rest."""
    from matplotlib import colormaps

    known = np.isfinite(values)
    low, high = np.percentile(values[known], [clip, 100 - clip]) if known.any() else (0.0, 1.0)
    if low == high:
        low, high = values[known].min(), values[known].max()
    share = np.clip((np.where(known, values, low) - low) / ((high - low) or 1), 0, 1)
    palette = np.vstack([colormaps[colour_map](np.linspace(0.03, 0.97, LEVELS), bytes=True)[:, :3], MISSING])
    index = np.where(known, np.round(share * (LEVELS - 1)), LEVELS).astype(np.uint8)
    return Colouring(label, palette.astype(np.uint8), index, values, float(low), float(high))
