"""Contacts from files and from memory.

One reader per family of formats yields a `Stream` of raw rows. `Selection` keeps the rows that the options ask for,
and `collect` sorts them and merges repeats, so that every format gets the same treatment.
"""

from lj3dkit.io.contacts.coolers import list_cells
from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.read import FORMATS, read_contacts
from lj3dkit.io.contacts.write import write_pairs

__all__ = ["FORMATS", "ReadOptions", "list_cells", "read_contacts", "write_pairs"]
