"""Orders that move one front through a formula. They suit lattices and small dense formulas."""

cimport cython
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from mcnf._core.breadth cimport Breadth, far_end, prepare
from mcnf._core.buckets cimport Buckets, pop, push
from mcnf._core.clauses cimport Clauses, arity, as_array, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte

cdef int LEVEL = 256  # the key of a variable that opens as many clauses as it closes


@cython.final
cdef class Front:
    cdef Clauses clauses
    cdef Meter meter
    cdef vector[int] order
    cdef vector[int] waiting  # by clause: members not yet in the order
    cdef vector[int] growth   # by variable: the clauses that it would open, less those that it would close
    cdef vector[byte] placed
    cdef Buckets queue

    cdef int place(self, int x) except -1 nogil:
        cdef int c, e, f, y, change
        self.placed[x] = True
        self.order.push_back(x)
        charge(self.meter, 16 * degree(self.clauses, x))
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            c = self.clauses.occurrences[e]
            change = (self.waiting[c] == arity(self.clauses, c)) + (self.waiting[c] == 2)
            self.waiting[c] -= 1
            for f in range(self.clauses.start[c], self.clauses.start[c + 1] if change else 0):
                y = self.clauses.members[f]
                if not self.placed[y]:
                    self.growth[y] -= change
                    push(&self.queue, y, max(0, min(LEVEL + self.growth[y], 2 * LEVEL)))
        return 0


def advancing_front(Clauses clauses, Meter meter):
    """An elimination order whose reverse keeps few clauses partly assigned."""
    cdef Front front = Front()
    cdef Breadth search
    cdef int c, x, y
    front.clauses, front.meter = clauses, meter
    with nogil:
        prepare(&search, clauses)
        front.placed.resize(clauses.num_vars)
        front.queue.versions.resize(clauses.num_vars)
        front.queue.lowest = 2 * LEVEL
        for c in range(clauses.num_clauses):
            front.waiting.push_back(arity(clauses, c))
        for x in range(clauses.num_vars):
            front.growth.push_back(degree(clauses, x))
        for x in range(clauses.num_vars):
            y = far_end(&search, clauses, x, meter)
            while y >= 0:
                front.place(y)
                y = pop(&front.queue)
        reverse(front.order.begin(), front.order.end())
    return as_array(front.order)


def front_widths(Clauses clauses, const int[::1] order):
    """At each variable of an elimination order, the fewest variables or clauses that describe the front."""
    cdef vector[int] position, lowest, highest, widths
    cdef vector[int] above, below, across  # difference arrays over positions
    cdef int c, e, i, x, low, high, size = order.shape[0]
    with nogil:
        position.resize(clauses.num_vars)
        for i in range(size):
            position[order[i]] = i
        lowest, highest = position, position
        above.resize(size + 1)
        below.resize(size + 1)
        across.resize(size + 1)
        for c in range(clauses.num_clauses):
            low, high = size, 0
            for e in range(clauses.start[c], clauses.start[c + 1]):
                low, high = min(low, position[clauses.members[e]]), max(high, position[clauses.members[e]])
            for e in range(clauses.start[c], clauses.start[c + 1]):
                x = clauses.members[e]
                lowest[x], highest[x] = min(lowest[x], low), max(highest[x], high)
            span(across, low, high)
        for i in range(size):
            span(above, lowest[order[i]], i)
            span(below, i, highest[order[i]])
        for i in range(size):
            low, high, c = above[i], below[i], across[i]
            widths.push_back(min(low, high, c))
            above[i + 1] += above[i]
            below[i + 1] += below[i]
            across[i + 1] += across[i]
    return as_array(widths)


cdef inline void span(vector[int]& differences, int begin, int end) noexcept nogil:
    differences[begin] += 1
    differences[end] -= 1
