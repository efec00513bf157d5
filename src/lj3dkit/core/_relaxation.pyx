"""Slides all beads down the slopes of the tables at once, off the lattice.

Single moves spread a change along a chain by diffusion; steps with momentum carry it as a wave, which is far quicker.
Each bead's step is its force over its stiffness, so one rate suits any energy and any number of contacts.
"""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from lj3dkit.core._cells cimport CellList
from lj3dkit.core._clones cimport ONE
from lj3dkit.core._curves cimport BEND, COSINE_STEPS, OUTERMOST, Curve, cosine_place, curves_from, interpolated
from lj3dkit.core._pressure cimport Pressure
from lj3dkit.core._quad cimport Quad, dot, minus, plus, scaled
from lj3dkit.core._springs cimport SLOPE_BITS, SLOPES, Slope, Springs, pull

cdef extern from *:
    """
    static void lj3dkit_advance(float *, float *, float *, Py_ssize_t, float, float, float, float) LJ3DKIT_VECTOR_CLONES;
    """

cdef enum:
    BLOCK = 128
    NEAR_AT_ONCE = 1024

cdef double STALENESS = 0.5  # steps for which forces between all pairs are kept, times their share of the stiffness
cdef float SHORTEST_BOND = 0.01


def slope_edges():
    """The squared distances between which the entries of a table of slopes hold."""
    octave, step = np.divmod(np.arange(SLOPES + 1), 1 << SLOPE_BITS)
    return 2.0**octave * (1 + step / <double>(1 << SLOPE_BITS)) - 1


cdef Springs springs_of(
    const int32_t[::1] first, const int32_t[::1] second, const int32_t[::1] table, const float[::1] weight,
    const float[:, :, ::1] slopes,
):
    return Springs(&first[0], &second[0], &table[0], &weight[0], <const Slope*>&slopes[0, 0, 0])


