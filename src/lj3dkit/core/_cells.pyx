"""Finds all close pairs off the lattice, in time that grows with their number.

Beads are sorted into rows as wide as the reach, and along each row into short cells. A bead's partners then lie in a few
unbroken runs of places. Rows repeat in y and z, so a far-flung bead costs no memory.
"""

import numpy as np

cimport cython
from libc.math cimport cbrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from lj3dkit.core._quad cimport Quad, minus

cdef enum:
    SLICES = 4  # cells along a row in one reach
    CELLS_PER_BEAD = 16
    FEWEST_ROWS = 3  # so that the rows on either side of one are different rows


@cython.final
cdef class CellList:
    def __init__(self, members, float reach):
        self.members, self.count, self.reach = members, len(members), max(reach, 1e-3)
        self.cell, self.bead, self.found = np.zeros((3, self.count + 1), np.int32)
        self.home = np.zeros((self.count + 1, 3), np.int32)
        self.starts = np.zeros(CELLS_PER_BEAD * (self.count + 64) + 2, np.int32)
        self.axes = np.zeros((3, self.count + 1), np.float32)

    def pairs(self, const float[:, ::1] points, Py_ssize_t at_once):
        """Yields `(first, second)` for the pairs within reach, about `at_once` at a time. `points` has four columns."""
        cdef int32_t[:, ::1] ends
        cdef int32_t place = 0, k, one, other
        cdef Py_ssize_t filled
        with nogil:
            self.sort(<const Quad*>&points[0, 0])
        while place < self.count:
            ends, filled = np.empty((2, at_once + self.count), np.int32), 0
            with nogil:
                while place < self.count and filled < at_once:
                    for k in range(self.search(place)):
                        one, other = self.bead[place], self.bead[self.found[k]]
                        ends[0, filled], ends[1, filled] = min(one, other), max(one, other)
                        filled += 1
                    place += 1
            yield np.asarray(ends)[:, :filled]

    cdef void sort(self, const Quad* points) noexcept nogil:
        if not self.count:
            return
        cdef Quad low = points[self.members[0]], top = low, point
        cdef int32_t member, k, cell, place, cells, x, y, z
        for member in range(self.count):
            point = points[self.members[member]]
            for k in range(4):
                low.at[k], top.at[k] = min(low.at[k], point.at[k]), max(top.at[k], point.at[k])
        top = minus(top, low)
        # Cells are a little too wide, for rounding, and wider still where their numbers would overflow.
        cdef double per_row = 1 / max(1.001 * self.reach, 1e-8 * max(top.at[1], top.at[2]))
        cdef double most_rows = FEWEST_ROWS + cbrt(self.count)
        self.across = <int32_t>min(max(top.at[1] * per_row + 1, FEWEST_ROWS), most_rows)
        self.high = <int32_t>min(max(top.at[2] * per_row + 1, FEWEST_ROWS), most_rows)
        cdef int32_t most_along = (self.starts.shape[0] - 2) // (self.across * self.high)
        cdef double per_cell = min(SLICES * per_row, (most_along - 1) / (top.at[0] + 1e-3))
        self.along = <int32_t>(top.at[0] * per_cell) + 1
        cells = self.along * self.across * self.high

        memset(&self.starts[0], 0, (cells + 2) * sizeof(int32_t))
        for member in range(self.count):
            point = minus(points[self.members[member]], low)
            x = <int32_t>(point.at[0] * per_cell)
            y, z = <int32_t>(point.at[1] * per_row) % self.across, <int32_t>(point.at[2] * per_row) % self.high
            self.cell[member] = x + self.along * (y + self.across * z)
            self.starts[self.cell[member] + 2] += 1
        for cell in range(cells):
            self.starts[cell + 2] += self.starts[cell + 1]
        for member in range(self.count):
            cell = self.cell[member]
            place = self.starts[cell + 1]
            self.starts[cell + 1] += 1
            self.bead[place] = self.members[member]
            self.home[place, 0] = cell % self.along
            self.home[place, 1], self.home[place, 2] = cell // self.along % self.across, cell // self.along // self.across
            for k in range(3):
                self.axes[k, place] = points[self.members[member]].at[k]

    cdef int32_t search(self, int32_t place) noexcept nogil:
        """Put in `found` the places within reach of `place`, each pair from one of its ends only. Return how many."""
        cdef int32_t x = self.home[place, 0], y = self.home[place, 1], z = self.home[place, 2], k, count
        cdef int32_t low = max(x - SLICES, 0), top = min(x + SLICES + 1, self.along)
        cdef int32_t before = (y or self.across) - 1, after = y + 1 if y + 1 < self.across else 0
        cdef int32_t above = self.across * (z + 1 if z + 1 < self.high else 0)
        cdef int32_t[4] rows = [after + self.across * z, before + above, y + above, after + above]
        count = self.scan(place, place + 1, self.starts[self.along * (y + self.across * z) + top], 0)
        for k in range(4):
            count = self.scan(place, self.starts[self.along * rows[k] + low], self.starts[self.along * rows[k] + top], count)
        return count

    cdef inline int32_t scan(self, int32_t place, int32_t start, int32_t end, int32_t count) noexcept nogil:
        cdef const float* xs = &self.axes[0, 0]
        cdef const float* ys = &self.axes[1, 0]
        cdef const float* zs = &self.axes[2, 0]
        cdef int32_t* found = &self.found[0]
        cdef float x = xs[place], y = ys[place], z = zs[place], limit = self.reach * self.reach, dx, dy, dz
        cdef int32_t other
        for other in range(start, end):
            dx, dy, dz = xs[other] - x, ys[other] - y, zs[other] - z
            found[count] = other
            count += dx * dx + dy * dy + dz * dz <= limit
        return count
