"""Slides all beads down the slopes of the tables at once, off the lattice.

Single moves spread a change along a chain by diffusion; steps with momentum carry it as a wave, which is far quicker.
Each bead's step is its force over its stiffness, so one rate suits any energy and any number of contacts.
"""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from lj3dkit.core._cells cimport CellList
from lj3dkit.core._curves cimport BEND, COSINE_STEPS, OUTERMOST, Curve, cosine_place, curves_from, interpolated
from lj3dkit.core._grid cimport Grid, make_crowding_grid
from lj3dkit.core._lookup cimport EXPONENT_BIAS, MANTISSA_BITS, float_bits
from lj3dkit.core._quad cimport ONE, Quad, clipped, dot, minus, plus, scaled
from lj3dkit.moves cimport random_below

cdef enum:
    SLOPE_BITS = 5  # a table of slopes has 2^SLOPE_BITS entries for each doubling of 1 + d^2
    BLOCK = 256
    SLOPES = 31 << SLOPE_BITS

cdef struct Slope:
    float pull  # force over distance is pull + rise x (1 + d^2)
    float rise
    float stiffness

cdef packed struct Spring:
    int32_t first
    int32_t second
    int32_t table
    float weight

cdef double STALENESS = 0.5  # steps for which forces between all pairs are kept, times their share of the stiffness
cdef float SHORTEST_BOND = 0.01

SPRING = np.dtype([("first", np.int32), ("second", np.int32), ("table", np.int32), ("weight", np.float32)])


def slope_edges():
    """The squared distances between which the entries of a table of slopes hold."""
    octave, step = np.divmod(np.arange(SLOPES + 1), 1 << SLOPE_BITS)
    return 2.0**octave * (1 + step / <double>(1 << SLOPE_BITS)) - 1


cdef inline Slope slope_at(const Slope* table, float square) noexcept nogil:
    """`square` is 1 + d^2."""
    return table[<int32_t>(float_bits(square) >> (MANTISSA_BITS - SLOPE_BITS)) - (EXPONENT_BIAS << SLOPE_BITS)]


