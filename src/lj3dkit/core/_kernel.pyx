"""Metropolis moves on the cubic lattice: no GIL, no Python call and no allocation per move."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, ceil, sqrt
from libc.stdint cimport int16_t, int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcmp, memcpy

cimport lj3dkit.core._clones
from lj3dkit.core._curves cimport BEND, COSINE_STEPS, OUTERMOST, Curve, cosine_place, curves_from, interpolated
from lj3dkit.core._grid cimport FAR_CORNER, Grid, make_crowding_grid, slot_of
from lj3dkit.core._lookup cimport EXACT, EXPONENT_BIAS, MANTISSA_BITS, TABLE_SIZE, Partner, float_bits, look_up, near_square
from lj3dkit.core._neighbours cimport FEW_BEADS, FURTHEST, Neighbours
from lj3dkit.moves cimport LONGEST_MOVE, Chains, Move, Proposer, Site, random_below, random_bits, squared_distance

cdef extern from *:
    """
    static void lj3dkit_both_squares(int16_t const *, int32_t, int16_t const *, int16_t, int16_t *) LJ3DKIT_VECTOR_CLONES;
    """

BOUND, BEND_AXIS, COSINE_ENTRIES = OUTERMOST, BEND, 2 * COSINE_STEPS + 1

cdef enum:
    LOG_BITS = 10
    MOST_PROPOSERS = 16
    BLOCK = 128  # partners measured at once
    VECTOR = 16  # partners in one vector; fewer than half of that are quicker one by one
    NEAR = 63  # tables that level off within this distance need only 16-bit arithmetic

cdef double HOPELESS = 1e27  # a move that breaks a rule: nothing else can make up for it
cdef float[1 << LOG_BITS] MANTISSA_LOG = np.log1p((np.arange(1 << LOG_BITS) + 0.5) / <double>(1 << LOG_BITS))


cdef inline float random_exponential(uint64_t* stream) noexcept nogil:
    """-log(uniform), read off the float's exponent and leading bits. Probabilities are right to 0.05%."""
    cdef uint32_t bits = float_bits(<float><int64_t>(random_bits(stream) >> 1 | 1))
    cdef int32_t halvings = EXPONENT_BIAS + 63 - <int32_t>(bits >> MANTISSA_BITS)
    return halvings * <float>0.6931471805599453 - MANTISSA_LOG[(bits >> (MANTISSA_BITS - LOG_BITS)) % (1 << LOG_BITS)]


cdef void both_squares "lj3dkit_both_squares"(
    const int16_t* others, int32_t vectors, const int16_t* ends, int16_t limit, int16_t* squares
) noexcept nogil:
    """Squared distances, at most `limit`, from the two sites `ends` to `others`; the second's start at BLOCK."""
    cdef int16_t x = ends[0], y = ends[1], z = ends[2], u = ends[4], v = ends[5], w = ends[6], a, b, c, square
    cdef Py_ssize_t k
    for k in range(vectors * VECTOR):
        a, b, c = others[4 * k], others[4 * k + 1], others[4 * k + 2]
        # Adding the unused zero lets the compiler load whole sites.
        square = near_square(a - x) + near_square(b - y) + near_square(c - z) + others[4 * k + 3]
        squares[k] = min(square, limit)
        square = near_square(a - u) + near_square(b - v) + near_square(c - w)
        squares[BLOCK + k] = min(square, limit)


cdef inline Site site_after(const Site* sites, const Move* move, int32_t bead) noexcept nogil:
    return move.sites[bead - move.first] if 0 <= bead - move.first < move.count else sites[bead]


cdef inline double curve_value(const Curve* curve, const Site* sites, const Move* move, int32_t bead) noexcept nogil:
    """The shape at `bead`, once `move` is made."""
    cdef Site here = site_after(sites, move, bead)
    if curve.axis != BEND:
        return curve.table[OUTERMOST + (here.x if curve.axis == 0 else here.y if curve.axis == 1 else here.z)]
    cdef Site before = site_after(sites, move, bead - 1), after = site_after(sites, move, bead + 1)
    cdef double a = squared_distance(before, here), b = squared_distance(here, after)
    return interpolated(curve.table, cosine_place((squared_distance(before, after) - a - b) / sqrt(max(4 * a * b, 1))))


