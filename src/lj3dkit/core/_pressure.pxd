cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from lj3dkit.core._grid cimport Grid
from lj3dkit.core._quad cimport Quad

cdef struct Cells:
    int32_t beads
    Grid grid
    float bound
    const float* size  # per bead
    const float* curvature  # of a cell's energy, by the whole number of beads in it
    int32_t fullest
    float* density
    uint32_t* corner  # per bead: the first of its eight cells
    float* within  # the beads' places in those cells, an axis after another


@cython.final
cdef class Pressure:
    cdef Cells cells
    cdef tuple owned
    cdef void push(self, const Quad* points, float pressure, uint64_t* stream, Quad* force) noexcept nogil
