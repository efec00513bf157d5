cimport cython
from libc.stdint cimport int16_t, int32_t

from lj3dkit.moves cimport Site

cdef enum:
    FURTHEST = 2147395600  # a squared distance that spans the lattice
    FAN = 16  # beads in a run, and boxes in a group
    DEEPEST = 8
    FEW_BEADS = 512  # up to here, a sum over all beads is about as quick as finding the near ones

cdef struct Boxes:
    int32_t low[3][FAN]
    int32_t high[3][FAN]


@cython.final
cdef class Neighbours:
    cdef object owned
    cdef int32_t beads, padded, depth
    cdef int32_t* axes  # the sites again, an axis after another, for vector code
    cdef int32_t* tables  # per bead: where the table for its type starts
    cdef Boxes* groups[DEEPEST]  # the boxes around runs, around groups of those, and so on
    cdef int32_t counts[DEEPEST]  # of boxes
    cdef int32_t* runs  # that the last search found
    cdef int32_t found
    cdef int32_t* squares
    cdef int16_t* short_runs  # the sites once more, in 16 bits: a run after another, and in each an axis after another
    cdef int32_t short_count
    cdef int32_t* every_run
    cdef int16_t* before  # squares from both ends of a move
    cdef int16_t* after
    cdef void relocate(self, int32_t bead, Site site) noexcept nogil
    cdef void search(self, Site centre, int32_t limit) noexcept nogil
    cdef void descend(self, int32_t level, int32_t group, const int32_t* centre, int32_t limit) noexcept nogil
    cdef double sum_found(self, const float* shape, bint typed, int32_t limit, int32_t bead, Site site) noexcept nogil
    cdef double step_change(
        self, const float* shape, const double* precise, int16_t limit, int32_t bead, Site old, Site new
    ) noexcept nogil
    cdef inline int16_t* short_place(self, int32_t bead) noexcept nogil
