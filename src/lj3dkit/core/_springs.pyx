"""The forces of pairs of beads, from tables of slopes."""

from lj3dkit.core._clones cimport ONE
from lj3dkit.core._quad cimport minus, plus, scaled

cdef extern from *:
    """
    static void lj3dkit_pull_block(void const *, Py_ssize_t, Py_ssize_t, void const *, void *) LJ3DKIT_VECTOR_CLONES;
    """

cdef enum:
    BLOCK = 128

# A variable, since a compiler that knew its zeros would treat each of the four numbers on its own.
cdef Quad FOURTH = Quad([0, 0, 0, 1])


cdef void pull(const Springs* springs, Py_ssize_t count, const Quad* points, Quad* force) noexcept nogil:
    """Add each spring's force to its two beads, and its stiffness to their fourth numbers."""
    cdef Py_ssize_t block
    for block in range((count + BLOCK - 1) // BLOCK):
        pull_block(springs, block * BLOCK, min(count - block * BLOCK, BLOCK), points, force)


cdef void pull_block "lj3dkit_pull_block"(
    const void* listed, Py_ssize_t start, Py_ssize_t count, const void* beads, void* totals
) noexcept nogil:
    """In short passes: compilers make vector code of those, and not of one long loop."""
    cdef Springs springs = (<const Springs*>listed)[0]
    cdef const int32_t* first = springs.first + start
    cdef const int32_t* second = springs.second + start
    cdef const Quad* points = <const Quad*>beads
    cdef Quad* force = <Quad*>totals
    cdef Quad[BLOCK] gaps
    cdef Slope slope
    cdef float weight
    cdef float[BLOCK] squares
    cdef int32_t[BLOCK] entries
    cdef Quad along, stiffness, fourth = FOURTH
    cdef Quad nothing = Quad([0, 0, 0, 0]), total = nothing
    cdef const Quad* sources[2]
    cdef float[2] keep = [0, 1]
    cdef Py_ssize_t n, is_same, bead = -1
    sources[1] = &nothing
    for n in range(count):
        if first[n] < 0:  # never: but a loop that may end early is left with one vector for each gap, which is quickest
            return
        gaps[n] = minus(points[second[n]], points[first[n]])
    for n in range(count):
        along = gaps[n]
        squares[n] = ONE + along.at[0] * along.at[0] + along.at[1] * along.at[1] + along.at[2] * along.at[2] + along.at[3]
        entries[n] = springs.table[start + n] * SLOPES + slope_entry(squares[n])
    for n in range(count):
        slope, weight = springs.slopes[entries[n]], springs.weight[start + n]
        along = scaled(gaps[n], weight * (slope.pull + slope.rise * squares[n]))
        stiffness = scaled(fourth, abs(weight) * slope.stiffness)
        # A run of springs from one bead sums in a register, with no branch: waiting for the last store is slow.
        is_same, bead = first[n] == bead, first[n]
        sources[0] = force + bead
        total = plus(scaled(total, keep[is_same]), plus(sources[is_same][0], plus(stiffness, along)))
        force[bead] = total
        force[second[n]] = plus(force[second[n]], minus(stiffness, along))
