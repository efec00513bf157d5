"""Beads in eight dimensions, on springs that are shared out among the copies of their two loci.

Each vector loop treats its lanes alike and apart, and each sum has a fixed order, so all processors give the same bits.
Results pass through small arrays on the stack, which the compiler knows to overlap nothing.
"""

import numpy as np

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    #define CLONED __attribute__((target_clones("avx512f", "avx2", "default")))  /* the loader picks one */
    static void cloud_gather(float const *, int32_t const *, float const *, Py_ssize_t, float *) CLONED;
    static void cloud_repel(float const *, float const *, Py_ssize_t, float *, float *, float *) CLONED;
    static void cloud_scatter(float const *, int32_t const *, float const *, float, Py_ssize_t, float *) CLONED;
    static void cloud_measure(float const *, int32_t const *, Py_ssize_t, float *) CLONED;
    static void cloud_share(float const *, float const *, float const *, Py_ssize_t, float, float, float *) CLONED;
    static void cloud_pull(float const *, int32_t const *, float const *, Py_ssize_t, float *) CLONED;
    static void cloud_advance(float *, float *, float const *, uint32_t *, float const *, float const *, float const *,
                              Py_ssize_t, float, float) CLONED;
    #endif
    """
    const float ONE "1.0f"  # Cython takes a plain 1 for a double, and converts all around it

cdef enum:
    AXES = 8
    STATES = 4
    TILE = 64  # beads or springs worked on at once
    SOURCES = 4  # blobs that push a tile at once

cdef enum:  # the columns of a plan
    REPULSION, HEAT, REACH, INWARD

DIMENSIONS = AXES


cdef void gather "cloud_gather"(
    const float* points, const int32_t* blob, const float* part, Py_ssize_t beads, float* centres
) noexcept nogil:
    cdef float[AXES] moment
    cdef float* centre
    cdef Py_ssize_t bead, k
    for bead in range(beads):
        for k in range(AXES):
            moment[k] = part[bead] * points[bead * AXES + k]
        centre = centres + AXES * <Py_ssize_t>blob[bead]
        for k in range(AXES):
            centre[k] += moment[k]


cdef inline float dot(const float[AXES + 1][TILE] columns, Py_ssize_t n, const float* point) noexcept nogil:
    return (
        ((columns[0][n] * point[0] + columns[1][n] * point[1]) + (columns[2][n] * point[2] + columns[3][n] * point[3]))
        + ((columns[4][n] * point[4] + columns[5][n] * point[5]) + (columns[6][n] * point[6] + columns[7][n] * point[7]))
    )


cdef void repel "cloud_repel"(
    const float* centres, const float* mass, Py_ssize_t blobs, float* norm, float* crowd, float* push
) noexcept nogil:
    """Over all blobs, `crowd` sums mass / (1 + d^2)^3 and `push` that times the gap. Dot products save operations."""
    cdef float[AXES + 1][TILE] own, sums
    cdef float[SOURCES][TILE] near
    cdef const float* other
    cdef Py_ssize_t tile, source, n, k, m
    for n in range(blobs + SOURCES):
        norm[n] = 0
        for k in range(AXES):
            norm[n] += centres[n * AXES + k] * centres[n * AXES + k]
    for tile in range((blobs + TILE - 1) // TILE):
        for n in range(TILE):
            for k in range(AXES):
                own[k][n], sums[k][n] = -2 * centres[(tile * TILE + n) * AXES + k], 0
            own[AXES][n], sums[AXES][n] = ONE + norm[tile * TILE + n], 0
        for source in range((blobs + SOURCES - 1) // SOURCES):
            other = centres + source * SOURCES * AXES
            for m in range(SOURCES):
                for n in range(TILE):
                    near[m][n] = dot(own, n, other + m * AXES) + (own[AXES][n] + norm[source * SOURCES + m])
            for m in range(SOURCES):
                for n in range(TILE):
                    near[m][n] = mass[source * SOURCES + m] / (near[m][n] * near[m][n] * near[m][n])
            for k in range(AXES):
                for n in range(TILE):
                    sums[k][n] += (
                        (near[0][n] * other[k] + near[1][n] * other[AXES + k])
                        + (near[2][n] * other[2 * AXES + k] + near[3][n] * other[3 * AXES + k])
                    )
            for n in range(TILE):
                sums[AXES][n] += (near[0][n] + near[1][n]) + (near[2][n] + near[3][n])
        for n in range(TILE):
            crowd[tile * TILE + n] = sums[AXES][n]
            for k in range(AXES):
                push[(tile * TILE + n) * AXES + k] = sums[AXES][n] * centres[(tile * TILE + n) * AXES + k] - sums[k][n]


cdef void scatter "cloud_scatter"(
    const float* push, const int32_t* blob, const float* size, float strength, Py_ssize_t beads, float* force
) noexcept nogil:
    cdef float[AXES] own
    cdef Py_ssize_t bead, k
    for bead in range(beads):
        for k in range(AXES):
            own[k] = strength * size[bead] * push[AXES * <Py_ssize_t>blob[bead] + k]
        for k in range(AXES):
            force[bead * AXES + k] = own[k]


cdef void measure "cloud_measure"(
    const float* points, const int32_t* ends, Py_ssize_t count, float* squares
) noexcept nogil:
    """`count` is a multiple of TILE."""
    cdef float[TILE * AXES] gaps
    cdef float[TILE * 4] halves
    cdef float[TILE * 2] quarters
    cdef const float* one
    cdef const float* other
    cdef Py_ssize_t tile, n, k
    for tile in range(count // TILE):
        for n in range(TILE):
            one, other = points + AXES * <Py_ssize_t>ends[2 * n], points + AXES * <Py_ssize_t>ends[2 * n + 1]
            for k in range(AXES):
                gaps[n * AXES + k] = other[k] - one[k]
        for n in range(TILE * 4):
            halves[n] = gaps[2 * n] * gaps[2 * n] + gaps[2 * n + 1] * gaps[2 * n + 1]
        for n in range(TILE * 2):
            quarters[n] = halves[2 * n] + halves[2 * n + 1]
        for n in range(TILE):
            squares[tile * TILE + n] = quarters[2 * n] + quarters[2 * n + 1]
        ends += 2 * TILE


cdef void share "cloud_share"(
    const float* squares, const float* favour, const float* weight, Py_ssize_t pairs, float per_reach, float stray,
    float* shares,
) noexcept nogil:
    """Each pair's weight, divided among its states in proportion to favour / (1 + d^2 / reach^2)^3."""
    cdef float[STATES * TILE] odds
    cdef float[TILE] scale
    cdef float stretch
    cdef Py_ssize_t start = 0, count, n, k
    while start < pairs:
        count = min(TILE, pairs - start)
        for n in range(STATES * count):
            stretch = ONE + per_reach * squares[STATES * start + n]
            odds[n] = favour[STATES * start + n] / (stretch * stretch * stretch)
        for n in range(count):
            scale[n] = weight[start + n] / (stray + odds[4 * n] + odds[4 * n + 1] + odds[4 * n + 2] + odds[4 * n + 3])
        for n in range(count):
            for k in range(STATES):
                shares[STATES * (start + n) + k] = odds[STATES * n + k] * scale[n]
        start += TILE


