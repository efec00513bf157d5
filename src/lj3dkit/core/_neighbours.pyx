"""Finds the beads near a site, by a tree of boxes around runs of consecutive beads.

Neighbours on a chain are neighbours in space, so the boxes are small, and a run is measured in a few vector operations.
"""

import numpy as np

cimport cython
from libc.stdint cimport uint32_t

cimport lj3dkit.core._clones
from lj3dkit.core._lookup cimport EXACT, EXPONENT_BIAS, MANTISSA_BITS, TABLE_SIZE, float_bits, look_up
from lj3dkit.moves cimport site_at

cdef extern from *:
    """
    static void lj3dkit_all_squares(int32_t const *, Py_ssize_t, int32_t const *, int32_t, int32_t *) LJ3DKIT_VECTOR_CLONES;
    static void lj3dkit_run_squares(int32_t const *, Py_ssize_t, int32_t const *, Py_ssize_t, int32_t const *, int32_t,
        int32_t *) LJ3DKIT_VECTOR_CLONES;
    static uint32_t lj3dkit_boxes_within(void const *, int32_t const *, int32_t) LJ3DKIT_VECTOR_CLONES;
    """

cdef uint32_t[FAN] BIT = 1 << np.arange(FAN)


cdef inline void clipped_squares(
    const int32_t* xs, Py_ssize_t padded, Py_ssize_t count, int32_t x, int32_t y, int32_t z, int32_t limit, int32_t* squares
) noexcept nogil:
    cdef int32_t dx, dy, dz
    cdef Py_ssize_t k
    for k in range(count):
        dx, dy, dz = xs[k] - x, xs[padded + k] - y, xs[2 * padded + k] - z
        squares[k] = min(dx * dx + dy * dy + dz * dz, limit)


cdef void all_squares "lj3dkit_all_squares"(
    const int32_t* axes, Py_ssize_t padded, const int32_t* site, int32_t limit, int32_t* squares
) noexcept nogil:
    clipped_squares(axes, padded, padded, site[0], site[1], site[2], limit, squares)


cdef void run_squares "lj3dkit_run_squares"(
    const int32_t* axes, Py_ssize_t padded, const int32_t* runs, Py_ssize_t count, const int32_t* site, int32_t limit,
    int32_t* squares
) noexcept nogil:
    cdef int32_t x = site[0], y = site[1], z = site[2]
    cdef int32_t[FAN] measured  # known to overlap nothing
    cdef Py_ssize_t run, k
    for run in range(count):
        clipped_squares(axes + <Py_ssize_t>runs[run] * FAN, padded, FAN, x, y, z, limit, measured)
        for k in range(FAN):
            squares[run * FAN + k] = measured[k]


cdef uint32_t boxes_within "lj3dkit_boxes_within"(const void* group, const int32_t* site, int32_t limit) noexcept nogil:
    """A bit for each box."""
    cdef const Boxes* boxes = <const Boxes*>group
    cdef int32_t x = site[0], y = site[1], z = site[2], dx, dy, dz
    cdef uint32_t near = 0
    cdef Py_ssize_t k
    for k in range(FAN):
        dx = min(max(x, boxes.low[0][k]), boxes.high[0][k]) - x
        dy = min(max(y, boxes.low[1][k]), boxes.high[1][k]) - y
        dz = min(max(z, boxes.low[2][k]), boxes.high[2][k]) - z
        near |= BIT[k] & -<uint32_t>(dx * dx + dy * dy + dz * dz <= limit)
    return near


cdef inline void enclose(Boxes* boxes, int32_t box, int axis, const int32_t* low, const int32_t* high, int32_t count) noexcept nogil:
    cdef int32_t lowest = low[0], highest = high[0]
    cdef Py_ssize_t k
    for k in range(count):
        lowest, highest = min(lowest, low[k]), max(highest, high[k])
    boxes.low[axis][box], boxes.high[axis][box] = lowest, highest


