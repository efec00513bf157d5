"""Finds the beads near a site: by a cell list, or by scanning all beads when that is cheaper."""

import numpy as np

from libc.math cimport cbrt, sqrt
from libc.stdint cimport int64_t, uint32_t

from lj3dkit.core._grid cimport FAR_CORNER, cell_along, make_grid, slot_of, slot_of_cell

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    static void lj3dkit_clipped_squares(int32_t const *, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t *)
        __attribute__((target_clones("avx2", "default")));  /* the loader picks one for the processor */
    #endif
    """

cdef enum:
    BEADS_PER_CELL_VISIT = 8  # scanning this many beads costs about as much as visiting a cell


cdef void clipped_squares "lj3dkit_clipped_squares"(
    const int32_t* axes, int32_t beads, int32_t x, int32_t y, int32_t z, int32_t limit, int32_t* squares
) noexcept nogil:
    cdef int32_t bead, dx, dy, dz
    cdef const int32_t* ys = axes + beads
    cdef const int32_t* zs = ys + beads
    for bead in range(beads):
        dx, dy, dz = axes[bead] - x, ys[bead] - y, zs[bead] - z
        squares[bead] = min(dx * dx + dy * dy + dz * dz, limit)


cdef class Neighbours:
    def __init__(self, int32_t beads, int32_t reach):
        self.beads = beads
        self.grid = make_grid(min(max(reach, 8), 4096), <int32_t>(2 * cbrt(beads)) + 2)
        self.head = np.full(self.grid.mask + 1, -1, np.int32)
        self.following = np.empty(beads, np.int32)
        self.axes = np.empty((3, beads), np.int32)
        self.found = np.empty(beads, np.int32)

    cdef void insert(self, int32_t bead, Site site) noexcept nogil:
        cdef uint32_t slot = slot_of(&self.grid, site)
        self.following[bead], self.head[slot] = self.head[slot], bead
        self.axes[0, bead], self.axes[1, bead], self.axes[2, bead] = site.x, site.y, site.z

    cdef void relocate(self, int32_t bead, Site old, Site new) noexcept nogil:
        cdef int32_t* link = &self.head[slot_of(&self.grid, old)]
        while link[0] != bead:
            link = &self.following[link[0]]
        link[0] = self.following[bead]
        self.insert(bead, new)

    cdef double sum_over_all(self, const float* shape, int32_t limit, int32_t bead, Site site) noexcept nogil:
        """The sum of shape[d^2] from `site` to every bead but `bead`. The shape is zero at `limit` and beyond."""
        cdef int32_t* squares = &self.found[0]
        cdef int32_t k, whole = self.beads & ~3
        cdef float a = 0, b = 0, c = 0, d = 0  # four sums, so that no addition waits for the last
        clipped_squares(&self.axes[0, 0], self.beads, site.x, site.y, site.z, limit, squares)
        squares[bead] = limit
        for k in range(0, whole, 4):
            a, b = a + shape[squares[k]], b + shape[squares[k + 1]]
            c, d = c + shape[squares[k + 2]], d + shape[squares[k + 3]]
        for k in range(whole, self.beads):
            a += shape[squares[k]]
        return <double>a + b + c + d

    cdef int32_t search(self, Site centre, int32_t limit) noexcept nogil:
        """Put in `found` every bead within the squared distance `limit` of `centre`, and perhaps others. Return how many."""
        cdef const Grid* grid = &self.grid
        cdef int32_t* found = &self.found[0]
        cdef int32_t count = 0, bead, near, x, y, z
        cdef int32_t reach = <int32_t>sqrt(limit)
        cdef int32_t low = FAR_CORNER - reach, high = FAR_CORNER + reach
        cdef int32_t x0 = cell_along(grid, centre.x + low), x1 = cell_along(grid, centre.x + high) + 1
        cdef int32_t y0 = cell_along(grid, centre.y + low), y1 = cell_along(grid, centre.y + high) + 1
        cdef int32_t z0 = cell_along(grid, centre.z + low), z1 = cell_along(grid, centre.z + high) + 1
        if <int64_t>(x1 - x0) * (y1 - y0) * (z1 - z0) * BEADS_PER_CELL_VISIT > self.beads:
            clipped_squares(&self.axes[0, 0], self.beads, centre.x, centre.y, centre.z, limit + 1, found)
            for bead in range(self.beads):
                near = found[bead] <= limit
                found[count] = bead
                count += near
            return count
        for z in range(z0, z1):
            for y in range(y0, y1):
                for x in range(x0, x1):
                    bead = self.head[slot_of_cell(grid, x, y, z)]
                    while bead >= 0:
                        found[count] = bead
                        count += 1
                        bead = self.following[bead]
        return count
