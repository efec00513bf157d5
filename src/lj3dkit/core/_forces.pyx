"""The two loops around a plugin's function in the gradient optimiser: pairs to distances, and slopes back to beads."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t


def measure(
    const double[:, ::1] points,
    const int32_t[:] first,
    const int32_t[:] second,
    double closest,
    double[::1] distance,
):
    """Fill `distance` with the length of each pair, but at least `closest`."""
    cdef Py_ssize_t pair
    cdef const double* a
    cdef const double* b
    cdef double x, y, z
    with nogil:
        for pair in range(first.shape[0]):
            a, b = &points[first[pair], 0], &points[second[pair], 0]
            x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2]
            distance[pair] = max(sqrt(x * x + y * y + z * z), closest)


def accumulate(
    const double[:, ::1] points,
    const int32_t[:] first,
    const int32_t[:] second,
    const double[:] weight,
    const double[::1] distance,
    const double[:] here,
    const double[:] further,
    double stretch,
    double[:, ::1] gradient,
):
    """Add the pairs' share to `gradient`, and return their energy.

    `here` is the shape at `distance`, and `further` at `distance * (1 + stretch)`.
    """
    cdef Py_ssize_t pair = 0, count = first.shape[0]
    cdef int32_t bead
    cdef const double* a
    cdef const double* b
    cdef double* other
    cdef double energy = 0, pull, x, y, z, sum_x, sum_y, sum_z
    with nogil:
        while pair < count:
            bead, sum_x, sum_y, sum_z = first[pair], 0, 0, 0
            a = &points[bead, 0]
            while pair < count and first[pair] == bead:  # a run of pairs with one first bead sums in registers
                b, other = &points[second[pair], 0], &gradient[second[pair], 0]
                pull = weight[pair] * (further[pair] - here[pair]) / (stretch * distance[pair] * distance[pair])
                x, y, z = pull * (a[0] - b[0]), pull * (a[1] - b[1]), pull * (a[2] - b[2])
                sum_x, sum_y, sum_z = sum_x + x, sum_y + y, sum_z + z
                other[0] -= x
                other[1] -= y
                other[2] -= z
                energy += weight[pair] * here[pair]
                pair += 1
            gradient[bead, 0] += sum_x
            gradient[bead, 1] += sum_y
            gradient[bead, 2] += sum_z
    return energy
