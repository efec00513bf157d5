"""A k-d tree of points in the plane of a contact map."""

import numpy as np

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t, uint32_t

cdef enum:
    LEAF = 16  # the most points in a node that is not split

cdef struct Point:
    double at[2]
    int32_t row

cdef struct Node:  # the children of node n are 2n and 2n + 1
    double low[2]
    double high[2]
    int32_t start
    int32_t stop

cdef struct Search:
    double x, y
    int32_t excluded
    int count
    int32_t* rows  # the best so far, nearest first
    double* distances

cdef struct Flood:
    double x, y, reach
    int32_t group
    int32_t* groups  # by place in the tree; -1 until reached
    int32_t* waiting  # for each node, how many of its points have no group
    int32_t* queue
    int32_t queued

POINT = np.dtype([("at", np.float64, 2), ("row", np.int32)], align=True)
NODE = np.dtype([("low", np.float64, 2), ("high", np.float64, 2), ("start", np.int32), ("stop", np.int32)])


@cython.final
cdef class Tree:
    cdef Point[::1] points
    cdef Node[::1] nodes
    cdef int32_t size

    def __init__(self, xy):
        """`xy` has a row of two finite numbers for each point."""
        if np.shape(xy)[1:] != (2,) or not 0 < len(xy) < 2**30 or not np.isfinite(xy).all():
            raise ValueError("expected rows of two finite numbers")
        points = np.empty(len(xy), POINT)
        points["at"], points["row"] = xy, np.arange(len(xy), dtype=np.int32)
        self.points, self.size = points, len(xy)
        self.nodes = np.zeros(2 << ((len(xy) - 1) // LEAF).bit_length(), NODE)
        with nogil:
            self.build(1, 0, self.size)

    def nearest(self, const double[:, ::1] xy, int count, double within, const int32_t[::1] excluded=None):
        """For each of `xy`, the rows of the `count` points with the least |dx| + |dy|, nearest first.

        Places that no point closer than `within` fills hold -1. `excluded` names a row to pass over for each of `xy`.
        """
        if count < 1 or xy.shape[1] != 2 or (excluded is not None and excluded.shape[0] != xy.shape[0]):
            raise ValueError("expected rows of two numbers, one excluded point for each, and a count of at least 1")
        found = np.full((xy.shape[0], count), -1, np.int32)
        cdef int32_t[:, ::1] rows = found
        cdef double[::1] distances = np.empty(count)
        cdef bint excludes = excluded is not None
        cdef Search search
        cdef Py_ssize_t query
        with nogil:
            for query in range(xy.shape[0]):
                distances[:] = within
                search = Search(xy[query, 0], xy[query, 1], -1, count, &rows[query, 0], &distances[0])
                if excludes:
                    search.excluded = excluded[query]
                self.search(1, &search)
        return found

    def groups(self, const double[::1] reach):
        """A number for each point. A group takes in every point that lies within a member's `reach` on both axes."""
        if reach.shape[0] != self.size:
            raise ValueError("expected one reach for each point")
        cdef int32_t[::1] groups = np.full(self.size, -1, np.int32), queue = np.empty(self.size, np.int32)
        cdef int32_t[::1] waiting = np.asarray(self.nodes)["stop"] - np.asarray(self.nodes)["start"]
        cdef Flood flood = Flood(0, 0, 0, -1, &groups[0], &waiting[0], &queue[0], 0)
        cdef int32_t place, member, done = 0
        with nogil:
            for place in range(self.size):
                if groups[place] < 0:
                    flood.group += 1
                    self.spread(place, reach[self.points[place].row], &flood)
                    while done < flood.queued:
                        member = queue[done]
                        done += 1
                        if member != place:
                            self.spread(member, reach[self.points[member].row], &flood)
        by_row = np.empty(self.size, np.int32)
        by_row[np.asarray(self.points)["row"]] = groups
        return by_row

    cdef void build(self, int32_t number, int32_t start, int32_t stop) noexcept nogil:
        cdef Node* node = &self.nodes[number]
        cdef Point* points = &self.points[0]
        cdef int32_t place, middle = start + (stop - start) // 2
        cdef double low, high
        cdef int axis
        node.start, node.stop = start, stop
        for axis in range(2):
            low = high = points[start].at[axis]
            for place in range(start, stop):
                low, high = min(low, points[place].at[axis]), max(high, points[place].at[axis])
            node.low[axis], node.high[axis] = low, high
        if stop - start > LEAF:
            select(points, start, stop - 1, middle, node.high[1] - node.low[1] > node.high[0] - node.low[0])
            self.build(2 * number, start, middle)
            self.build(2 * number + 1, middle, stop)

    cdef void search(self, int32_t number, Search* search) noexcept nogil:
        cdef Node* node = &self.nodes[number]
        cdef Point* points = &self.points[0]
        cdef double* distances = search.distances
        cdef int last = search.count - 1, slot, nearer
        cdef double distance
        cdef double gaps[2]
        cdef int32_t place
        if node.stop - node.start > LEAF:
            gaps[0] = gap(&self.nodes[2 * number], search.x, search.y)
            gaps[1] = gap(&self.nodes[2 * number + 1], search.x, search.y)
            nearer = gaps[1] < gaps[0]
            if gaps[nearer] < distances[last]:
                self.search(2 * number + nearer, search)
            if gaps[1 - nearer] < distances[last]:
                self.search(2 * number + 1 - nearer, search)
            return
        for place in range(node.start, node.stop):
            distance = fabs(points[place].at[0] - search.x) + fabs(points[place].at[1] - search.y)
            if distance < distances[last] and points[place].row != search.excluded:
                slot = last
                while slot and distances[slot - 1] > distance:
                    distances[slot], search.rows[slot] = distances[slot - 1], search.rows[slot - 1]
                    slot -= 1
                distances[slot], search.rows[slot] = distance, points[place].row

    cdef void spread(self, int32_t place, double reach, Flood* flood) noexcept nogil:
        flood.x, flood.y, flood.reach = self.points[place].at[0], self.points[place].at[1], reach if reach > 0 else 0
        self.take(1, flood)

    cdef int32_t take(self, int32_t number, Flood* flood) noexcept nogil:
        """Emptied nodes are passed over, so a heap of a million copies costs no more than as many lone points."""
        cdef Node* node = &self.nodes[number]
        cdef Point* points = &self.points[0]
        cdef int32_t place, taken = 0
        if not flood.waiting[number] or max(outside(node, 0, flood.x), outside(node, 1, flood.y)) > flood.reach:
            return 0
        if node.stop - node.start > LEAF:
            taken = self.take(2 * number, flood) + self.take(2 * number + 1, flood)
        else:
            for place in range(node.start, node.stop):
                if max(fabs(points[place].at[0] - flood.x), fabs(points[place].at[1] - flood.y)) <= flood.reach:
                    if flood.groups[place] < 0:
                        flood.groups[place], flood.queue[flood.queued] = flood.group, place
                        flood.queued += 1
                        taken += 1
        flood.waiting[number] -= taken
        return taken


cdef inline double outside(Node* node, int axis, double value) noexcept nogil:
    """Negative inside the node's box."""
    return max(node.low[axis] - value, value - node.high[axis])


cdef inline double gap(Node* node, double x, double y) noexcept nogil:
    cdef double across = outside(node, 0, x), along = outside(node, 1, y)
    return (across + fabs(across) + (along + fabs(along))) / 2  # without branches, which would be mispredicted


cdef void select(Point* points, int32_t first, int32_t last, int32_t wanted, int axis) noexcept nogil:
    """Quickselect: reorder `first` to `last` so that none before `wanted` is greater, and none after it is less."""
    cdef uint32_t scrambled = last
    cdef int32_t low, high
    cdef double pivot
    while first < last:
        scrambled = scrambled * 1664525u + 1013904223u
        low, high, pivot = first, last, points[first + (scrambled >> 2) % (last - first + 1)].at[axis]
        while low <= high:
            while points[low].at[axis] < pivot:
                low += 1
            while points[high].at[axis] > pivot:
                high -= 1
            if low <= high:
                points[low], points[high] = points[high], points[low]
                low += 1
                high -= 1
        if high < wanted:
            first = low
        if wanted < low:
            last = high
