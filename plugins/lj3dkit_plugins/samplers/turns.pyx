"""The moves of the `pivot` sampler."""

from libc.math cimport copysign
from libc.stdint cimport int32_t, int64_t, uint64_t

from lj3dkit.moves cimport LONGEST_MOVE, SAMPLER_API, Chains, Move, Proposer, Site, random_below, site_at

cdef enum:
    FINEST = 16  # angles run from 2 atan(1 / FINEST), about 7 degrees, to a right angle


cdef inline int32_t nearest(double value) noexcept nogil:
    return <int32_t>(value + copysign(0.5, value))


cdef class Turns(Proposer):
    """Turn up to `longest` beads about the bead beside them, around one of the three axes.

    A rounded rotation could not be undone. Three rounded shears make the same turn, and the opposite angle undoes them
    exactly, which gives detailed balance. A nudge, as often before the turn as after it, lets bonds change in length.
    """

    api = SAMPLER_API
    cdef int32_t longest

    def __init__(self, longest, share=1.0):
        super().__init__(share)
        self.longest = min(max(longest, 1), LONGEST_MOVE)

    cdef bint propose(self, const Chains* chains, uint64_t* stream, Move* move) noexcept nogil:
        cdef int32_t hinge = random_below(stream, chains.beads), k
        cdef const int64_t* ends = &chains.offsets[chains.chain[hinge]]
        # Short segments come most often, since they cost least and pass most: count >= n has a chance of about 1 / n.
        cdef int32_t count = self.longest // (1 + random_below(stream, self.longest))
        if random_below(stream, 2):
            move.first, move.count = hinge + 1, <int32_t>min(count, ends[1] - hinge - 1)
        else:
            move.count = <int32_t>min(count, hinge - ends[0])
            move.first = hinge - move.count
        if move.count == 0:
            return False

        cdef int32_t u = random_below(stream, 3), v = (u + 1) % 3
        cdef double tangent = 1.0 / (1 + random_below(stream, FINEST))  # of half the angle
        tangent *= 2 * random_below(stream, 2) - 1
        cdef double sine = 2 * tangent / (1 + tangent * tangent)
        cdef Site centre = chains.sites[hinge], here
        cdef int32_t[3] arm
        cdef int32_t[3] before = [0, 0, 0]
        cdef int32_t[3] after = [0, 0, 0]
        cdef int32_t* nudge = &before[0] if random_below(stream, 2) else &after[0]
        nudge[random_below(stream, 3)] = random_below(stream, 5) - 2
        cdef bint moved = False
        for k in range(move.count):
            here = chains.sites[move.first + k]
            arm = [here.x - centre.x + before[0], here.y - centre.y + before[1], here.z - centre.z + before[2]]
            arm[u] -= nearest(tangent * arm[v])
            arm[v] += nearest(sine * arm[u])
            arm[u] -= nearest(tangent * arm[v])
            move.sites[k] = site_at(
                centre.x + arm[0] + after[0], centre.y + arm[1] + after[1], centre.z + arm[2] + after[2]
            )
            # Not by their distance, whose square overflows when a long arm swings out of bounds.
            moved |= here.x != move.sites[k].x or here.y != move.sites[k].y or here.z != move.sites[k].z
        return moved
