"""Contacts from files and from memory.

A reader plugin turns a file into a `Stream` of raw rows. `Selection` keeps the rows that the options ask for, and
`collect` sorts them and merges repeats, so that every format gets the same treatment.
"""

from lj3dkit.io.contacts.options import ReadOptions
from lj3dkit.io.contacts.read import companions, list_cells, open_stream, read_contacts
from lj3dkit.io.contacts.write import write_pairs

__all__ = ["ReadOptions", "companions", "list_cells", "open_stream", "read_contacts", "write_pairs"]