cdef void pull "cloud_pull"(
    const float* points, const int32_t* ends, const float* stiffness, Py_ssize_t count, float* force
) noexcept nogil:
    cdef float[AXES] tension, one, other
    cdef Py_ssize_t n, k, first, second
    for n in range(count):
        first, second = AXES * <Py_ssize_t>ends[2 * n], AXES * <Py_ssize_t>ends[2 * n + 1]
        for k in range(AXES):
            tension[k] = stiffness[n] * (points[second + k] - points[first + k])
            one[k], other[k] = force[first + k] + tension[k], force[second + k] - tension[k]
        for k in range(AXES):
            force[first + k] = one[k]
        for k in range(AXES):
            force[second + k] = other[k]


cdef void advance "cloud_advance"(
    float* points, float* velocity, const float* force, uint32_t* noise, const float* gain, const float* kick,
    const float* inward, Py_ssize_t beads, float momentum, float longest,
) noexcept nogil:
    """Each coordinate has its own congruential generator, whose state, read as signed, is uniform noise."""
    cdef float[TILE * AXES] steps
    cdef uint32_t[TILE * AXES] drawn
    cdef float step
    cdef Py_ssize_t at = 0, n
    while at < beads * AXES:
        for n in range(TILE * AXES):
            drawn[n] = noise[at + n] * <uint32_t>747796405 + <uint32_t>1013904223
        for n in range(TILE * AXES):
            step = momentum * velocity[at + n] + gain[at + n] * (force[at + n] - inward[n] * points[at + n])
            steps[n] = min(max(step + kick[at + n] * <float><int32_t>drawn[n], -longest), longest)
        for n in range(TILE * AXES):
            noise[at + n] = drawn[n]
        for n in range(TILE * AXES):
            velocity[at + n] = steps[n]
        for n in range(TILE * AXES):
            points[at + n] += steps[n]
        at += TILE * AXES


