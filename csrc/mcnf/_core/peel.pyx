"""The order in which variables are set to 1, each giving one factor of Z."""

from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses, as_array
from mcnf._core.meter cimport Meter, charge
from mcnf._core.types cimport byte, prefetch, scramble

cdef int SWEEPS = 16


def highest_degree_first(Clauses clauses, const int[::1] candidates, Meter meter):
    """The candidates by falling degree in what remains, without those that are free when their turn comes."""
    cdef vector[vector[int]] buckets, sweeps
    cdef vector[int] remaining, order
    cdef vector[byte] satisfied
    cdef int c, e, f, i, x, level
    with nogil:
        satisfied.resize(clauses.num_clauses)
        for x in range(clauses.num_vars):
            remaining.push_back(clauses.first[x + 1] - clauses.first[x])
        # Scattered ties thin a lattice evenly. A few sweeps scatter them, and still keep the cache warm.
        sweeps.resize(SWEEPS)
        for i in range(candidates.shape[0]):
            sweeps[scramble(candidates[i]) % SWEEPS].push_back(candidates[i])
        for i in range(SWEEPS):
            for x in sweeps[i]:
                buckets.resize(max(<int>buckets.size(), remaining[x] + 1))
                buckets[remaining[x]].push_back(x)
        for level in reversed(range(1, <int>buckets.size())):
            for x in buckets[level]:
                if remaining[x] < level:
                    buckets[remaining[x]].push_back(x)
                    continue
                order.push_back(x)
                charge(meter, 8 * level)
                for e in range(clauses.first[x], clauses.first[x + 1]):
                    prefetch(clauses.members.data() + clauses.start[clauses.occurrences[e]])
                for e in range(clauses.first[x], clauses.first[x + 1]):
                    c = clauses.occurrences[e]
                    if not satisfied[c]:
                        satisfied[c] = True
                        for f in range(clauses.start[c], clauses.start[c + 1]):
                            remaining[clauses.members[f]] -= 1
    return as_array(order)
