"""The shape of an exact count: an elimination tree, and the clause tails that hang along it."""

cimport cython

from mcnf._core.clauses cimport arity, degree
from mcnf._core.meter cimport charge


@cython.final
cdef class Outline:
    """`order` lists, bottom first, every variable that is in a clause."""

    def __init__(self, Clauses clauses, const int[::1] order, Meter meter):
        with nogil:
            self.grow_tree(clauses, order, meter)

    cdef int grow_tree(self, Clauses clauses, const int[::1] order, Meter meter) except -1 nogil:
        cdef vector[int] parent, ancestor, size, end, latest
        cdef int count = order.shape[0], e, i, j, above, free = count
        parent.resize(count, -1)
        ancestor.resize(count, -1)
        size.resize(count, 1)
        latest.resize(clauses.num_clauses, -1)
        for i in range(count):
            charge(meter, 8 * degree(clauses, order[i]))
            for e in range(clauses.first[order[i]], clauses.first[order[i] + 1]):
                j, latest[clauses.occurrences[e]] = latest[clauses.occurrences[e]], i
                while j >= 0 and j != i:
                    above, ancestor[j] = ancestor[j], i
                    if above < 0:
                        parent[j] = i
                        size[i] += size[j]
                    j = above
        end.resize(count)  # of the numbers that each node has not yet given to its children
        self.variable.resize(count)
        self.size.resize(count)
        for i in reversed(range(count)):
            if parent[i] < 0:
                end[i], free = free - 1, free - size[i]
            else:
                end[i] = end[parent[i]] - 1
                end[parent[i]] -= size[i]
            self.variable[end[i]], self.size[end[i]] = order[i], size[i]
        return 0

    cdef int share_tails(self, Clauses clauses, Meter meter) except -1 nogil:
        cdef vector[int] so_far    # by clause: the tail of its members below the node at hand
        cdef vector[int] extended  # by tail: the latest tail that has it as its rest
        cdef int c, e, v, rest
        cdef Tail below
        so_far.resize(clauses.num_clauses)
        self.tails.push_back(Tail(-1, 0, 0, False, 0))
        extended.push_back(0)
        for v in range(<int>self.variable.size()):
            charge(meter, 8 * degree(clauses, self.variable[v]))
            self.first_tail.push_back(self.tails.size())
            for e in range(clauses.first[self.variable[v]], clauses.first[self.variable[v] + 1]):
                c = clauses.occurrences[e]
                rest = so_far[c]
                if extended[rest] < self.first_tail[v]:
                    below, extended[rest] = self.tails[rest], self.tails.size()
                    self.tails.push_back(
                        Tail(v, rest, below.length + 1, False, below.signature | 1ULL << (v & 63))
                    )
                    extended.push_back(0)
                so_far[c] = extended[rest]
                self.tails[so_far[c]].is_clause |= self.tails[so_far[c]].length == arity(clauses, c)
        self.first_tail.push_back(self.tails.size())
        return 0
