# What a compiled sampler sees: `from lj3dkit.moves cimport ...`. See docs/plugins.md.
from libc.stdint cimport int16_t, int32_t, int64_t, uint32_t, uint64_t

cdef enum:
    SAMPLER_API = 1  # rises whenever this file changes shape; a subclass of Proposer sets `api = SAMPLER_API`
    LONGEST_MOVE = 4096

cdef struct Site:
    int16_t x
    int16_t y
    int16_t z
    int16_t unused  # 8 bytes load at once

cdef struct Chains:
    int32_t beads
    const Site* sites
    const int32_t* chain  # per bead
    const int64_t* offsets  # chain c holds beads offsets[c] to offsets[c + 1] - 1

cdef struct Move:
    int32_t first  # beads first to first + count - 1 ...
    int32_t count
    Site* sites  # ... go to sites[0] to sites[count - 1]; there is room for LONGEST_MOVE

cdef class Proposer:
    cdef readonly double share
    cdef bint propose(self, const Chains* chains, uint64_t* stream, Move* move) noexcept nogil


cdef inline uint64_t random_bits(uint64_t* stream) noexcept nogil:
    """SplitMix64: one word of state, and successive draws do not wait for each other."""
    stream[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = stream[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline int32_t random_below(uint64_t* stream, uint32_t limit) noexcept nogil:
    return <int32_t>(((random_bits(stream) >> 32) * limit) >> 32)


cdef inline Site site_at(int32_t x, int32_t y, int32_t z) noexcept nogil:
    return Site(<int16_t>x, <int16_t>y, <int16_t>z, 0)


cdef inline int32_t squared_distance(Site a, Site b) noexcept nogil:
    cdef int32_t x = a.x - b.x, y = a.y - b.y, z = a.z - b.z
    return x * x + y * y + z * z
