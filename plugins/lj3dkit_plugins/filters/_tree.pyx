"""A k-d tree of points in a plane. The distance between two points is the greater of |dx| and |dy|."""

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

    def nearest(self, const double[:, ::1] xy, double most):
        """The distance from each of `xy` to the nearest point, or `most` if that is less."""
        if xy.shape[1] != 2:
            raise ValueError("expected rows of two numbers")
        found = np.empty(xy.shape[0])
        cdef double[::1] distances = found
        cdef Py_ssize_t query
        with nogil:
            for query in range(xy.shape[0]):
                distances[query] = self.search(1, xy[query, 0], xy[query, 1], most)
        return found

    def groups(self, const double[::1] reach):
        """A number for each point. A group takes in every point that lies within a member's `reach`."""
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

    cdef double search(self, int32_t number, double x, double y, double best) noexcept nogil:
        cdef Node* node = &self.nodes[number]
        cdef int32_t place
        cdef int nearer
        if to_box(node, x, y) >= best:
            return best
        if node.stop - node.start > LEAF:
            nearer = to_box(&self.nodes[2 * number + 1], x, y) < to_box(&self.nodes[2 * number], x, y)
            return self.search(2 * number + 1 - nearer, x, y, self.search(2 * number + nearer, x, y, best))
        for place in range(node.start, node.stop):
            best = min(best, to_point(&self.points[place], x, y))
        return best

    cdef void spread(self, int32_t place, double reach, Flood* flood) noexcept nogil:
        flood.x, flood.y, flood.reach = self.points[place].at[0], self.points[place].at[1], reach if reach > 0 else 0
        self.take(1, flood)

    cdef int32_t take(self, int32_t number, Flood* flood) noexcept nogil:
        """Emptied nodes are passed over, so a heap of a million copies costs no more than as many lone points."""
        cdef Node* node = &self.nodes[number]
        cdef Point* points = &self.points[0]
        cdef int32_t place, taken = 0
        if not flood.waiting[number] or to_box(node, flood.x, flood.y) > flood.reach:
            return 0
        if node.stop - node.start > LEAF:
            taken = self.take(2 * number, flood) + self.take(2 * number + 1, flood)
        else:
            for place in range(node.start, node.stop):
                if to_point(&points[place], flood.x, flood.y) <= flood.reach and flood.groups[place] < 0:
                    flood.groups[place], flood.queue[flood.queued] = flood.group, place
                    flood.queued += 1
                    taken += 1
        flood.waiting[number] -= taken
        return taken


cdef inline double to_point(Point* point, double x, double y) noexcept nogil:
    return max(fabs(point.at[0] - x), fabs(point.at[1] - y))


cdef inline double to_box(Node* node, double x, double y) noexcept nogil:
    return max(node.low[0] - x, x - node.high[0], node.low[1] - y, y - node.high[1], 0.0)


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
