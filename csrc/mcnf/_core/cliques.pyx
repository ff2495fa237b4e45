"""Finds cliques of two-variable clauses, each of which says that at most one member is 0."""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree, partner
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, ticks

cdef ticks EFFORT_PER_LITERAL = 64
cdef size_t MIN_SIZE = 3


@cython.final
cdef class Cover:
    cdef Clauses clauses
    cdef Meter meter
    cdef vector[byte] covered  # per clause
    cdef vector[int] partners  # like the occurrences: the other end of an edge, or else the variable itself
    cdef vector[int] joined    # per variable: how many members of `clique` it has an uncovered edge to
    cdef vector[int] clique

    cdef int load(self) except -1 nogil:
        cdef int c, e, x
        self.covered.resize(self.clauses.num_clauses)
        self.joined.resize(self.clauses.num_vars)
        self.partners.resize(self.clauses.occurrences.size())
        for x in range(self.clauses.num_vars):
            charge(self.meter, degree(self.clauses, x))
            for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
                c = self.clauses.occurrences[e]
                self.partners[e] = partner(self.clauses, c, x) if arity(self.clauses, c) == 2 else x
        return 0

    cdef inline bint is_open(self, int x, int e) noexcept nogil:
        """Whether an occurrence of x is an uncovered edge."""
        return self.partners[e] != x and not self.covered[self.clauses.occurrences[e]]

    cdef int admit(self, int x) except -1 nogil:
        cdef int e, size = self.clique.size()
        charge(self.meter, degree(self.clauses, x))
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            if self.joined[self.partners[e]] == size and self.is_open(x, e):
                self.joined[self.partners[e]] += 1
        self.clique.push_back(x)
        return 0

    cdef int grow(self, int x, int y) except -1 nogil:
        """Extend the edge from x to y greedily. Only x is admitted before and after."""
        cdef int e
        self.admit(y)
        for e in range(self.clauses.first[y], self.clauses.first[y + 1]):
            if self.joined[self.partners[e]] == <int>self.clique.size() and self.is_open(y, e):
                self.admit(self.partners[e])
        for e in range(self.clauses.first[y], self.clauses.first[y + 1]):
            self.joined[self.partners[e]] = min(self.joined[self.partners[e]], 1)
        return self.clique.size()

    cdef void cover(self) noexcept nogil:
        cdef int e, x
        for x in self.clique:
            self.joined[x] = -1
        for x in self.clique:
            if x == self.clique[0]:
                continue  # it may be a hub in many cliques, and its edges are met from their other ends
            for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
                if self.joined[self.partners[e]] < 0 and self.partners[e] != x:
                    self.covered[self.clauses.occurrences[e]] = True
        for x in self.clique:
            self.joined[x] = 0

    cdef int search(self, int x, Clauses cliques) except -1 nogil:
        cdef int e, y, member
        self.clique.clear()
        self.admit(x)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            y = self.partners[e]
            # Each edge is tried from its end of higher degree, so a hub's list is read once.
            if self.joined[y] and degree(self.clauses, y) + (y < x) <= degree(self.clauses, x):
                if <size_t>self.grow(x, y) >= MIN_SIZE:
                    self.cover()
                    for member in self.clique:
                        cliques.members.push_back(member)
                    cliques.end_clause()
                self.clique.resize(1)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            self.joined[self.partners[e]] = 0
        return 0


def gather_cliques(Clauses clauses, Meter meter):
    """The same constraints as cliques followed by the other clauses, and the number of cliques."""
    cdef Cover cover = Cover()
    cdef Clauses gates = Clauses(clauses.num_vars)
    cdef ticks enough = meter.spent + EFFORT_PER_LITERAL * clauses.members.size()
    cdef int c, x, count = 0
    cover.clauses, cover.meter = clauses, meter
    with nogil:
        for c in range(clauses.num_clauses):
            count += arity(clauses, c) == 2
        if count:
            cover.load()
            for x in range(clauses.num_vars):
                if meter.spent < enough:
                    cover.search(x, gates)
        count = gates.num_clauses
        if count:
            gates.add_all_but(clauses, cover.covered)
            gates.seal()
    return gates if count else clauses, count