@cython.final
cdef class Neighbours:
    def __init__(self, sites, types):
        self.beads, self.padded = len(sites), len(sites) + (FAN - len(sites) % FAN) % FAN
        cdef int32_t[:, ::1] memory = np.zeros((6, self.padded), np.int32)
        cdef int32_t[::1] boxes
        cdef int32_t count = self.beads, bead
        np.asarray(memory)[:4, :self.beads] = np.vstack([np.transpose(sites), np.asarray(types) * TABLE_SIZE])
        self.axes, self.tables, self.runs, self.squares = &memory[0, 0], &memory[3, 0], &memory[4, 0], &memory[5, 0]
        self.owned = [memory]
        while count > FAN or not self.depth:
            count = (count + FAN - 1) // FAN
            boxes = np.zeros((count + FAN - 1) // FAN * sizeof(Boxes) // sizeof(int32_t), np.int32)
            self.owned.append(boxes)
            self.groups[self.depth], self.counts[self.depth] = <Boxes*>&boxes[0], count
            self.depth += 1
        for bead in range(0, self.beads, FAN):
            self.relocate(bead, site_at(memory[0, bead], memory[1, bead], memory[2, bead]))

    cdef void relocate(self, int32_t bead, Site site) noexcept nogil:
        cdef int32_t box = bead // FAN, level
        cdef const int32_t* run
        cdef const Boxes* below
        cdef int axis
        self.axes[bead], self.axes[self.padded + bead], self.axes[2 * self.padded + bead] = site.x, site.y, site.z
        for axis in range(3):
            run = self.axes + axis * self.padded + box * FAN
            enclose(self.groups[0] + box // FAN, box % FAN, axis, run, run, min(self.beads - box * FAN, FAN))
        for level in range(1, self.depth):
            box //= FAN
            below = self.groups[level - 1] + box
            for axis in range(3):
                enclose(
                    self.groups[level] + box // FAN, box % FAN, axis, below.low[axis], below.high[axis],
                    min(self.counts[level - 1] - box * FAN, FAN),
                )

    cdef void search(self, Site centre, int32_t limit) noexcept nogil:
        """Find every run with a bead within the squared distance `limit` of `centre`, and perhaps others."""
        cdef int32_t[3] site = [centre.x, centre.y, centre.z]
        self.found = 0
        self.descend(self.depth - 1, 0, site, limit)

    cdef void descend(self, int32_t level, int32_t group, const int32_t* centre, int32_t limit) noexcept nogil:
        cdef uint32_t near = boxes_within(self.groups[level] + group, centre, limit)
        cdef int32_t box
        near &= (1 << min(self.counts[level] - group * FAN, FAN)) - 1
        while near:
            box = group * FAN + (float_bits(<float>(near & -near)) >> MANTISSA_BITS) - EXPONENT_BIAS  # the lowest bit
            near &= near - 1
            if level:
                self.descend(level - 1, box, centre, limit)
            else:
                self.runs[self.found] = box
                self.found += 1

    cdef double sum_found(self, const float* shape, bint typed, int32_t limit, int32_t bead, Site site) noexcept nogil:
        """The sum of shape[d^2] from `site` to the beads found, but `bead`. The shape is zero at `limit` and beyond."""
        cdef int32_t[3] centre = [site.x, site.y, site.z]
        cdef int32_t* squares = self.squares
        cdef const int32_t* runs = self.runs
        cdef double[4] sums = [0, 0, 0, 0]  # so that no addition waits for the last
        cdef Py_ssize_t run, k, found = self.found
        if not found:
            return 0
        run_squares(self.axes, self.padded, runs, found, centre, limit, squares)
        for k in range(self.beads - runs[found - 1] * FAN, FAN):  # runs are in order, so only the last may be short
            squares[(found - 1) * FAN + k] = limit
        for run in range(found):
            if runs[run] == bead // FAN:
                squares[run * FAN + bead % FAN] = limit
        if limit >= EXACT:
            for k in range(found * FAN):
                if squares[k] < limit:
                    sums[0] += look_up(shape + typed * self.tables[runs[k // FAN] * FAN + k % FAN], squares[k])
            return sums[0]
        for run in range(found * typed):
            for k in range(FAN):
                squares[run * FAN + k] += self.tables[<Py_ssize_t>runs[run] * FAN + k]
        for run in range(found * FAN // 4):
            for k in range(4):
                sums[k] += shape[squares[4 * run + k]]
        return sums[0] + sums[1] + sums[2] + sums[3]

    cdef double sum_over_all(self, const float* shape, int32_t limit, int32_t bead, Site site) noexcept nogil:
        """The same with no search, for at most FEW_BEADS of one type and a limit below EXACT."""
        cdef int32_t[3] centre = [site.x, site.y, site.z]
        cdef int32_t* squares = self.squares
        cdef int32_t k, whole = self.beads & ~3
        cdef float a = 0, b = 0, c = 0, d = 0
        all_squares(self.axes, self.padded, centre, limit, squares)
        squares[bead] = limit
        for k in range(0, whole, 4):
            a, b = a + shape[squares[k]], b + shape[squares[k + 1]]
            c, d = c + shape[squares[k + 2]], d + shape[squares[k + 3]]
        for k in range(whole, self.beads):
            a += shape[squares[k]]
        return <double>a + b + c + d
