"""Adds up the weights of repeated pairs of beads. Every level of every fold does, so it sorts by counting."""

import numpy as np

from libc.stdint cimport int32_t, int64_t


cdef struct Row:
    int32_t first
    int32_t second
    double weight


ROW = np.dtype([("first", np.int32), ("second", np.int32), ("weight", np.float64)])


def add_repeats(first, second, weight, bint unordered=False):
    """Each pair once and in order, with its weights added in the order given.

    With `unordered`, the lower bead comes first, and a bead paired with itself is dropped.
    """
    cdef const int32_t[::1] one = np.ascontiguousarray(first, np.int32), other = np.ascontiguousarray(second, np.int32)
    cdef const double[:] given = np.asarray(weight, np.float64)
    cdef Py_ssize_t rows = len(one), row, kept = 0, last = -1
    if not rows == len(other) == len(given):
        raise ValueError("expected two beads and a weight for each pair")
    cdef int64_t low = min(np.min(one), np.min(other)) if rows else 0
    cdef int64_t high = max(np.max(one), np.max(other)) if rows else 0
    cdef int64_t[:, ::1] starts = np.zeros((2, high - low + 2), np.int64)
    cdef Row[::1] listed = np.empty(rows, ROW), by_second = np.empty(rows, ROW)
    cdef Row pair
    with nogil:
        for row in range(rows):
            pair.first = min(one[row], other[row]) if unordered else one[row]
            pair.second = max(one[row], other[row]) if unordered else other[row]
            pair.weight = given[row]
            listed[kept] = pair
            kept += not unordered or pair.first != pair.second
        if not is_sorted(listed[:kept]):
            for row in range(kept):
                starts[0, listed[row].first - low + 1] += 1
                starts[1, listed[row].second - low + 1] += 1
            for row in range(high - low + 1):
                starts[0, row + 1] += starts[0, row]
                starts[1, row + 1] += starts[1, row]
            for row in range(kept):
                by_second[next_place(&starts[1, listed[row].second - low])] = listed[row]
            for row in range(kept):
                listed[next_place(&starts[0, by_second[row].first - low])] = by_second[row]
        for row in range(kept):
            if last >= 0 and listed[row].first == listed[last].first and listed[row].second == listed[last].second:
                listed[last].weight += listed[row].weight
            else:
                last += 1
                listed[last] = listed[row]
    summed = listed.base[: last + 1]
    return tuple([summed[name].copy() for name in ROW.names])


cdef bint is_sorted(const Row[::1] rows) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(1, rows.shape[0]):
        if rows[row].first < rows[row - 1].first:
            return False
        if rows[row].first == rows[row - 1].first and rows[row].second < rows[row - 1].second:
            return False
    return True


cdef inline int64_t next_place(int64_t* start) noexcept nogil:
    start[0] += 1
    return start[0] - 1
