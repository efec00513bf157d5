"""Turns lists of pairs into each bead's list of partners."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from lj3dkit.core._lookup cimport EXACT, OCTAVE_BITS, TABLE_SIZE, Partner

PARTNER = np.dtype([("bead", np.int32), ("table", np.int32), ("weight", np.float32)])
EXACT_SQUARES = EXACT


def tabulated_squares():
    """The squared distance of each entry of a table."""
    octave, step = np.divmod(np.arange(TABLE_SIZE - EXACT), 1 << OCTAVE_BITS)
    return np.concatenate([np.arange(EXACT), EXACT * 2.0**octave * (1 + step / <double>(1 << OCTAVE_BITS))])


def partner_lists(int32_t beads, lists):
    """From `(first, second, table, weight)` arrays to `(starts, partners)`. Bead `beads` is the fixed origin."""
    counts = np.zeros(beads + 2, np.int64)
    for first, second, _, _ in lists:
        counts[1:] += np.bincount(first, minlength=beads + 1) + np.bincount(second, minlength=beads + 1)
    starts = np.cumsum(counts)
    partners = np.empty(starts[beads + 1] + 1, PARTNER)
    free = starts.copy()
    for pairs in lists:
        _fill(partners, free, *pairs)
    return starts, partners


def _fill(
    Partner[::1] partners,
    int64_t[::1] free,
    const int32_t[:] first,
    const int32_t[:] second,
    const int32_t[:] table,
    const double[:] weight,
):
    cdef Py_ssize_t pair
    with nogil:
        for pair in range(first.shape[0]):
            partners[free[first[pair]]] = Partner(second[pair], table[pair] * TABLE_SIZE, <float>weight[pair])
            partners[free[second[pair]]] = Partner(first[pair], table[pair] * TABLE_SIZE, <float>weight[pair])
            free[first[pair]] += 1
            free[second[pair]] += 1
