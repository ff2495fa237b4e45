"""How the variables of a formula hang together."""

from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, arity, as_array, degree
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte


def components(Clauses clauses):
    """Each variable's connected component, numbered from 0, or -1 for a variable in no clause."""
    cdef vector[int] leader
    cdef int c, e, x, root, count = 0
    with nogil:
        for x in range(clauses.num_vars):
            leader.push_back(x)
        for c in range(clauses.num_clauses):
            for e in range(clauses.start[c] + 1, clauses.start[c + 1]):
                x = find(leader, clauses.members[e])
                root = find(leader, clauses.members[e - 1])
                leader[max(x, root)] = min(x, root)
        for x in range(clauses.num_vars):
            if degree(clauses, x) == 0:
                leader[x] = -1
            elif leader[x] == x:
                leader[x] = count
                count += 1
            else:
                leader[x] = leader[leader[x]]
    return as_array(leader)


cdef inline int find(vector[int]& leader, int x) noexcept nogil:
    while leader[x] != x:
        leader[x] = leader[leader[x]]
        x = leader[x]
    return x


def ball(Clauses clauses, int seed, size_t size, Meter meter):
    """The numbers of variables and of independent cycles in the clauses of the `size` nearest to a seed."""
    cdef vector[byte] is_found, is_read
    cdef vector[int] found
    cdef size_t inside = 0, joins = 0
    cdef int c, e, f, x
    with nogil:
        is_found.resize(clauses.num_vars)
        is_read.resize(clauses.num_clauses)
        is_found[seed] = True
        found.push_back(seed)
        while inside < min(found.size(), size):
            x, inside = found[inside], inside + 1
            for e in range(clauses.first[x], clauses.first[x + 1]):
                c = clauses.occurrences[e]
                if is_read[c]:
                    continue
                is_read[c], joins = True, joins + arity(clauses, c) - 1
                charge(meter, arity(clauses, c))
                for f in range(clauses.start[c], clauses.start[c + 1]):
                    if not is_found[clauses.members[f]]:
                        is_found[clauses.members[f]] = True
                        found.push_back(clauses.members[f])
    return found.size(), joins + 1 - found.size()
