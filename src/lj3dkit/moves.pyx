"""Sources of moves for the lattice kernel. Each replica has its own."""

import numpy as np

from lj3dkit.errors import PluginError

API = SAMPLER_API
LONGEST = LONGEST_MOVE
LONGEST_STEP = 1000


cdef class Proposer:
    """Base of all move sources. `share` is the number of attempts per bead in a sweep."""

    def __init__(self, share=1.0):
        if not 0 < share <= 1000:
            raise PluginError(f"a sampler's share must be above 0 and at most 1000, not {share}")
        self.share = share

    def prepare(self, rng, attempts):
        """Called with the GIL before each run of `attempts` proposals."""

    cdef bint propose(self, const Chains* chains, uint64_t* stream, Move* move) noexcept nogil:
        """Fill in `move`, or return False to give up this attempt."""
        return False


def _steps(vectors):
    vectors = np.asarray(vectors)
    if vectors.ndim != 2 or vectors.shape[1] != 3 or not len(vectors) or vectors.dtype.kind not in "iu":
        raise PluginError(f"steps must be whole numbers of shape (n, 3), not {vectors.dtype} {vectors.shape}")
    if vectors.max() > LONGEST_STEP or vectors.min() < -LONGEST_STEP:
        raise PluginError(f"steps are limited to {LONGEST_STEP} lattice units")
    return np.ascontiguousarray(np.pad(vectors, ((0, 0), (0, 1))), np.int16)


def _bead_numbers(numbers, attempts):
    numbers = np.asarray(numbers)
    if numbers.shape not in ((), (attempts,)) or numbers.dtype.kind not in "iu":
        raise PluginError(f"`first` and `count` must be {attempts} whole numbers, not {numbers.dtype} {numbers.shape}")
    return np.broadcast_to(numbers, attempts).astype(np.int64)


cdef class Steps(Proposer):
    """Move one bead by one of `vectors`. Keeps detailed balance if each vector's opposite is there as often.

    Beads are drawn at random, or with `in_order` visited along the chain, which is kinder to the cache.
    """

    api = SAMPLER_API
    cdef const int16_t[:, ::1] vectors
    cdef bint in_order
    cdef int32_t cursor

    def __init__(self, vectors, in_order=False, share=1.0):
        super().__init__(share)
        self.vectors, self.in_order = _steps(vectors), in_order

    cdef bint propose(self, const Chains* chains, uint64_t* stream, Move* move) noexcept nogil:
        if not self.vectors.shape[0]:  # a subclass skipped __init__
            return False
        if self.in_order:
            move.first = self.cursor
            self.cursor = self.cursor + 1 if self.cursor + 1 < chains.beads else 0
        else:
            move.first = random_below(stream, chains.beads)
        cdef const Site* step = <const Site*>&self.vectors[random_below(stream, self.vectors.shape[0]), 0]
        cdef Site here = chains.sites[move.first]
        move.count = 1
        move.sites[0] = site_at(here.x + step.x, here.y + step.y, here.z + step.z)
        return True


cdef class Shifts(Proposer):
    """Moves drawn in NumPy, many at a time: `draw(rng, n)` returns `(first, count, step)`.

    Move k shifts the `count[k]` beads from `first[k]` on by the vector `step[k]`. It stops at the end of the chain.
    """

    api = SAMPLER_API
    cdef object draw
    cdef const int64_t[::1] first
    cdef const int64_t[::1] count
    cdef const int16_t[:, ::1] step
    cdef Py_ssize_t used

    def __init__(self, draw, share=1.0):
        super().__init__(share)
        self.draw = draw

    def prepare(self, rng, attempts):
        first, count, step = self.draw(rng, attempts)
        step = _steps(step)
        if len(step) != attempts:
            raise PluginError(f"asked for {attempts} steps and got {len(step)}")
        self.first, self.count = _bead_numbers(first, attempts), _bead_numbers(count, attempts)
        self.step, self.used = step, 0

    cdef bint propose(self, const Chains* chains, uint64_t* stream, Move* move) noexcept nogil:
        cdef Py_ssize_t k = self.used
        cdef int32_t bead
        cdef Site here
        self.used += 1
        if not (k < self.step.shape[0] and 0 <= self.first[k] < chains.beads and self.count[k] > 0):
            return False
        move.first = <int32_t>self.first[k]
        cdef int64_t left = chains.offsets[chains.chain[move.first] + 1] - move.first
        move.count = <int32_t>min(self.count[k], left, LONGEST_MOVE)
        for bead in range(move.count):
            here = chains.sites[move.first + bead]
            move.sites[bead] = site_at(here.x + self.step[k, 0], here.y + self.step[k, 1], here.z + self.step[k, 2])
        return True
