# The layout of an energy table, and of the lists that say which pairs use it.
from libc.stdint cimport int16_t, int32_t, uint32_t
from libc.string cimport memcpy

# A table holds every squared distance below EXACT, then 2^OCTAVE_BITS points per doubling, to interpolate between.
cdef enum:
    EXACT_BITS = 12
    EXACT = 1 << EXACT_BITS
    OCTAVE_BITS = 7
    TABLE_SIZE = EXACT + ((31 - EXACT_BITS) << OCTAVE_BITS) + 2
    MANTISSA_BITS = 23
    EXPONENT_BIAS = 127

cdef packed struct Partner:
    int32_t bead
    int32_t table  # where its table starts
    float weight


cdef inline uint32_t float_bits(float value) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    return bits


cdef inline float look_up(const float* table, int32_t squared) noexcept nogil:
    if squared < EXACT:
        return table[squared]
    # A float's exponent and leading mantissa bits are the index of a geometric grid.
    cdef uint32_t bits = float_bits(<float>squared) - ((EXPONENT_BIAS + EXACT_BITS) << MANTISSA_BITS)
    cdef uint32_t spare = 1 << (MANTISSA_BITS - OCTAVE_BITS)
    table += EXACT + bits // spare
    return table[0] + (table[1] - table[0]) * (<float>(bits % spare) / <float>spare)


cdef inline int16_t near_square(int16_t gap) noexcept nogil:
    """At most EXACT, so that three add up within 16 bits."""
    gap = min(max(gap, <int16_t>-64), <int16_t>64)
    return gap * gap
