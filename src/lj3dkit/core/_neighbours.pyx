"""Finds the beads near a site, by a tree of boxes around runs of consecutive beads.

Neighbours on a chain are neighbours in space, so the boxes are small, and a run is measured in a few vector operations.
"""

import numpy as np

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

cimport lj3dkit.core._clones
from lj3dkit.core._lookup cimport EXACT, EXPONENT_BIAS, MANTISSA_BITS, TABLE_SIZE, float_bits, look_up, near_square
from lj3dkit.moves cimport site_at

cdef extern from *:
    """
    static void lj3dkit_both_run_squares(int16_t const *, int32_t const *, Py_ssize_t, int16_t const *, int16_t, int16_t *,
        int16_t *) LJ3DKIT_VECTOR_CLONES;
    static void lj3dkit_run_squares(int32_t const *, Py_ssize_t, int32_t const *, Py_ssize_t, int32_t const *, int32_t,
        int32_t *) LJ3DKIT_VECTOR_CLONES;
    static uint32_t lj3dkit_boxes_within(void const *, int32_t const *, int32_t) LJ3DKIT_VECTOR_CLONES;
    """

cdef enum:
    AWAY = 19000  # out of reach of the lattice, yet less than 2^15 from all of it

cdef uint32_t[FAN] BIT = 1 << np.arange(FAN)


cdef void run_squares "lj3dkit_run_squares"(
    const int32_t* axes, Py_ssize_t padded, const int32_t* runs, Py_ssize_t count, const int32_t* site, int32_t limit,
    int32_t* squares
) noexcept nogil:
    cdef int32_t x = site[0], y = site[1], z = site[2], dx, dy, dz
    cdef const int32_t* xs
    cdef int32_t[FAN] measured  # known to overlap nothing
    cdef Py_ssize_t run, k
    for run in range(count):
        xs = axes + <Py_ssize_t>runs[run] * FAN
        for k in range(FAN):
            dx, dy, dz = xs[k] - x, xs[padded + k] - y, xs[2 * padded + k] - z
            measured[k] = min(dx * dx + dy * dy + dz * dz, limit)
        for k in range(FAN):
            squares[run * FAN + k] = measured[k]


cdef void both_run_squares "lj3dkit_both_run_squares"(
    const int16_t* short_runs, const int32_t* runs, Py_ssize_t count, const int16_t* ends, int16_t limit,
    int16_t* before, int16_t* after
) noexcept nogil:
    """The same from both `ends` of a move, in 16 bits."""
    cdef int16_t x = ends[0], y = ends[1], z = ends[2], u = ends[4], v = ends[5], w = ends[6], a, b, c
    cdef const int16_t* xs
    cdef int16_t[FAN] first, second
    cdef Py_ssize_t run, k
    for run in range(count):
        xs = short_runs + <Py_ssize_t>runs[run] * 3 * FAN
        for k in range(FAN):
            a, b, c = xs[k], xs[FAN + k], xs[2 * FAN + k]
            first[k] = min(<int16_t>(near_square(a - x) + near_square(b - y) + near_square(c - z)), limit)
            second[k] = min(<int16_t>(near_square(a - u) + near_square(b - v) + near_square(c - w)), limit)
        for k in range(FAN):
            before[run * FAN + k] = first[k]
        for k in range(FAN):
            after[run * FAN + k] = second[k]


cdef inline Py_ssize_t keep_near(int16_t* before, int16_t* after, Py_ssize_t fours, int16_t limit) noexcept nogil:
    """Close up the fours in which any square is below `limit`, with no branch, and count them. Most are not."""
    cdef uint64_t first, second, far = <uint64_t>limit * 0x0001000100010001ULL
    cdef Py_ssize_t four, kept = 0
    for four in range(fours):
        memcpy(&first, before + 4 * four, 8)
        memcpy(&second, after + 4 * four, 8)
        memcpy(before + 4 * kept, &first, 8)
        memcpy(after + 4 * kept, &second, 8)
        kept += ((first ^ far) | (second ^ far)) != 0
    return kept


cdef inline double sum_of_fours(const cython.floating* shape, const int16_t* squares, Py_ssize_t fours) noexcept nogil:
    cdef cython.floating a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t four
    for four in range(fours):
        a, b = a + shape[squares[4 * four]], b + shape[squares[4 * four + 1]]
        c, d = c + shape[squares[4 * four + 2]], d + shape[squares[4 * four + 3]]
    return <double>a + b + c + d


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
        self.short_count = (self.beads + 2 * 3 + FAN - 1) // FAN
        cdef int16_t[:, ::1] shorts = np.full((5, self.short_count * FAN), AWAY, np.int16)
        cdef int32_t[::1] every_run = np.arange(self.short_count, dtype=np.int32)
        self.short_runs, self.before, self.after, self.every_run = &shorts[0, 0], &shorts[3, 0], &shorts[4, 0], &every_run[0]
        self.owned = [memory, shorts, every_run]
        while count > FAN or not self.depth:
            count = (count + FAN - 1) // FAN
            boxes = np.zeros((count + FAN - 1) // FAN * sizeof(Boxes) // sizeof(int32_t), np.int32)
            self.owned.append(boxes)
            self.groups[self.depth], self.counts[self.depth] = <Boxes*>&boxes[0], count
            self.depth += 1
        for bead in range(self.beads):
            self.relocate(bead, site_at(memory[0, bead], memory[1, bead], memory[2, bead]))

    cdef void relocate(self, int32_t bead, Site site) noexcept nogil:
        cdef int32_t box = bead // FAN, level
        cdef const int32_t* run
        cdef const Boxes* below
        cdef int16_t* place = self.short_place(bead)
        cdef int axis
        place[0], place[FAN], place[2 * FAN] = site.x, site.y, site.z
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

    cdef double step_change(
        self, const float* shape, const double* precise, int16_t limit, int32_t bead, Site old, Site new
    ) noexcept nogil:
        """The change in that sum if `bead` moves, for one type and a limit below EXACT. Few beads need no search."""
        cdef Site[2] ends = [old, new]
        cdef bint few = self.beads <= FEW_BEADS
        cdef int16_t* own = self.short_place(bead)
        cdef Py_ssize_t count = self.short_count if few else self.found
        own[0] = AWAY
        both_run_squares(
            self.short_runs, self.every_run if few else self.runs, count, <int16_t*>ends, limit, self.before, self.after
        )
        own[0] = old.x
        count = keep_near(self.before, self.after, count * FAN // 4, limit)
        if few:
            return sum_of_fours(shape, self.after, count) - sum_of_fours(shape, self.before, count)
        return sum_of_fours(precise, self.after, count) - sum_of_fours(precise, self.before, count)

    cdef inline int16_t* short_place(self, int32_t bead) noexcept nogil:
        """Of its x. Among few beads, those past the last whole four get a four each: a seed's result rests on that order."""
        cdef int32_t whole = self.beads & ~3
        if self.beads <= FEW_BEADS and bead > whole:
            bead = whole + 4 * (bead - whole)
        return self.short_runs + <Py_ssize_t>(bead // FAN) * 3 * FAN + bead % FAN
