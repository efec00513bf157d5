"""Fold a whole experiment: many cells, resumably, on one machine or a cluster."""

from lj3dkit.batch.cells import cell_seed
from lj3dkit.batch.run import Study, batch

__all__ = ["Study", "batch", "cell_seed"]
