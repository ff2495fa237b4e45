# The clauses of each variable, laid out for a sweep over 512 replicas. A set bit says that a variable is 0.
#
# A clique has a *stand-in*: a further variable that is 0 where one of its members is. Each has a clause with it.

from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.replicas cimport broadcast, is_any, lanes

ctypedef struct Others:  # a clause without one member: ring[start:stop]
    int start
    int stop

ctypedef struct Links:
    const int* first      # those of a variable, with its cliques first
    const Others* others
    const int* ring       # each clause twice over


cdef inline int lay_links(
    Links* links, Clauses gates, int num_cliques, vector[Others]& others, vector[int]& ring
) except -1 nogil:
    """They point into the gates and the two vectors."""
    cdef vector[int] filled = gates.first
    cdef int c, e, x, begin, end
    ring.resize(2 * gates.members.size())
    others.resize(gates.members.size())
    for c in range(gates.num_clauses):
        begin, end = gates.start[c], gates.start[c + 1]
        for e in range(begin, end):
            x = gates.members[e]
            ring[begin + e] = ring[end + e] = gates.num_vars + c if c < num_cliques else x
            others[filled[x]] = Others(begin + e + 1, begin + e + 2 if c < num_cliques else end + e)
            filled[x] += 1
    links[0] = Links(gates.first.data(), others.data(), ring.data())
    return 0


cdef inline void find_forcing(const Links* links, const lanes* zero, int e, lanes* forcing) noexcept nogil:
    cdef lanes all_zero = zero[links.ring[links.others[e].start]]
    cdef int i
    for i in range(links.others[e].start + 1, links.others[e].stop):
        all_zero = all_zero & zero[links.ring[i]]
        if (i - links.others[e].start) & 15 == 0 and not is_any(&all_zero):
            break
    forcing[0] = all_zero


cdef inline void find_free(const Links* links, const lanes* zero, int x, lanes* free) noexcept nogil:
    cdef lanes forced = broadcast(0), forcing
    cdef int e
    for e in range(links.first[x], links.first[x + 1]):
        find_forcing(links, zero, e, &forcing)
        forced = forced | forcing
    free[0] = ~forced
