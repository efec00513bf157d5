"""What the energy for contacts says of a model: its unit of length, and its own figures of fit."""

import math

import numpy as np

from lj3dkit.errors import PluginError, blame
from lj3dkit.folding.job import Job
from lj3dkit.folding.units import NATIVE_UNIT
from lj3dkit.structure import Structure


def own_unit(job: Job, resolution: int) -> tuple[str, float]:
    """The name of the energy's unit, and the lattice units in one."""
    energy = job.recipe["energy"]
    if not callable(getattr(energy.instance, "unit", None)):
        return NATIVE_UNIT, 1.0
    level = job.problem(resolution).level
    with blame(energy.owner):
        name, length = energy.instance.unit(level)
        if not 0 < length < math.inf:
            raise PluginError(f"its unit is {length} lattice units long")
    return str(name), float(length)


def own_figures(job: Job, xyz: np.ndarray) -> dict[str, float]:
    """The energy's figures for a model in lattice units, less those that are undefined."""
    energy = job.recipe["energy"]
    if not callable(getattr(energy.instance, "figures", None)):
        return {}
    level = job.problem(job.bins.resolution).level
    with blame(energy.owner):
        figures = energy.instance.figures(level, Structure(job.bins, xyz))
        return {str(name): float(value) for name, value in figures.items() if math.isfinite(value)}
