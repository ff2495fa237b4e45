cimport cython
from libcpp.vector cimport vector

from mcnf._core.truth cimport Pair

# The number of an earlier fork, or else a *tally*: so many models among the assignments of some fair variables.
ctypedef int Factor

# In place of the variable of a fork.
cdef enum:
    DIFFERENCE = -1  # the factors after 1 count the models without some clause, and those after 0 its violations
    WEIGHED = -2     # it has no factors, and its chance is the next of the trace's

# A variable, and for each of its values the independent factors that are left.
ctypedef struct Fork:
    int variable
    unsigned[3] ends  # after b they are factors[ends[b]:ends[b + 1]]


@cython.final
cdef class Trace:
    cdef vector[Fork] forks
    cdef vector[Factor] factors
    cdef vector[Factor] roots  # the factors of the whole formula
    cdef vector[Pair] weighed


cdef inline Factor tally(int models, int size) noexcept nogil:
    return ~(size << 16 | models)


cdef inline int models_of(Factor tally) noexcept nogil:
    return ~tally & 0xFFFF


cdef inline int variables_of(Factor tally) noexcept nogil:
    return ~tally >> 16
