# A breadth-first search over variables, one step at a time.

from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte

cdef enum:
    NOT_FOUND = 0
    EVEN = 1
    ODD = 2

ctypedef struct Breadth:
    vector[int] found
    size_t inside         # of those found, the ones whose clauses are read
    vector[byte] side     # by variable: whether its distance from the seed is even or odd
    vector[byte] is_read  # by clause
    size_t joins          # as many as a forest would need to join the members of each clause that is read
    bint has_odd_cycle


cdef inline int prepare(Breadth* search, Clauses clauses) except -1 nogil:
    search.side.resize(clauses.num_vars, NOT_FOUND)
    search.is_read.resize(clauses.num_clauses, False)
    search.inside = search.joins = search.has_odd_cycle = 0
    return 0


cdef inline int sow(Breadth* search, Clauses clauses, int seed) except -1 nogil:
    """Unless it is found already, or is in no clause."""
    if search.side[seed] == NOT_FOUND and degree(clauses, seed):
        search.side[seed] = EVEN
        search.found.push_back(seed)
    return 0


cdef inline size_t waiting(const Breadth* search) noexcept nogil:
    return search.found.size() - search.inside


cdef inline int expand(Breadth* search, Clauses clauses, Meter meter) except -1 nogil:
    """Read the clauses of the variable that has waited longest."""
    cdef int c, e, y, x = search.found[search.inside]
    cdef byte side = search.side[x]
    cdef size_t joins = 0
    for e in range(clauses.first[x], clauses.first[x + 1]):
        c = clauses.occurrences[e]
        if search.is_read[c]:
            continue
        search.is_read[c], joins = True, joins + arity(clauses, c) - 1
        search.has_odd_cycle |= arity(clauses, c) > 2
        for y in clauses.members.data()[clauses.start[c]:clauses.start[c + 1]]:
            search.has_odd_cycle |= (search.side[y] == side) & (y != x)
            if search.side[y] == NOT_FOUND:
                search.side[y] = EVEN + ODD - side
                search.found.push_back(y)
    search.inside, search.joins = search.inside + 1, search.joins + joins
    return charge(meter, 2 * joins)


cdef inline int far_end(Breadth* search, Clauses clauses, int seed, Meter meter) except -2 nogil:
    """The variable that is found last from a seed, or -1 if the seed leads to nothing new."""
    cdef size_t before = search.found.size()
    sow(search, clauses, seed)
    while waiting(search):
        expand(search, clauses, meter)
    return search.found.back() if search.found.size() > before else -1
