"""Finds cliques of two-variable clauses, each of which says that at most one member is 0."""

cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree, partner
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, ticks

cdef ticks EFFORT_PER_LITERAL = 64
cdef size_t MIN_SIZE = 3
cdef int MAX_USES = 3  # of a variable by cliques that overlap; a hub would else be read once for each of its edges


@cython.final
cdef class Cover:
    cdef Clauses clauses
    cdef Meter meter
    cdef bint may_overlap      # two cliques may share an edge
    cdef vector[byte] covered  # per clause
    cdef vector[int] partners  # like the occurrences: the other end of an edge, or else the variable itself
    cdef vector[int] joined    # per variable: how many members of `clique` it has an open edge to
    cdef vector[int] clique
    cdef vector[int] uses      # per variable: the cliques that hold it

    def __init__(self, Clauses clauses, bint may_overlap, Meter meter):
        self.clauses, self.may_overlap, self.meter = clauses, may_overlap, meter

    cdef int load(self) except -1 nogil:
        cdef int c, e, x
        self.covered.resize(self.clauses.num_clauses)
        self.joined.resize(self.clauses.num_vars)
        self.uses.resize(self.clauses.num_vars)
        self.partners.resize(self.clauses.occurrences.size())
        for x in range(self.clauses.num_vars):
            charge(self.meter, degree(self.clauses, x))
            for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
                c = self.clauses.occurrences[e]
                self.partners[e] = partner(self.clauses, c, x) if arity(self.clauses, c) == 2 else x
        return 0

    cdef inline bint is_open(self, int x, int e) noexcept nogil:
        """Whether an occurrence of x is an edge that a new clique may use."""
        if self.may_overlap:
            return self.partners[e] != x and max(self.uses[x], self.uses[self.partners[e]]) < MAX_USES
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
            self.uses[x] += 1
        for x in self.clique:
            if x == self.clique[0]:
                continue  # it may be a hub in many cliques, and its edges are met from their other ends
            for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
                if self.joined[self.partners[e]] < 0 and self.partners[e] != x:
                    self.covered[self.clauses.occurrences[e]] = True
        for x in self.clique:
            self.joined[x] = self.may_overlap and x != self.clique[0]

    cdef int search(self, int x, Clauses cliques) except -1 nogil:
        cdef int e, y, member
        cdef bint is_new
        self.clique.clear()
        self.admit(x)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            y = self.partners[e]
            is_new = self.joined[y] and self.is_open(x, e) and not self.covered[self.clauses.occurrences[e]]
            # Each edge is tried from its end of higher degree, so a hub's list is read once.
            if is_new and degree(self.clauses, y) + (y < x) <= degree(self.clauses, x):
                if <size_t>self.grow(x, y) >= MIN_SIZE:
                    self.cover()
                    for member in self.clique:
                        cliques.members.push_back(member)
                    cliques.end_clause()
                self.clique.resize(1)
        for e in range(self.clauses.first[x], self.clauses.first[x + 1]):
            self.joined[self.partners[e]] = 0
        return 0

    cdef Clauses find(self):
        """The cliques, not yet sealed."""
        cdef Clauses cliques = Clauses(self.clauses.num_vars)
        cdef ticks enough = self.meter.spent + EFFORT_PER_LITERAL * self.clauses.members.size()
        cdef int c, x, edges = 0
        with nogil:
            for c in range(self.clauses.num_clauses):
                edges += arity(self.clauses, c) == 2
            if edges:
                self.load()
                for x in range(self.clauses.num_vars):
                    if self.meter.spent < enough:
                        self.search(x, cliques)
        return cliques


def gather_cliques(Clauses clauses, Meter meter):
    """The same constraints as cliques followed by the other clauses, and the number of cliques."""
    cdef Cover cover = Cover(clauses, False, meter)
    cdef Clauses gates = cover.find()
    cdef int count = gates.num_clauses
    if not count:
        return clauses, 0
    with nogil:
        gates.add_all_but(clauses, cover.covered)
        gates.seal()
    return gates, count


def overlapping_cliques(Clauses clauses, Meter meter):
    """Cliques that may share edges, and so are larger than those of `gather_cliques`."""
    cdef Clauses cliques = Cover(clauses, True, meter).find()
    with nogil:
        cliques.seal()
    return cliques
