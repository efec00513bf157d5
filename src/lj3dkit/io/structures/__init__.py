"""Structure files: 3DG, PDB, mmCIF, FOF-CT, Spacewalk and the ensemble archive."""

from lj3dkit.io.structures.pdb import pdb_obstacle
from lj3dkit.io.structures.reading import position_notes, read_structure
from lj3dkit.io.structures.writing import write_structure

__all__ = ["pdb_obstacle", "position_notes", "read_structure", "write_structure"]