cdef void advance "lj3dkit_advance"(
    float* points, float* velocity, float* force, Py_ssize_t beads, float rate, float momentum, float longest, float bound
) noexcept nogil:
    cdef float[4 * BLOCK] steps
    cdef float gain, step, tiny = 1e-9
    cdef Py_ssize_t block, count, n, k
    for block in range((beads + BLOCK - 1) // BLOCK):
        count = min(beads - block * BLOCK, BLOCK)
        for n in range(count):
            gain = rate / (force[4 * n + 3] + tiny)
            for k in range(3):
                steps[4 * n + k] = gain * force[4 * n + k]
            steps[4 * n + 3] = 0
        for k in range(4 * count):
            step = clipped(momentum * velocity[k] + steps[k], longest)
            velocity[k], points[k], force[k] = step, clipped(points[k] + step, bound), 0
        points, velocity, force = points + 4 * BLOCK, velocity + 4 * BLOCK, force + 4 * BLOCK


cdef inline float clipped(float value, float limit) noexcept nogil:
    return min(max(-limit, value), limit)  # in this order, the NaN of a force that overflowed becomes -limit


@cython.final
cdef class Relaxation:
    """The state of one replica. `slopes` is only read, so replicas share it."""

    cdef list owned  # keeps the arrays behind the pointers alive
    cdef int32_t beads
    cdef float bound
    cdef float[:, ::1] points  # and the origin, which stays
    cdef float[:, ::1] velocity
    cdef float[:, ::1] force  # the fourth number is the stiffness
    cdef float[:, ::1] point_sum
    cdef int32_t samples
    cdef uint64_t stream

    cdef Springs springs
    cdef Py_ssize_t spring_count
    cdef Pressure crowding  # or None
    cdef const Curve* curves  # their tables hold slopes
    cdef int32_t curve_count

    cdef CellList cells  # or None, if nothing acts between all pairs
    cdef const int32_t[::1] types
    cdef int32_t type_count
    cdef int32_t[:, ::1] near_pairs  # first, second and table of some of them
    cdef Springs near
    cdef float[:, ::1] near_force
    cdef int32_t longest_kept, steps_kept

    def __init__(self, slopes, xyz, uint64_t seed, float bound):
        self.owned, self.beads, self.bound, self.stream = [slopes], len(slopes.size), bound, seed
        if np.shape(xyz) != (self.beads, 3) or not np.abs(xyz).max() <= bound <= OUTERMOST:
            raise ValueError(f"expected {self.beads} points within {bound} of the origin")
        self.points, self.velocity, self.force, self.point_sum = np.zeros((4, self.beads + 1, 4), np.float32)
        np.asarray(self.points)[:self.beads, :3] = xyz
        first, second, table, weight = slopes.springs
        if len(first):
            self.springs, self.spring_count = springs_of(first, second, table, weight, slopes.pairs), len(first)
        if slopes.side:
            self.crowding = Pressure(slopes.size, slopes.curvature, slopes.side, bound)
        self.curves, self.curve_count = curves_from(slopes.curves, self.owned), len(slopes.curves)
        if slopes.near is not None:
            self.set_up_near(slopes.near)

    cdef set_up_near(self, near):
        self.cells, self.longest_kept = CellList(near.members, near.reach), near.longest_kept
        self.types, self.type_count = near.types, near.type_count
        self.near_force = np.zeros((self.beads, 4), np.float32)
        self.near_pairs = np.zeros((3, NEAR_AT_ONCE + self.cells.overshoot), np.int32)
        weight = np.ones(self.near_pairs.shape[1], np.float32)
        self.owned.append(weight)
        self.near = springs_of(self.near_pairs[0], self.near_pairs[1], self.near_pairs[2], weight, near.pairs)

    def forces(self):
        """On each bead where it stands."""
        self.steps_kept = 0
        self.gather_forces(1)
        total = np.array(self.force[:self.beads, :3])
        self.force[:, :] = 0
        return total

    def mean_positions(self):
        """The average over the steps that were sampled, or else the present points."""
        points = self.point_sum if self.samples else self.points
        return np.asarray(points)[:self.beads, :3].astype(np.float64) / max(self.samples, 1)

    def run(self, const double[::1] pressures, float rate, float momentum, float longest, bint sample):
        """A step per entry of `pressures`, which scales crowding."""
        cdef float* points = &self.points[0, 0]
        cdef float* point_sum = &self.point_sum[0, 0]
        cdef Py_ssize_t step, k, beads = self.beads
        with nogil:
            for step in range(pressures.shape[0]):
                self.gather_forces(<float>pressures[step])
                advance(points, &self.velocity[0, 0], &self.force[0, 0], beads, rate, momentum, longest, self.bound)
                for k in range(4 * beads * sample):
                    point_sum[k] += points[k]
                self.samples += sample

    cdef void gather_forces(self, float pressure) noexcept nogil:
        cdef int32_t k
        pull(&self.springs, self.spring_count, <Quad*>&self.points[0, 0], <Quad*>&self.force[0, 0])
        if self.crowding is not None:
            self.crowding.push(<Quad*>&self.points[0, 0], pressure, &self.stream, <Quad*>&self.force[0, 0])
        for k in range(self.curve_count):
            if self.curves[k].axis == BEND:
                self.bend(self.curves + k)
            else:
                self.push_along(self.curves + k)
        if self.cells is not None:
            self.add_near()

    cdef void add_near(self) noexcept nogil:
        """Finding neighbours is the dearest part of a step. Forces that are soft beside the rest keep for a few steps."""
        cdef float* force = &self.force[0, 0]
        cdef const float* near = &self.near_force[0, 0]
        cdef double shares = 1e-9
        cdef Py_ssize_t k
        if self.steps_kept == 0:
            self.measure_near()
            for k in range(3, 4 * self.beads, 4):
                shares += (near[k] / (near[k] + force[k] + 1e-9)) ** 2
            self.steps_kept = <int32_t>min(max(STALENESS / sqrt(shares / self.cells.count), 1), self.longest_kept)
        self.steps_kept -= 1
        for k in range(4 * self.beads):
            force[k] += near[k]

    cdef void measure_near(self) noexcept nogil:
        cdef const Quad* points = <Quad*>&self.points[0, 0]
        cdef const int32_t* types = &self.types[0]
        cdef int32_t* first = &self.near_pairs[0, 0]
        cdef int32_t* second = &self.near_pairs[1, 0]
        cdef int32_t* table = &self.near_pairs[2, 0]
        cdef int32_t place = 0, type_count = self.type_count
        cdef Py_ssize_t count, n
        memset(&self.near_force[0, 0], 0, self.beads * sizeof(Quad))
        self.cells.sort(points)
        while place < self.cells.count:
            count = self.cells.list_pairs(&place, NEAR_AT_ONCE, first, second)
            for n in range(count if type_count > 1 else 0):
                table[n] = types[first[n]] * type_count + types[second[n]]
            pull(&self.near, count, points, <Quad*>&self.near_force[0, 0])

    cdef void bend(self, const Curve* curve) noexcept nogil:
        cdef const Quad* points = <Quad*>&self.points[0, 0]
        cdef Quad* force = <Quad*>&self.force[0, 0]
        cdef Quad before, after, on_first, on_last
        cdef float a, b, cosine, slope, stiffness
        cdef double place
        cdef int32_t bead, entry
        for bead in range(1, self.beads - 1):
            if not curve.weight[bead]:
                continue
            before, after = minus(points[bead], points[bead - 1]), minus(points[bead + 1], points[bead])
            a = ONE / max(<float>sqrt(dot(before, before)), SHORTEST_BOND)
            b = ONE / max(<float>sqrt(dot(after, after)), SHORTEST_BOND)
            before, after = scaled(before, a), scaled(after, b)
            cosine = dot(before, after)
            place = cosine_place(cosine)
            entry = <int32_t>place
            slope = curve.weight[bead] * interpolated(curve.table, place)
            stiffness = curve.weight[bead] * COSINE_STEPS * (curve.table[entry + 1] - curve.table[entry])
            stiffness = (abs(slope) + abs(stiffness * (ONE - cosine * cosine))) * (a + b)
            on_first = scaled(minus(after, scaled(before, cosine)), slope * a)
            on_last = scaled(minus(scaled(after, cosine), before), slope * b)
            force[bead] = minus(force[bead], plus(on_first, on_last))
            force[bead].at[3] += stiffness * (a + b)
            on_first.at[3], on_last.at[3] = stiffness * a, stiffness * b
            force[bead - 1], force[bead + 1] = plus(force[bead - 1], on_first), plus(force[bead + 1], on_last)

    cdef void push_along(self, const Curve* curve) noexcept nogil:
        cdef double place
        cdef int32_t bead, entry
        for bead in range(self.beads):
            place = <double>self.points[bead, curve.axis] + OUTERMOST
            entry = <int32_t>place
            self.force[bead, curve.axis] -= curve.weight[bead] * interpolated(curve.table, place)
            self.force[bead, 3] += abs(curve.weight[bead] * (curve.table[entry + 1] - curve.table[entry]))