def _padded(rows, *columns, dtype=np.float32):
    """Zeros with room for whole tiles, starting on a cache line."""
    shape = (rows + 2 * TILE, *columns)
    raw = np.zeros(np.prod(shape) + 16, dtype)
    return raw[-raw.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)


@cython.final
cdef class Cloud:
    """The state of one replica. The network is only read, so replicas share it."""

    cdef Py_ssize_t beads, pairs, springs, live, phase
    cdef int32_t[:, ::1] ends, live_ends
    cdef const int32_t[:, ::1] blob
    cdef const int32_t[::1] twin
    cdef const float[:, ::1] part
    cdef const float[::1] prior, weight, sure, bond, size, link
    cdef float[:, ::1] points, velocity, force, gain, kick, centres, push, mass
    cdef uint32_t[:, ::1] noise
    cdef float[::1] bias, favour, held, nearby, norm, crowd, squares, state_favour, stiffness, live_stiffness
    cdef float[TILE * AXES] inward

    def __init__(self, network, points, bias, rng):
        self.beads, self.pairs, self.springs = len(network.size), len(network.weight), len(network.ends)
        self.prior, self.weight, self.sure = network.prior.ravel(), network.weight, network.sure
        self.bond, self.size, self.link, self.twin = network.bond, network.size, network.link, network.twin
        self.blob = network.blob
        self.points, self.velocity, self.force, self.gain, self.kick, self.centres, self.push = (
            _padded(self.beads, AXES) for _ in range(7)
        )
        self.bias, self.favour, self.held, self.nearby, self.norm, self.crowd = (_padded(self.beads) for _ in range(6))
        self.squares, self.state_favour, self.stiffness = (_padded(self.springs) for _ in range(3))
        self.live_stiffness = _padded(self.springs + self.beads)
        self.ends, self.live_ends = (_padded(self.springs + self.beads, 2, dtype=np.int32) for _ in range(2))
        self.noise = rng.integers(2**32, size=(self.points.shape[0], AXES), dtype=np.uint32)
        np.asarray(self.ends)[: self.springs] = network.ends
        np.asarray(self.points)[: self.beads], np.asarray(self.bias)[: self.beads] = points, bias
        mass = np.array([np.bincount(row, network.size, self.beads + SOURCES) for row in network.blob])
        self.mass, self.part = np.float32(mass), np.float32(network.size / np.take_along_axis(mass, network.blob, 1))

    def state(self):
        """The points, and how much each bead is favoured over its twin."""
        return np.array(self.points[: self.beads]), np.array(self.bias[: self.beads])

    def restart(self, points):
        """From other points, at rest."""
        np.asarray(self.points)[: self.beads], self.velocity[:] = points, 0

    def crowding(self):
        """Per bead, the sum of size / (1 + d^2)^3 over the beads of all other blobs."""
        with nogil:
            self.repel_blobs(0)
        return (np.asarray(self.crowd)[: self.beads] - self.mass[self.phase, : self.beads])[self.blob[self.phase]]

    def run(self, const float[:, ::1] plan, motion, float leak):
        """Per row of `plan` (repulsion, heat, reach, and a pull inward per axis), share out the springs and move."""
        cdef float stray = motion.stray, per_release = motion.release**-2, faintest = motion.faintest
        cdef float balance = motion.balance
        cdef float rate = motion.rate, momentum = motion.momentum, longest = motion.longest_step
        cdef Py_ssize_t row, step, steps = motion.renewal
        with nogil:
            for row in range(plan.shape[0]):
                self.share_springs(plan[row, REACH], stray, per_release, faintest)
                self.balance_twins(balance, leak)
                self.set_gains(&plan[row, 0], rate, momentum)
                for step in range(steps):
                    # The costly force comes doubled at every other step. Merely holding it would feed vibrations.
                    if step % 2:
                        memset(&self.force[0, 0], 0, self.beads * AXES * sizeof(float))
                    else:
                        self.repel_blobs(2 * plan[row, REPULSION])
                    pull(
                        &self.points[0, 0], &self.live_ends[0, 0], &self.live_stiffness[0], self.live, &self.force[0, 0]
                    )
                    advance(
                        &self.points[0, 0], &self.velocity[0, 0], &self.force[0, 0], &self.noise[0, 0],
                        &self.gain[0, 0], &self.kick[0, 0], self.inward, self.beads, momentum, longest,
                    )

    cdef void share_springs(self, float reach, float stray, float per_release, float faintest) noexcept nogil:
        """List the springs that are worth working out until the next time, and sum them per bead."""
        cdef const int32_t* ends = &self.ends[0, 0]
        cdef int32_t* live_ends = &self.live_ends[0, 0]
        cdef float* favour = &self.favour[0]
        cdef float* held = &self.held[0]
        cdef float* stiffness = &self.stiffness[0]
        cdef float* live_stiffness = &self.live_stiffness[0]
        cdef float value
        cdef Py_ssize_t start, n, live = 0
        measure(&self.points[0, 0], ends, (self.springs + TILE - 1) // TILE * TILE, &self.squares[0])
        for n in range(self.beads):
            value = ONE + self.bias[n] / 16  # to the 16th power: about exp(bias), and the same in any maths library
            value *= value
            value *= value
            value *= value
            favour[n], held[n] = value * value, 0
        memset(stiffness, 0, self.springs * sizeof(float))
        if self.pairs:
            for n in range(STATES * self.pairs):
                self.state_favour[n] = self.prior[n] * favour[ends[2 * n]] * favour[ends[2 * n + 1]]
            share(
                &self.squares[0], &self.state_favour[0], &self.weight[0], self.pairs, ONE / (reach * reach), stray,
                stiffness,
            )
        for n in range(self.springs):
            stiffness[n] = (stiffness[n] + self.sure[n]) / (ONE + per_release * self.squares[n])
        for n in range(self.springs):
            live_stiffness[live], live_ends[2 * live], live_ends[2 * live + 1] = stiffness[n], ends[2 * n], ends[2 * n + 1]
            live += stiffness[n] > faintest
        for n in range(live):
            held[live_ends[2 * n]] += live_stiffness[n]
            held[live_ends[2 * n + 1]] += live_stiffness[n]
        for start in range(2):  # a bond right after its neighbour would wait for their bead's sum
            for n in range(start, self.beads - 1, 2):
                live_stiffness[live], live_ends[2 * live], live_ends[2 * live + 1] = self.bond[n], n, n + 1
                live += self.bond[n] > 0
        self.live = live

    cdef void balance_twins(self, float balance, float leak) noexcept nogil:
        """Favour the copy that holds fewer contacts around each locus, or one would take them all."""
        cdef float total = 0, own, other
        cdef Py_ssize_t n
        for n in range(self.beads):
            self.nearby[n] = total + self.held[n] + ONE / 4
            total = self.link[n] * self.nearby[n]
        total = 0
        for n in range(self.beads - 1, -1, -1):
            total *= self.link[n]
            self.nearby[n] += total
            total += self.held[n] + ONE / 4
        for n in range(self.beads):
            own, other = self.nearby[n], self.nearby[self.twin[n]]
            self.bias[n] += balance * ((other - own) / (own + other) - leak * self.bias[n])
            self.bias[n] = min(max(self.bias[n], -8), 8)

    cdef void set_gains(self, const float* now, float rate, float momentum) noexcept nogil:
        """A bead's step is its force over its stiffness, and its kicks are those of the temperature `HEAT`."""
        cdef float heat = sqrtf(6 * now[HEAT] * (ONE - momentum)) / <float>2147483648.0, before = 0, gain, kick, slow
        cdef Py_ssize_t n, k
        for n in range(self.beads):
            gain = rate / (self.held[n] + before + self.bond[n] + now[REPULSION] + now[INWARD])
            kick, before = heat * sqrtf(gain), self.bond[n]
            for k in range(AXES):
                slow = ONE / (ONE + gain * now[INWARD + k])
                self.gain[n, k], self.kick[n, k] = gain * slow, kick * slow
        for n in range(TILE * AXES):
            self.inward[n] = now[INWARD + n % AXES]

    cdef void repel_blobs(self, float strength) noexcept nogil:
        """Runs of a few beads repel each other as one. They are cut at other places each time."""
        self.phase = (self.phase + 1) % self.blob.shape[0]
        cdef const int32_t* blob = &self.blob[self.phase, 0]
        cdef Py_ssize_t blobs = blob[self.beads - 1] + 1
        memset(&self.centres[0, 0], 0, blobs * AXES * sizeof(float))
        gather(&self.points[0, 0], blob, &self.part[self.phase, 0], self.beads, &self.centres[0, 0])
        repel(&self.centres[0, 0], &self.mass[self.phase, 0], blobs, &self.norm[0], &self.crowd[0], &self.push[0, 0])
        scatter(&self.push[0, 0], blob, &self.size[0], strength, self.beads, &self.force[0, 0])
