# Terms that are a function of one number for each bead: the cosine of its bend, or its coordinate along an axis.
from libc.stdint cimport int32_t

cdef enum:
    OUTERMOST = 13000  # coordinates within it keep every squared distance within 32 bits
    COSINE_STEPS = 1024  # entries of a table of bends for each unit of the cosine
    BEND = 3  # in place of an axis

cdef struct Curve:
    int32_t axis
    const double* weight  # per bead
    const double* table


cdef inline const Curve* curves_from(list tables, list owned) except? NULL:
    """From `(axis, weight, table)`. The memory lives as long as `owned`."""
    cdef unsigned char[::1] memory = bytearray((len(tables) + 1) * sizeof(Curve))
    cdef Curve* curves = <Curve*>&memory[0]
    cdef const double[::1] weight, table
    cdef Py_ssize_t k
    for k in range(len(tables)):
        _, weight, table = tables[k]
        curves[k] = Curve(tables[k][0], &weight[0], &table[0])
    owned += [memory, tables]
    return curves


cdef inline double interpolated(const double* table, double place) noexcept nogil:
    """The table has one entry past the last place."""
    cdef int32_t entry = <int32_t>place
    return table[entry] + (place - entry) * (table[entry + 1] - table[entry])


cdef inline double cosine_place(double cosine) noexcept nogil:
    return (min(max(cosine, -1), 1) + 1) * COSINE_STEPS
