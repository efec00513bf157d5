# Cubic cells over the lattice, folded into a small table so that the lattice itself is never allocated.
from libc.math cimport cbrt
from libc.stdint cimport int32_t, uint32_t, uint64_t

from lj3dkit.moves cimport Site

cdef enum:
    FAR_CORNER = 65536  # added to coordinates, to divide only positive numbers

cdef struct Grid:
    int32_t side
    uint64_t reciprocal  # dividing by `side` is a multiplication and a shift
    int32_t period  # cells that share a slot are at least this many cells apart on some axis
    uint32_t mask
    int32_t origin_x
    int32_t origin_y
    int32_t origin_z


cdef inline Grid make_grid(int32_t side, int32_t least_period) noexcept nogil:
    cdef uint32_t slots = 1
    cdef int32_t period = least_period | 1  # odd strides spread over the cache's sets
    while slots < <uint32_t>(period * period * period):
        slots *= 2
    return Grid(side, (1ULL << 32) // side + 1, period, slots - 1, FAR_CORNER, FAR_CORNER, FAR_CORNER)


cdef inline Grid make_crowding_grid(int32_t side, int32_t beads) noexcept nogil:
    """Cells a period apart share a count. The period is several times the width of any compact structure."""
    return make_grid(side, min(max(63, <int32_t>(3 * cbrt(beads))), 255))


cdef inline int32_t cell_along(const Grid* grid, int32_t coordinate) noexcept nogil:
    return <int32_t>((<uint64_t>coordinate * grid.reciprocal) >> 32)


cdef inline uint32_t slot_of_cell(const Grid* grid, uint32_t x, uint32_t y, uint32_t z) noexcept nogil:
    return (x + <uint32_t>grid.period * (y + <uint32_t>grid.period * z)) & grid.mask


cdef inline uint32_t slot_of(const Grid* grid, Site site) noexcept nogil:
    return slot_of_cell(
        grid,
        cell_along(grid, site.x + grid.origin_x),
        cell_along(grid, site.y + grid.origin_y),
        cell_along(grid, site.z + grid.origin_z),
    )
