cimport cython
from libc.stdint cimport int32_t

from lj3dkit.core._quad cimport Quad


@cython.final
cdef class CellList:
    cdef const int32_t[::1] members  # the beads that take part
    cdef float reach
    cdef int32_t count, along, across, high  # members; cells in x, y and z
    cdef int32_t[::1] cell  # per member
    cdef int32_t[::1] starts  # per cell: its first place
    cdef int32_t[::1] bead  # per place
    cdef int32_t[:, ::1] home  # per place: its cell's x, y and z
    cdef float[:, ::1] axes  # the points by place, an axis per row, for vector code
    cdef int32_t overshoot
    cdef void sort(self, const Quad* points) noexcept nogil
    cdef Py_ssize_t list_pairs(self, int32_t* place, Py_ssize_t enough, int32_t* first, int32_t* second) noexcept nogil
    cdef void find_runs(self, int32_t place, int32_t* runs) noexcept nogil
