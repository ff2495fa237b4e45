# What folding did, so that the marginals of the formula follow from those of its core.
#
# Folding leaves each variable standing for an event, and q is the chance that the event fails. Given the core's
# values, what was folded away is independent of the rest. So each rule is undone by a linear step:
#
#     q[target] = base + own * q[target] + slope * q[source]

cimport cython
from libcpp.vector cimport vector

from mcnf._core.types cimport byte
from mcnf._core.wide cimport Chance

ctypedef struct Entry:
    int target
    int source
    double base   # never negative, and nor is `own`
    double own
    double slope


@cython.final
cdef class Tape:
    cdef vector[Entry] entries      # in the order of folding
    cdef const byte[::1] is_barred  # by variable, from being folded into a clique

    cdef int disjoin(self, int kept, int gone, const Chance* prior) except -1 nogil
    cdef int conjoin(self, int kept, int gone, const Chance* prior) except -1 nogil
    cdef int excuse(self, int gone, int neighbour, bint is_last, const Chance* prior) except -1 nogil
