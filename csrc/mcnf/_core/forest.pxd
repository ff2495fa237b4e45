cimport cython
from libcpp.vector cimport vector

from mcnf._core.clauses cimport Clauses
from mcnf._core.site cimport Place, Turn
from mcnf._core.types cimport word


@cython.final
cdef class Forest:
    # What the trees of one formula have in common. Threads share it and never change it.
    cdef readonly Clauses clauses
    cdef readonly int num_cliques   # the gates below this number are cliques
    cdef readonly object priors
    cdef readonly object order
    cdef readonly Py_ssize_t reach  # the most links that the members of one gate have together
    cdef readonly int num_stems     # about how many there are for buds
    cdef readonly double fanout     # about the mean of the spans'
    cdef bint is_scattered          # it outgrows the cache, and neighbours lie far apart in it
    cdef vector[word] words         # in its capacity: the sites, and then `members`
    cdef Place* members             # of the gates: as in `clauses`, but by falling degree
    cdef vector[float] slacks       # see doubt.pxd; empty if they would not pay
    cdef vector[Place] places       # by variable, and last the end of the sites
    cdef vector[Turn] turn          # by variable: its place in `order`, or the number of variables
