from libc.stdint cimport int32_t

from lj3dkit.core._lookup cimport EXPONENT_BIAS, MANTISSA_BITS, float_bits
from lj3dkit.core._quad cimport Quad

cdef enum:
    SLOPE_BITS = 5  # a table of slopes has 2^SLOPE_BITS entries for each doubling of 1 + d^2
    SLOPES = 31 << SLOPE_BITS

cdef struct Slope:
    float pull  # force over distance is pull + rise x (1 + d^2)
    float rise
    float stiffness
    float unused  # 16 bytes load at once

cdef struct Springs:
    const int32_t* first
    const int32_t* second
    const int32_t* table
    const float* weight
    const Slope* slopes

cdef void pull(const Springs* springs, Py_ssize_t count, const Quad* points, Quad* force) noexcept nogil


cdef inline int32_t slope_entry(float square) noexcept nogil:
    """`square` is 1 + d^2."""
    return <int32_t>(float_bits(square) >> (MANTISSA_BITS - SLOPE_BITS)) - (EXPONENT_BIAS << SLOPE_BITS)
