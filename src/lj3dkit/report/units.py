"""A structure's unit of length, in words."""

import re

from lj3dkit.structure import Ensemble, Structure


def unit_name(structure: Structure | Ensemble) -> str:
    """Short enough for an axis: a physical unit, or else "model units"."""
    name = re.split(r":| \(", structure.unit)[0]
    return name if re.search(r"radii|micron|^\w?m$", name) else "model units"


def unit_meaning(structure: Structure | Ensemble) -> str:
    """What fixes the size of a model unit, without a full stop."""
    name, _, meaning = structure.unit.partition(": ")
    return meaning if meaning else f"the unit is {name}"
