"""How the variables of a formula hang together."""

from libcpp.vector cimport vector

from mcnf._core.breadth cimport Breadth, expand, far_end, prepare, sow, waiting
from mcnf._core.clauses cimport Clauses, as_array, degree
from mcnf._core.meter cimport Meter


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
    cdef Breadth search
    with nogil:
        prepare(&search, clauses)
        sow(&search, clauses, seed)
        while waiting(&search) and search.inside < size:
            expand(&search, clauses, meter)
    cdef size_t found = max(search.found.size(), <size_t>1)
    return found, search.joins + 1 - found


def is_bipartite(Clauses clauses, Meter meter):
    """Whether the variables have two sides, so that no clause has two members on one."""
    cdef Breadth search
    cdef int x
    with nogil:
        prepare(&search, clauses)
        for x in range(clauses.num_vars):
            sow(&search, clauses, x)
            while waiting(&search) and not search.has_odd_cycle:
                expand(&search, clauses, meter)
            if search.has_odd_cycle:
                break
    return not search.has_odd_cycle


def breadth_first(Clauses clauses, const int[::1] seeds, Meter meter):
    """An order, a bound on its width at each step, and each variable's level.

    Each component must have a seed, and is searched from the far end of its first.
    """
    cdef Breadth scout, search
    cdef vector[int] widths, levels
    cdef size_t before
    cdef int end, i, level, x
    with nogil:
        prepare(&scout, clauses)
        prepare(&search, clauses)
        levels.resize(clauses.num_vars)
        for i in range(seeds.shape[0]):
            end = far_end(&scout, clauses, seeds[i], meter)
            if end >= 0:
                sow(&search, clauses, end)
            while waiting(&search):
                before, level = search.found.size(), levels[search.found[search.inside]]
                expand(&search, clauses, meter)
                for x in search.found.data()[before:search.found.size()]:
                    levels[x] = level + 1
                widths.push_back(waiting(&search))
    return as_array(search.found), as_array(widths), as_array(levels)
