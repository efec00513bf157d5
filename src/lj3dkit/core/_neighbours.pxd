cimport cython
from libc.stdint cimport int32_t

from lj3dkit.core._grid cimport Grid
from lj3dkit.moves cimport Site

cdef enum:
    FURTHEST = 2147395600  # a squared distance that spans the lattice


@cython.final
cdef class Neighbours:
    cdef Grid grid
    cdef int32_t beads
    cdef int32_t[::1] head  # per slot: a bead in it, or -1
    cdef int32_t[::1] following  # per bead: the next one in its slot, or -1
    cdef int32_t[:, ::1] axes  # the sites again, an axis per row, for vector code
    cdef int32_t[::1] found
    cdef void insert(self, int32_t bead, Site site) noexcept nogil
    cdef void relocate(self, int32_t bead, Site old, Site new) noexcept nogil
    cdef int32_t search(self, Site centre, int32_t limit) noexcept nogil
    cdef double sum_over_all(self, const float* shape, int32_t limit, int32_t bead, Site site) noexcept nogil
