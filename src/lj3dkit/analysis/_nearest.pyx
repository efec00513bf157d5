"""Each point's nearest others, by a k-d tree. Loading SciPy's would cost more than the whole of a report."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t

cdef enum:
    LEAF = 24  # points


cdef struct Point:
    double at[3]
    int64_t index


cdef struct Tree:
    # A node holds points[low:high] and splits them at the middle, which is also where its own entries are kept.
    Point* points
    double* plane
    unsigned char* axis


cdef struct Search:
    Point point
    int64_t count
    int64_t* found  # nearest first
    double* squares


cdef void select(Point* points, int64_t low, int64_t high, int64_t rank, int axis) noexcept nogil:
    """Hoare's selection: leaves none greater before `rank`, and none smaller after it."""
    cdef int64_t left, right
    cdef double pivot
    high -= 1
    while low < high:
        left, right, pivot = low, high, points[rank].at[axis]
        while left <= right:
            while points[left].at[axis] < pivot:
                left += 1
            while points[right].at[axis] > pivot:
                right -= 1
            if left <= right:
                points[left], points[right] = points[right], points[left]
                left, right = left + 1, right - 1
        if right < rank:
            low = left
        if rank < left:
            high = right


cdef void build(Tree* tree, int64_t low, int64_t high) noexcept nogil:
    cdef int64_t each, middle = (low + high) // 2
    cdef int axis
    cdef double least, most, widest = -1
    if high - low <= LEAF:
        return
    for axis in range(3):
        least, most = INFINITY, -INFINITY
        for each in range(low, high):
            least, most = min(least, tree.points[each].at[axis]), max(most, tree.points[each].at[axis])
        if most - least > widest:
            widest, tree.axis[middle] = most - least, axis
    select(tree.points, low, high, middle, tree.axis[middle])
    tree.plane[middle] = tree.points[middle].at[tree.axis[middle]]
    build(tree, low, middle)
    build(tree, middle, high)


cdef void visit(const Tree* tree, int64_t low, int64_t high, Search* search) noexcept nogil:
    cdef int64_t each, slot, last = search.count - 1, middle = (low + high) // 2
    cdef double x, y, z, square, beyond
    if high - low > LEAF:
        beyond = search.point.at[tree.axis[middle]] - tree.plane[middle]
        visit(tree, low if beyond < 0 else middle, middle if beyond < 0 else high, search)
        if beyond * beyond < search.squares[last]:
            visit(tree, middle if beyond < 0 else low, high if beyond < 0 else middle, search)
        return
    for each in range(low, high):
        x = tree.points[each].at[0] - search.point.at[0]
        y = tree.points[each].at[1] - search.point.at[1]
        z = tree.points[each].at[2] - search.point.at[2]
        square = x * x + y * y + z * z
        if square < search.squares[last] and tree.points[each].index != search.point.index:
            slot = last
            while slot and search.squares[slot - 1] > square:
                search.squares[slot], search.found[slot] = search.squares[slot - 1], search.found[slot - 1]
                slot -= 1
            search.squares[slot], search.found[slot] = square, tree.points[each].index


def nearest_others(xyz, int64_t count):
    """(points, count) indices and distances, nearest first; -1 and infinity where there are too few points."""
    cdef int64_t each, size = len(xyz)
    indices, squares = np.full((size, count), -1, np.int64), np.full((size, count), np.inf)
    if not size or not count:
        return indices, squares
    table = np.empty((size, 4), np.float64)  # laid out as Points
    table[:, :3], table.view(np.int64)[:, 3] = xyz, np.arange(size)
    cdef double[:, ::1] points = table, square_rows = squares
    cdef int64_t[:, ::1] index_rows = indices
    cdef double[::1] plane = np.empty(size)
    cdef unsigned char[::1] axis = np.zeros(size, np.uint8)
    cdef Tree tree = Tree(<Point*>&points[0, 0], &plane[0], &axis[0])
    cdef Search search
    with nogil:
        build(&tree, 0, size)
        for each in range(size):
            search.point, search.count = tree.points[each], count
            search.found, search.squares = &index_rows[search.point.index, 0], &square_rows[search.point.index, 0]
            visit(&tree, 0, size, &search)
    return indices, np.sqrt(squares, out=squares)
