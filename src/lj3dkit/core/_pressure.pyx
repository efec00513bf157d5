"""Crowding, smoothed: each bead is shared between the eight nearest cells, and pushed down their gradient."""

import numpy as np

cimport cython
from libc.string cimport memcpy, memset

from lj3dkit.core._clones cimport ONE
from lj3dkit.core._grid cimport make_crowding_grid
from lj3dkit.moves cimport random_below

cdef extern from *:
    """
    static void lj3dkit_deposit(void const *, void const *, float const *, uint32_t *) LJ3DKIT_VECTOR_CLONES;
    static void lj3dkit_press(void const *, float, void *) LJ3DKIT_VECTOR_CLONES;
    """

cdef enum:
    BLOCK = 128
    LONE = 3  # beads' worth of stiffness, which keeps one that nothing holds from being thrown


@cython.final
cdef class Pressure:
    def __init__(self, const float[::1] size, const float[::1] curvature, int32_t side, float bound):
        cdef int32_t beads = size.shape[0]
        cdef Grid grid = make_crowding_grid(side, beads)
        cdef float[::1] density = np.zeros(grid.mask + 2 + grid.period * (grid.period + 1) + 1, np.float32)
        cdef float[::1] within = np.zeros(3 * beads, np.float32)
        cdef uint32_t[::1] corner = np.zeros(beads, np.uint32)
        self.owned = size, curvature, density, within, corner
        self.cells = Cells(
            beads, grid, bound, &size[0], &curvature[0], curvature.shape[0] - 1, &density[0], &corner[0], &within[0]
        )

    cdef void push(self, const Quad* points, float pressure, uint64_t* stream, Quad* force) noexcept nogil:
        """Add to each bead's force and stiffness, on a grid that is shifted at random."""
        cdef float[4] shift
        cdef uint32_t[2] used = [self.cells.grid.mask, 0]
        cdef uint32_t row = self.cells.grid.period
        cdef int k
        for k in range(4):
            shift[k] = far_cell(&self.cells) + random_below(stream, 1024) / <float>1024
        deposit(&self.cells, points, shift, used)
        press(&self.cells, pressure, force)
        memset(self.cells.density + used[0], 0, (used[1] - used[0] + row * row + row + 2) * sizeof(float))


cdef inline uint32_t far_cell(const Cells* cells) noexcept nogil:
    """Cells are counted from this far away, to round only positive numbers."""
    return <uint32_t>(cells.bound * <float>(1 / <float>cells.grid.side)) + 2