@cython.final
cdef class Relaxation:
    """The state of one replica. `slopes` is only read, so replicas share it."""

    cdef const Spring[::1] springs
    cdef const float[:, :, ::1] slopes
    cdef int32_t beads
    cdef float bound
    cdef float[:, ::1] points  # and the origin, which stays
    cdef float[:, ::1] velocity
    cdef float[:, ::1] force  # the fourth number is the stiffness
    cdef float[:, ::1] crowding_force
    cdef float[:, ::1] point_sum
    cdef int32_t samples
    cdef uint64_t stream

    cdef Grid grid
    cdef const float[::1] size
    cdef const float[::1] curvature  # of a cell's energy, by the whole number of beads in it
    cdef float[::1] density
    cdef uint32_t[::1] corner

    cdef CellList cells  # or None, if nothing acts between all pairs
    cdef const float[:, :, :, ::1] near_slopes
    cdef const int32_t[::1] types
    cdef float[:, ::1] near_force
    cdef int32_t longest_kept, steps_kept

    cdef list owned
    cdef const Curve* curves  # their tables hold slopes
    cdef int32_t curve_count

    def __init__(self, slopes, xyz, uint64_t seed, float bound):
        self.springs, self.slopes, self.size, self.curvature = slopes.springs, slopes.pairs, slopes.size, slopes.curvature
        self.beads, self.bound, self.stream = len(slopes.size), bound, seed
        if np.shape(xyz) != (self.beads, 3) or not np.abs(xyz).max() <= bound <= OUTERMOST:
            raise ValueError(f"expected {self.beads} points within {bound} of the origin")
        self.points, self.velocity, self.force, self.crowding_force, self.point_sum = np.zeros(
            (5, self.beads + 1, 4), np.float32
        )
        np.asarray(self.points)[:self.beads, :3] = xyz
        if slopes.side:
            self.grid = make_crowding_grid(slopes.side, self.beads)
            self.density = np.zeros(self.grid.mask + 2 + self.grid.period * (self.grid.period + 1) + 1, np.float32)
            self.corner = np.zeros(self.beads, np.uint32)
        if slopes.near is not None:
            self.cells = CellList(slopes.near.members, slopes.near.reach)
            self.near_slopes, self.types, self.longest_kept = slopes.near.pairs, slopes.near.types, slopes.near.longest_kept
            self.near_force = np.zeros((self.beads, 4), np.float32)
        self.owned = []
        self.curves, self.curve_count = curves_from(slopes.curves, self.owned), len(slopes.curves)

    def forces(self):
        """On each bead where it stands."""
        self.steps_kept = 0
        self.gather_forces(1)
        total = (np.asarray(self.force) + self.crowding_force)[:self.beads, :3]
        self.force[:, :] = 0
        return total

    def mean_positions(self):
        """The average over the steps that were sampled, or else the present points."""
        points = self.point_sum if self.samples else self.points
        return np.asarray(points)[:self.beads, :3].astype(np.float64) / max(self.samples, 1)

    def run(self, const double[::1] pressures, float rate, float momentum, float longest, bint sample):
        """A step per entry of `pressures`, which scales crowding."""
        cdef Py_ssize_t step
        with nogil:
            for step in range(pressures.shape[0]):
                self.gather_forces(<float>pressures[step])
                self.advance(rate, momentum, longest, sample)
                self.samples += sample

    cdef void gather_forces(self, float pressure) noexcept nogil:
        cdef int32_t k
        if self.grid.side:
            self.add_crowding(pressure)
        self.pull()
        for k in range(self.curve_count):
            if self.curves[k].axis == BEND:
                self.bend(self.curves + k)
            else:
                self.push_along(self.curves + k)
        if self.cells is not None:
            self.add_near()

    cdef void pull(self) noexcept nogil:
        """In short passes over a block of springs: compilers make vector code of those, and not of one long loop."""
        cdef const Quad* points = <Quad*>&self.points[0, 0]
        cdef const Slope* slopes = <Slope*>&self.slopes[0, 0, 0]
        cdef Quad* force = <Quad*>&self.force[0, 0]
        cdef const Spring* springs
        cdef Quad[BLOCK] gaps
        cdef float[BLOCK] squares
        cdef Quad first, second, sign = Quad([1, 1, 1, -1])  # both ends stiffen
        cdef Slope slope
        cdef Py_ssize_t start = 0, total = self.springs.shape[0] - 1, count, n
        cdef float square
        cdef int k
        while start < total:
            springs, count = &self.springs[start], min(total - start, BLOCK)
            start += count
            for n in range(count):
                first, second = points[springs[n].first], points[springs[n].second]
                for k in range(4):
                    gaps[n].at[k] = second.at[k] - first.at[k]
            for n in range(count):
                square = ONE
                for k in range(4):
                    square += gaps[n].at[k] * gaps[n].at[k]
                squares[n] = square
            for n in range(count):
                slope = slope_at(slopes + springs[n].table * SLOPES, squares[n])
                gaps[n] = scaled(gaps[n], springs[n].weight * (slope.pull + slope.rise * squares[n]))
                gaps[n].at[3] = abs(springs[n].weight) * slope.stiffness
            for n in range(count):
                first = force[springs[n].first]
                for k in range(4):
                    first.at[k] += gaps[n].at[k]
                force[springs[n].first] = first
                second = force[springs[n].second]
                for k in range(4):
                    second.at[k] -= gaps[n].at[k] * sign.at[k]
                force[springs[n].second] = second

    cdef void add_near(self) noexcept nogil:
        """Finding neighbours is the dearest part of a step. Forces that are soft beside the rest keep for a few steps."""
        cdef Quad* force = <Quad*>&self.force[0, 0]
        cdef const Quad* near = <Quad*>&self.near_force[0, 0]
        cdef double shares = 1e-9
        cdef int32_t bead
        if self.steps_kept == 0:
            self.measure_near()
            for bead in range(self.beads):
                shares += (near[bead].at[3] / (near[bead].at[3] + force[bead].at[3] + self.crowding_force[bead, 3] + 1e-9)) ** 2
            self.steps_kept = <int32_t>min(max(STALENESS / sqrt(shares / self.cells.count), 1), self.longest_kept)
        self.steps_kept -= 1
        for bead in range(self.beads):
            force[bead] = plus(force[bead], near[bead])

    cdef void measure_near(self) noexcept nogil:
        cdef const Quad* points = <Quad*>&self.points[0, 0]
        cdef Quad* near = <Quad*>&self.near_force[0, 0]
        cdef const int32_t* bead_at = &self.cells.bead[0]
        cdef const int32_t* found = &self.cells.found[0]
        cdef const int32_t* types = &self.types[0]
        cdef const Slope* slopes
        cdef Quad here, total, gap, other, sign = Quad([1, 1, 1, -1])
        cdef Slope slope
        cdef float square
        cdef int32_t place, bead, partner, n, k
        memset(near, 0, self.beads * sizeof(Quad))
        self.cells.sort(points)
        for place in range(self.cells.count):
            bead = bead_at[place]
            here, total, slopes = points[bead], near[bead], <Slope*>&self.near_slopes[types[bead], 0, 0, 0]
            for n in range(self.cells.search(place)):
                partner = bead_at[found[n]]
                gap = minus(points[partner], here)
                square = ONE + dot(gap, gap)
                slope = slope_at(slopes + types[partner] * SLOPES, square)
                gap = scaled(gap, slope.pull + slope.rise * square)
                gap.at[3] = slope.stiffness
                total, other = plus(total, gap), near[partner]
                for k in range(4):
                    other.at[k] -= gap.at[k] * sign.at[k]
                near[partner] = other
            near[bead] = total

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

    cdef void add_crowding(self, float pressure) noexcept nogil:
        """Crowding, smoothed: each bead is shared between the eight nearest cells, and pushed down their gradient."""
        cdef const Quad* points = <Quad*>&self.points[0, 0]
        cdef Quad* within = <Quad*>&self.crowding_force[0, 0]  # first a bead's place in its cell, then its force
        cdef const float* size = &self.size[0]
        cdef float* density = &self.density[0]
        cdef float* cell
        cdef uint32_t* corner = &self.corner[0]
        cdef uint32_t row = self.grid.period, plane = row * row, mask = self.grid.mask, lowest = mask, highest = 0, slot
        cdef float per_side = 1 / <float>self.grid.side, x, y, z, own, low_low, high_low, low_high, high_high, push
        cdef float lone = 3  # keeps a bead that nothing holds from being thrown
        cdef int32_t bead, fullest = self.curvature.shape[0] - 1
        cdef int32_t whole[4]
        cdef Quad place, shift, near, slope, spread
        cdef int k
        # Cells are counted from far away, to round only positive numbers; the origin's slot is mid-table.
        cdef uint32_t far = <uint32_t>(self.bound * per_side) + 2, start = mask // 2 - far * (1 + row + plane)
        for k in range(4):
            shift.at[k] = far + random_below(&self.stream, 1024) / <float>1024

        for bead in range(self.beads):
            for k in range(4):
                place.at[k] = points[bead].at[k] * per_side + shift.at[k]
                whole[k] = <int32_t>place.at[k]
                place.at[k] -= whole[k]
            within[bead] = place
            slot = (start + whole[0] + row * whole[1] + plane * whole[2]) & mask
            corner[bead], lowest, highest = slot, min(slot, lowest), max(slot, highest)
            x, y, z = place.at[0], place.at[1], place.at[2] * size[bead]
            high_high = y * z
            low_high, high_low = z - high_high, y * size[bead] - high_high
            low_low = size[bead] - z - high_low
            share(density + slot, low_low, x)
            share(density + slot + row, high_low, x)
            share(density + slot + plane, low_high, x)
            share(density + slot + plane + row, high_high, x)

        for bead in range(self.beads):
            place, cell = within[bead], density + corner[bead]
            x, y, z = place.at[0], place.at[1], place.at[2]
            slope = Quad([
                cell[1] - cell[0], cell[row + 1] - cell[row],
                cell[plane + 1] - cell[plane], cell[plane + row + 1] - cell[plane + row],
            ])
            near = Quad([cell[0], cell[row], cell[plane], cell[plane + row]])
            for k in range(4):
                near.at[k] += x * slope.at[k]
            low_low, high_low = blend(near.at[0], near.at[1], y), blend(near.at[2], near.at[3], y)
            own = blend(low_low, high_low, z)
            push = pressure * per_side * size[bead] * self.curvature[min(<int32_t>own, fullest)]
            # A bead would also push itself, toward the middle of its eight cells: take that part away.
            for k in range(4):
                spread.at[k] = ONE - (place.at[k] + place.at[k]) * (ONE - place.at[k])
                place.at[k] = size[bead] * (place.at[k] + place.at[k] - ONE)
            within[bead] = Quad([
                push * (
                    place.at[0] * spread.at[1] * spread.at[2]
                    - blend(blend(slope.at[0], slope.at[1], y), blend(slope.at[2], slope.at[3], y), z)
                ),
                push * (
                    place.at[1] * spread.at[0] * spread.at[2] - blend(near.at[1] - near.at[0], near.at[3] - near.at[2], z)
                ),
                push * (place.at[2] * spread.at[0] * spread.at[1] - (high_low - low_low)),
                abs(push) * per_side * (own + lone),
            ])
        memset(density + lowest, 0, (highest - lowest + plane + row + 2) * sizeof(float))

    cdef void advance(self, float rate, float momentum, float longest, bint sample) noexcept nogil:
        cdef Quad* points = <Quad*>&self.points[0, 0]
        cdef Quad* velocity = <Quad*>&self.velocity[0, 0]
        cdef Quad* force = <Quad*>&self.force[0, 0]
        cdef Quad* point_sum = <Quad*>&self.point_sum[0, 0]
        cdef const Quad* crowding = <Quad*>&self.crowding_force[0, 0]
        cdef Quad total, step, point, nothing = Quad([0, 0, 0, 0]), spatial = Quad([1, 1, 1, 0])
        cdef float gain, bound = self.bound
        cdef int32_t bead
        cdef int k
        for bead in range(self.beads):
            for k in range(4):
                total.at[k] = force[bead].at[k] + crowding[bead].at[k]
            gain = rate / (total.at[3] + <float>1e-9)
            for k in range(4):
                step.at[k] = (momentum * velocity[bead].at[k] + gain * total.at[k]) * spatial.at[k]
            step = clipped(step, longest)
            for k in range(4):
                point.at[k] = points[bead].at[k] + step.at[k]
            point = clipped(point, bound)
            velocity[bead], points[bead], force[bead] = step, point, nothing
            if sample:
                total = point_sum[bead]
                for k in range(4):
                    total.at[k] += point.at[k]
                point_sum[bead] = total


cdef inline void share(float* cell, float amount, float toward_next) noexcept nogil:
    cell[0] += amount - amount * toward_next
    cell[1] += amount * toward_next


cdef inline float blend(float low, float high, float toward_high) noexcept nogil:
    return low + toward_high * (high - low)