@cython.final
cdef class Kernel:
    """The state of one replica. `tables` is only read, so replicas share it."""

    cdef list owned  # keeps the arrays behind the pointers alive
    cdef int16_t[:, ::1] coordinates
    cdef Chains chains
    cdef Site* sites
    cdef Site[LONGEST_MOVE] proposed
    cdef Site[LONGEST_MOVE] vacated
    cdef Site[BLOCK] gathered
    cdef int16_t[2 * BLOCK] squares
    cdef uint64_t stream
    cdef int32_t bound
    cdef int64_t[:, ::1] position_sum
    cdef int64_t samples

    cdef const int64_t* starts
    cdef const Partner* partners
    cdef const float* shapes
    cdef int32_t level_from  # no listed pair's energy changes past this squared distance

    cdef Neighbours neighbours  # or None, if nothing acts between all pairs
    cdef const float* soft_shape  # their energy: a table for each pair of types
    cdef const double* precise_shape  # the start of the first table again, for long sums
    cdef const int32_t* types
    cdef int32_t type_count
    cdef int32_t soft_limit  # the last squared distance at which it is not zero, or -1
    cdef const float* hard_shape  # distances that no pair may have
    cdef int32_t hard_limit

    cdef const Curve* curves
    cdef int32_t curve_count

    cdef Grid grid
    cdef const double* crowding  # the energy of a cell, by the total size of the beads in it; or NULL
    cdef int32_t fullest
    cdef const int32_t* size
    cdef int32_t* occupancy
    cdef uint32_t* slot

    def __init__(self, tables, bins, sites, uint64_t seed, int32_t bound):
        cdef int32_t beads = len(bins), bead
        if np.shape(sites) != (beads, 3) or not np.abs(sites).max() <= bound <= BOUND:
            raise ValueError(f"expected {beads} sites within {bound} of the origin")
        self.stream, self.bound = seed, bound
        self.coordinates = np.pad(sites, ((0, 1), (0, 1))).astype(np.int16)  # one more bead: the origin
        self.position_sum = np.zeros((beads, 4), np.int64)
        self.sites = <Site*>&self.coordinates[0, 0]

        cdef const int32_t[::1] chain = bins.chain, types = tables.types
        cdef const int64_t[::1] offsets = bins.offsets, starts = tables.partners[0]
        cdef const Partner[::1] partners = tables.partners[1]
        cdef const float[:, ::1] shapes = tables.shapes
        cdef const float[::1] soft_shape = tables.soft.reshape(-1), hard_shape = tables.hard
        self.owned = [tables, bins, starts, partners]
        self.chains = Chains(beads, self.sites, &chain[0], &offsets[0])
        self.starts, self.partners, self.shapes = &starts[0], &partners[0], &shapes[0, 0]
        self.level_from = tables.level_from
        self.soft_shape, self.soft_limit = &soft_shape[0], tables.soft_limit
        cdef const double[::1] precise_shape = np.array(soft_shape[:EXACT], np.float64)
        self.owned.append(precise_shape)
        self.precise_shape = &precise_shape[0]
        self.types, self.type_count = &types[0], len(tables.soft)
        curves = [(curve.axis, curve.weight, np.pad(curve.energy, (0, 1), "edge")) for curve in tables.curves]
        self.curves, self.curve_count = curves_from(curves, self.owned), len(curves)
        self.hard_shape, self.hard_limit = &hard_shape[0], tables.hard_limit
        if max(self.soft_limit, self.hard_limit) >= 0:
            self.neighbours = Neighbours(self.coordinates[:beads, :3], types)
        if tables.crowding is not None:
            self.set_up_crowding(tables.crowding.side, tables.crowding.size, tables.crowding.energy)

    cdef set_up_crowding(self, int32_t side, const int32_t[::1] size, const double[::1] crowding):
        self.grid = make_crowding_grid(side, self.chains.beads)
        self.size, self.fullest = &size[0], crowding.shape[0] - 1
        cdef int32_t[::1] occupancy = np.zeros(self.grid.mask + 1, np.int32)
        cdef uint32_t[::1] slot = np.zeros(self.chains.beads, np.uint32)
        self.owned += [occupancy, slot]
        self.crowding, self.occupancy, self.slot = &crowding[0], &occupancy[0], &slot[0]
        self.count_cells(0, 0, 0)

    def positions(self):
        return np.array(self.coordinates[:self.chains.beads, :3], np.float64)

    def mean_positions(self):
        """The average over the sweeps that were sampled, or else the present sites."""
        return np.asarray(self.position_sum[:, :3]) / self.samples if self.samples else self.positions()

    def energy(self):
        """The tabulated total, crowding counted on the present grid."""
        cdef double total = 0
        cdef int32_t bead, count, k
        cdef int64_t entry
        cdef Partner partner
        cdef Move still = Move(0, 0, NULL)
        with nogil:
            for bead in range(self.chains.beads):
                for entry in range(self.starts[bead], self.starts[bead + 1]):
                    partner = self.partners[entry]
                    if partner.bead > bead:
                        total += partner.weight * self.pair_energy(partner, self.sites[bead], self.sites[partner.bead])
                if self.soft_limit >= 0:
                    self.neighbours.search(self.sites[bead], self.soft_limit)
                    total += self.soft_sum(bead, self.sites[bead]) / 2
                for k in range(self.curve_count):
                    if self.curves[k].weight[bead]:
                        total += self.curves[k].weight[bead] * curve_value(self.curves + k, self.sites, &still, bead)
                if self.crowding != NULL:
                    count = self.occupancy[self.slot[bead]]
                    total += self.crowding[min(count, self.fullest)] * self.size[bead] / count
        return total

    def force(self, int32_t first, sites):
        """Make one move whatever it costs, unless a rule forbids it. Return the change of energy, or infinity."""
        cdef int16_t[:, ::1] target = np.pad(sites, ((0, 0), (0, 1))).astype(np.int16)
        cdef Move move = Move(first, target.shape[0], <Site*>&target[0, 0])
        return self.attempt(&move, 1e15)

    def run(self, proposers, attempts, const double[::1] temperatures, bint sample=False, int64_t quota=-1):
        """One sweep per temperature, in which each proposer makes its `attempts`. Return (attempted, accepted).

        Stops early once `quota` moves are accepted. With `sample`, each sweep adds to the mean positions.
        """
        cdef void* sources[MOST_PROPOSERS]
        cdef int64_t[MOST_PROPOSERS] tries
        cdef Py_ssize_t count = len(proposers), source, sweep
        cdef int64_t attempted = 0, accepted = 0, left
        cdef Move move = Move(0, 0, &self.proposed[0])
        cdef float temperature
        if count > MOST_PROPOSERS:
            raise ValueError(f"at most {MOST_PROPOSERS} samplers can be mixed")
        for source in range(count):
            sources[source], tries[source] = <void*><Proposer?>proposers[source], attempts[source]
        with nogil:
            for sweep in range(temperatures.shape[0]):
                temperature = <float>temperatures[sweep]
                if self.crowding != NULL:
                    self.shift_grid()
                for source in range(count):
                    left = tries[source]
                    while left and accepted != quota:
                        left -= 1
                        if (<Proposer>sources[source]).propose(&self.chains, &self.stream, &move):
                            accepted += self.attempt(&move, temperature * random_exponential(&self.stream)) < INFINITY
                    attempted += tries[source] - left
                if sample:
                    self.sample_positions()
                if accepted == quota:
                    break
        return attempted, accepted

    cdef inline double attempt(self, const Move* move, double allowance) noexcept nogil:
        """Make the move if it costs at most `allowance`, and return its cost; otherwise return infinity."""
        if move.first < 0 or not 1 <= move.count <= min(LONGEST_MOVE, self.chains.beads - move.first):
            return INFINITY
        if move.count == 1:
            return self.attempt_bead(move, allowance)
        return self.attempt_segment(move, allowance)

    cdef inline double attempt_bead(self, const Move* move, double allowance) noexcept nogil:
        cdef int32_t bead = move.first
        cdef Site old = self.sites[bead], new = move.sites[0], other
        if self.outside(new):
            return INFINITY
        cdef double change = self.curves_change(move) if self.curve_count else 0
        cdef int64_t entry, start = self.starts[bead], end = self.starts[bead + 1]
        cdef Partner partner
        while end - start >= VECTOR // 2 and self.level_from <= NEAR * NEAR:
            change += self.block_change(self.partners + start, <int32_t>min(end - start, BLOCK), old, new)
            start += BLOCK
        for entry in range(start, end):
            partner = self.partners[entry]
            other = self.sites[partner.bead]
            change += partner.weight * (self.pair_energy(partner, new, other) - self.pair_energy(partner, old, other))
        if change > HOPELESS:
            return INFINITY
        change += self.surroundings_change(bead, new)
        if not change <= allowance or self.clashes(bead, new):
            return INFINITY
        self.relocate(bead, new)
        return change

    cdef inline double block_change(self, const Partner* partners, int32_t count, Site old, Site new) noexcept nogil:
        cdef Site[2] ends
        cdef const Site* sites = self.sites
        cdef double change = 0
        cdef Py_ssize_t k
        ends[0], ends[1] = old, new
        for k in range(count):
            memcpy(&self.gathered[k], &sites[partners[k].bead], sizeof(Site))
        both_squares(<int16_t*>self.gathered, (count - 1) // VECTOR + 1, <int16_t*>ends, self.level_from, self.squares)
        for k in range(0, count - 3, 4):  # in fours, so that few additions wait for the last
            if memcmp(&self.squares[k], &self.squares[BLOCK + k], 4 * sizeof(int16_t)) == 0:
                continue  # all four are out of range
            change += (self.measured_change(partners, k) + self.measured_change(partners, k + 1)) + (
                self.measured_change(partners, k + 2) + self.measured_change(partners, k + 3)
            )
        for k in range(count - count % 4, count):
            change += self.measured_change(partners, k)
        return change

    cdef inline float measured_change(self, const Partner* partners, Py_ssize_t k) noexcept nogil:
        cdef const float* shape = self.shapes + partners[k].table
        return partners[k].weight * (shape[self.squares[BLOCK + k]] - shape[self.squares[k]])

    cdef double attempt_segment(self, const Move* move, double allowance) noexcept nogil:
        cdef double change = 0
        cdef int32_t k, inside
        cdef int64_t entry
        cdef Partner partner
        cdef Site other, moved
        for k in range(move.count):
            if self.outside(move.sites[k]):
                return INFINITY
        change = self.curves_change(move)
        for k in range(move.count):
            self.vacated[k] = self.sites[move.first + k]
            for entry in range(self.starts[move.first + k], self.starts[move.first + k + 1]):
                partner = self.partners[entry]
                inside = partner.bead - move.first
                if 0 <= inside < k:  # counted from its other end
                    continue
                other = self.sites[partner.bead]
                moved = move.sites[inside] if k < inside < move.count else other
                change += partner.weight * (
                    self.pair_energy(partner, move.sites[k], moved) - self.pair_energy(partner, self.vacated[k], other)
                )
        # The other terms are finite, so they can be summed over one bead's move after another.
        for k in range(move.count):
            change += self.surroundings_change(move.first + k, move.sites[k])
            self.relocate(move.first + k, move.sites[k])
        cdef bint allowed = change <= allowance
        for k in range(move.count):
            allowed = allowed and not self.clashes(move.first + k, move.sites[k])
        if allowed:
            return change
        for k in range(move.count):
            self.relocate(move.first + k, self.vacated[k])
        return INFINITY

    cdef double curves_change(self, const Move* move) noexcept nogil:
        cdef const Curve* curve
        cdef Move still = Move(0, 0, NULL)
        cdef double change = 0
        cdef int32_t k, bead, beyond
        for k in range(self.curve_count):
            curve = self.curves + k
            beyond = curve.axis == BEND
            for bead in range(max(move.first - beyond, 0), min(move.first + move.count + beyond, self.chains.beads)):
                if curve.weight[bead]:
                    change += curve.weight[bead] * (
                        curve_value(curve, self.sites, move, bead) - curve_value(curve, self.sites, &still, bead)
                    )
        return change

    cdef inline bint outside(self, Site site) noexcept nogil:
        return max(abs(site.x), abs(site.y), abs(site.z)) > self.bound

    cdef inline float pair_energy(self, Partner partner, Site a, Site b) noexcept nogil:
        return look_up(self.shapes + partner.table, min(squared_distance(a, b), self.level_from))

    cdef inline double surroundings_change(self, int32_t bead, Site new) noexcept nogil:
        """What a move costs in crowding and in the energy between all pairs."""
        cdef double change = 0
        cdef int32_t size, left, met
        cdef uint32_t slot
        if self.crowding != NULL:
            slot = slot_of(&self.grid, new)
            size = self.size[bead]
            left = self.occupancy[self.slot[bead]] - size
            met = self.occupancy[slot] - size * (slot == self.slot[bead])  # no branch: within a cell this cancels
            change = self.joining(met, size) - self.joining(left, size)
        if self.soft_limit >= 0:
            change += self.soft_change(bead, new)
        return change

    cdef inline double joining(self, int32_t others, int32_t size) noexcept nogil:
        return self.crowding[min(others + size, self.fullest)] - self.crowding[min(others, self.fullest)]

    cdef double soft_change(self, int32_t bead, Site new) noexcept nogil:
        cdef Site old = self.sites[bead]
        cdef int32_t limit = self.soft_limit
        cdef bint is_short = limit < EXACT - 1 and self.type_count == 1
        cdef double reach
        if not is_short or self.chains.beads > FEW_BEADS:
            reach = sqrt(limit) + sqrt(squared_distance(old, new))
            self.neighbours.search(old, <int32_t>min(ceil(reach * reach), FURTHEST))
        if is_short:
            return self.neighbours.step_change(self.soft_shape, self.precise_shape, limit + 1, bead, old, new)
        return self.soft_sum(bead, new) - self.soft_sum(bead, old)

    cdef inline double soft_sum(self, int32_t bead, Site site) noexcept nogil:
        """The energy of `bead` at `site` with the beads that were last found."""
        cdef const float* shapes = self.soft_shape + self.types[bead] * self.type_count * TABLE_SIZE
        return self.neighbours.sum_found(shapes, self.type_count > 1, self.soft_limit + 1, bead, site)

    cdef inline bint clashes(self, int32_t bead, Site site) noexcept nogil:
        if self.hard_limit < 0:
            return False
        self.neighbours.search(site, self.hard_limit)
        return self.neighbours.sum_found(self.hard_shape, False, self.hard_limit + 1, bead, site) > 0

    cdef inline void relocate(self, int32_t bead, Site new) noexcept nogil:
        if self.crowding != NULL:
            self.occupancy[self.slot[bead]] -= self.size[bead]
            self.slot[bead] = slot_of(&self.grid, new)
            self.occupancy[self.slot[bead]] += self.size[bead]
        if self.neighbours is not None:
            self.neighbours.relocate(bead, new)
        new.unused = 0
        self.sites[bead] = new

    cdef void shift_grid(self) noexcept nogil:
        """A grid that stood still would leave its cubes printed on the structure."""
        cdef int32_t x = random_below(&self.stream, self.grid.side), y = random_below(&self.stream, self.grid.side)
        self.count_cells(x, y, random_below(&self.stream, self.grid.side))

    cdef void count_cells(self, int32_t x, int32_t y, int32_t z) noexcept nogil:
        cdef int32_t bead, corner = FAR_CORNER - FAR_CORNER % self.grid.side
        self.grid.origin_x, self.grid.origin_y, self.grid.origin_z = corner + x, corner + y, corner + z
        cdef Grid grid = self.grid  # a local copy cannot be changed by the writes below, so it stays in registers
        for bead in range(self.chains.beads):
            self.occupancy[self.slot[bead]] = 0
        for bead in range(self.chains.beads):
            self.slot[bead] = slot_of(&grid, self.sites[bead])
            self.occupancy[self.slot[bead]] += self.size[bead]

    cdef void sample_positions(self) noexcept nogil:
        cdef int64_t* total = &self.position_sum[0, 0]
        cdef const int16_t* coordinate = &self.coordinates[0, 0]
        cdef Py_ssize_t k
        for k in range(4 * self.chains.beads):
            total[k] += coordinate[k]
        self.samples += 1
