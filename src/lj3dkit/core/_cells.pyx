"""Finds all close pairs off the lattice, in time that grows with their number.

Beads are sorted into rows as wide as the reach, and along each row into short cells. A bead's partners then lie in a few
unbroken runs of places. Rows repeat in y and z, so a far-flung bead costs no memory.
"""

import numpy as np

cimport cython
from libc.math cimport cbrt
from libc.stdint cimport int32_t
from libc.string cimport memset

cimport lj3dkit.core._clones
from lj3dkit.core._quad cimport Quad, minus

cdef extern from *:
    """
    static Py_ssize_t lj3dkit_scan(float const *, Py_ssize_t, int32_t, int32_t const *, float, int32_t *, int32_t *)
        LJ3DKIT_VECTOR_CLONES;
    """

cdef enum:
    SLICES = 4  # cells along a row in one reach
    CELLS_PER_BEAD = 16
    FEWEST_ROWS = 3  # so that the rows on either side of one are different rows
    ROWS = 5  # a bead's own, and half of the eight around it
    LANES = 8  # places that are measured at once

# For each pattern of LANES bits: which are set, and how many.
cdef int32_t[1 << LANES][LANES] SET_BITS
cdef int32_t[1 << LANES] BIT_COUNT
cdef int32_t[LANES] BIT = 1 << np.arange(LANES)
cdef Py_ssize_t VECTORS = 1  # a variable: a loop of known length would be unrolled, and not made into vector code
cdef int pattern, lane
for pattern in range(1 << LANES):
    for lane in range(LANES):
        SET_BITS[pattern][BIT_COUNT[pattern]] = lane
        BIT_COUNT[pattern] += pattern >> lane & 1


cdef Py_ssize_t scan "lj3dkit_scan"(
    const float* axes, Py_ssize_t padded, int32_t place, const int32_t* runs, float reach, int32_t* first, int32_t* second
) noexcept nogil:
    """List the places in `runs` that are within reach of `place`, with no branch for each. Return how many."""
    cdef float x = axes[place], y = axes[padded + place], z = axes[2 * padded + place], limit = reach * reach, dx, dy, dz
    cdef int32_t[LANES] near
    cdef int32_t inside
    cdef Py_ssize_t row, start, end, k, count = 0, lanes = VECTORS * LANES
    for row in range(ROWS):
        start, end = runs[2 * row], runs[2 * row + 1]
        while True:
            inside = 0
            for k in range(lanes):
                dx, dy, dz = axes[start + k] - x, axes[padded + start + k] - y, axes[2 * padded + start + k] - z
                inside |= BIT[k] & -<int32_t>(dx * dx + dy * dy + dz * dz <= limit)
            inside &= (1 << min(end - start, LANES)) - 1
            for k in range(LANES):
                near[k] = <int32_t>start + SET_BITS[inside][k]
            for k in range(LANES):
                first[count + k] = place
            for k in range(LANES):
                second[count + k] = near[k]
            count += BIT_COUNT[inside]
            start += LANES
            if start >= end:
                break
    return count


@cython.final
cdef class CellList:
    def __init__(self, members, float reach):
        self.members, self.count, self.reach = members, len(members), max(reach, 1e-3)
        self.overshoot = self.count + LANES
        self.cell, self.bead = np.zeros((2, self.count + 1), np.int32)
        self.home = np.zeros((self.count + 1, 3), np.int32)
        self.starts = np.zeros(CELLS_PER_BEAD * (self.count + 64) + 2, np.int32)
        self.axes = np.zeros((3, self.count + LANES), np.float32)

    def pairs(self, const float[:, ::1] points, Py_ssize_t at_once):
        """Yields `(first, second)` for the pairs within reach, about `at_once` at a time. `points` has four columns."""
        cdef int32_t[:, ::1] ends
        cdef int32_t place = 0
        cdef Py_ssize_t filled, n
        with nogil:
            self.sort(<const Quad*>&points[0, 0])
        while place < self.count:
            ends = np.empty((2, at_once + self.overshoot), np.int32)
            with nogil:
                filled = self.list_pairs(&place, at_once, &ends[0, 0], &ends[1, 0])
                for n in range(filled):
                    ends[0, n], ends[1, n] = min(ends[0, n], ends[1, n]), max(ends[0, n], ends[1, n])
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

    cdef Py_ssize_t list_pairs(self, int32_t* place, Py_ssize_t enough, int32_t* first, int32_t* second) noexcept nogil:
        """List pairs from `place` on, and advance it, until there are `enough`. Leave room for `overshoot` more."""
        cdef Py_ssize_t filled = 0, n
        cdef int32_t[2 * ROWS] runs
        while place[0] < self.count and filled < enough:
            self.find_runs(place[0], runs)
            filled += scan(&self.axes[0, 0], self.axes.shape[1], place[0], runs, self.reach, first + filled, second + filled)
            place[0] += 1
        for n in range(filled):
            first[n], second[n] = self.bead[first[n]], self.bead[second[n]]
        return filled

    cdef inline void find_runs(self, int32_t place, int32_t* runs) noexcept nogil:
        """The starts and ends of the places that may be within reach of `place`: each pair from one of its ends only."""
        cdef int32_t x = self.home[place, 0], y = self.home[place, 1], z = self.home[place, 2], k
        cdef int32_t low = max(x - SLICES, 0), top = min(x + SLICES + 1, self.along)
        cdef int32_t before = (y or self.across) - 1, after = y + 1 if y + 1 < self.across else 0
        cdef int32_t level = self.across * z, above = self.across * (z + 1 if z + 1 < self.high else 0)
        cdef int32_t[ROWS] rows = [y + level, after + level, before + above, y + above, after + above]
        for k in range(ROWS):
            runs[2 * k], runs[2 * k + 1] = self.starts[self.along * rows[k] + low], self.starts[self.along * rows[k] + top]
        runs[0] = place + 1
