from libcpp.random cimport mt19937_64
from libcpp.vector cimport vector

from mcnf._core.types cimport byte


cdef class Urn:
    cdef vector[double] zero_by_prior  # by variable: the chance that it is 0, or -1 if `draw_core` sets it

    cdef int draw_core(self, mt19937_64* dice, byte* row, vector[int]& stack) except -1 nogil


cdef inline bint is_one(mt19937_64* dice, double chance_of_zero) noexcept nogil:
    return (dice[0]() >> 11) * 2.0**-53 >= chance_of_zero
