"""What reader plugins are written with. See docs/readers.md."""

# ruff: noqa: F401
from lj3dkit.genome import name_key, species_of
from lj3dkit.io.contacts.assemblies import assembly_sizes, read_chrom_sizes
from lj3dkit.io.contacts.cell_columns import with_cells
from lj3dkit.io.contacts.grid import Pixels, common_step, fill_their_range, lone_bins, pixel_stream, read_bins
from lj3dkit.io.contacts.layouts import INTERVALS, POINTS, Columns, misfit, named_columns, named_roles
from lj3dkit.io.contacts.lists import block_stream, row_stream
from lj3dkit.io.contacts.matrices import check_dense_size, dense_stream
from lj3dkit.io.contacts.parser import Block
from lj3dkit.io.contacts.read import open_stream
from lj3dkit.io.contacts.reader import (
    BY_MARK,
    BY_NAMES,
    BY_PATTERN,
    ContactFile,
    HasCompanions,
    HasExample,
    ListsCells,
    Reader,
)
from lj3dkit.io.contacts.rows import BATCH, USUAL_BINS, Ends, Labels, Rows, Stream, batch_slices
from lj3dkit.io.contacts.several import labelled
from lj3dkit.io.contacts.tables import TableReader
from lj3dkit.io.text import MISSING, Table, is_comment, is_number, is_whole, line_error, split, to_number
from lj3dkit.io.tracks import Intervals, listed
from lj3dkit.sizes import format_size

__all__ = [name for name in dir() if not name.startswith("_")]