cdef void deposit "lj3dkit_deposit"(const void* state, const void* beads, const float* shift, uint32_t* used) noexcept nogil:
    """Fill the density, and `used` with its lowest and highest corner."""
    cdef Cells cells = (<const Cells*>state)[0]
    cdef uint32_t row = cells.grid.period, plane = row * row, mask = cells.grid.mask, lowest = used[0], highest = used[1]
    cdef uint32_t origin = mask // 2 - far_cell(&cells) * (1 + row + plane)  # its slot is mid-table
    cdef float per_side = 1 / <float>cells.grid.side, x, y, z, size, high_high, high_low
    cdef float shift_x = shift[0], shift_y = shift[1], shift_z = shift[2]
    cdef float[3][BLOCK] within
    cdef float[8][BLOCK] shares
    cdef uint32_t[BLOCK] corner
    cdef const Quad* points
    cdef float* cell
    cdef Py_ssize_t block, start, count, n, k
    for block in range((cells.beads + BLOCK - 1) // BLOCK):
        start = block * BLOCK
        points, count = <const Quad*>beads + start, min(cells.beads - start, BLOCK)
        for n in range(count):
            x = points[n].at[0] * per_side + shift_x + points[n].at[3]  # adding the zero lets whole points be loaded
            y, z = points[n].at[1] * per_side + shift_y, points[n].at[2] * per_side + shift_z
            corner[n] = (origin + <int32_t>x + row * <int32_t>y + plane * <int32_t>z) & mask
            lowest, highest = min(corner[n], lowest), max(corner[n], highest)
            x, y, z, size = x - <int32_t>x, y - <int32_t>y, z - <int32_t>z, cells.size[start + n]
            within[0][n], within[1][n], within[2][n] = x, y, z
            z *= size
            high_high = y * z
            high_low = y * size - high_high
            share(&shares[0][n], &shares[1][n], size - z - high_low, x)
            share(&shares[2][n], &shares[3][n], high_low, x)
            share(&shares[4][n], &shares[5][n], z - high_high, x)
            share(&shares[6][n], &shares[7][n], high_high, x)
        for n in range(count):
            cell = cells.density + corner[n]
            for k in range(8):
                cell[k % 2 + k // 2 % 2 * row + k // 4 * plane] += shares[k][n]
        memcpy(cells.corner + start, corner, count * sizeof(uint32_t))
        for k in range(3):
            memcpy(cells.within + k * cells.beads + start, within[k], count * sizeof(float))
    used[0], used[1] = lowest, highest


cdef void press "lj3dkit_press"(const void* state, float pressure, void* totals) noexcept nogil:
    cdef Cells cells = (<const Cells*>state)[0]
    cdef uint32_t row = cells.grid.period, plane = row * row
    cdef float per_side = 1 / <float>cells.grid.side, x, y, z, size, low, high, push, lone = LONE
    cdef float[4][2 * BLOCK] edges  # the density at both ends of the four edges along x
    cdef float[4] near, slope
    cdef float[4][BLOCK] downhill
    cdef float[BLOCK] curvature
    cdef int32_t[BLOCK] crowd
    cdef const float* cell
    cdef const float* within
    cdef Quad* force
    cdef Py_ssize_t block, start, count, n, k, beads = cells.beads
    for block in range((beads + BLOCK - 1) // BLOCK):
        start = block * BLOCK
        within, force, count = cells.within + start, <Quad*>totals + start, min(beads - start, BLOCK)
        for n in range(count):
            cell = cells.density + cells.corner[start + n]
            for k in range(4):
                memcpy(&edges[k][2 * n], cell + k % 2 * row + k // 2 * plane, 2 * sizeof(float))
        for n in range(count):
            x, y, z, size = within[n], within[beads + n], within[2 * beads + n], cells.size[start + n]
            for k in range(4):
                slope[k] = edges[k][2 * n + 1] - edges[k][2 * n]
                near[k] = edges[k][2 * n] + x * slope[k]
            low, high = blend(near[0], near[1], y), blend(near[2], near[3], y)
            downhill[0][n] = own_push(size, x, y, z) - blend(blend(slope[0], slope[1], y), blend(slope[2], slope[3], y), z)
            downhill[1][n] = own_push(size, y, x, z) - blend(near[1] - near[0], near[3] - near[2], z)
            downhill[2][n] = own_push(size, z, x, y) - (high - low)
            downhill[3][n] = blend(low, high, z) + lone
            crowd[n] = min(<int32_t>blend(low, high, z), cells.fullest)
        for n in range(count):
            curvature[n] = cells.curvature[crowd[n]]
        for n in range(count):
            push = pressure * per_side * cells.size[start + n] * curvature[n]
            for k in range(3):
                force[n].at[k] += push * downhill[k][n]
            force[n].at[3] += abs(push) * per_side * downhill[3][n]


cdef inline float own_push(float size, float along, float across, float other) noexcept nogil:
    """A bead would also push itself, toward the middle of its eight cells; this cancels that."""
    return size * (along + along - ONE) * spread(across) * spread(other)


cdef inline float spread(float place) noexcept nogil:
    return ONE - (place + place) * (ONE - place)


cdef inline void share(float* here, float* next, float amount, float toward_next) noexcept nogil:
    here[0], next[0] = amount - amount * toward_next, amount * toward_next


cdef inline float blend(float low, float high, float toward_high) noexcept nogil:
    return low + toward_high * (high - low)
