"""Smooths a sparse map along both axes, with a dense kernel for each chromosome."""

import numpy as np

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

cdef enum:
    LANES = 8  # separate sums, which the compiler may keep in one vector without changing the result


def smoothed(kernels, offsets, pairs, first, second):
    """At each (first, second), the sum over `pairs` (i, j) of weight x K[first, i] x K[second, j].

    K is block-diagonal: `kernels[c]` covers beads `offsets[c]` to `offsets[c + 1]`. `pairs` are sorted, and so is `first`.
    """
    sizes = np.diff(offsets)
    if [*map(np.shape, kernels)] != [*zip(sizes, sizes)] or offsets[0]:
        raise ValueError("expected a square kernel for each chain")
    for ends in ((pairs.first, pairs.second, pairs.weight), (first, second)):
        if len({*map(len, ends)}) > 1 or (np.diff(ends[0]) < 0).any():
            raise ValueError("expected sorted pairs")
        if not all(((end >= 0) & (end < offsets[len(sizes)])).all() for end in ends[:2]):
            raise ValueError("a bead lies outside the chains")
    cdef const float[::1] kernel = np.concatenate([np.ravel(each) for each in kernels], dtype=np.float32)
    cdef const int64_t[::1] low = np.repeat(offsets[: len(sizes)], sizes), size = np.repeat(sizes, sizes)
    cdef const int64_t[::1] row = np.cumsum(size) - size  # where each bead's row of its kernel starts
    cdef const int64_t[::1] listed = np.searchsorted(pairs.first, np.arange(len(low) + 1)).astype(np.int64)
    cdef const int32_t[::1] partner = np.ascontiguousarray(pairs.second), one = first, other = second
    cdef const float[::1] weight = pairs.weight.astype(np.float32)
    cdef float[::1] line = np.empty(len(low), np.float32)  # the row `bead` of the map, smoothed along the first axis
    sums = np.empty(len(first))
    cdef double[::1] total = sums
    cdef Py_ssize_t point, pair, step
    cdef int32_t bead = -1, target
    cdef float share
    with nogil:
        for point in range(one.shape[0]):
            if one[point] != bead:
                bead = one[point]
                memset(&line[0], 0, line.shape[0] * sizeof(float))
                for step in range(size[bead]):
                    share = kernel[row[bead] + step]
                    for pair in range(listed[low[bead] + step], listed[low[bead] + step + 1]):
                        line[partner[pair]] += share * weight[pair]
            target = other[point]
            total[point] = dot(&kernel[row[target]], &line[low[target]], size[target])
    return sums


cdef inline double dot(const float* one, const float* other, Py_ssize_t length) noexcept nogil:
    cdef float[LANES] lanes
    cdef double total = 0
    cdef Py_ssize_t block, place
    cdef int k
    memset(lanes, 0, sizeof(lanes))
    for block in range(length // LANES):
        for k in range(LANES):
            lanes[k] += one[block * LANES + k] * other[block * LANES + k]
    for place in range(length - length % LANES, length):
        total += one[place] * other[place]
    for k in range(LANES):
        total += lanes[k]
    return total
