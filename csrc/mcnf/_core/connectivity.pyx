"""How the variables of a formula hang together."""

from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, as_array, degree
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


def expansion(Clauses clauses, int seed, size_t size, Meter meter):
    """The neighbours of the `size` variables that are nearest to a seed, for each of those."""
    cdef vector[byte] is_found
    cdef vector[int] found
    cdef size_t inside = 0
    cdef int c, e, f, x
    with nogil:
        is_found.resize(clauses.num_vars)
        is_found[seed] = True
        found.push_back(seed)
        while inside < min(found.size(), size):
            x, inside = found[inside], inside + 1
            for e in range(clauses.first[x], clauses.first[x + 1]):
                c = clauses.occurrences[e]
                charge(meter, clauses.start[c + 1] - clauses.start[c])
                for f in range(clauses.start[c], clauses.start[c + 1]):
                    if not is_found[clauses.members[f]]:
                        is_found[clauses.members[f]] = True
                        found.push_back(clauses.members[f])
    return <double>(found.size() - inside) / size
